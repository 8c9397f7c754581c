"""Whatever users pass, as shards of documents: which reader takes each input."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pyarrow as pa

from twinsift._io import layout, listing
from twinsift._io.columns.cells import fingerprint_base
from twinsift._io.columns.schemas import concatenated
from twinsift._io.columns.selection import ColumnSelection, record_fields
from twinsift._io.files import retrieval
from twinsift._io.files.locations import StoredFile, input_path, is_stream
from twinsift._io.files.spool import Spool
from twinsift._io.files.text_files import TextFile
from twinsift._io.formats import DELIMITERS, named_format
from twinsift._io.layout import Partition
from twinsift._io.read import documents, warc
from twinsift._io.read.arrow_files import arrow_shards, parquet_shards
from twinsift._io.read.csv import delimited_shards
from twinsift._io.read.excel import workbook_shards
from twinsift._io.read.html import Extractor, with_main_texts
from twinsift._io.read.in_memory import object_shards, peeked
from twinsift._io.read.json_files import json_shards
from twinsift._io.read.spooled import spooled_shards
from twinsift._io.read.text_lines import text_shards
from twinsift._io.shard import BadRow, Batch, Rows, Shard, ids_or_positions
from twinsift._io.write.kept_rows import KeptRows, select_rows
from twinsift._progress import stage
from twinsift._settings.read import ReadSettings, read_settings
from twinsift._settings.resources import resources
from twinsift.errors import InputError


@dataclass(frozen=True)
class InputFile:
    """What it takes to write an input again under its own name."""

    relative: str
    """Its path within the data set."""
    stored: StoredFile
    format: str
    codec: str | None
    shards: range


@dataclass(frozen=True)
class InputDocuments:
    """Files that are one document each, with the path of each within the data set."""

    relative: dict[str, str]
    shards: range


@dataclass(frozen=True)
class Corpus:
    """Input that can be read any number of times."""

    shards: Sequence[Shard]
    """At least one. They are cut by the input alone, never by workers or memory."""
    paths: Sequence[str]
    """The input files, which no output may overwrite."""
    inputs: Sequence[InputFile | InputDocuments] = ()

    def batches(self) -> Iterator[Batch]:
        """All documents in order. Rows and bad lines count from the start of their input."""
        return (placed.batch for placed in CorpusReader(self).batches())

    def table(self) -> pa.Table:
        """Every good row with all its columns."""
        return select_rows(list(map(KeptRows, self.shards)))


class PlacedBatch(NamedTuple):
    name: str
    """Of its input, from whose start the batch's rows and bad lines count."""
    batch: Batch
    rows: Rows
    first_position: int
    partition: Partition

    @property
    def ids(self) -> pa.Array:
        """As `dedup` gives them."""
        return ids_or_positions(self.batch.ids, self.first_position + self.batch.rows)

    def dicts(self) -> list[dict[str, Any]]:
        """The whole rows, with the columns that their folders give."""
        rows = self.rows.dicts()
        return [dict(self.partition) | row for row in rows] if self.partition else rows


