"""Sorting a public function's keyword arguments into their groups."""

from collections.abc import Mapping
from typing import Any

from twinsift._settings.match import MatchOptions
from twinsift._settings.read import ReadOptions
from twinsift._settings.resources import ResourceOptions


class JobOptions(ReadOptions, MatchOptions, ResourceOptions, total=False):
    """The keyword arguments that batch jobs share."""


def split_options(options: Mapping[str, Any], *groups: type) -> list[dict[str, Any]]:
    """One dict for each group, a TypedDict. A name in none is a TypeError, as for any function."""
    known = [name for group in groups for name in group.__annotations__]
    for name in options:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")
    return [{k: v for k, v in options.items() if k in group.__annotations__} for group in groups]
