"""Labelled pairs, as users keep them in a file or in memory."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from twinsift._io.corpus import read_table
from twinsift.errors import InputError

_COLUMNS = ("id_a", "id_b", "duplicate")
_VERDICTS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "same", "duplicate"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "different"), False),
}


@dataclass(frozen=True)
class Labels:
    name: str
    verdicts: dict[tuple[str, str], bool]
    """Whether each pair of ids is a duplicate. No pair is here both ways round.

    Spaces around an id, as typed after a comma, are no part of it.
    """
    skipped: int
    """Rows with a blank verdict, or with one id twice."""

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(key for pair in self.verdicts for key in pair))


def read_labels(data: Any, encoding: str | None = None) -> Labels:
    """Read `id_a`, `id_b` and `duplicate`. Without the last, every pair is a duplicate."""
    name = os.fspath(data) if isinstance(data, str | os.PathLike) else "the labels"
    verdicts: dict[tuple[str, str], bool] = {}
    skipped = 0
    for row, (a, b, written) in enumerate(_rows(data, name, encoding), 1):
        verdict = _verdict(written, f"Row {row} of {name}")
        if verdict is None or a == b:
            skipped += 1
        elif not a or not b:
            raise InputError(f"Row {row} of {name} lacks an id. Fill in both id_a and id_b.")
        elif verdicts.setdefault((b, a) if (b, a) in verdicts else (a, b), verdict) != verdict:
            raise InputError(
                f"Row {row} of {name} contradicts an earlier row about {a!r} and {b!r}. "
                "Keep one of them."
            )
    if not verdicts:
        raise InputError(f"There is no labelled pair in {name}. List some: id_a, id_b, duplicate.")
    return Labels(name, verdicts, skipped)


def as_text(column: pa.Array | pa.ChunkedArray, what: str) -> list[str | None]:
    """Ids or labels of any plain type, so that 7 in one file is "7" in another."""
    try:
        values: list[str | None] = column.cast(pa.large_string()).to_pylist()
    except pa.ArrowException:
        raise InputError(f"{what} must hold numbers or text, not {column.type}.") from None
    return values


def _rows(data: Any, name: str, encoding: str | None) -> Iterator[tuple[str, ...]]:
    if isinstance(data, list | tuple | set | Iterator):
        data = [_named(row) for row in data]
        if not data:
            return iter(())
    table = read_table(data, _COLUMNS[:2], optional=_COLUMNS[2:], encoding=encoding)
    columns = {key: as_text(table[key], f"{key} in {name}") for key in table.column_names}
    if "duplicate" not in columns:
        columns["duplicate"] = ["1"] * len(table)
        logging.getLogger("twinsift").info(
            "There is no column 'duplicate' in %s, so all its pairs count as duplicates.", name
        )
    rows = zip(*(columns[key] for key in _COLUMNS), strict=True)
    return (tuple((cell or "").strip() for cell in row) for row in rows)


def _named(row: Any) -> Any:
    if isinstance(row, Mapping | os.PathLike):
        return row
    if isinstance(row, str) or not isinstance(row, Iterable) or len(row := [*row]) not in (2, 3):
        raise InputError(f"A label must be (id_a, id_b) or (id_a, id_b, duplicate), not {row!r}.")
    return dict(zip(_COLUMNS, [*row, True], strict=False))


def _verdict(written: str, place: str) -> bool | None:
    word = written.lower()
    if word not in ("", "nan", *_VERDICTS):
        raise InputError(
            f"{place} has {word[:40]!r} under duplicate. Write 1 or 0, true or false, yes or no."
        )
    return _VERDICTS.get(word)
