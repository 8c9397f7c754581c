"""--html: the main text of each cell, extracted once and spooled beside the shard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from twinsift._io.columns import from_strings
from twinsift._io.extraction import Extracted, Extractor, Page
from twinsift._io.reader import Block, Reader
from twinsift._io.spool import Spool
from twinsift._io.values import Faults, as_texts
from twinsift._progress import Advance, stage


def with_main_texts(shards: Sequence[Reader], extractor: Extractor, spool: Spool) -> list[Reader]:
    """The same shards, giving main text where their cells have HTML."""
    with stage("Extracting main text", sum(shard.size for shard in shards)) as advance:
        files = [spool.save(shard.name, _stream(shard, extractor, advance)) for shard in shards]
    return [replace(shard, main_texts=file) for shard, file in zip(shards, files, strict=True)]


def _stream(shard: Reader, extractor: Extractor, advance: Advance) -> Iterator[pa.Buffer]:
    """An Arrow stream with a column for each text, and one of faults."""
    names = shard.wanted.texts
    schema = pa.schema([(name, pa.large_string()) for name in (*names, "\0fault")])
    yield schema.serialize()
    tasks = (_task(block, names) for block in shard.checked_blocks(whole=False))
    for (size, faults), found in extractor.map(tasks):
        yield _batch(found, faults, schema).serialize()
        advance(size)


def _task(block: Block, names: Sequence[str]) -> tuple[tuple[int, Faults], list[Page | None]]:
    pages: list[Page | None] = []
    for name in names:
        cells = block.cells.get(name, pa.nulls(len(block.line_numbers)))
        if isinstance(cells, list) or not _is_binary(cells.type):
            cells = as_texts(cells, name, block.faults)
        pages += [None if html is None else Page(html) for html in cells.to_pylist()]
    return (block.size, block.faults), pages


def _is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary())


def _batch(found: list[Extracted], faults: Faults, schema: pa.Schema) -> pa.RecordBatch:
    count = len(found) // (len(schema) - 1)
    faults = {place % count: page.fault for place, page in enumerate(found) if page.fault} | faults
    columns = [
        from_strings(page.text for page in found[column * count :][:count])
        for column in range(len(schema) - 1)
    ]
    reasons = from_strings(map(faults.get, range(count)))
    return pa.RecordBatch.from_arrays([*columns, reasons], schema=schema)
