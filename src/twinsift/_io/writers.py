"""A writer for each tabular format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, Protocol

import pyarrow as pa

from twinsift._extras import needs_extra
from twinsift._io.compression import split_suffix
from twinsift._io.formats import DELIMITERS, format_of, suffix_of
from twinsift._io.locations import is_stream
from twinsift._io.outputs import Destination
from twinsift._io.reader import SHARD_BYTES
from twinsift._io.schemas import conformed
from twinsift._io.text_writers import CsvWriter, JsonWriter
from twinsift.errors import UsageError

_TEXT_FORMATS = ("jsonl", "json", "csv", "tsv")
_BINARY_FORMATS = ("parquet", "arrow", "xlsx")


class Writer(Protocol):
    def write(self, table: pa.Table) -> None: ...

    def close(self) -> None: ...


def check_format(path: str | os.PathLike[str], *, lines: bool = False) -> str:
    """The format that an output's name asks for. `lines` allows .txt, which only texts fit."""
    name = os.fspath(path)
    found = format_of(name)
    if found is None and is_stream(name):
        return "jsonl"
    if found in _TEXT_FORMATS or (lines and found == "lines"):
        return found
    if found not in _BINARY_FORMATS or (found == "xlsx" and suffix_of(name) != "xlsx"):
        known = ", ".join(f".{kind}" for kind in (*_TEXT_FORMATS, *_BINARY_FORMATS))
        raise UsageError(f"The name {name} gives no format to write. End it in one of: {known}.")
    if split_suffix(name)[1]:
        raise UsageError(f"{name}: only text formats are compressed. End the name at .{found}.")
    if found == "xlsx":
        with needs_extra("excel", f"Writing {name}"):
            import xlsxwriter  # noqa: F401
    return found


@contextmanager
def open_writer(
    destination: Destination, kind: str, schema: pa.Schema, delimiter: str | None = None
) -> Iterator[Writer]:
    """Write tables of `schema` in the format `kind`."""
    with destination.open() as file:
        writer: Writer
        if kind in DELIMITERS:
            writer = CsvWriter(file, schema, delimiter or DELIMITERS[kind])
        elif kind in _TEXT_FORMATS:
            writer = JsonWriter(file, array=kind == "json")
        elif kind == "xlsx":
            from twinsift._io.workbook_writer import WorkbookWriter

            writer = WorkbookWriter(file, schema, destination.name)
        else:
            writer = _ColumnarWriter(file, schema, kind)
        try:
            yield writer
        finally:
            writer.close()


class _ColumnarWriter:
    """Gathers rows into groups of about a shard, so that the output reads well in parallel."""

    def __init__(self, file: BinaryIO, schema: pa.Schema, kind: str) -> None:
        self._writer: Any
        if kind == "parquet":
            import pyarrow.parquet as pq

            self._writer = pq.ParquetWriter(file, schema, compression="zstd")
        else:
            # An Arrow file has one dictionary for each column, and our batches each have their own.
            schema = pa.schema([_decoded(field) for field in schema], schema.metadata)
            self._writer = pa.ipc.new_file(file, schema)
        self._schema = schema
        self._held: list[pa.Table] = []
        self._size = 0

    def write(self, table: pa.Table) -> None:
        if len(table):
            self._held.append(conformed(table, self._schema))
            self._size += table.nbytes
        if self._size >= SHARD_BYTES:
            self._flush()

    def close(self) -> None:
        with self._writer:
            self._flush()

    def _flush(self) -> None:
        held, self._held, self._size = self._held, [], 0
        if held:
            self._writer.write_table(pa.concat_tables(held).combine_chunks())


def _decoded(field: pa.Field) -> pa.Field:
    return field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
