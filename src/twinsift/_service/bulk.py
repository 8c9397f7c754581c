"""Adding and querying whole inputs, a step at a time."""

import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, Unpack

import pyarrow as pa

from twinsift._arrow import from_strings
from twinsift._categories.assign import sets_categories
from twinsift._io.columns.cells import to_text
from twinsift._io.corpus import Corpus, CorpusReader, PlacedBatch, open_corpus
from twinsift._io.files.locations import FilePath
from twinsift._io.shard import Batch
from twinsift._io.write.outputs import Outputs
from twinsift._io.write.reports import reporting_bad_rows, stage_table, write_table
from twinsift._progress import stage
from twinsift._service.ingest import finish_ingest, ingest
from twinsift._settings.checks import split_options
from twinsift._settings.read import TextOptions, read_settings
from twinsift._store.db.documents import Details
from twinsift._store.db.texts import STEP_BYTES, STEP_DOCUMENTS
from twinsift._store.engine import Engine, check_search
from twinsift._store.index.methods import MethodSet
from twinsift._store.matching.field_report import FieldReport, bulky_metadata_warning
from twinsift._store.matching.guard_report import GuardReport
from twinsift._store.matching.prepare import FieldMapper, PreparedBatch, prepare, storable, with_ids
from twinsift._store.results import (
    DUPLICATE_COLUMNS,
    MATCH_COLUMNS,
    VERDICT_COLUMNS,
    query_matches,
    table_of,
    with_integers,
)
from twinsift.errors import InputError, ResourceError, TwinsiftWarning

T = TypeVar("T")
_NO_MATCHES = table_of([], MATCH_COLUMNS)
_CHOOSE_METADATA = (
    "To keep the store small, name the columns to keep with --metadata, or give --no-metadata "
    "(in Python, metadata=[...])."
)


@contextmanager
def open_bulk_job(
    data: Any,
    bad_rows: FilePath | None = None,
    columns: Sequence[str] = (),
    **options: Unpack[TextOptions],
) -> Iterator["BulkJob"]:
    """Open the input, which must have `columns`. Its reports appear when the block ends cleanly."""
    split_options(options, TextOptions)
    settings = read_settings(columns=columns, skip_bad_rows=bad_rows is not None, **options)
    with open_corpus(data, settings) as corpus, Outputs(corpus.paths) as outputs:
        reading = BulkJob(corpus, outputs, data if isinstance(data, list | tuple) else ())
        with reporting_bad_rows(outputs, bad_rows, reading.input.bad_rows):
            yield reading


def query_plain(
    engine: Engine, ids: list[Any], texts: list[str], threshold: float | None, top: int | None
) -> pa.Table:
    """`BulkJob.query`, for what `plain_documents` gave."""
    _check_query(engine, threshold, top)
    array = from_strings(texts)
    hits = engine.search(array, threshold=threshold, top=top)
    found = query_matches(hits, [to_text(id) for id in ids], array, range(len(ids)))
    integer_ids = all(type(id) is int and -(2**63) <= id < 2**63 for id in ids)
    return _match_table(
        engine, [table_of(found, MATCH_COLUMNS) if found else _NO_MATCHES], integer_ids
    )


