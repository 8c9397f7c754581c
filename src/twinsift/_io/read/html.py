"""Main-text extraction on all cores. The extractor holds the interpreter lock, hence processes."""

import signal
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar, cast

import pyarrow as pa

from twinsift._arrow import from_strings
from twinsift._extras import needs_extra
from twinsift._io.columns.cells import RowErrors, as_texts
from twinsift._io.files.spool import Spool
from twinsift._io.limits import MAX_PAGE_BYTES, PAGE_TOO_LARGE
from twinsift._io.shard import Block, Shard
from twinsift._progress import Advance, stage
from twinsift._text.main_text import main_text, page_source
from twinsift.errors import InputError, ResourceError

T = TypeVar("T")
TASK_BYTES = 1 << 19
_POOL_AFTER_BYTES = 2 << 20
"""Less than this is done sooner than processes start."""


@dataclass(frozen=True)
class HtmlPage:
    """HTML, with the HTTP header that says how to decode it."""

    html: bytes | str
    content_type: str | None = None


class Extracted(NamedTuple):
    text: str | None
    fault: str | None = None


class Extractor:
    """Extracts in this process until there is enough work for a pool."""

    def __init__(self, workers: int) -> None:
        self._workers, self._seen = workers, 0
        self._pool: Any = None

    def map(
        self, tasks: Iterable[tuple[T, list[HtmlPage | None]]]
    ) -> Iterator[tuple[T, list[Extracted]]]:
        """The texts of each task's pages, in order, beside the task's label."""
        pending: deque[tuple[T, Future[list[Extracted]]]] = deque()
        try:
            for label, pages in tasks:
                pending.append((label, self._submit(pages)))
                while pending and (pending[0][1].done() or len(pending) > 4 * self._workers):
                    label, future = pending.popleft()
                    yield label, future.result()
            yield from ((label, future.result()) for label, future in pending)
        except BrokenExecutor as error:
            raise ResourceError(
                "A process that was reading HTML died, perhaps for lack of memory. "
                "Try fewer --workers."
            ) from error

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def _submit(self, pages: list[HtmlPage | None]) -> Future[list[Extracted]]:
        size = sum(len(page.html) for page in pages if page)
        self._seen += size
        future: Future[list[Extracted]] = Future()
        if not size or self._workers == 1 or self._seen < _POOL_AFTER_BYTES:
            future.set_result(_extract_all(pages))
            return future
        if self._pool is None:
            # Unlike multiprocessing, loky neither forks our threads nor runs the user's script.
            with needs_extra("html", "Reading HTML"):
                import loky

            self._pool = loky.ProcessPoolExecutor(self._workers, initializer=_ignore_interrupts)
        return cast(Future[list[Extracted]], self._pool.submit(_extract_all, pages))


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process of the terminal. The parent answers it for all."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _extract_all(pages: list[HtmlPage | None]) -> list[Extracted]:
    return [_extract(page) if page else Extracted(None) for page in pages]


def _extract(page: HtmlPage) -> Extracted:
    html = page.html
    if len(html) > MAX_PAGE_BYTES:
        return Extracted(None, PAGE_TOO_LARGE)
    source = page_source(html, page.content_type) if isinstance(html, bytes) else html
    try:
        text = main_text(source)
    except InputError as error:
        return Extracted(None, str(error))
    # A stray byte is common on the web and harms little. Many mean the wrong encoding.
    garbled = text.count("\ufffd") > 2 + len(text) // 1000 or "\0" in source[:20]
    if isinstance(html, bytes) and garbled:
        return Extracted(None, "it is not in the encoding it declares. Name that with --encoding")
    return Extracted(text)


def with_main_texts(shards: Sequence[Shard], extractor: Extractor, spool: Spool) -> list[Shard]:
    """The same shards, giving main text where their cells have HTML."""
    with stage("Extracting main text", sum(shard.size for shard in shards)) as advance:
        files = [spool.save(shard.name, _stream(shard, extractor, advance)) for shard in shards]
    return [replace(shard, main_texts=file) for shard, file in zip(shards, files, strict=True)]


def _stream(shard: Shard, extractor: Extractor, advance: Advance) -> Iterator[pa.Buffer]:
    """An Arrow stream with a column for each text, and one of faults."""
    names = shard.wanted.texts
    schema = pa.schema([(name, pa.large_string()) for name in (*names, "\0fault")])
    yield schema.serialize()
    tasks = (_task(block, names) for block in shard.checked_blocks(whole=False))
    for (size, faults), found in extractor.map(tasks):
        yield _batch(found, faults, schema).serialize()
        advance(size)


def _task(
    block: Block, names: Sequence[str]
) -> tuple[tuple[int, RowErrors], list[HtmlPage | None]]:
    pages: list[HtmlPage | None] = []
    for name in names:
        cells = block.cells.get(name, pa.nulls(len(block.line_numbers)))
        if isinstance(cells, list) or not _is_binary(cells.type):
            cells = as_texts(cells, name, block.faults)
        pages += [None if html is None else HtmlPage(html) for html in cells.to_pylist()]
    return (block.size, block.faults), pages


def _is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary())


def _batch(found: list[Extracted], faults: RowErrors, schema: pa.Schema) -> pa.RecordBatch:
    count = len(found) // (len(schema) - 1)
    faults = {place % count: page.fault for place, page in enumerate(found) if page.fault} | faults
    columns = [
        from_strings(page.text for page in found[column * count :][:count])
        for column in range(len(schema) - 1)
    ]
    reasons = from_strings(map(faults.get, range(count)))
    return pa.RecordBatch.from_arrays([*columns, reasons], schema=schema)
