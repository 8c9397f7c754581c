"""What a cell means as a text, an id, a set or a fingerprint, in whichever format it came."""

import datetime
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from twinsift._arrays import offsets_of
from twinsift._io.columns import from_numpy, from_strings, from_utf8, to_utf8, validity
from twinsift._io.limits import MAX_DOCUMENT_BYTES, TOO_LARGE

T = TypeVar("T")
Cells: TypeAlias = "pa.Array | list[Any]"
Faults: TypeAlias = dict[int, str]
"""Why each bad row is bad, by its place in the block."""

NOT_DECODED = (
    "its bytes are not valid in the encoding used. "
    "If the file is not UTF-8, name its encoding with --encoding"
)
ITEMS = pa.large_list(pa.large_string())


class WrittenFloat(float):
    """A JSON number that remembers its spelling: ids 1.1 and 1.10 differ."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def spelled(value: Any) -> str | None:
    """Any value as the text of one cell."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, WrittenFloat):
        return value.spelling
    if isinstance(value, float | np.floating):
        # Spreadsheets and pandas hold whole numbers as floats, and gaps as NaN.
        return None if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, Mapping | list | tuple | bool):
        return json.dumps(value, ensure_ascii=False, default=json_default)
    return str(json_default(value))


def json_default(value: Any) -> Any:
    """The nearest thing that JSON has to a value that it lacks."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.large_string(), pa.string(), pa.string_view())


def as_texts(cells: Cells, name: str, faults: Faults) -> pa.Array:
    """large_string. Numbers are spelled out, and a list of paragraphs is joined."""
    if isinstance(cells, list) or not is_text(cells.type):
        texts = from_strings(_each(cells, lambda value: _text(value, name), faults))
    else:
        texts = _large_strings(cells)
    offsets, _ = to_utf8(texts)
    if offsets[-1] - offsets[0] > MAX_DOCUMENT_BYTES:
        large = np.flatnonzero(np.diff(offsets) > MAX_DOCUMENT_BYTES)
        faults.update(dict.fromkeys(large.tolist(), TOO_LARGE))
    return texts


def joined(texts: Sequence[pa.Array]) -> pa.Array:
    """Columns of text joined by line feeds, leaving out nulls."""
    if len(texts) == 1:
        return texts[0]
    import pyarrow.compute as pc

    result, feed = texts[0], from_strings(["\n"])[0]
    for column in texts[1:]:
        result = pc.coalesce(pc.binary_join_element_wise(result, column, feed), result, column)
    return result


def as_ids(cells: Cells) -> tuple[pa.Array, bool]:
    """large_string, and whether every id was typed as an integer that fits int64."""
    if not isinstance(cells, list):
        if is_text(cells.type):
            ids = _large_strings(cells)
            offsets, data = to_utf8(ids)
            ids = from_utf8(offsets, data, validity(ids) & (np.diff(offsets) > 0))
            return ids, ids.null_count == len(ids)
        if pa.types.is_signed_integer(cells.type):
            return cells.cast(pa.large_string()), True
        cells = cells.to_pylist()
    names = [spelled(value) or None for value in cells]
    integers = all(_is_int64(value) for value, name in zip(cells, names, strict=True) if name)
    return from_strings(names), integers


def as_sets(cells: Cells, name: str, faults: Faults) -> pa.Array:
    """large_list of large_string. A cell of text must hold a JSON list."""
    if not isinstance(cells, list) and isinstance(cells, pa.ListArray | pa.LargeListArray):
        kind = cells.type.value_type
        if (is_text(kind) or pa.types.is_integer(kind)) and not cells.values.null_count:
            return cells.cast(ITEMS)
    sets = _each(cells, lambda value: _items(value, name), faults)
    offsets = offsets_of(np.array([len(items or ()) for items in sets], np.int64))
    return pa.LargeListArray.from_arrays(
        from_numpy(offsets),
        from_strings(item for items in sets for item in items or ()),
        mask=from_numpy(np.array([items is None for items in sets], np.bool_)),
    )


def as_fingerprints(cells: Cells, name: str, faults: Faults) -> pa.Array:
    """uint64, from integers of either sign or from decimal, hexadecimal or binary text."""
    if not isinstance(cells, list) and cells.type in (pa.uint64(), pa.int64()):
        return cells.view(pa.uint64())
    values = cells if isinstance(cells, list) else cells.to_pylist()
    base = _base([value.strip() for value in values if isinstance(value, str) and value.strip()])
    numbers = _each(values, lambda value: _fingerprint(value, base, name), faults)
    valid = np.array([number is not None for number in numbers], np.bool_)
    return from_numpy(np.array([number or 0 for number in numbers], np.uint64), valid)


def _each(cells: Cells, convert: Callable[[Any], T], faults: Faults) -> list[T | None]:
    results: list[T | None] = []
    for row, value in enumerate(cells if isinstance(cells, list) else cells.to_pylist()):
        try:
            results.append(convert(value))
        except ValueError as error:
            faults.setdefault(row, NOT_DECODED if isinstance(error, UnicodeError) else str(error))
            results.append(None)
    return results


def _large_strings(array: pa.Array) -> pa.Array:
    if array.type == pa.large_string():
        return array
    if array.type == pa.string_view() or not len(array):
        return array.cast(pa.large_string())
    _, positions, data = array.buffers()
    offsets = np.frombuffer(positions, np.int32, len(array) + 1, array.offset * 4)
    return from_utf8(offsets.astype(np.int64), data, validity(array) if array.null_count else None)


def _is_int64(value: Any) -> bool:
    if isinstance(value, bool | WrittenFloat):
        return False
    if isinstance(value, float):
        return value.is_integer() and abs(value) <= 2**53
    return isinstance(value, int | np.integer) and -(2**63) <= value < 2**63


def _text(value: Any, name: str) -> str | None:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Mapping):
        example = f"{name}.{next(iter(value), 'FIELD')}"
        raise ValueError(f"{name!r} holds an object. Name a field in it, as in --text {example}")
    if isinstance(value, list):
        if any(isinstance(part, Mapping | list) for part in value):
            raise ValueError(f"{name!r} holds a nested list, not text")
        return "\n".join(filter(None, map(spelled, value)))
    return spelled(value)


def _items(value: Any, name: str) -> list[str] | None:
    if not isinstance(value, list) and not spelled(value):
        return None
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, list):
        raise ValueError(f'{name!r} is not a list. In a cell of text, write one as ["a", "b"]')
    return [item for item in map(spelled, value) if item is not None]


def _base(texts: list[str]) -> int:
    """Judged on a whole block, because one hexadecimal value in 2,000 has no letter."""
    if all(len(text) == 64 for text in texts):
        return 2
    lettered = sum(bool(re.search("[a-fA-Fx]", text)) for text in texts)
    return 16 if 2 * lettered >= len(texts) or all(len(text) == 16 for text in texts) else 10


def _fingerprint(value: Any, base: int, name: str) -> int | None:
    if not spelled(value):
        return None
    try:
        number = int(value, base) if isinstance(value, str) else value
    except ValueError:
        number = None
    # A float has already lost the low bits.
    if type(number) is not int or not -(2**63) <= number < 2**64:
        raise ValueError(f"{name!r} is not a 64-bit integer or 16 hexadecimal digits")
    return number % 2**64
