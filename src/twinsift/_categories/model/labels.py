"""From articles' categories to the matrix that training reads."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from twinsift._arrays import Bools
from twinsift.errors import InputError, TwinsiftWarning

MAX_CATEGORIES = 500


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


def warn_of_duplicate_categories(truth: Bools, categories: Sequence[str]) -> None:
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
