"""Categories as users write them, and as the matrix that training reads."""

import ast
import json
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from twinsift._arrays import Bools
from twinsift._io.values import spelled
from twinsift.errors import InputError, TwinsiftWarning

MAX_CATEGORIES = 500
_SEPARATORS = re.compile(r"[,;|\n，；、]")
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*+,?\s*+)*+\]")


def names_in(cell: object) -> list[str]:
    """The distinct names in a cell. A ValueError if it holds anything else."""
    return list(dict.fromkeys(name for name in map(_name, items_in(cell)) if name))


def items_in(cell: object) -> list[Any]:
    """The parts of a cell: a list, a list written out, or text with separators."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [cell]
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
        # pandas writes a list to CSV as Python prints it, and an array likewise without commas.
        if _PRINTED_LIST.fullmatch(cell):
            with suppress(SyntaxError):
                return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell)]
        cell = cell[1:-1]
    return _SEPARATORS.split(cell)


def _name(item: Any) -> str:
    if isinstance(item, dict | list):
        raise ValueError(f"{item!r:.60} is not a name")
    return unicodedata.normalize("NFC", " ".join((spelled(item) or "").split()))


def categories_of(labels: Iterable[Sequence[str]], column: str) -> list[str]:
    """The categories to train, in order of name."""
    names = sorted({name for names in labels for name in names})
    if len(names) < 2:
        found = f"only the category {names[0]!r}" if names else "no category"
        raise InputError(
            f"The articles have {found} in {column!r}. Training needs articles in at least two."
        )
    refuse_too_many(len(names), column)
    return names


def refuse_too_many(count: int, column: str) -> None:
    if count > MAX_CATEGORIES:
        raise InputError(
            f"Column {column!r} holds {count:,} different categories, and a model takes at "
            f"most {MAX_CATEGORIES}. Check --label, or merge the rare ones."
        )


def truth_of(labels: Sequence[Sequence[str]], categories: Sequence[str]) -> Bools:
    """Shape (articles, categories): which article is in which."""
    columns = {name: column for column, name in enumerate(categories)}
    truth = np.zeros((len(labels), len(categories)), np.bool_)
    for row, names in enumerate(labels):
        truth[row, [columns[name] for name in names]] = True
    return truth


def warn_of_slips(truth: Bools, categories: Sequence[str]) -> None:
    """Point out categories that were probably meant as one."""
    for names in _sharing(categories, [name.casefold() for name in categories]):
        _warn(f"{names} differ only in case, and are trained as different categories.")
    for names in _sharing(categories, [column.tobytes() for column in truth.T]):
        _warn(
            f"{names} are on exactly the same articles. If they are one name with a comma or "
            'semicolon in it, write that cell as a list: ["Arts, culture"].'
        )


def _sharing(categories: Sequence[str], keys: Sequence[Hashable]) -> list[str]:
    groups = defaultdict(list)
    for name, key in zip(categories, keys, strict=True):
        groups[key].append(repr(name))
    return [" and ".join(names) for names in groups.values() if len(names) > 1]


def _warn(message: str) -> None:
    warnings.warn(f"The categories {message}", TwinsiftWarning, stacklevel=4)
