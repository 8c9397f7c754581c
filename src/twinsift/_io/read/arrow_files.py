"""Parquet and Arrow files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from twinsift._io.columns.selection import ColumnSelection
from twinsift._io.files.locations import StoredFile, is_url
from twinsift._io.files.text_files import widened
from twinsift._io.limits import check_expansion
from twinsift._io.read.arrow_table import TableShard, schema_paths, without_views
from twinsift._io.shard import BATCH_BYTES, SHARD_BYTES, Shard
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError

_MOST_BATCH_ROWS = 8192


@contextmanager
def _opened(file: StoredFile, kind: str) -> Iterator[Any]:
    with file.open() as stream:
        try:
            if is_url(file.location):
                yield stream
            else:
                with pa.OSFile(file.location) as native:
                    yield native
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{file.name} cannot be read as {kind}: {str(error).strip().rstrip('.')}. "
                "If it is damaged or cut short, fetch it again; otherwise check --format."
            ) from error


@contextmanager
def _parquet(file: StoredFile) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with _opened(file, "Parquet") as stream:
        # A buffer, so that a row group of any size is read a page at a time.
        yield pq.ParquetFile(stream, buffer_size=BATCH_BYTES, pre_buffer=False)


@dataclass(frozen=True, kw_only=True)
class ParquetPart(TableShard):
    """Consecutive row groups."""

    file: StoredFile
    groups: range
    batch_rows: int
    page_codec: str

    def origin(self) -> str:
        return f"{self.file.identity} {self.groups}"

    def schema(self) -> pa.Schema:
        with _parquet(self.file) as parquet:
            return without_views(parquet.schema_arrow)

    def tables(self, columns: list[str] | None) -> Iterator[pa.Table]:
        with _parquet(self.file) as parquet:
            if not self.count:
                yield pa.Table.from_batches([], parquet.schema_arrow)
                return
            unpacked = 0
            groups = list(self.groups)
            for batch in parquet.iter_batches(self.batch_rows, groups, columns, use_threads=False):
                unpacked += batch.nbytes
                check_expansion(self.name, self.size, unpacked)
                yield pa.Table.from_batches([batch])


def parquet_shards(
    file: StoredFile, source: int, settings: ReadSettings, wanted: ColumnSelection
) -> list[Shard]:
    with _parquet(file) as parquet:
        paths = schema_paths(parquet.schema_arrow, wanted, file.name)
        groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
        sizes, counts = [g.total_byte_size for g in groups], [g.num_rows for g in groups]
        check_expansion(file.name, file.size, sum(sizes))
        codec = _page_codec(groups[0]) if groups else "zstd"
        # Sizes count a repeated value once, so they can understate rows by any factor.
        first = next(parquet.iter_batches(1, use_threads=False), None)
    most = min(_MOST_BATCH_ROWS, 1 + SHARD_BYTES // max(first.nbytes if first else 1, 1))
    return [
        ParquetPart(
            source=source,
            name=file.name,
            size=stored,
            settings=settings,
            wanted=wanted,
            paths=paths,
            first_row=first_row,
            count=count,
            file=file,
            groups=run,
            page_codec=codec,
            batch_rows=min(most, _batch_rows(counts[run.start : run.stop], unpacked)),
        )
        for run, first_row, count, unpacked, stored in _runs(sizes, counts, file.size)
    ]


def _batch_rows(counts: Sequence[int], unpacked: int) -> int:
    """For row groups of these counts. Arrow copies a batch again if it spans two large ones."""
    rows = 1 + sum(counts) * widened(BATCH_BYTES, unpacked, sum(counts)) // max(unpacked, 1)
    return counts[0] if counts and rows // 2 < counts[0] < rows else rows


def _page_codec(group: Any) -> str:
    """That of the largest column, as Arrow's writer names it."""
    columns = map(group.column, range(group.num_columns))
    stored: str = max(columns, key=lambda column: column.total_uncompressed_size).compression
    return {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(stored, stored.lower())


def _runs(
    sizes: Sequence[int], counts: Sequence[int], stored: int
) -> Iterator[tuple[range, int, int, int, int]]:
    """Gather parts into shards: their parts, first row, rows, bytes and share of `stored`."""
    total = sum(sizes)
    start = first_row = size = done = shared = 0
    for end, part in enumerate(sizes or [0], 1):
        size += part
        if size >= SHARD_BYTES or end >= len(sizes):
            count, done = sum(counts[start:end]), done + size
            share = (stored * done // total if total else stored) - shared
            yield range(start, min(end, len(sizes))), first_row, count, size, share
            start, first_row, size, shared = end, first_row + count, 0, shared + share


@contextmanager
def _arrow(file: StoredFile) -> Iterator[Any]:
    """A reader for either of Arrow's layouts: Feather files are one, `datasets` saves the other."""
    with _opened(file, "Arrow") as stream:
        random_access = stream.read(6) == b"ARROW1"
        stream.seek(0)
        yield pa.ipc.open_file(stream) if random_access else pa.ipc.open_stream(stream)


def _record_batches(reader: Any, parts: range | None) -> Iterator[pa.RecordBatch]:
    if isinstance(reader, pa.ipc.RecordBatchFileReader):
        parts = range(reader.num_record_batches) if parts is None else parts
        yield from map(reader.get_batch, parts)
    else:
        yield from reader


@dataclass(frozen=True, kw_only=True)
class ArrowPart(TableShard):
    """Consecutive record batches, or with None all of a stream."""

    file: StoredFile
    parts: range | None

    def origin(self) -> str:
        return f"{self.file.identity} {self.parts}"

    def schema(self) -> pa.Schema:
        with _arrow(self.file) as reader:
            return without_views(reader.schema)

    def tables(self, columns: list[str] | None) -> Iterator[pa.Table]:
        with _arrow(self.file) as reader:
            if not self.count:
                yield pa.Table.from_batches([], reader.schema)
            for batch in _record_batches(reader, self.parts):
                yield pa.Table.from_batches([batch if columns is None else batch.select(columns)])


def arrow_shards(
    file: StoredFile,
    source: int,
    settings: ReadSettings,
    wanted: ColumnSelection,
    first_row: int = 0,
) -> list[Shard]:
    sizes, counts, unpacked = [], [], 0
    with _arrow(file) as reader:
        paths = schema_paths(reader.schema, wanted, file.name)
        splits = isinstance(reader, pa.ipc.RecordBatchFileReader)
        for batch in _record_batches(reader, None):
            batch.validate()
            sizes.append(batch.nbytes)
            counts.append(len(batch))
            check_expansion(file.name, file.size, unpacked := unpacked + batch.nbytes)
    if not splits:
        sizes, counts = [unpacked], [sum(counts)]
    return [
        ArrowPart(
            source=source,
            name=file.name,
            size=stored,
            settings=settings,
            wanted=wanted,
            paths=paths,
            first_row=first_row + first,
            count=count,
            file=file,
            parts=run if splits else None,
        )
        for run, first, count, _, stored in _runs(sizes, counts, file.size)
    ]
