"""JSON in its other layouts: an array, indented objects, or one object that holds a table."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinsift._io.columns.conversations import is_turn
from twinsift._io.columns.selection import ColumnSelection, record_fields
from twinsift._io.files.spool import Spool
from twinsift._io.files.text_files import PADDING, WINDOW_BYTES, OversizedRowError, TextFile, Window
from twinsift._io.limits import TOO_DEEP
from twinsift._io.read.jsonl import (
    JsonLines,
    Record,
    find_paths,
    jsonl_shards,
    not_json,
    parse_record,
)
from twinsift._io.read.spooled import SpooledRow, spooled_shards
from twinsift._io.shard import Block, Shard, oversized
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError

_ARRAY = re.compile(rb'\[\s*[{\]"]')
_GAP = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(rb"[\r\n][\r\n \t]*")
_SKIPPER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_LONGEST_TOKEN = len(r"\ud83d\ude00")


def json_shards(
    file: TextFile, source: int, settings: ReadSettings, wanted: ColumnSelection, spool: Spool
) -> list[Shard]:
    """The shards of any JSON file. Names mislead, so its first bytes tell the layout."""
    name = file.stored.name
    head = _first_lines(file)
    first, _, rest = head.partition(b"\n")
    indented = first.rstrip().endswith((b"{", b"["))
    if not _ARRAY.match(head):
        if (indented or not rest.strip()) and (rows := _held_rows(file, wanted)) is not None:
            entries = (SpooledRow(line, row) for line, row in enumerate(rows, 1))
            return spooled_shards(entries, name, source, settings, wanted, spool, unit="row")
        if not indented:
            return jsonl_shards(file, source, settings, wanted)
    with file.window() as window:
        items = (item for step in _Values(window, name, wanted) for item in step)
        paths = find_paths(((line, parse_record(item)) for line, item in items), wanted, name)
    return [
        JsonValues(
            source=source,
            name=name,
            size=file.stored.size,
            settings=settings,
            wanted=wanted,
            file=file,
            start=0,
            paths=paths,
        )
    ]


def _first_lines(file: TextFile) -> bytes:
    """From the first visible byte into the next line that has one, unless that is far off."""
    with file.head() as window:
        while True:
            head = bytes(window.buffer[: window.length]).lstrip()
            if window.final or window.length >= WINDOW_BYTES or head.partition(b"\n")[2].strip():
                return head
            window.advance(0)


class JsonValues(JsonLines):
    """The items of an array, or objects that follow each other, read as if each had one line."""

    def blocks(self, whole: bool) -> Iterator[Block]:
        with self.file.window() as window:
            values, before = _Values(window, self.name, self.wanted), 0
            for items in values:
                buffer = bytearray().join([*(item + b"\n" for _, item in items), bytes(PADDING)])
                block = self.read(buffer, len(buffer) - PADDING)
                block.line_numbers = np.array([line - before for line, _ in items], np.int64)
                block.lines, before = values.line - 1 - before, values.line - 1
                block.size, block.spans = window.progress(), None
                yield block


@dataclass
class _Values:
    """Gives the values at each position of a window: the line of each, and its text on one line."""

    window: Window
    name: str
    wanted: ColumnSelection
    line: int = 1
    _in_array: bool = False
    _after_item: bool = False

    def __iter__(self) -> Iterator[list[tuple[int, bytes]]]:
        window = self.window
        while True:
            items, used = self._items()
            if window.final and self._in_array:
                raise self._fault("the file ends inside the array, so it may have been cut short")
            yield items
            if window.final:
                return
            try:
                window.advance(used)
            except OversizedRowError:
                raise oversized(self.name, self.line) from None

    def _items(self) -> tuple[list[tuple[int, bytes]], int]:
        """The whole values in the window, and the bytes that they take."""
        text = str(memoryview(self.window.buffer)[: self.window.length], "utf-8", "surrogateescape")
        items: list[tuple[int, bytes]] = []
        at = 0
        while True:
            gap = _GAP.match(text, at)
            start = gap.end() if gap else at
            self.line += text.count("\n", at, start)
            if start == len(text):
                break
            if self._punctuation(text[start]):
                at = start + 1
            elif (at := self._value_end(text, start)) == start:
                break
            else:
                items.append((self.line, self._on_one_line(text[start:at])))
                self.line += text.count("\n", start, at)
                self._after_item = self._in_array
        return items, len(text[:start].encode(errors="surrogateescape"))

    def _punctuation(self, character: str) -> bool:
        if character == ("]" if self._in_array else "["):
            self._in_array = not self._in_array
        elif not self._after_item:
            return False
        elif character != ",":
            raise self._fault("it is not valid JSON (a comma is missing between two items)")
        self._after_item = False
        return True

    def _value_end(self, text: str, start: int) -> int:
        """Where the value at `start` ends, or `start` if it runs on past the window."""
        try:
            end = _SKIPPER.raw_decode(text, start)[1]
        except RecursionError:
            raise self._fault(TOO_DEEP) from None
        except json.JSONDecodeError as error:
            cut = error.pos >= len(text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if cut and not self.window.final:
                return start
            self.line += text.count("\n", start, error.pos)
            raise self._fault(not_json(error)) from None
        return end if self.window.final or end < len(text) - _LONGEST_TOKEN else start

    def _on_one_line(self, value: str) -> bytes:
        if value.startswith('"'):
            value = f"{{{json.dumps(self.wanted.bare)}: {value}}}"
        written = value.encode(errors="surrogateescape")
        return _INDENT.sub(b" ", written) if b"\n" in written or b"\r" in written else written

    def _fault(self, reason: str) -> InputError:
        return InputError(
            f"{self.name}, line {self.line}: {reason}. Fix the file: after this point its rows "
            "cannot be separated, so --bad-rows does not help."
        )


def _held_rows(file: TextFile, wanted: ColumnSelection) -> list[Record] | None:
    """The rows, if the file is one object that holds a table rather than being a row itself."""
    with file.window() as window:
        items = (item for step in _Values(window, file.stored.name, wanted) for _, item in step)
        try:
            values = list(itertools.islice(items, 2))
        except InputError:
            return None  # The reader of rows meets the same fault, and may set it aside.
    if len(values) != 1 or isinstance(whole := parse_record(values[0]), str):
        return None
    if _fits([whole], wanted):
        paths = wanted.find(whole, record_fields)
        return None if any(path[1:] for path in paths.values()) else _transposed(whole)
    if isinstance(whole.get("columns"), list) and _all(list, whole.get("data")):
        return [dict(zip(map(str, whole["columns"]), row, strict=False)) for row in whole["data"]]
    tables = {key: rows for key, rows in whole.items() if _all(dict, rows)}
    if _all(dict, list(whole.values())):
        tables = {"": [{"id": key} | row for key, row in whole.items()]}
    fitting = [key for key, rows in tables.items() if _fits(rows, wanted)] or list(tables)[:1]
    if len(fitting) > 1:
        raise InputError(
            f"{file.stored.name} has rows under both {fitting[0]!r} and {fitting[1]!r}. "
            "Save each list as a file of its own."
        )
    return tables[fitting[0]] if fitting else None


def _fits(rows: list[Record], wanted: ColumnSelection) -> bool:
    found = (wanted.find(row, record_fields) for row in rows[:100])
    return any(paths and not wanted.missing(paths) for paths in found)


def _all(kind: type, values: Any) -> bool:
    return isinstance(values, list) and set(map(type, values)) == {kind}


def _transposed(whole: Record) -> list[Record] | None:
    """The rows of a table saved by columns, as pandas and Polars may."""
    columns = list(whole.values())
    if _all(dict, columns) and all(column.keys() == columns[0].keys() for column in columns):
        return [{name: column[key] for name, column in whole.items()} for key in columns[0]]
    if _all(list, columns) and len(set(map(len, columns))) == 1:
        if any(is_turn(item) for column in columns for item in column):
            return None  # One conversation
        return [dict(zip(whole, row, strict=True)) for row in zip(*columns, strict=True)]
    return None
