"""The decoded copy of a Parquet shard: its batches in a work file, read as shards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from twinsift._arrays import I64, offsets_of
from twinsift._arrow import byte_offsets, from_utf8, validity
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.scattered_rows import FetchedRows
from twinsift._io.read.arrow_files import ParquetPart
from twinsift._io.read.arrow_table import TableShard
from twinsift._io.shard import SHARD_BYTES, SeekableShard, Shard, fields_of
from twinsift.errors import ResourceError

_NULL = 0
"""The position of a null. No text lies there, since a batch starts with its schema."""


def append_table(writer: WorkFileWriter, table: pa.Table) -> None:
    for batch in table.to_batches():
        writer.append_batch("rows", batch)
        writer.stats.setdefault("rows", []).append(len(batch))


def tables_in(work: WorkFile) -> Iterator[pa.Table]:
    return (pa.Table.from_batches([batch]) for batch in work.batches("rows"))


def table_parts(shard: ParquetPart, work: WorkFile) -> list[Shard]:
    """The shards to read in place of `shard`, whose copy is `work`."""
    rows = offsets_of(np.array(work.stats["rows"]))
    sizes = offsets_of(np.array([shape[0] for _, _, shape in work.index["rows"]]))
    cuts = np.flatnonzero(np.diff(sizes[:-1] // (2 * SHARD_BYTES), prepend=-1)).tolist()
    with work.open() as reader:
        text = _plain_text_column(shard, pa.ipc.open_stream(reader.file).schema)
    whole = UnpackedTable(
        **fields_of(shard, TableShard), work=work, columns=shard.schema(), text=text
    )
    if text and work.folder.on_disk and work.folder.cached:
        stored = _StoredCopy(**fields_of(work.stored(), StoredFile), work=work.only())
        whole = SeekableTable(**fields_of(whole, UnpackedTable), stored=stored)
    return [
        replace(
            whole,
            first_row=shard.first_row + int(rows[start]),
            count=int(rows[stop] - rows[start]),
            size=int(sizes[stop] - sizes[start]),
            work=replace(work, index={"rows": work.index["rows"][start:stop]}, stats={}),
        )
        for start, stop in pairwise([*cuts, len(rows) - 1])
    ]


def _plain_text_column(shard: TableShard, stored: pa.Schema) -> str | None:
    """The column whose bytes are the whole content of each document, if there is one."""
    wanted, settings = shard.wanted, shard.settings
    if len(wanted.texts) != 1 or wanted.texts != wanted.content or settings.guarded:
        return None
    name, *inside = shard.paths.get(wanted.texts[0], (None,))
    plain = name and not inside and stored.field(name).type in (pa.string(), pa.large_string())
    return name if plain and wanted.fetchable(settings) else None


@dataclass(frozen=True, kw_only=True)
class UnpackedTable(TableShard):
    """Some of the batches in the copy of a Parquet shard."""

    work: WorkFile
    columns: pa.Schema
    text: str | None
    """The column whose values have spans."""

    def origin(self) -> str:
        return f"{self.work.name} {self.first_row}"

    def schema(self) -> pa.Schema:
        return self.columns

    def tables(self, columns: list[str] | None) -> Iterator[pa.Table]:
        return tables_in(self.work)

    def _tables_with_spans(self, every_column: bool) -> Iterator[tuple[pa.Table, I64 | None]]:
        for batch, shift in self.work.placed_batches("rows"):
            spans = _spans(batch.column(self.text), shift) if self.text else None
            yield pa.Table.from_batches([batch]), spans


def _spans(texts: pa.Array, shift: int) -> I64:
    data = texts.buffers()[2]
    offsets = byte_offsets(texts) + (data.address + shift if data else _NULL + 1)
    spans = np.column_stack([offsets[:-1], offsets[1:]])
    spans[~validity(texts)] = _NULL
    return spans


@dataclass(frozen=True)
class _StoredCopy(StoredFile):
    work: WorkFile

    def changed(self) -> ResourceError:
        return self.work.cut_short()


@dataclass(frozen=True, kw_only=True)
class SeekableTable(UnpackedTable, SeekableShard):
    """Its copy is in the page cache, and holds each document as one run of bytes."""

    stored: StoredFile

    @property
    def fetched_file(self) -> StoredFile:
        return self.stored

    def content_of(self, rows: FetchedRows) -> pa.RecordBatch:
        valid = rows.spans[:, 0] != _NULL
        data = np.frombuffer(rows.buffer, np.uint8)
        texts = from_utf8(rows.offsets, data, None if valid.all() else valid)
        return pa.RecordBatch.from_arrays([texts], ["text"])
