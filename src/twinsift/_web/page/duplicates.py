"""The first screen: pairs near the threshold, and any other pair."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import Query, Response

from twinsift._review.pairs import OverrulingError, decide_pair, read_pair
from twinsift._review.queue import MOST_COUNTED, Side, count_pairs, pair_at
from twinsift._review.threshold_stats import quick_stats
from twinsift._store.db.documents import ConflictError
from twinsift._store.read_transaction import ReadTransaction
from twinsift._web.page.forms import Number, SentForm
from twinsift._web.page.marking import marked
from twinsift._web.page.visit import CurrentVisit, Visit, own_address, screens

router = screens()

_AGREED = "That pair had been decided the same way. Your decision is recorded too."


@router.get("/")
def queue(
    visit: CurrentVisit, side: Side = "both", skip: Annotated[int, Query(ge=0)] = 0
) -> Response:
    with visit.engine.read() as reader:
        place = max(0, min(skip, count_pairs(reader)[side] - 1, MOST_COUNTED))
        queued = pair_at(reader, side, place)
        shown = _shown(reader, queued.other, queued.number) if queued else {"pair": None}
        found = quick_stats(reader)
    return visit.show("queue.html", side=side, place=place, stats=found, **shown)


@router.get("/pairs/{a}/{b}")
def pair(visit: CurrentVisit, a: Number, b: Number) -> Response:
    return _pair_screen(visit, a, b)


@router.post("/pairs/{a}/{b}")
def decide(visit: CurrentVisit, a: Number, b: Number, form: SentForm) -> Response:
    same, back = form.choice("verdict", "same", "different") == "same", form.text("back")
    try:
        with visit.engine.write() as writer:
            if _sent_again(writer, visit, {a, b}, same):
                return visit.go(back, notice="You had made that decision already.")
            # A form that names nothing as seen can overrule nothing.
            seen = form.text("seen") or replace(read_pair(writer, a, b), decision=None).seen
            news = decide_pair(writer, a, b, same=same, seen=seen, by=visit.moderator)
    except ConflictError as error:
        told = {"seen": error.seen} if isinstance(error, OverrulingError) else {}
        return _pair_screen(
            visit, a, b, status=409, alert=str(error), here=own_address(back), **told
        )
    return visit.go(back, notice="" if news else _AGREED)


def _sent_again(reader: ReadTransaction, visit: Visit, numbers: set[int], same: bool) -> bool:
    """Whether this decision is the browser's last, and applies. Twice, it would take two undos."""
    last = reader.history.last(visit.moderator.browser)
    if not (last and last.article and last.other):
        return False
    standing = reader.decisions.current(last.article.id, last.other.id)
    return (
        {last.article.number, last.other.number} == numbers
        and standing is not None
        and (standing.number, standing.same) == (last.recipe["decision"], same)
        and not reader.decisions.is_overruled(standing.number)
    )


def _pair_screen(visit: Visit, a: int, b: int, **context: Any) -> Response:
    with visit.engine.read() as reader:
        shown = _shown(reader, a, b)
    return visit.show("pair.html", **shown, **context)


def _shown(reader: ReadTransaction, a: int, b: int) -> dict[str, Any]:
    pair = read_pair(reader, a, b)
    own = reader.clusters.summaries([pair.first.number, pair.second.number])
    kept = reader.clusters.summaries([each.duplicate_of or each.number for each in own])
    return {
        "pair": pair,
        "overruled": pair.decision and reader.decisions.is_overruled(pair.decision.number),
        "texts": marked(pair.first.text, pair.second.text, pair.settings),
        "cluster": next((each for each in kept if each.duplicates), None),
    }
