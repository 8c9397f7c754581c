"""Plain text files, read as one text a line."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import Bools, offsets_of
from twinsift._arrow import from_utf8
from twinsift._io.columns.cells import NOT_DECODED
from twinsift._io.columns.selection import ColumnSelection, record_fields
from twinsift._io.files.text_files import TextFile, is_utf8
from twinsift._io.read.lines import LineShard, SeekableLines, line_shards
from twinsift._io.shard import Block, Shard, WrittenRows
from twinsift._settings.read import ReadSettings


@dataclass(frozen=True)
class TextRows(WrittenRows):
    """Lines, as the one column `name`."""

    name: str

    def where(self, chosen: Bools) -> "TextRows":
        return TextRows(self.buffer, self.bounds[chosen], self.name)

    def dicts(self) -> list[dict[str, Any]]:
        return list(self.table().to_pylist())

    def table(self) -> pa.Table:
        return pa.table({self.name: _texts(list(self.each()))})


class TextLines(LineShard):
    """One text a line."""

    def schema(self) -> pa.Schema:
        return pa.schema({self.wanted.bare: pa.large_string()})

    def read(self, buffer: bytearray, length: int) -> Block:
        written = bytes(memoryview(buffer)[:length])
        lines = written.splitlines(keepends=True)
        offsets = offsets_of(np.fromiter(map(len, lines), np.int64, len(lines)))
        places = np.flatnonzero(~np.fromiter(map(bytes.isspace, lines), np.bool_, len(lines)))
        kept = [lines[place] for place in places.tolist()]
        faults = {}
        if _fault(written):
            faults = {row: fault for row, line in enumerate(kept) if (fault := _fault(line))}
            kept = [b"" if row in faults else line for row, line in enumerate(kept)]
        bounds = np.column_stack([offsets[places], offsets[places + 1]])
        return Block(
            cells={self.wanted.bare: _texts(kept)},
            rows=TextRows(written, bounds, self.wanted.bare),
            line_numbers=places + 1,
            lines=len(lines),
            faults=faults,
            spans=bounds,
        )


class SeekableTextLines(TextLines, SeekableLines):
    pass


def text_shards(
    file: TextFile, source: int, settings: ReadSettings, wanted: ColumnSelection
) -> list[Shard]:
    name = file.stored.name
    own = {wanted.bare if wanted.content != settings.text else "text": None}
    wanted.require(wanted.find(own, record_fields), f"{name}, read as one text a line,", own)
    kind = SeekableTextLines if file.seekable and wanted.fetchable(settings) else TextLines
    return line_shards(kind, file, source, settings, wanted)


def _fault(written: bytes) -> str | None:
    if not is_utf8(written):
        return NOT_DECODED
    # UTF-16 without a byte order mark can be valid UTF-8, but is full of zeros.
    if b"\0" in written:
        return "it holds a NUL byte. If the file is UTF-16, say so with --encoding"
    return None


def _texts(lines: list[bytes] | list[bytes | bytearray]) -> pa.Array:
    texts = [line.rstrip(b"\r\n") for line in lines]
    return from_utf8(offsets_of(np.fromiter(map(len, texts), np.int64)), b"".join(texts))