class BulkJob:
    """One reading of a corpus against a store."""

    def __init__(self, corpus: Corpus, outputs: Outputs, items: Sequence[Any]) -> None:
        """`items` is what the caller passed, if that was a list."""
        self._corpus, self._outputs, self.input = corpus, outputs, CorpusReader(corpus)
        # On its way through a table, metadata of mixed types or shapes would be made uniform.
        self._dicts = items if all(isinstance(item, dict) for item in items) else ()
        self.tally: Counter[str] = Counter()
        self.guard_summary: dict[str, Any] = {}

    def report(self, path: FilePath | None) -> Callable[[pa.Table], None]:
        """Claim an output before the work, and get the function that writes it."""
        destination = stage_table(self._outputs, path)
        return partial(write_table, destination) if destination else lambda _: None

    def add(
        self,
        engine: Engine,
        *,
        update: bool,
        metadata: Sequence[str] | None = None,
        duplicates_only: bool = False,
        id_prefix: str = "",
    ) -> pa.Table:
        """Each step is one transaction, so a long load that stops keeps what it has done."""
        columns = DUPLICATE_COLUMNS if duplicates_only else VERDICT_COLUMNS
        tables, advised = [], metadata is not None
        mapper = FieldMapper(self._corpus.shards[0].settings, metadata, engine.guarded_columns)
        fields, guards = FieldReport(), GuardReport(engine.settings[0])
        step = partial(
            _step, method_set=self._fitted_methods(engine), guarded=engine.guarded_columns
        )
        prepared = (step(*each) for each in self._steps(mapper, fields, id_prefix))
        steps = _one_ahead(prepared, self.input.size > STEP_BYTES)
        with closing(steps), stage("Adding", self.input.size) as advance, self._noting_progress():
            for arrivals, size in steps:
                # At once, while the load can still be stopped.
                advised = advised or _warn(
                    bulky_metadata_warning(arrivals.details, arrivals.texts, _CHOOSE_METADATA)
                )
                with ingest(engine) as writer:
                    verdicts = writer.add_prepared(arrivals, update=update)
                guards.note(arrivals.details, writer.kept_apart)
                duplicates = [verdict for verdict in verdicts if verdict.duplicate_of is not None]
                self.tally.update(verdict.status for verdict in verdicts)
                self.tally.update(writer.tally, documents=len(verdicts), duplicates=len(duplicates))
                tables.append(table_of(duplicates if duplicates_only else verdicts, columns))
                advance(size)
        if sets_categories(engine):
            finish_ingest(engine)
        self.tally["unread_dates"] = fields.unread_dates
        self.guard_summary = guards.summary()
        for warning in (fields.date_warning(), *guards.warnings()):
            _warn(warning)
        if tables and (unseen := ", ".join(map(repr, mapper.unseen()))):
            _warn(f"--metadata names {unseen}, which no document has. Check the spelling.")
        with engine.read() as reader:
            ids = ("id", "duplicate_of") if reader.has_integer_ids() else ()
        return with_integers(pa.concat_tables(tables or [table_of([], columns)]), ids)

    def query(self, engine: Engine, threshold: float | None, top: int | None) -> pa.Table:
        _check_query(engine, threshold, top)
        tables, all_named = [], True
        mapper = FieldMapper(self._corpus.shards[0].settings, (), engine.guarded_columns)
        guards = GuardReport(engine.settings[0])
        for placed in self._queries(whole=bool(engine.guarded_columns)):
            name, batch, details = placed.name, placed.batch, None
            if engine.guarded_columns:
                details = list(self._details(placed, mapper, FieldReport()))
                guards.note(details)
            texts, ids = batch.content.column("text"), batch.ids.to_pylist()
            hits = engine.search(texts, threshold=threshold, top=top, details=details)
            found = query_matches(hits, ids, texts, batch.rows.tolist(), self._file(name))
            matched = len({hit.query for hit in hits})
            self.tally.update(documents=len(batch), matched=matched, matches=len(hits))
            tables.append(table_of(found, MATCH_COLUMNS))
            all_named &= not batch.ids.null_count
        for warning in guards.warnings():
            _warn(warning)
        integer_ids = self.input.integer_ids and all_named and self.tally["documents"] > 0
        return _match_table(engine, tables, integer_ids)

    def _queries(self, whole: bool) -> Iterator[PlacedBatch]:
        with stage("Querying", self.input.size) as advance:
            for placed in self.input.batches(whole):
                yield placed
                advance(placed.batch.size)

    @contextmanager
    def _noting_progress(self) -> Iterator[None]:
        try:
            yield
        except (InputError, ResourceError) as error:
            if not self.tally["documents"]:
                raise
            raise type(error)(
                f"{error} The first {self.tally['documents']:,} documents are stored, and "
                "adding them again changes nothing."
            ) from error

    def _fitted_methods(self, engine: Engine) -> MethodSet | None:
        with engine.read() as reader:
            method_set = reader.method_set()
        if method_set or not any(map(len, self._corpus.batches())):
            return method_set
        with engine.write() as writer:
            writer.fit(lambda: (batch.content for batch in self._corpus.batches()))
            return writer.method_set()

    def _steps(
        self, mapper: FieldMapper, fields: FieldReport, id_prefix: str
    ) -> Iterator[tuple[list[Details], list["_BatchPart"]]]:
        """The documents of each transaction."""
        details: list[Details] = []
        parts: list[_BatchPart] = []
        step_bytes = 0
        for placed in self.input.batches(whole=True):
            placed = _with_id_prefix(placed, id_prefix) if id_prefix else placed
            batch, start = placed.batch, 0
            # Readers bound a batch's text, but its other columns may fill several steps.
            for stop, own in enumerate(self._details(placed, mapper, fields), 1):
                details.append(own)
                step_bytes += details[-1].characters
                if step_bytes >= STEP_BYTES and stop < len(batch):
                    yield details, [*parts, _part(batch, start, stop)]
                    details, parts, step_bytes, start = [], [], 0, stop
            parts.append(_part(batch, start, len(batch)))
            step_bytes += parts[-1].texts.nbytes
            if details and (step_bytes >= STEP_BYTES or len(details) >= STEP_DOCUMENTS):
                yield details, parts
                details, parts, step_bytes = [], [], 0
        if details:
            yield details, parts

    def _details(
        self, placed: PlacedBatch, mapper: FieldMapper, fields: FieldReport
    ) -> Iterator[Details]:
        file, places = self._file(placed.name), (placed.batch.rows + 1).tolist()
        whole = [self._dicts[place - 1] for place in places] if self._dicts else placed.dicts()
        for record, id, row in zip(whole, placed.batch.ids.to_pylist(), places, strict=True):
            yield mapper.details(record, id, file, row, fields)

    def _file(self, name: str) -> str | None:
        return storable(name) if self._corpus.paths else None


