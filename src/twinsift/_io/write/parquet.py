"""Parquet, with its row groups encoded on several threads.

Arrow encodes a file on one thread. For more, each row group is encoded as a file of its own, and
these are joined: their pages are copied as they are, and one footer lists them all at their new
offsets. The bytes are the same either way.
"""

import struct
from collections.abc import Callable
from functools import partial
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
    """Writes each table as a row group. The first decides which columns get a dictionary."""

    def __init__(
        self, file: BinaryIO, schema: pa.Schema, codec: str, level: int | None, threads: int
    ) -> None:
        self._file, self._threads = file, threads
        self._open = partial(
            pq.ParquetWriter,
            schema=schema,
            compression=codec,
            compression_level=level if codec in LEVELS else None,
            write_page_index=False,
        )
        self._writer: pq.ParquetWriter | _ThreadedWriter | None = None

    def write_table(self, table: pa.Table) -> None:
        if self._writer is None:
            opener = partial(self._open, use_dictionary=_short_columns(table))
            alone = self._threads == 1
            self._writer = (
                opener(self._file) if alone else _ThreadedWriter(self._file, opener, self._threads)
            )
        self._writer.write_table(table)

    def close(self) -> None:
        (self._writer or self._open(self._file)).close()


class _ThreadedWriter:
    """It must be given a table before it is closed."""

    def __init__(
        self, file: BinaryIO, open_writer: Callable[[Any], pq.ParquetWriter], threads: int
    ) -> None:
        self._file, self._open = file, open_writer
        self._pool: OrderedPool[pa.Buffer] = OrderedPool(threads, self._append)
        self._footer: Struct = {}
        self._size = len(_MAGIC)
        file.write(_MAGIC)

    def write_table(self, table: pa.Table) -> None:
        self._pool.submit(partial(self._encode, table))

    def close(self) -> None:
        self._pool.finish()
        packed = TMemoryBuffer()
        _write(TCompactProtocol(packed), TType.STRUCT, self._footer)
        self._file.write(packed.getvalue() + _TRAILER.pack(len(packed.getvalue()), _MAGIC))

    def _encode(self, table: pa.Table) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        with self._open(sink) as writer:
            writer.write_table(table)
        return sink.getvalue()

    def _append(self, encoded: pa.Buffer) -> None:
        body = memoryview(encoded)[: -_TRAILER.size]
        end = len(body) - _TRAILER.unpack(encoded[-_TRAILER.size :])[0]
        footer = _read(TCompactProtocol(TMemoryBuffer(bytes(body[end:]))), TType.STRUCT)
        _, groups = footer[_FILE_GROUPS][1]
        for group in groups:
            _move(group, self._size - len(_MAGIC))
        if self._footer:
            self._footer[_FILE_ROWS][1] += footer[_FILE_ROWS][1]
            self._footer[_FILE_GROUPS][1][1].extend(groups)
        else:
            self._footer = footer
        self._file.write(body[len(_MAGIC) : end])
        self._size += end - len(_MAGIC)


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
