"""What a cell means as a set or as a fingerprint."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import offsets_of
from twinsift._io.columns import from_numpy, from_strings
from twinsift._io.names import items_in
from twinsift._io.values import Cells, Faults, each_cell, is_text, spelled

_ITEMS = pa.large_list(pa.large_string())


def as_sets(cells: Cells, name: str, faults: Faults) -> pa.Array:
    """large_list of large_string. A cell of text holds a list written out, or separators."""
    if not isinstance(cells, list) and isinstance(cells, pa.ListArray | pa.LargeListArray):
        kind = cells.type.value_type
        if (is_text(kind) or pa.types.is_integer(kind)) and not cells.values.null_count:
            return cells.cast(_ITEMS)
    sets = each_cell(cells, lambda value: _items(value, name), faults)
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
    numbers = each_cell(values, lambda value: _fingerprint(value, base, name), faults)
    valid = np.array([number is not None for number in numbers], np.bool_)
    return from_numpy(np.array([number or 0 for number in numbers], np.uint64), valid)


def _items(value: Any, name: str) -> list[str] | None:
    if isinstance(value, Mapping):
        raise ValueError(f"{name!r} holds an object, not a list")
    if not isinstance(value, list) and not spelled(value):
        return None
    items = map(spelled, items_in(value))
    if isinstance(value, str) and not value.lstrip().startswith("["):
        return [item.strip() for item in items if item and item.strip()]
    return [item for item in items if item is not None]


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
