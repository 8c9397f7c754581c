"""JSON Lines: a kernel scans each block, and Python reads any block that the kernel declines."""

import codecs
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import I64, U8, offsets_of
from twinsift._io.columns import from_utf8
from twinsift._io.fields import Path, Wanted, value_at
from twinsift._io.limits import MAX_DOCUMENT_BYTES
from twinsift._io.reader import SHARD_BYTES, Block, Reader, oversized
from twinsift._io.records import (
    DECODER,
    JsonRows,
    Record,
    find_paths,
    parse_record,
    record_cells,
)
from twinsift._io.text_files import PADDING, OversizedRowError, TextFile, Window
from twinsift._io.values import Cells
from twinsift._kernels.json_scan import ABSENT, INTEGER, NULL, STRING, scan_json_lines
from twinsift._kernels.utf8 import count_valid_lines
from twinsift._settings.read import ReadSettings

_NOT_BLANK = re.compile(rb"[^ \t\r\n\x1a]")


def jsonl_shards(
    file: TextFile, source: int, settings: ReadSettings, wanted: Wanted
) -> list[Reader]:
    """Byte ranges of a plain file, or the whole of any other."""
    name, size = file.stored.name, file.stored.size
    with file.window() as window:
        paths = find_paths(_first_records(window, name), wanted, name)
    cuts = [0, *range(SHARD_BYTES, size, SHARD_BYTES), size] if file.plain else [0, size]
    # The base of a fingerprint is judged from its neighbours, so it is never read alone.
    kind = SeekableJsonLines if file.seekable and not wanted.fingerprint else JsonLines
    return [
        kind(
            source=source,
            name=name,
            size=end - start,
            settings=settings,
            wanted=wanted,
            file=file,
            start=start,
            paths=paths,
        )
        for start, end in itertools.pairwise(cuts)
    ]