def _with_id_prefix(placed: PlacedBatch, prefix: str) -> PlacedBatch:
    """A document without an id gets a hash of its text, which needs no prefix."""
    ids = from_strings(id and storable(prefix) + id for id in placed.batch.ids.to_pylist())
    return placed._replace(batch=replace(placed.batch, ids=ids, integer_ids=False))


class _BatchPart(NamedTuple):
    texts: pa.Array
    integer_ids: bool
    size: int
    """Its share of the input's size."""


def _part(batch: Batch, start: int, stop: int) -> _BatchPart:
    size = batch.size * (stop - start) // len(batch) if len(batch) else batch.size
    return _BatchPart(batch.content.column("text")[start:stop], batch.integer_ids, size)


def _step(
    details: list[Details],
    parts: list[_BatchPart],
    method_set: MethodSet | None,
    guarded: Sequence[str],
) -> tuple[PreparedBatch, int]:
    """Prepared documents, with their share of the input's size."""
    texts = pa.concat_arrays([part.texts for part in parts])
    integer_ids = all(part.integer_ids for part in parts)
    integer_ids = integer_ids and all(row.id for row in details)
    named = with_ids(details, texts, guarded)
    return prepare(named, texts, integer_ids, method_set), sum(part.size for part in parts)


def _warn(message: str | None) -> bool:
    if message:
        warnings.warn(message, TwinsiftWarning, stacklevel=4)
    return bool(message)


def _match_table(engine: Engine, tables: list[pa.Table], integer_ids: bool) -> pa.Table:
    with engine.read() as reader:
        integers = {"id": integer_ids, "match": reader.has_integer_ids()}
    table = tables[0] if len(tables) == 1 else pa.concat_tables([_NO_MATCHES, *tables])
    return with_integers(table, filter(integers.get, integers))


def _check_query(engine: Engine, threshold: float | None, top: int | None) -> None:
    check_search(threshold, top)
    if threshold is not None and threshold < (own := engine.settings[0].threshold):
        warnings.warn(
            f"This store's buckets are made for a threshold of {own:g}, so some matches "
            f"between {threshold:g} and {own:g} will be missed.",
            TwinsiftWarning,
            stacklevel=4,
        )


def _one_ahead(items: Iterator[T], worthwhile: bool) -> Generator[T, None, None]:
    """Make the next item on another thread while the caller works on this one."""
    if not worthwhile:
        yield from items
        return
    with ThreadPoolExecutor(1, "twinsift-read") as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
