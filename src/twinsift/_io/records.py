"""Rows of JSON, read by Python's own parser."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from twinsift._arrays import Bools
from twinsift._io.fields import Path, Wanted, dotted_names, record_fields, value_at
from twinsift._io.limits import MAX_NESTING, TOO_DEEP
from twinsift._io.reader import WrittenRows
from twinsift._io.schemas import records_table
from twinsift._io.values import NOT_DECODED, Cells, Faults, WrittenFloat
from twinsift.errors import InputError

DECODER = json.JSONDecoder(parse_float=WrittenFloat)
Record = dict[str, Any]

_PROBED_ROWS = 10_000
_LEAST_PROBED_ROWS = 20
_QUOTED_CHARACTERS = 20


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
    records: Iterable[tuple[int, Record | str]], wanted: Wanted, name: str
) -> dict[str, Path]:
    """Where the wanted fields are, judged by the first of the records, given with their lines."""
    found: dict[str, Path] = {}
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
    # An id may still turn up in later rows.
    expected = [*wanted.missing(found), *filter(None, [wanted.id])]
    return {name: (name,) for name in expected} | found


def record_cells(
    records: Sequence[Record | str], wanted: Wanted, paths: dict[str, Path]
) -> tuple[dict[str, Cells], Faults]:
    """The wanted values of each record. One with no content is searched for other spellings."""
    cells: dict[str, Cells] = {name: [] for name in paths}
    faults = {}
    content = {paths[name][0] for name in wanted.content if name in paths}
    for row, record in enumerate(records):
        own = paths
        if isinstance(record, str):
            faults[row] = record
        elif content.isdisjoint(record):
            own = paths | wanted.find(record, record_fields)
        for name, column in cells.items():
            column.append(value_at(record, own[name]))
    return cells, faults
