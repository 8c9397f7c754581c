"""One pair of stored articles: how it stands, and a moderator's decision on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from twinsift._methods.settings import MatchSettings
from twinsift._store.db.clusters import DocumentSummary
from twinsift._store.db.decisions import Decision
from twinsift._store.db.documents import ConflictError, NotFoundError, StoredRow
from twinsift._store.db.history import Moderator
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.write_transaction import ContradictionError, WriteTransaction
from twinsift.errors import InputError

MOST_INSTALMENTS = 2000
"""The largest cluster that one action breaks up."""
_NAMED_CONFLICTS = 3


class OverrulingError(ConflictError):
    """The decision would overrule those on other pairs. Make it again with `seen` to do so."""

    def __init__(self, message: str, seen: str) -> None:
        super().__init__(message)
        self.seen = seen


@dataclass(frozen=True)
class Pair:
    first: StoredRow
    second: StoredRow
    """The other's duplicate, or else the later one."""
    similarity: float
    settings: MatchSettings
    """Of the method that gave `similarity`."""
    decision: Decision | None

    @property
    def seen(self) -> str:
        """Stands for what a moderator is shown: the versions of the texts, and the decision."""
        return _token(self.first, self.second, self.decision)

    @property
    def together(self) -> bool:
        """Whether the two are in one cluster."""
        return len({each.duplicate_of or each.id for each in (self.first, self.second)}) == 1

    @property
    def reason(self) -> str | None:
        return self.second.reason if self.second.duplicate_of == self.first.id else None


def read_pair(reader: ReadTransaction, a: int, b: int) -> Pair:
    first, second = reader.documents([each.number for each in _ordered(reader, a, b)])
    decision, settings = reader.decisions.current(first.id, second.id), reader.settings()
    if second.duplicate_of == first.id and second.similarity is not None:
        used = next(each for each in settings if each.method == second.method)
        return Pair(first, second, second.similarity, used, decision)
    return Pair(first, second, reader.similarity(a, b), settings[0], decision)


def decide_pair(
    writer: WriteTransaction, a: int, b: int, *, same: bool, seen: str, by: Moderator
) -> bool:
    """Record a decision, and return whether it is news. `seen` is that of the pair as shown.

    Raises ConflictError if a text was replaced or another moderator has said the opposite since,
    and OverrulingError if the decision contradicts some on other pairs.
    """
    first, second = _ordered(writer, a, b)
    standing = writer.decisions.current(first.id, second.id)
    now = _token(first, second, standing)
    (versions, shown, *told), (present, current) = f"{seen}/".split("/"), now.split("/")
    if versions != present:
        raise ConflictError("One of these texts was replaced while you were reading. Look again.")
    if standing and standing.same != same and shown != current:
        raise ConflictError(
            f"{standing.moderator or 'Another moderator'} marked this pair as "
            f"{_word(standing.same)} while you were reading. Decide again to overrule that."
        )
    news = not standing or standing.same != same or writer.decisions.is_overruled(standing.number)
    allowed = [int(number) for number in told if number.isdecimal()]
    try:
        decision = writer.decide(
            second.id, first.id, same=same, moderator=by.name, may_overrule=allowed
        )
    except ContradictionError as error:
        token = "/".join([now, *(str(each.number) for each in error.decisions)])
        advice = "Your decision contradicts that. Decide again to overrule it."
        raise OverrulingError(f"{_named(error.decisions)} {advice}", token) from None
    undo = {"decision": decision, "ids": [first.id, second.id]}
    summary = f"Marked as {_word(same)}"
    writer.history.record(by, summary, "pair", undo, article=first.number, other=second.number)
    return news


def keep_apart(writer: WriteTransaction, number: int, *, by: Moderator) -> None:
    """Mark a duplicate as different from each article that it would go under, until it is kept."""
    article = _summary(writer, number)
    if not (first := article.duplicate_of):
        raise ConflictError("This article is already kept.")
    decisions = []
    while kept := _summary(writer, number).duplicate_of:
        other = _summary(writer, kept).id
        try:
            made = writer.decide(article.id, other, same=False, moderator=by.name, may_overrule=())
        except ContradictionError as error:
            advice = "To overrule that, mark the pair as different."
            raise ConflictError(f"{_named(error.decisions)} {advice}") from None
        decisions.append(made)
    undo = {"decision": decisions[0], "more": decisions[1:]}
    writer.history.record(by, "Kept separately", "pair", undo, article=number, other=first)


def mark_series(writer: WriteTransaction, kept: int, *, seen_duplicates: int, by: Moderator) -> int:
    """Keep every member of a cluster, and later instalments too. Returns how many left it."""
    article = _summary(writer, kept)
    if article.duplicate_of or article.duplicates != seen_duplicates:
        raise ConflictError("This cluster changed while you were reading. Look again.")
    if article.duplicates > MOST_INSTALMENTS:
        raise InputError(
            f"One decision can split a cluster of at most {MOST_INSTALMENTS:,} duplicates. For a "
            "larger series, make a store with --same-numbers or --preset news."
        )
    members = writer.clusters.members(kept, 0, MOST_INSTALMENTS)
    if not (ids := [each.id for each in members if each.reason != "superseded"]):
        raise ConflictError("This article has no duplicates.")
    first, *more = writer.decide_series(article.id, ids, by.name)
    summary = f"Marked {len(ids) + 1:,} articles as not duplicates"
    writer.history.record(by, summary, "pair", {"decision": first, "more": more}, article=kept)
    return len(ids)


def undo_pair(
    writer: WriteTransaction, decision: int, more: Sequence[int] = (), **_names: Any
) -> None:
    """Takes the undo recipe of an action of the kind "pair"."""
    writer.undo(decision, *more)


def is_overruled(reader: ReadTransaction, recipe: dict[str, Any]) -> bool:
    """Whether newer decisions contradict any of those that an action made."""
    return any(map(reader.decisions.is_overruled, [recipe["decision"], *recipe.get("more", ())]))


def _token(
    first: StoredRow | DocumentSummary,
    second: StoredRow | DocumentSummary,
    decision: Decision | None,
) -> str:
    return f"{first.added!r},{second.added!r}/{decision.number if decision else 0}"


def _named(decisions: Sequence[Decision]) -> str:
    named = [
        f"{d.moderator or 'A moderator'} marked {d.id_a} and {d.id_b} as {_word(d.same)}."
        for d in decisions[:_NAMED_CONFLICTS]
    ]
    if more := len(decisions) - len(named):
        named.append(f"There are {more:,} more such decisions.")
    return " ".join(named)


def _summary(reader: ReadTransaction, number: int) -> DocumentSummary:
    if not (found := reader.clusters.summaries([number])):
        raise NotFoundError("That article is no longer in the store.")
    return found[0]


def _ordered(reader: ReadTransaction, a: int, b: int) -> list[DocumentSummary]:
    if a == b:
        raise InputError("A pair needs two different articles.")
    found = reader.clusters.summaries(sorted((a, b)))
    if len(found) < 2:
        raise NotFoundError("One of these articles is no longer in the store.")
    return found[::-1] if found[0].duplicate_of == found[1].number else found


def _word(same: bool) -> str:
    return "the same" if same else "different"