class CorpusReader:
    """Reads a corpus once, in order, and notes its bad rows and the type of its ids."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.size = corpus, sum(shard.size for shard in corpus.shards)
        self.bad_rows: list[BadRow] = []
        self.integer_ids = True

    def batches(self, whole: bool = False) -> Iterator[PlacedBatch]:
        """Unless `whole`, the rows may lack the unwanted columns."""
        position = 0
        for _, shards in itertools.groupby(self.corpus.shards, lambda shard: shard.source):
            rows_seen = lines_seen = 0
            for shard in shards:
                first_row, first_line = rows_seen, lines_seen
                for batch, rows in shard.documents(whole):
                    bad = [replace(row, line=first_line + row.line) for row in batch.bad]
                    self.bad_rows += bad
                    self.integer_ids &= batch.integer_ids
                    placed = replace(batch, rows=first_row + batch.rows, bad=bad)
                    yield PlacedBatch(shard.name, placed, rows, position, shard.partition)
                    rows_seen += len(batch) + len(bad)
                    lines_seen += batch.lines
            position += rows_seen

    def with_progress(self, title: str) -> Iterator[PlacedBatch]:
        with stage(title, self.size) as advance:
            for placed in self.batches():
                yield placed
                advance(placed.batch.size)


@contextmanager
def open_corpus(
    data: Any,
    settings: ReadSettings,
    *,
    scratch: str | None = None,
    workers: int | None = None,
    optional: Sequence[str] = (),
) -> Iterator[Corpus]:
    """Open paths, globs, URLs, "-", strings, dicts, iterators or a data frame.

    A bare string is a path, a list of strings is texts, and a list of path objects is paths.
    What cannot be read twice or is slow to read is spooled under `scratch`, a folder or URL.
    `optional` names columns for `Batch.columns` that an input may lack. `workers` processes
    extract main text; the default is one for each core.
    """
    cores = resources(workers=workers).workers
    with closing(Spool(scratch)) as spool:
        yield open_selected(data, settings, ColumnSelection.of(settings, optional), spool, cores)


def open_selected(
    data: Any, settings: ReadSettings, wanted: ColumnSelection, spool: Spool, workers: int
) -> Corpus:
    """`open_corpus` for any choice of columns. It can be read while `spool` is open."""
    with closing(Extractor(workers)) as extractor:
        opener = _Opener(settings, wanted, spool, extractor)
        first, data = peeked(data)
        if not isinstance(data, str | os.PathLike) and not isinstance(first, os.PathLike):
            return Corpus(opener.finished(object_shards(data, 0, settings, wanted, spool)), [])
        kind = named_format(settings.format) if settings.format else None
        found = listing.expand_inputs(_names(data), kind)
        partitions = dict(
            zip(found.relative, layout.partitions([*found.relative.values()]), strict=True)
        )
        shards: list[Shard] = []
        inputs: list[InputFile | InputDocuments] = []
        for item in found.inputs:
            source, start = shards[-1].source + 1 if shards else 0, len(shards)
            if isinstance(item, listing.DocumentFiles):
                shards += opener.document_files(item, source)
                names = {name: found.relative[name] for name in item.files}
                inputs.append(InputDocuments(names, range(start, len(shards))))
                continue
            text = TextFile.of(retrieval.stored(item, spool), settings.encoding)
            own = kind or listing.format_in(text, wanted)
            shards += opener.file(text, own, source, partitions[item])
            own_shards = range(start, len(shards))
            inputs.append(InputFile(found.relative[item], text.stored, own, text.codec, own_shards))
    return Corpus(shards, list(map(input_path, found.relative)), inputs)


def _names(data: Any) -> list[str]:
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    names = [os.fspath(item) for item in data]
    # `Path.glob` gives whatever order the disk has, and order decides which copy is kept.
    return names if isinstance(data, Sequence) else sorted(names)


@dataclass(frozen=True)
class _Opener:
    settings: ReadSettings
    wanted: ColumnSelection
    spool: Spool
    extractor: Extractor

    def document_files(self, item: listing.DocumentFiles, source: int) -> list[Shard]:
        files = [
            retrieval.stored(f, self.spool).location if is_stream(f) else f for f in item.files
        ]
        items = documents.file_documents(dict(zip(item.files, files, strict=True)), self.settings)
        return self._pages(items, item.name, source, "file", documents.FILE_COLUMNS)

    def file(self, text: TextFile, kind: str, source: int, partition: Partition) -> list[Shard]:
        if partition:
            given = self.wanted.find(dict(partition), record_fields)
            optional = (*self.wanted.optional, *given)
            wanted = replace(self.wanted, optional=optional, partitioned=tuple(given))
            shards = replace(self, wanted=wanted).file(text, kind, source, ())
            return [replace(shard, partition=partition) for shard in shards]
        if kind == "warc":
            items = warc.crawl_documents(text.stored, self.settings)
            return self._pages(items, text.stored.name, source, "record", warc.CRAWL_COLUMNS)
        return self.finished(self._table(text, kind, source))

    def finished(self, shards: list[Shard]) -> list[Shard]:
        """One input's shards, with what has to be worked out for all of them at once."""
        if name := self.wanted.fingerprint:
            blocks = (block for shard in shards for block in shard.checked_blocks(whole=False))
            base = fingerprint_base(block.cells[name] for block in blocks)
            shards = [replace(shard, fingerprint_base=base) for shard in shards]
        html = self.settings.html and self.wanted.texts
        return with_main_texts(shards, self.extractor, self.spool) if html else shards

    def _table(self, text: TextFile, kind: str, source: int) -> list[Shard]:
        how = source, self.settings, self.wanted
        if kind in ("jsonl", "json"):
            return json_shards(text, *how, self.spool)
        if kind in DELIMITERS:
            return delimited_shards(text, *how, DELIMITERS[kind])
        if kind not in ("xlsx", "parquet", "arrow"):
            return text_shards(text, *how)
        file = retrieval.unpacked(text.stored, self.spool)
        if kind == "xlsx":
            return workbook_shards(file, *how, self.spool)
        return (parquet_shards if kind == "parquet" else arrow_shards)(file, *how)

    def _pages(
        self,
        items: Iterable[documents.PendingPage],
        name: str,
        source: int,
        unit: str,
        own: Sequence[str],
    ) -> list[Shard]:
        # Before the extraction, which may take an hour.
        self.wanted.require(self.wanted.find(dict.fromkeys(own), record_fields), name, own)
        entries = documents.extracted(items, self.extractor)
        how = source, self.settings, self.wanted, self.spool
        shards = spooled_shards(entries, name, *how, unit=unit, columns=own)
        return [replace(shard, made_here=True) for shard in shards]


def read_table(
    data: object,
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    encoding: str | None = None,
) -> pa.Table:
    """These columns of a file in any tabular format, or of rows in memory, under the names given.

    Those of `optional` that the input lacks are left out. Cells of CSV are text; empty is null.
    """

    wanted = ColumnSelection(columns=(*columns, *optional), optional=tuple(optional))
    # The usual error for a bad row offers --bad-rows, which does not reach a side table.
    settings = read_settings(encoding=encoding, skip_bad_rows=True)
    tables = []
    with closing(Spool(None)) as spool:
        corpus = open_selected(data, settings, wanted, spool, workers=1)
        for batch in corpus.batches():
            if batch.bad:
                first, unit = batch.bad[0], corpus.shards[0].unit
                raise InputError(f"{first.file}, {unit} {first.line}: {first.reason}.")
            tables.append(pa.table(batch.columns))
    return concatenated(tables)
