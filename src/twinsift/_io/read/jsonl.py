"""JSON Lines: a kernel scans each block, and Python reads any block that the kernel declines."""

import codecs
import itertools
import json
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import I64, U8, Bools
from twinsift._arrow import from_utf8
from twinsift._io.columns.cells import NOT_DECODED, Cells, RowErrors, WrittenFloat
from twinsift._io.columns.schemas import records_table
from twinsift._io.columns.selection import (
    ColumnSelection,
    FieldPath,
    dotted_names,
    record_fields,
    value_at,
)
from twinsift._io.files.text_files import PADDING, OversizedRowError, TextFile, Window
from twinsift._io.limits import MAX_NESTING, TOO_DEEP
from twinsift._io.read.lines import LineShard, SeekableLines, line_shards, whole_lines
from twinsift._io.shard import Block, Shard, WrittenRows, oversized
from twinsift._kernels.scan.jsonl import ABSENT, INTEGER, NULL, STRING, scan_json_lines
from twinsift._kernels.scan.utf8 import count_valid_lines
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError

SMALL_FILE_BYTES = 1 << 15
"""Python parses so small a file sooner than the kernel loads, let alone compiles."""
_NOT_BLANK = re.compile(rb"[^ \t\r\n\x1a]")
DECODER = json.JSONDecoder(parse_float=WrittenFloat)
Record = dict[str, Any]

_PROBED_ROWS = 10_000
_LEAST_PROBED_ROWS = 20
_QUOTED_CHARACTERS = 20


@dataclass(frozen=True, kw_only=True)
class JsonLines(LineShard):
    """One object a line."""

    paths: dict[str, FieldPath]

    def read(self, buffer: bytearray, length: int) -> Block:
        worthwhile = self.file.stored.size > SMALL_FILE_BYTES or not self.file.plain
        return (worthwhile and self.scanned(buffer, length)) or self.parsed(buffer, length)

    def scanned(self, buffer: bytearray, length: int) -> Block | None:
        """`read` by the kernel, or None if any line is out of the ordinary."""
        keys = list(dict.fromkeys(path[0] for path in self.paths.values()))
        if (scan := _scan(buffer, length, keys)) is None:
            return None
        fields = {name: keys.index(path[0]) for name, path in self.paths.items()}
        content = [fields[name] for name in self.wanted.content if name in fields]
        block = _block(buffer, scan.places, scan.lines)
        # A row with no content may spell its keys another way.
        if content and ABSENT in (kinds := scan.kinds[content].max(axis=0)).tobytes():
            for start, end, _ in scan.places[kinds == ABSENT].tolist():
                found = self.wanted.find(parse_record(buffer[start:end]), record_fields)
                if not found.items() <= self.paths.items():
                    return None
        for name, field in fields.items():
            if scan.kinds[field].any() or name not in self.wanted.sparse:
                self._add_cells(block, name, scan.written(field), scan.kinds[field])
        return block

    def parsed(self, buffer: bytearray, length: int) -> Block:
        """`read` by Python's parser."""
        places = np.array(list(_line_places(buffer, length)), np.int64).reshape(-1, 3)
        block = _block(buffer, places, buffer.count(b"\n", 0, length))
        records = [parse_record(buffer[start:end]) for start, end, _ in places.tolist()]
        block.cells, block.faults = record_cells(records, self.wanted, self.paths)
        return block

    def contents_at(self, spans: I64) -> Iterator[tuple[pa.RecordBatch, int]]:
        """In one pass, the content at ascending spans, with the stored bytes read for it."""
        unreported = 0
        for buffer, bounds, size in self.file.rows_at(spans):
            unreported += size
            if len(bounds):
                lines = bytearray().join([JsonRows(buffer, bounds).joined(), b"\n", bytes(PADDING)])
                block = self.read(lines, len(lines) - PADDING)
                yield self.content(block), unreported
                unreported = 0

    def _add_cells(self, block: Block, name: str, written: pa.Array, kinds: U8) -> None:
        present = set(kinds.tobytes()) - {ABSENT, NULL}
        inside = self.paths[name][1:]
        only_id = name not in (*self.wanted.content, *self.wanted.columns)
        cells: Cells = written
        if only_id and not inside and present <= {STRING, INTEGER}:
            block.integer_ids = STRING not in present
        elif inside or present != {STRING}:
            pairs = zip(written.to_pylist(), kinds.tolist(), strict=True)
            cells = [value_at(_value(text, kind), inside) for text, kind in pairs]
        block.cells[name] = cells


class SeekableJsonLines(JsonLines, SeekableLines):
    @property
    def row_layout(self) -> Hashable:
        return super().row_layout, tuple(self.paths.items())


def jsonl_shards(
    file: TextFile, source: int, settings: ReadSettings, wanted: ColumnSelection
) -> list[Shard]:
    name = file.stored.name
    with file.head() as window:
        paths = find_paths(_first_records(window, name), wanted, name)
    kind = SeekableJsonLines if file.seekable and wanted.fetchable(settings) else JsonLines
    return line_shards(partial(kind, paths=paths), file, source, settings, wanted)


