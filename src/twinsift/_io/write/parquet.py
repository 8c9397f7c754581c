"""Parquet, with its row groups encoded on several threads.

Arrow encodes a file on one thread, with one choice of dictionary columns. So row groups are encoded
as files of their own, and these are joined: their pages are copied as they are, and one footer
lists them all at their new offsets. The bytes do not depend on the threads.
"""

import io
import struct
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from twinsift._arrow import row_bytes, whole
from twinsift._io.write.codecs import LEVELS
from twinsift._io.write.pool import OrderedPool

Struct: TypeAlias = dict[int, list[Any]]
"""A Thrift structure: the type and the value of each field, by its number in parquet.thrift."""

_LONG_VALUE_BYTES = 512
_MAGIC = b"PAR1"
_TRAILER = struct.Struct("<I4s")
_FILE_ROWS, _FILE_GROUPS = 3, 4
_GROUP_COLUMNS, _GROUP_OFFSET, _GROUP_ORDINAL = 1, 5, 7
_COLUMN_OFFSET, _COLUMN_METADATA = 2, 3
_PAGE_OFFSETS = (9, 10, 11)
_SCALARS = {
    TType.BOOL: "Bool",
    TType.BYTE: "Byte",
    TType.I16: "I16",
    TType.I32: "I32",
    TType.I64: "I64",
    TType.DOUBLE: "Double",
    TType.STRING: "Binary",
}


class ParquetWriter:
    """Writes each table as a row group."""

    def __init__(
        self, file: BinaryIO, schema: pa.Schema, codec: str, level: int | None, threads: int
    ) -> None:
        self._file, self._schema, self._threads = file, schema, threads
        self._options = {
            "compression": codec,
            "compression_level": level if codec in LEVELS else None,
        }
        self._pool: OrderedPool[pa.Buffer] = OrderedPool(threads, self._append)
        self._footer: Struct = {}
        self._run: _Run | None = None
        self._size = 0
        self._write(_MAGIC)

    def write_table(self, table: pa.Table) -> None:
        if self._threads > 1:
            self._pool.submit(partial(self._encode, table))
            return
        dictionary = _short_columns(table)
        if self._run and self._run.dictionary != dictionary:
            self._append(self._run.finish(), self._run.start)
            self._run = None
        self._run = self._run or _Run(self._open, dictionary, self._write, self._size)
        self._run.writer.write_table(table)

    def close(self) -> None:
        self._pool.finish()
        if self._run and not self._footer:
            self._run.writer.close()  # Its footer is the whole file's.
            return
        if self._run:
            self._append(self._run.finish(), self._run.start)
        if not self._footer:
            self._append(self._encode(None))
        packed = TMemoryBuffer()
        _write(TCompactProtocol(packed), TType.STRUCT, self._footer)
        self._file.write(packed.getvalue() + _TRAILER.pack(len(packed.getvalue()), _MAGIC))

    def _open(self, sink: Any, dictionary: bool | list[str]) -> pq.ParquetWriter:
        return pq.ParquetWriter(
            sink, self._schema, write_page_index=False, use_dictionary=dictionary, **self._options
        )

    def _encode(self, table: pa.Table | None) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        with self._open(sink, table is None or _short_columns(table)) as writer:
            if table is not None:
                writer.write_table(table)
        return sink.getvalue()

    def _write(self, data: Any) -> None:
        self._file.write(data)
        self._size += len(data)

    def _append(self, encoded: pa.Buffer | bytes, start: int | None = None) -> None:
        """Add a file's row groups. With `start`, their pages are already written from there on."""
        body = memoryview(encoded)[: -_TRAILER.size]
        end = len(body) - _TRAILER.unpack(encoded[-_TRAILER.size :])[0]
        footer = _read(TCompactProtocol(TMemoryBuffer(bytes(body[end:]))), TType.STRUCT)
        _, groups = footer[_FILE_GROUPS][1]
        for group in groups:
            _move(group, (start or self._size) - len(_MAGIC))
        if self._footer:
            self._footer[_FILE_ROWS][1] += footer[_FILE_ROWS][1]
            self._footer[_FILE_GROUPS][1][1].extend(groups)
        else:
            self._footer = footer
        self._write(body[len(_MAGIC) : end])


class _Run:
    """Row groups that one thread encodes straight into the file, from the position `start`.

    That spares a buffer, and for most files the joining. They share their `dictionary` columns.
    """

    def __init__(
        self,
        open_writer: Callable[..., pq.ParquetWriter],
        dictionary: bool | list[str],
        write: Callable[[Any], None],
        start: int,
    ) -> None:
        self.dictionary, self.start, self._rest = dictionary, start, io.BytesIO()
        self._sink = SimpleNamespace(write=self._rest.write, closed=False)
        self.writer = open_writer(self._sink, dictionary)
        self._sink.write = write

    def finish(self) -> bytes:
        """Their file, without the pages."""
        self._sink.write = self._rest.write
        self.writer.close()
        return self._rest.getvalue()


def _short_columns(table: pa.Table) -> bool | list[str]:
    """Those worth a dictionary, or True for all. For texts, Arrow builds one and gives it up."""
    limit = _LONG_VALUE_BYTES * len(table)
    columns = zip(table.column_names, table.columns, strict=True)
    short = [name for name, column in columns if row_bytes(whole(column)).sum() <= limit]
    return len(short) == table.num_columns or short


def _move(group: Struct, distance: int) -> None:
    group.pop(_GROUP_ORDINAL, None)
    offsets = [group.get(_GROUP_OFFSET)]
    for column in group[_GROUP_COLUMNS][1][1]:
        offsets += [
            column.get(_COLUMN_OFFSET),
            *map(column[_COLUMN_METADATA][1].get, _PAGE_OFFSETS),
        ]
    for offset in filter(None, offsets):
        offset[1] += distance if offset[1] else 0  # 0 stands for none


def _read(protocol: Any, kind: int) -> Any:
    """Any value. A list comes as the type of its items, and the items."""
    if kind == TType.LIST:
        inner, count = protocol.readListBegin()
        items = [_read(protocol, inner) for _ in range(count)]
        protocol.readListEnd()
        return inner, items
    if kind != TType.STRUCT:
        return getattr(protocol, f"read{_SCALARS[kind]}")()
    fields: Struct = {}
    protocol.readStructBegin()
    while (field := protocol.readFieldBegin())[1] != TType.STOP:
        fields[field[2]] = [field[1], _read(protocol, field[1])]
        protocol.readFieldEnd()
    protocol.readStructEnd()
    return fields


def _write(protocol: Any, kind: int, value: Any) -> None:
    if kind == TType.LIST:
        inner, items = value
        protocol.writeListBegin(inner, len(items))
        for item in items:
            _write(protocol, inner, item)
        protocol.writeListEnd()
    elif kind == TType.STRUCT:
        protocol.writeStructBegin("")
        for number, (inner, member) in value.items():
            protocol.writeFieldBegin("", inner, number)
            _write(protocol, inner, member)
            protocol.writeFieldEnd()
        protocol.writeFieldStop()
        protocol.writeStructEnd()
    else:
        getattr(protocol, f"write{_SCALARS[kind]}")(value)
