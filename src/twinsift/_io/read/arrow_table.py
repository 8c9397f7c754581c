"""Inputs that arrive as Arrow tables: the shared reader, and tables held in memory."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from twinsift._arrays import I64, Bools
from twinsift._arrow import from_numpy, whole
from twinsift._io.columns.cells import NOT_DECODED, Cells, RowErrors, is_text, json_default
from twinsift._io.columns.python_values import python_rows, python_values
from twinsift._io.columns.selection import ColumnSelection, FieldPath, dotted_names, value_at
from twinsift._io.files.text_files import widened
from twinsift._io.shard import BATCH_BYTES, SHARD_BYTES, Block, Shard
from twinsift._settings.read import ReadSettings


@dataclass(frozen=True)
class TableRows:
    """Rows that are already columns."""

    rows: pa.Table

    def where(self, chosen: Bools) -> "TableRows":
        return (
            self if chosen.all() else TableRows(_filterable(self.rows).filter(from_numpy(chosen)))
        )

    def dicts(self) -> list[dict[str, Any]]:
        return python_rows(self.table())

    def table(self) -> pa.Table:
        return _filterable(self.rows)

    def raw(self, row: int) -> str:
        record = {name: _lenient(self.rows[name][row : row + 1]) for name in self.rows.column_names}
        return json.dumps(record, ensure_ascii=False, default=json_default)


def schema_paths(schema: pa.Schema, wanted: ColumnSelection, name: str) -> dict[str, FieldPath]:
    """Where the wanted columns are. A table that lacks one, or has it twice, is refused."""
    paths = wanted.find(schema, _fields)
    wanted.require(paths, name, dotted_names(schema, _fields))
    return wanted.unrepeated(paths, schema.names, name)


def pieces(table: pa.Table, size: int) -> Iterator[pa.Table]:
    """Consecutive slices of about `size` bytes. There is always at least one."""
    step = max(1, len(table) * size // max(table.nbytes, 1))
    for start in range(0, max(len(table), 1), step):
        piece = table.slice(start, step)
        uneven = 1 < len(piece) < len(table) and piece.nbytes > 4 * size
        yield from pieces(piece, size) if uneven else [piece]


@dataclass(frozen=True, kw_only=True)
class TableShard(Shard):
    """A shard of `count` rows. A format supplies `tables`."""

    paths: dict[str, FieldPath]
    first_row: int
    count: int

    @property
    def unit(self) -> str:
        return "row"

    @abstractmethod
    def tables(self, columns: list[str] | None) -> Iterator[pa.Table]:
        """The rows in order, with at least `columns`; None means all."""

    def lines_before(self) -> int:
        return self.first_row

    def wanted_tables(self) -> Iterator[pa.Table]:
        """The rows in order, with at least the wanted columns."""
        return self.tables(list(dict.fromkeys(path[0] for path in self.paths.values())))

    def content_at(self, table: pa.Table, rows: I64) -> pa.RecordBatch:
        """The content of some rows of one of `wanted_tables`."""
        taken = _filterable(table).take(from_numpy(rows))
        return self.content(table_block(taken, self.paths))

    def blocks(self, whole: bool) -> Iterator[Block]:
        done = reported = 0
        # A row that is set aside is reported in full.
        for table, spans in self._tables_with_spans(whole or self.settings.skip_bad_rows):
            step, first = widened(BATCH_BYTES, size := table.nbytes, len(table)), done
            for piece in pieces(table, step) if size > 2 * step else [table]:
                start, done = done - first, done + len(piece)
                share = self.size * done // self.count if self.count else self.size
                block = table_block(piece, self.paths, share - reported)
                block.spans = None if spans is None else spans[start : done - first]
                yield block
                reported = share

    def _tables_with_spans(self, every_column: bool) -> Iterator[tuple[pa.Table, I64 | None]]:
        tables = self.tables(None) if every_column else self.wanted_tables()
        return ((table, None) for table in tables)


def table_block(table: pa.Table, paths: dict[str, FieldPath], size: int = 0) -> Block:
    """The wanted columns of `table`."""
    faults: RowErrors = {}
    cells = {name: _cells(table, path, faults) for name, path in paths.items()}
    numbers = np.arange(1, len(table) + 1)
    rows = TableRows(table)
    return Block(
        cells=cells, rows=rows, line_numbers=numbers, lines=len(table), size=size, faults=faults
    )


@dataclass(frozen=True, kw_only=True)
class HeldTable(TableShard):
    """Rows in memory."""

    table: pa.Table

    def tables(self, columns: list[str] | None) -> Iterator[pa.Table]:
        yield self.table if columns is None else self.table.select(columns)

    def schema(self) -> pa.Schema:
        return _filterable(self.table.slice(0, 0)).schema

    def origin(self) -> str:
        digest = xxhash.xxh3_128()
        for table in self.wanted_tables():
            digest.update(_serialised(table))
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        # A pickled slice would carry the whole table that it was cut from.
        return self.__dict__ | {"table": _serialised(self.table)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, table=pa.ipc.open_stream(state["table"]).read_all())


def held_shards(
    table: pa.Table, name: str, source: int, settings: ReadSettings, wanted: ColumnSelection
) -> list[Shard]:
    """Slices of `table`, which share its memory."""
    paths = schema_paths(table.schema, wanted, name)
    shards: list[Shard] = []
    first_row = 0
    for piece in pieces(table, SHARD_BYTES):
        shards.append(
            HeldTable(
                source=source,
                name=name,
                size=piece.nbytes,
                settings=settings,
                wanted=wanted,
                paths=paths,
                first_row=first_row,
                count=len(piece),
                table=piece,
            )
        )
        first_row += len(piece)
    return shards


def without_views(schema: pa.Schema) -> pa.Schema:
    """`schema` with plain types for the view types of Polars, which Arrow cannot filter."""
    return pa.schema([field.with_type(_plain(field.type)) for field in schema], schema.metadata)


def _filterable(table: pa.Table) -> pa.Table:
    schema = without_views(table.schema)
    return table if schema == table.schema else table.cast(schema)


def _plain(kind: pa.DataType) -> pa.DataType:
    if kind in (pa.string_view(), pa.binary_view()):
        return pa.large_string() if is_text(kind) else pa.large_binary()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain(field.type)) for field in kind])
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain(kind.value_type), kind.ordered)
    if kind.num_fields == 1 and _plain(kind.field(0).type) != kind.field(0).type:
        return pa.large_list(_plain(kind.field(0).type))
    return kind


def _serialised(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, without_views(table.schema)) as writer:
        writer.write_table(_filterable(table))
    return sink.getvalue()


def _fields(parent: pa.Schema | pa.DataType) -> Mapping[str, pa.DataType]:
    if isinstance(parent, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return _fields(parent.value_type)
    nested = isinstance(parent, pa.Schema | pa.StructType)
    return {field.name: field.type for field in parent} if nested else {}


def _cells(table: pa.Table, path: FieldPath, faults: RowErrors) -> Cells:
    column, inside = whole(table[path[0]]), path[1:]
    while inside and pa.types.is_struct(column.type):
        column, inside = column.flatten()[column.type.get_field_index(inside[0])], inside[1:]
    if _plain(column.type) != column.type:
        column = column.cast(_plain(column.type))
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    column = _valid(column, faults)
    return [value_at(items, inside) for items in python_values(column)] if inside else column


def _valid(column: pa.Array, faults: RowErrors) -> pa.Array:
    """`column` with nulls for invalid UTF-8, which Arrow lets into a column of text unchecked."""
    if _is_valid(column):
        return column
    good = np.array([_is_valid(column.slice(row, 1)) for row in range(len(column))])
    faults.update(dict.fromkeys(np.flatnonzero(~good).tolist(), NOT_DECODED))
    return column.take(from_numpy(np.arange(len(column)), good))


def _is_valid(column: pa.Array) -> bool:
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _lenient(cell: pa.ChunkedArray) -> Any:
    try:
        return python_values(cell)[0]
    except UnicodeDecodeError as error:
        return error.object