@dataclass(frozen=True)
class _ScannedLines:
    """The outputs of `scan_json_lines`."""

    out: U8
    offsets: I64
    kinds: U8
    places: I64
    lines: int

    def written(self, field: int) -> pa.Array:
        present = self.kinds[field] > NULL
        offsets, start = self.offsets[field], self.offsets[field, 0]
        data = self.out[start : offsets[-1]]
        return from_utf8(offsets - start, data, None if present.all() else present)


def _scan(buffer: bytearray, length: int, keys: list[str]) -> _ScannedLines | None:
    data = np.frombuffer(buffer, np.uint8, length + PADDING - 1)
    lines = count_valid_lines(data, length)
    if lines < 0:
        return None
    encoded = [key.encode(errors="surrogatepass") for key in keys]
    key_bytes = np.frombuffer(b"".join(encoded), np.uint8)
    key_offsets = np.array([0, *itertools.accumulate(map(len, encoded))], np.int64)
    # Arrow's allocator hands the same warm pages back, where malloc would map new ones.
    out = np.frombuffer(pa.allocate_buffer((len(keys) + 1) * len(data)), np.uint8)
    offsets = np.empty((len(keys), lines + 1), np.int64)
    kinds = np.zeros((len(keys), lines), np.uint8)
    places = np.empty((lines, 3), np.int64)
    rows = scan_json_lines(data, length, key_bytes, key_offsets, out, offsets, kinds, places)
    if rows < 0:
        return None
    return _ScannedLines(out, offsets[:, : rows + 1], kinds[:, :rows], places[:rows], lines)


def _block(buffer: bytearray, places: I64, lines: int) -> Block:
    bounds = places[:, :2]
    rows = JsonRows(buffer, bounds)
    return Block(cells={}, rows=rows, line_numbers=places[:, 2], lines=lines, spans=bounds)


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


class JsonRows(WrittenRows):
    """Objects, each on a line of its own."""

    def where(self, chosen: Bools) -> "JsonRows":
        return JsonRows(self.buffer, self.bounds[chosen])

    def table(self) -> pa.Table:
        return records_table([DECODER.decode(line.decode()) for line in self.each()])

    def dicts(self) -> list[Record]:
        return [json.loads(line.decode()) for line in self.each()]


def parse_record(line: bytes | bytearray) -> Record | str:
    """The object on a line, or why there is none."""
    try:
        value = DECODER.decode(line.decode())
    except UnicodeDecodeError:
        return NOT_DECODED
    except json.JSONDecodeError as error:
        return NOT_DECODED if b"\0" in line[:4] else not_json(error)
    except RecursionError:
        return TOO_DEEP
    except ValueError:
        return "it holds a number with thousands of digits"
    return checked_record(value)


def not_json(error: json.JSONDecodeError) -> str:
    """Why a text is not JSON, quoting the place, since a line may be very long."""
    cause = error.msg.removesuffix(" at")
    if cause == "Extra data":
        cause = "Each object must end its line with a line feed, but more follows"
    rest = error.doc[error.pos : error.pos + _QUOTED_CHARACTERS].partition("\n")[0].rstrip()
    place = f"character {error.colno}: {rest!r}" if rest else "the end of the line"
    return f"it is not valid JSON ({cause} at {place})"


def checked_record(value: Any) -> Record | str:
    """`value` if it can be a row, or why it cannot."""
    if not isinstance(value, dict):
        return 'it is not a JSON object such as {"text": "..."}'
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        inner = (item for outer in level for item in _members(outer))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return value
    return TOO_DEEP


def _members(value: Record | list[Any]) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


def find_paths(
    records: Iterable[tuple[int, Record | str]], wanted: ColumnSelection, name: str
) -> dict[str, FieldPath]:
    """Where the wanted fields are, judged by the first of the records, given with their lines."""
    found: dict[str, FieldPath] = {}
    present: dict[str, None] = {}
    fault = None
    for count, (line, record) in enumerate(records, 1):
        if isinstance(record, str):
            fault = fault or f"{name}, line {line}: {record}."
        else:
            found = wanted.find(record, record_fields) | found
            present |= dict.fromkeys(dotted_names(record, record_fields))
        if count >= (_PROBED_ROWS if wanted.missing(found) else _LEAST_PROBED_ROWS):
            break
    if present:
        wanted.require(found, name, present)
    elif fault:
        raise InputError(f"{fault} No row after it could be read either.")
    # An id or an optional column may still turn up in later rows.
    expected = [*wanted.missing(found), *wanted.sparse, *filter(None, [wanted.id])]
    return {name: (name,) for name in expected} | found


def record_cells(
    records: Sequence[Record | str], wanted: ColumnSelection, paths: dict[str, FieldPath]
) -> tuple[dict[str, Cells], RowErrors]:
    """The wanted values of each record, without the sparse columns that none has.

    A record with no content is searched for other spellings.
    """
    cells: dict[str, Cells] = {name: [] for name in paths}
    faults, unseen = {}, set(wanted.sparse)
    content = {paths[name][0] for name in wanted.content if name in paths}
    for row, record in enumerate(records):
        own = paths
        if isinstance(record, str):
            faults[row] = record
        elif content.isdisjoint(record):
            own = paths | wanted.find(record, record_fields)
        for name, column in cells.items():
            column.append(value_at(record, own[name]))
            if name in unseen and row not in faults and own[name][0] in record:
                unseen.remove(name)
    return {name: column for name, column in cells.items() if name not in unseen}, faults
