"""Which of two copies stays: the --keep order and the linkage."""

from dataclasses import dataclass
from typing import Literal

from twinsift._methods.settings import MatchSettings
from twinsift._settings.checks import one_of
from twinsift.errors import UsageError


@dataclass(frozen=True)
class Keep:
    """Documents are visited in this order, and ties in input order."""

    order: str = "first"
    column: str | None = None
    ties_by_length: bool = False
    """A source and its shortened reprint often have one date, and the source must come first."""

    def __str__(self) -> str:
        return self.order if self.column is None else f"{self.order}:{self.column}"


def keep_order(keep: str | None, settings: MatchSettings) -> Keep:
    if keep is None:
        return Keep(
            "longest" if settings.spec.directional or settings.preset == "news" else "first"
        )
    order, _, column = str(keep).partition(":")
    if keep in ("first", "last", "longest") or (order in ("min", "max") and column):
        return Keep(order, column or None, bool(column) and settings.spec.ties_by_length)
    raise UsageError(f"--keep must be first, last, longest, min:COL or max:COL, not {keep!r}.")


def checked_linkage(linkage: str, settings: MatchSettings) -> Literal["direct", "transitive"]:
    if one_of("linkage", linkage, "direct", "transitive") == "direct":
        return "direct"
    if settings.spec.directional:
        raise UsageError(
            "--linkage transitive would let one shared excerpt link different articles, "
            f"so --method {settings.method} needs --linkage direct."
        )
    return "transitive"
