"""Users' own rows, with parts of their text deleted and all else as it was.

`_kernels.repeats.cuts` defines a deletion. Here its document is a place among the rows.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, I64, U8, offsets_of
from twinsift._arrow import from_numpy, from_utf8, validity, whole
from twinsift._io.columns.cells import is_text
from twinsift._io.columns.cut_records import Change, RecordCutter
from twinsift._io.columns.python_values import with_plain_times
from twinsift._io.columns.selection import FieldPath, record_fields, value_at
from twinsift._io.read.arrow_table import TableRows
from twinsift._io.read.csv import CsvRows, Delimited
from twinsift._io.read.jsonl import DECODER, JsonLines, JsonRows
from twinsift._io.read.text_lines import TextLines, TextRows
from twinsift._io.shard import Rows, Shard, WrittenRows
from twinsift._kernels.repeats.windows import DOCUMENT
from twinsift._kernels.scan.csv import FIRST_CELL
from twinsift._kernels.scan.splice import escape_deletions, splice_rows
from twinsift._text.shingles import text_buffers

Deletions: TypeAlias = Callable[[], I32]
"""Loads those of a shard, whose documents count from 0."""
_Changes: TypeAlias = dict[int, Change]
R = TypeVar("R", bound=WrittenRows)

_BETWEEN_VALUES = re.compile(r"[\s:,]*")


class _AdjoiningRows(JsonRows):
    """They fill their buffer, so joining them needs no copy."""

    def joined(self, ending: bytes = b"\n") -> bytes:
        return bytes(self.buffer) if self.buffer.endswith(b"\n") else super().joined(ending)


def deletions_at(deletions: I32, places: I64) -> I32:
    """Those of the ascending documents `places`, which are renumbered by it."""
    documents = deletions[:, DOCUMENT]
    low, high = (bisect_left(documents, int(edge)) for edge in (places[0], places[-1] + 1))
    rows = places.searchsorted(documents[low:high])
    chosen = places[rows] == documents[low:high]
    own: I32 = deletions[low:high][chosen]
    own[:, DOCUMENT] = rows[chosen]
    return own


def cut_texts(texts: pa.Array, deletions: I32) -> pa.Array:
    data, bounds = text_buffers(texts)
    offsets, out = _spliced(data, np.stack([bounds[:-1], bounds[1:]], axis=1), deletions)
    return from_utf8(offsets, out, validity(texts) if texts.null_count else None)


def cut_rows(shard: Shard, rows: Rows, deletions: I32, main_texts: pa.Array | None) -> Rows:
    """Cuts in the `main_texts` of HTML have no place in the markup, so those texts replace it."""
    if main_texts is not None:
        texts = cut_texts(main_texts, deletions).to_pylist()
        return _changed(shard, rows, {row: text or "" for row, text in enumerate(texts)})
    if not len(deletions):
        return rows
    if (spliced := _without_parsing(shard, rows, deletions)) is not None:
        return spliced
    changes: dict[int, Any] = {}
    for row, *deletion in deletions.tolist():
        changes.setdefault(row, []).append(deletion)
    return _changed(shard, rows, changes)


def _spliced(data: U8, bounds: I64, deletions: I32) -> tuple[I64, U8]:
    out = np.frombuffer(pa.allocate_buffer(int((bounds[:, 1] - bounds[:, 0]).sum())), np.uint8)
    offsets = np.empty(len(bounds) + 1, np.int64)
    splice_rows(data, bounds, deletions, out, offsets)
    return offsets, out[: offsets[-1]]


def _paths(shard: Shard) -> dict[str, FieldPath]:
    return cast(JsonLines, shard).paths


def _without_parsing(shard: Shard, rows: Rows, deletions: I32) -> Rows | None:
    """The usual case, in which one column of strings is the text."""
    name, *others = shard.wanted.texts
    if isinstance(shard, TextLines):
        return _spliced_rows(cast(TextRows, rows), deletions)
    if others or isinstance(shard, Delimited) or len(path := _paths(shard).get(name, ())) != 1:
        return None
    if isinstance(rows, WrittenRows):
        for only_ascii in (False, True):
            key = json.dumps(path[0], ensure_ascii=only_ascii)[1:-1].encode(errors="surrogatepass")
            escaped = deletions.copy()
            if escape_deletions(*_arrays(rows), np.frombuffer(key, np.uint8), escaped):
                return _spliced_rows(_AdjoiningRows(rows.buffer, rows.bounds), escaped)
        return None
    table = rows.table()
    if not is_text((column := whole(table[path[0]])).type):
        return None
    return TableRows(_with_column(table, path[0], cut_texts(column, deletions)))


def _arrays(rows: WrittenRows) -> tuple[U8, I64]:
    data = np.frombuffer(rows.buffer, np.uint8)
    data.flags.writeable = False  # One compiled form then serves bytes and a bytearray.
    return data, np.ascontiguousarray(rows.bounds)


def _spliced_rows(rows: R, deletions: I32) -> R:
    offsets, out = _spliced(*_arrays(rows), deletions)
    return _written(rows, out.tobytes(), offsets)


def _written(rows: R, buffer: bytes, offsets: I64) -> R:
    return replace(rows, buffer=buffer, bounds=np.stack([offsets[:-1], offsets[1:]], axis=1))


def _with_column(table: pa.Table, name: str, column: pa.Array) -> pa.Table:
    place = table.schema.get_field_index(name)
    return table.set_column(place, table.field(place), column.cast(table.field(place).type))


def _changed(shard: Shard, rows: Rows, changes: _Changes) -> Rows:
    partition = dict(shard.partition)
    given = shard.wanted.find(partition, record_fields)
    values = {name: value_at(partition, path) for name, path in given.items()}
    cutter = RecordCutter(shard.wanted.texts, shard.settings.roles, values)
    if not isinstance(rows, WrittenRows):
        return TableRows(_changed_table(rows.table(), _paths(shard), cutter, changes))
    lines = list(rows.each())
    for row, change in changes.items():
        if isinstance(shard, Delimited):
            lines[row] = _changed_record(shard, cast(CsvRows, rows), row, cutter, change)
        elif isinstance(shard, JsonLines):
            lines[row] = _changed_object(shard, lines[row].decode(), cutter, change)
        else:
            lines[row] = " ".join(str(change).splitlines()).encode() + b"\n"
    if isinstance(shard, Delimited):
        return shard.split(lines)
    return _written(rows, b"".join(lines), offsets_of(np.fromiter(map(len, lines), np.int64)))


def _changed_table(
    table: pa.Table, paths: dict[str, FieldPath], cutter: RecordCutter, changes: _Changes
) -> pa.Table:
    names = dict.fromkeys(paths[name][0] for name in cutter.names if name in paths)
    rows, order = np.array(list(changes), np.int64), np.arange(len(table))
    order[rows] = np.arange(len(table), len(table) + len(rows))
    columns = {name: with_plain_times(whole(table[name])) for name in names}
    records = pa.table(columns).take(from_numpy(rows)).to_pylist()
    for record, change in zip(records, changes.values(), strict=True):
        cutter.apply(record, paths, change)
    for name, column in columns.items():
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        changed = pa.array([record[name] for record in records], column.type)
        merged = pa.concat_arrays([column, changed]).take(from_numpy(order))
        table = _with_column(table, name, merged)
    return table


def _changed_record(
    shard: Delimited, rows: CsvRows, row: int, cutter: RecordCutter, change: Change
) -> bytes:
    texts, first = rows.texts(row), rows.records[row, FIRST_CELL]
    places = {name: shard.places[name] for name in cutter.names if name in shard.places}
    record = {str(place): texts[place] or None for place in places.values()}
    cutter.apply(record, {name: (str(place),) for name, place in places.items()}, change)
    (at, stop), pieces = rows.bounds[row].tolist(), []
    for place in sorted(set(places.values())):
        if (text := record[str(place)] or "") != texts[place]:
            start, end, quoted = rows.cells[first + place].tolist()
            if quoted:
                text = text.replace('"', '""')
            elif not shard.dialect.quoting:
                text = re.sub("[\t\r\n]", " ", text)
            elif set(text) & set(f'"\r\n{shard.dialect.delimiter}') or not (text or texts[1:]):
                text = '"' + text.replace('"', '""') + '"'
            pieces += [rows.buffer[at:start], text.encode()]
            at = end
    return b"".join([*pieces, rows.buffer[at:stop]])


def _changed_object(shard: JsonLines, line: str, cutter: RecordCutter, change: Change) -> bytes:
    """Only the strings that change are written anew."""
    members = {key: rest for key, *rest in _members(line)}
    record = {key: value for key, (value, _, _) in members.items()}
    paths = {name: path for name, path in shard.paths.items() if name in cutter.names}
    if not any(path[0] in record for path in paths.values()):
        paths |= shard.wanted.find(record, record_fields)
    cutter.apply(record, paths, change)
    keys = {paths[name][0] for name in cutter.names if name in paths} & record.keys()
    only_ascii = line.isascii() and "\\u" in line
    for key in sorted(keys, key=lambda key: -members[key][1]):
        _, start, end = members[key]
        line = line[:start] + _rewritten(line[start:end], record[key], only_ascii) + line[end:]
    return line.encode(errors="backslashreplace")


def _rewritten(written: str, value: Any, only_ascii: bool) -> str:
    """The JSON of `value`, which is `written` but for some of its strings."""
    if isinstance(value, str) and value != DECODER.decode(written):
        return json.dumps(value, ensure_ascii=only_ascii)
    if not isinstance(value, dict | list):
        return written
    # Of two members with one name, the last counts.
    members = {key: (start, end, key, old) for key, old, start, end in _members(written)}
    pieces, at = [], 0
    for start, end, key, old in sorted(members.values()):
        if value[key] != old:
            pieces += [written[at:start], _rewritten(written[start:end], value[key], only_ascii)]
            at = end
    return "".join([*pieces, written[at:]])


def _members(written: str) -> Iterator[tuple[Any, Any, int, int]]:
    """The name or place, value, start and end of each member of a valid object or array."""

    def after(place: int) -> int:
        return cast(re.Match[str], _BETWEEN_VALUES.match(written, place)).end()

    is_array, place = written.startswith("["), 0
    at = after(1 if is_array else written.index("{") + 1)
    while written[at] not in "]}":
        key, at = (place, at) if is_array else DECODER.raw_decode(written, at)
        value, end = DECODER.raw_decode(written, start := after(at))
        yield key, value, start, end
        at, place = after(end), place + 1