@dataclass(frozen=True, kw_only=True)
class JsonLines(Reader):
    """The lines that begin within `size` bytes of `start`."""

    file: TextFile
    start: int
    paths: dict[str, Path]

    def origin(self) -> str:
        return f"{self.file.stored.identity} {self.start}"

    def blocks(self, whole: bool) -> Iterator[Block]:
        start, end = self._line_from(self.start), self._line_from(self.start + self.size)
        unreported = self.size
        with self.file.window(start, end) as window:
            for length in whole_lines(window):
                block = self._block(window.buffer, length)
                last = window.final and length >= window.length
                block.size = unreported if last else min(window.progress(), unreported)
                unreported -= block.size
                if isinstance(self, SeekableJsonLines) and isinstance(block.rows, JsonRows):
                    block.spans = np.minimum(block.rows.bounds + window.position, end)
                yield block

    def lines_before(self) -> int:
        if not self.start:
            return 0
        with self.file.window(0, self._line_from(self.start)) as window:
            return sum(window.buffer.count(b"\n", 0, length) for length in whole_lines(window))

    def _line_from(self, position: int) -> int:
        """The start of the first line at or after `position`."""
        if position in (0, self.file.stored.size):
            return position
        with self.file.stored.open() as file:
            file.seek(position - 1)
            # A longer line is refused by the shard in which it begins.
            return position - 1 + len(file.readline(MAX_DOCUMENT_BYTES + PADDING))

    def _block(self, buffer: bytearray, length: int) -> Block:
        return self._scanned(buffer, length) or self._parsed(buffer, length)

    def _scanned(self, buffer: bytearray, length: int) -> Block | None:
        data = np.frombuffer(buffer, np.uint8, length + PADDING - 1)
        lines = count_valid_lines(data, length)
        if lines < 0:
            return None
        keys = list(dict.fromkeys(path[0] for path in self.paths.values()))
        encoded = [key.encode(errors="surrogatepass") for key in keys]
        most = min(lines, length // len("{}\n"))
        out = np.frombuffer(pa.allocate_buffer((len(keys) + 1) * len(data)), np.uint8)
        offsets = np.empty((len(keys), most + 2), np.int64)
        kinds = np.zeros((len(keys), most + 1), np.uint8)
        places = np.empty((most, 3), np.int64)
        key_bytes = np.frombuffer(b"".join(encoded), np.uint8)
        key_offsets = offsets_of(np.array([len(key) for key in encoded]))
        rows = scan_json_lines(data, length, key_bytes, key_offsets, out, offsets, kinds, places)
        if rows < 0:
            return None
        fields = {name: keys.index(path[0]) for name, path in self.paths.items()}
        content = [fields[name] for name in self.wanted.content if name in fields]
        if content and (kinds[content, :rows] == ABSENT).all(axis=0).any():
            return None
        block = Block(
            cells={},
            rows=JsonRows(buffer, places[:rows, :2]),
            line_numbers=places[:rows, 2],
            lines=lines,
            size=0,
        )
        for name, field in fields.items():
            self._add_cells(block, name, kinds[field, :rows], offsets[field, : rows + 1], out)
        return block

    def _add_cells(self, block: Block, name: str, kinds: U8, offsets: I64, out: U8) -> None:
        present = set(np.flatnonzero(np.bincount(kinds)).tolist()) - {ABSENT, NULL}
        written = from_utf8(offsets - offsets[0], out[offsets[0] : offsets[-1]], kinds > NULL)
        inside = self.paths[name][1:]
        only_id = name not in (*self.wanted.content, *self.wanted.columns)
        cells: Cells = written
        if only_id and not inside and present <= {STRING, INTEGER}:
            block.integer_ids = STRING not in present
        elif inside or present != {STRING}:
            pairs = zip(written.to_pylist(), kinds.tolist(), strict=True)
            cells = [value_at(_value(text, kind), inside) for text, kind in pairs]
        block.cells[name] = cells

    def _parsed(self, buffer: bytearray, length: int) -> Block:
        places = np.array(list(_line_places(buffer, length)), np.int64).reshape(-1, 3)
        rows = JsonRows(buffer, places[:, :2])
        records = [parse_record(line) for line in rows.each()]
        cells, faults = record_cells(records, self.wanted, self.paths)
        lines = buffer.count(b"\n", 0, length)
        return Block(
            cells=cells, rows=rows, line_numbers=places[:, 2], lines=lines, size=0, faults=faults
        )


class SeekableJsonLines(JsonLines):
    """A part of a plain local file."""

    def fetch(self, spans: I64) -> pa.RecordBatch:
        return self.content(self._block(*self.file.lines_at(spans)))


def whole_lines(window: Window) -> Iterator[int]:
    """Slide through a file, giving how much of the window is whole lines. The last is ended."""
    while not window.final:
        length = window.buffer.rfind(b"\n", 0, window.length) + 1
        if length:
            yield length
        window.advance(length)
    length = window.length
    if length and window.buffer[length - 1] != ord("\n"):
        window.buffer[length] = ord("\n")
        length += 1
    yield length


def _value(text: str | None, kind: int) -> Any:
    return text if text is None or kind == STRING else DECODER.decode(text)


def _line_places(buffer: bytearray, length: int) -> Iterator[tuple[int, int, int]]:
    """The start, end and number of each line that is not blank."""
    end = line = 0
    while found := _NOT_BLANK.search(buffer, end, length):
        line += 1 + buffer.count(b"\n", end, found.start())
        start = buffer.rfind(b"\n", 0, found.start()) + 1
        end = buffer.index(b"\n", start) + 1
        # Files that were joined keep their byte order marks.
        marked = buffer.startswith(codecs.BOM_UTF8, start)
        yield start + len(codecs.BOM_UTF8) * marked, end, line


def _first_records(window: Window, name: str) -> Iterator[tuple[int, Record | str]]:
    lines = 0
    try:
        for length in whole_lines(window):
            for start, end, line in _line_places(window.buffer, length):
                yield lines + line, parse_record(window.buffer[start:end])
            lines += window.buffer.count(b"\n", 0, length)
    except OversizedRowError:
        raise oversized(name, lines + 1) from None
