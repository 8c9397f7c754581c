"""Giving verdicts after a change: first the matches, and then moderators' decisions on top."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from twinsift._arrays import I64
from twinsift._methods.method import Keys
from twinsift._store.db.database import AMONG, json_array, numbers_of, scalar
from twinsift._store.db.decisions import DecisionTables
from twinsift._store.db.matches import clear_matches, heads_among, heads_of, show_verdicts
from twinsift._store.db.publishers import publications
from twinsift._store.db.url_links import pass_on_links, with_dependants
from twinsift._store.db.versions import versions_of
from twinsift._store.index.methods import take_keys
from twinsift._store.matching.detached import detached_near
from twinsift._store.matching.resolver import Resolver, clear_verdicts, resolve_again
from twinsift._store.matching.search import View, outranked_by
from twinsift._store.moderation.apply import apply_decisions, moderated_with
from twinsift._store.moderation.comparer import Comparer
from twinsift._store.moderation.successors import pass_on_choices, record_successors


def match_arrivals(view: View, numbers: I64, keys: Sequence[Keys]) -> Resolver:
    """Give new documents their verdicts. The result holds the counts."""
    resolver = Resolver(view, numbers)
    resolver.decide(numbers, keys)
    if (tables := DecisionTables(view.db)).exist():
        arrivals, places = numbers.tolist(), numbers.searchsorted(heads_among(view.db, numbers))
        near = detached_near(view, numbers[places], [take_keys(each, places) for each in keys])
        decided = tables.decided_among(arrivals)
        if concerned := {*moderated_with(view, arrivals), *near, *decided}:
            apply_decisions(view, concerned, arrivals=None if decided else set(arrivals))
    prefer_originals(view, _polled(view, numbers))
    return resolver


def match_again(view: View, numbers: Iterable[int], first: Sequence[int] = ()) -> None:
    """Match documents again, with those that depend on them. `first` go before the others."""
    prefer_originals(view, _polled(view, _match_again(view, numbers, first)))


def prefer_originals(view: View, numbers: Sequence[int]) -> None:
    """Let these documents take over from their teasers, and from reprints that came before them."""
    done = set[int]()
    while outranked := outranked_by(view, heads_among(view.db, numbers)) - done:
        done |= outranked
        numbers = _polled(view, _match_again(view, outranked))


def delete_documents(view: View, numbers: Collection[int]) -> None:
    """Their earlier versions go too. Their copies are matched again, with their decisions."""
    leaving = {*numbers, *versions_of(view.db, numbers)}
    gone = np.array(sorted(leaving), np.int64)
    touched, parameters = with_dependants(view.db, leaving), (json_array(gone),)
    concerned = moderated_with(view, touched.tolist())
    if concerned:
        concerned += record_successors(view, leaving)
    pass_on_choices(view, leaving)
    view.db.execute(f"UPDATE documents SET version_of = NULL WHERE number {AMONG}", parameters)
    clear_verdicts(view, touched)
    others = f"duplicate_of {AMONG} AND +version_of IS NULL"
    view.db.execute(f"UPDATE documents SET duplicate_of = NULL WHERE {others}", parameters)
    pass_on_links(view.db, gone)
    view.db.execute(f"DELETE FROM documents WHERE number {AMONG}", parameters)
    staying = np.setdiff1d(touched, gone, assume_unique=True)
    resolve_again(view, staying)
    _reapply_decisions(view, staying, concerned)
    prefer_originals(view, _polled(view, staying))


def match_all_again(view: View) -> None:
    """After a change of settings: as if the documents had been added under the new ones."""
    sql = "SELECT number FROM documents WHERE version_of IS NULL ORDER BY 1"
    numbers = np.array(numbers_of(view.db, sql), np.int64)
    view.index.clear(view.db)
    clear_matches(view.db, numbers)
    view.db.execute("DELETE FROM moderated_heads")
    resolve_again(view, numbers)
    _reapply_decisions(view, numbers, [])
    prefer_originals(view, _polled(view, numbers))


def mark_superseded(view: View, article: int) -> None:
    """Give an article's earlier versions their similarity to it, and put them in its cluster."""
    found = Comparer(view).forced(versions_of(view.db, [article]), article, "superseded")
    sql = "SELECT coalesce(duplicate_of, number) FROM documents WHERE number = ?"
    kept = scalar(view.db, sql, article)
    show_verdicts(view.db, [verdict._replace(kept=kept) for verdict in found.values()])


def _match_again(view: View, numbers: Iterable[int], first: Sequence[int] = ()) -> I64:
    touched = with_dependants(view.db, heads_of(view.db, numbers))
    concerned = moderated_with(view, touched.tolist())
    clear_verdicts(view, touched)
    resolve_again(view, touched, first)
    _reapply_decisions(view, touched, concerned)
    return touched


def _reapply_decisions(view: View, matched: I64, concerned: list[int]) -> None:
    """`concerned` are the documents that decisions had tied to those just `matched`."""
    if (tables := DecisionTables(view.db)).exist():
        numbers, near = matched.tolist(), detached_near(view, heads_among(view.db, matched))
        found = {*concerned, *moderated_with(view, numbers), *near, *tables.decided_among(numbers)}
        apply_decisions(view, found)


def _polled(view: View, numbers: I64) -> list[int]:
    """Those of the documents that came from one of the store's feeds."""
    if not scalar(view.db, "SELECT EXISTS (SELECT 1 FROM feeds)"):
        return []
    return [n for n, each in publications(view.db, numbers.tolist()).items() if each.polled]
