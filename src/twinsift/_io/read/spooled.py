"""Rows that are slow to make, such as those of a workbook or a crawl, spooled as Arrow files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from twinsift._arrow import from_numpy, from_strings, to_numpy, whole
from twinsift._io.columns.schemas import records_table
from twinsift._io.columns.selection import ColumnSelection, FieldPath
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.spool import Spool
from twinsift._io.read.arrow_table import pieces, schema_paths, table_block
from twinsift._io.shard import BATCH_BYTES, SHARD_BYTES, Block, Shard
from twinsift._settings.read import ReadSettings

T = TypeVar("T")
_ROW_BYTES = 256
"""What a row is taken to weigh besides its text, so that short ones fill a shard too."""


@dataclass(frozen=True)
class SpooledRow:
    """One row on its way to the spool."""

    line: int
    record: Mapping[str, Any]
    fault: str | None = None


@dataclass(frozen=True, kw_only=True)
class SpooledShard(Shard):
    """A file of rows, whose last two columns are their lines and faults."""

    file: StoredFile
    paths: dict[str, FieldPath]
    first_line: int
    counted: str

    @property
    def unit(self) -> str:
        return self.counted

    def origin(self) -> str:
        return self.file.identity

    def lines_before(self) -> int:
        return self.first_line

    def schema(self) -> pa.Schema:
        with self.file.open() as file:
            return pa.schema(list(pa.ipc.open_file(file).schema)[:-2])

    def blocks(self, whole: bool) -> Iterator[Block]:
        with self.file.open() as file:
            table = pa.ipc.open_file(file).read_all()
        before, done, reported = self.first_line, 0, 0
        for piece in pieces(table, BATCH_BYTES):
            done += len(piece)
            share = self.size * done // len(table) if done else self.size
            block = self._block(piece, before)
            block.size, reported, before = share - reported, share, before + block.lines
            yield block

    def _block(self, piece: pa.Table, before: int) -> Block:
        *own, lines, faults = range(piece.num_columns)
        block = table_block(piece.select(own), self.paths)
        block.line_numbers = to_numpy(whole(piece[lines])) - before
        block.lines = int(block.line_numbers.max(initial=0))
        block.faults |= {row: fault for row, fault in enumerate(piece[faults].to_pylist()) if fault}
        return block


def spooled_shards(
    entries: Iterable[SpooledRow],
    name: str,
    source: int,
    settings: ReadSettings,
    wanted: ColumnSelection,
    spool: Spool,
    *,
    unit: str,
    columns: Iterable[str] = (),
) -> list[Shard]:
    """Spool `entries`, whose lines count `unit`s. They have `columns` even if there are none."""
    shards: list[Shard] = []
    first_line = 0
    for chunk in chunks(entries, lambda entry: weight(entry.record), SHARD_BYTES):
        table = records_table([entry.record for entry in chunk], columns)
        paths = schema_paths(table.schema, wanted, name)
        lines = np.array([entry.line for entry in chunk], np.int64)
        table = table.append_column("\0line", from_numpy(lines))
        table = table.append_column("\0fault", from_strings(entry.fault for entry in chunk))
        file = spool.save_table(name, table)
        shards.append(
            SpooledShard(
                source=source,
                name=name,
                size=file.size,
                settings=settings,
                wanted=wanted,
                file=file,
                paths=paths,
                first_line=first_line,
                counted=unit,
            )
        )
        first_line = int(lines.max(initial=0))
    return shards


def weight(row: Any) -> int:
    """Roughly the bytes of a record or of a single value."""
    values = row.values() if isinstance(row, Mapping) else [row]
    return _ROW_BYTES + sum(len(value) for value in values if isinstance(value, str | bytes | list))


def chunks(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive lists of about `limit` in size. There is always at least one."""
    chunk: list[T] = []
    size = 0
    for item in items:
        if size >= limit:
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += size_of(item)
    yield chunk
