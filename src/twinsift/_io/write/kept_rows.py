"""Users' own rows, written out in order, and unchanged but for any cuts in their text."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Protocol, TypeAlias, cast

import numpy as np
import pyarrow as pa

from twinsift._arrays import I64, Bools
from twinsift._arrow import from_numpy
from twinsift._io.columns.schemas import concatenated, conformed
from twinsift._io.files.locations import FilePath
from twinsift._io.formats import DELIMITERS, format_of
from twinsift._io.read.arrow_table import TableRows, TableShard
from twinsift._io.read.csv import Delimited, Dialect
from twinsift._io.read.jsonl import JsonLines, JsonRows
from twinsift._io.read.lines import LineShard
from twinsift._io.read.text_lines import TextLines
from twinsift._io.shard import Rows, Shard, WrittenRows, shared_schema
from twinsift._io.write.cut_rows import Deletions, cut_rows, deletions_at
from twinsift._io.write.outputs import Destination
from twinsift._io.write.reports import FormulaGuard
from twinsift._io.write.writers import JsonWriter, check_format, json_lines, open_writer
from twinsift._progress import Advance
from twinsift.errors import InputError

Piece: TypeAlias = "tuple[Rows, pa.Table | None, pa.Table | None]"
"""Rows to write, columns that they get unless they have them, and columns that they get anyway."""
_Chosen: TypeAlias = "tuple[Rows, I64, pa.Array | None]"
"""Rows, their places in the shard, and any main texts that replace their HTML."""


class Added(Protocol):
    """Columns to add, with a row for each document: a table, or what builds its slices."""

    def slice(self, offset: int, length: int) -> pa.Table: ...


@dataclass(frozen=True)
class KeptRows:
    """What to write of one shard."""

    shard: Shard
    keep: Bools | None = None
    """A mask over its documents. None keeps all."""
    added: Added | None = None
    spans: Callable[[], I64] | None = None
    """Gives `Batch.spans` of all its documents. Rows are then copied without being parsed."""
    deletions: Deletions | None = None
    after_reading: Callable[[], None] | None = None
    """Called when `pieces` has given its last."""

    def pieces(self, copying: bool, advance: Advance) -> Iterator[Piece]:
        """Under `copying`, the caller uses only the bytes of rows that are in a text file."""
        shard, deletions = self.shard, self.deletions() if self.deletions else None
        needs_cells = self.deletions and (shard.main_texts or isinstance(shard, Delimited))
        if copying and self.spans and isinstance(shard, LineShard | Delimited) and not needs_cells:
            found = self._copied(shard, self.spans(), advance)
        else:
            found = self._chosen(self._read(advance))
        for rows, places, main_texts in found:
            if len(places):
                if deletions is not None:
                    rows = cut_rows(shard, rows, deletions_at(deletions, places), main_texts)
                partition = self.shard.partition and self.shard.partition_table(len(places))
                yield rows, partition or None, self._added_at(places)
        if self.after_reading:
            self.after_reading()

    def _added_at(self, places: I64) -> pa.Table | None:
        if self.added is None:
            return None
        first = int(places[0])
        table = self.added.slice(first, int(places[-1]) + 1 - first)
        return table if len(table) == len(places) else table.take(from_numpy(places - first))

    def _copied(
        self, shard: LineShard | Delimited, spans: I64, advance: Advance
    ) -> Iterator[_Chosen]:
        places = np.arange(len(spans)) if self.keep is None else self.keep.nonzero()[0]
        for buffer, bounds, size in shard.file.rows_at(spans[places]):
            yield JsonRows(buffer, bounds), places[: len(bounds)], None
            places = places[len(bounds) :]
            advance(size)

    def _read(self, advance: Advance) -> Iterator[tuple[Rows, int, pa.Array | None]]:
        shard = self.shard
        replaced = bool(self.deletions and shard.main_texts)
        if (
            isinstance(shard, TableShard)
            and self.keep is not None
            and len(self.keep) == shard.count
            and not replaced
        ):
            # Every row is a document, so none needs checking again.
            for table in shard.tables(None):
                yield TableRows(table), len(table), None
                advance(shard.size * len(table) // max(shard.count, 1))
        else:
            for batch, rows in shard.documents():
                yield rows, len(batch), batch.content.column("text") if replaced else None
                advance(batch.size)

    def _chosen(self, batches: Iterator[tuple[Rows, int, pa.Array | None]]) -> Iterator[_Chosen]:
        seen = 0
        for rows, count, texts in batches:
            chosen = np.ones(count, np.bool_) if self.keep is None else self.keep[seen:][:count]
            seen += count
            if len(chosen) < count:
                break
            texts = None if texts is None else texts.filter(from_numpy(chosen))
            yield rows.where(chosen), seen - count + chosen.nonzero()[0], texts
        if self.keep is not None and seen != len(self.keep):
            raise InputError(
                f"{self.shard.name} changed while it was being read. Run again on a copy."
            )


def write_rows(
    parts: Sequence[KeptRows],
    destination: Destination,
    kind: str,
    schema: pa.Schema | None = None,
    advance: Advance = lambda _: None,
) -> None:
    """Write the kept rows in the format `kind`, as their own bytes wherever the formats agree.

    A table gets the columns of `schema`, and by default those of the shards. `advance` is told of
    the stored bytes that have been read.
    """
    dialect = _shared_dialect([part.shard for part in parts], kind)
    copied = copied_as_stored(parts, kind)
    pieces = (
        piece
        for part, copying in zip(parts, copied, strict=True)
        for piece in part.pieces(copying, advance)
    )
    if kind in ("jsonl", "json"):
        with destination.open() as file:
            _write_json(JsonWriter(file, array=kind == "json"), pieces)
    elif kind == "lines":
        with destination.open() as file:
            _write_lines(file, pieces)
    elif dialect and all(copied):
        with destination.open() as file:
            _copy_records(file, dialect, pieces)
    else:
        own = shared_schema([part.shard for part in parts]) if schema is None else schema
        _write_tables(parts, pieces, own, destination, kind, dialect)


def copied_as_stored(parts: Sequence[KeptRows], kind: str) -> list[bool]:
    """Which parts `write_rows` writes as the bytes that they are."""
    shards = [part.shard for part in parts]
    if _shared_dialect(shards, kind):
        return [all(part.added is None and not part.shard.partition for part in parts)] * len(parts)
    alike = {"jsonl": JsonLines, "json": JsonLines, "lines": TextLines}
    return [isinstance(shard, alike.get(kind, ())) for shard in shards]


def rows_format(shards: Sequence[Shard], path: FilePath, *, annotated: bool = False) -> str:
    """The format in which to write these shards to the one file `path`. It may refuse."""
    name = os.fspath(path)
    texts = all(isinstance(shard, TextLines) for shard in shards)
    files = all(shard.unit == "file" for shard in shards)
    kind = check_format(name, lines=(texts or files) and not annotated)
    if format_of(name) is not None:
        return kind
    # A pipe gets what came in.
    for delimited in DELIMITERS:
        if _shared_dialect(shards, delimited):
            return delimited
    return "lines" if texts and not annotated else kind


def select_rows(parts: Sequence[KeptRows]) -> pa.Table:
    """What `write_rows` would write, as a table."""
    pieces = (piece for part in parts for piece in part.pieces(False, lambda _: None))
    if tables := [_extended(rows.table(), *more) for rows, *more in pieces]:
        return concatenated(tables)
    return _empty_table(parts, shared_schema([part.shard for part in parts]))


def _empty_table(parts: Sequence[KeptRows], own: pa.Schema) -> pa.Table:
    partition = concatenated([part.shard.partition_table(0) for part in parts])
    added = None if parts[0].added is None else parts[0].added.slice(0, 0)
    return _extended(pa.Table.from_batches([], own), partition, added)


def _extended(table: pa.Table, partition: pa.Table | None, added: pa.Table | None) -> pa.Table:
    if added is not None:
        table = table.drop_columns([n for n in added.column_names if n in table.column_names])
    for more in (partition, added):
        for field in () if more is None else more.schema:
            if field.name not in table.column_names:
                table = table.append_column(field, cast(pa.Table, more)[field.name])
    return table


def _shared_dialect(shards: Sequence[Shard], kind: str) -> Dialect | None:
    """The layout of the inputs, if all are files of the format `kind` with one header."""
    dialects = [shard.dialect for shard in shards if isinstance(shard, Delimited)]
    layouts = {dialect.layout for dialect in dialects}
    if len(dialects) < len(shards) or len(layouts) != 1:
        return None
    return dialects[0] if kind == ("tsv" if dialects[0].delimiter == "\t" else "csv") else None


def _copy_records(file: BinaryIO, dialect: Dialect, pieces: Iterator[Piece]) -> None:
    header = dialect.written_header.rstrip(b"\r\n")
    ending = dialect.written_header[len(header) :] or b"\n"
    file.write(header and header + ending)
    for rows, _, _ in pieces:
        file.write(cast(WrittenRows, rows).joined(ending))


def _write_lines(file: BinaryIO, pieces: Iterator[Piece]) -> None:
    """Lines as they were, or the paths of files."""
    for rows, _, _ in pieces:
        if isinstance(rows, WrittenRows):
            file.write(rows.joined())
        else:
            file.write("".join(f"{path}\n" for path in rows.table()["id"].to_pylist()).encode())


def _write_tables(
    parts: Sequence[KeptRows],
    pieces: Iterator[Piece],
    own: pa.Schema,
    destination: Destination,
    kind: str,
    dialect: Dialect | None,
) -> None:
    schema = _empty_table(parts, own).schema
    added = [] if parts[0].added is None else parts[0].added.slice(0, 0).column_names
    # Users' own cells stay as they were. Those that we made are guarded like any report.
    made_here = any(part.shard.made_here for part in parts)
    ours = [n for n in schema.names if made_here or n not in own.names or n in added]
    guard = FormulaGuard(destination.name, ours if kind in DELIMITERS else ())
    with open_writer(destination, kind, schema, dialect.delimiter if dialect else None) as writer:
        for rows, *more in pieces:
            writer.write(guard(conformed(_extended(rows.table(), *more), schema)))


def _write_json(writer: JsonWriter, pieces: Iterator[Piece]) -> None:
    for rows, partition, added in pieces:
        if not isinstance(rows, JsonRows):
            writer.write(_extended(rows.table(), partition, added))
        elif partition is None and added is None:
            writer.write_lines(rows.joined())
        else:
            writer.write_lines(_with_members(rows, partition, added))
    writer.close()


def _with_members(rows: JsonRows, partition: pa.Table | None, added: pa.Table | None) -> bytes:
    """Each row as it was written, with the new members at its end."""
    more = added if partition is None else _extended(partition, None, added)
    assert more is not None
    start, end = int(rows.bounds[0, 0]), int(rows.bounds[-1, 1])
    keys = [json.dumps(name, ensure_ascii=False).encode() for name in more.column_names]
    keys = [key for key in keys if rows.buffer.find(key, start, end) >= 0]
    replacing = [] if added is None else added.column_names
    pairs = zip(rows.each(), json_lines(more), strict=True)
    return b"".join([_merged(line, members, keys, replacing) for line, members in pairs])


def _merged(line: bytes | bytearray, more: str, keys: list[bytes], replacing: list[str]) -> bytes:
    if keys and any(key in line for key in keys):
        own, new = json.loads(line), json.loads(more)
        if not own.keys().isdisjoint(replacing):
            merged = own | {k: v for k, v in new.items() if k in replacing or k not in own}
            return json.dumps(merged, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        more = json.dumps({k: v for k, v in new.items() if k not in own}, ensure_ascii=False) + "\n"
    opened = line[: line.rindex(b"}")].rstrip()
    comma = b"" if opened.endswith(b"{") or more == "{}\n" else b", "
    return b"".join([opened, comma, more[1:].encode()])
