"""What a cell means as a text or an id, in whichever format it came."""

import datetime
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from twinsift._io.columns import from_strings, from_utf8, to_utf8, validity
from twinsift._io.limits import MAX_DOCUMENT_BYTES, TOO_LARGE

T = TypeVar("T")
Cells: TypeAlias = "pa.Array | list[Any]"
Faults: TypeAlias = dict[int, str]
"""Why each bad row is bad, by its place in the block."""

NOT_DECODED = (
    "its bytes are not valid in the encoding used. "
    "If the file is not UTF-8, name its encoding with --encoding"
)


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
        texts = from_strings(each_cell(cells, lambda value: _text(value, name), faults))
    else:
        texts = _large_strings(cells)
    if texts.get_total_buffer_size() > MAX_DOCUMENT_BYTES:
        large = np.flatnonzero(np.diff(to_utf8(texts)[0]) > MAX_DOCUMENT_BYTES)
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
            if not (filled := offsets[1:] > offsets[:-1]).all():
                ids = from_utf8(offsets, data, validity(ids) & filled)
            return ids, ids.null_count == len(ids)
        if pa.types.is_signed_integer(cells.type):
            return cells.cast(pa.large_string()), True
        cells = cells.to_pylist()
    names = [spelled(value) or None for value in cells]
    integers = all(_is_int64(value) for value, name in zip(cells, names, strict=True) if name)
    return from_strings(names), integers


def check_flat(cells: Cells, name: str, faults: Faults) -> None:
    """Make a fault of each cell that holds an object, or a list of objects or lists."""
    if isinstance(cells, list) or pa.types.is_nested(cells.type):
        each_cell(cells, lambda value: _check_flat(value, name), faults)
    elif is_text(cells.type):
        offsets, data = to_utf8(_large_strings(cells))
        if np.isin(data[offsets[0] : offsets[-1]], list(b"[{")).any():
            check_flat(cells.to_pylist(), name, faults)


def each_cell(cells: Cells, convert: Callable[[Any], T], faults: Faults) -> list[T | None]:
    """`convert` of each value. One that raises ValueError becomes a fault."""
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
    return isinstance(value, int | np.integer) and -(2**63) <= int(value) < 2**63


def _check_flat(value: Any, name: str) -> None:
    # CSV holds such a value as JSON text, and so does a column of mixed types.
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, Mapping):
        raise _an_object(value, name)
    if isinstance(value, list) and any(isinstance(part, Mapping | list | tuple) for part in value):
        raise ValueError(f"{name!r} holds a list of objects or lists, not of plain values")


def _an_object(value: Mapping[str, Any], name: str, flag: str = "") -> ValueError:
    example = f"{flag}{name}.{next(iter(value), 'FIELD')}"
    return ValueError(f"{name!r} holds an object. Name a field in it, as in {example:.80}")


def _text(value: Any, name: str) -> str | None:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Mapping):
        raise _an_object(value, name, "--text ")
    if isinstance(value, list):
        _check_flat(value, name)
        return "\n".join(filter(None, map(spelled, value)))
    return spelled(value)
