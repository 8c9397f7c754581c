"""Giving verdicts to stored documents, as if they arrived one at a time in ascending order.

Each method proposes verdicts for a whole window of arrivals at once. With one method those are
final. With several, a method may have counted on keeping a document that another removes, so the
arrivals that share a bucket with such a document wait for the next turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinsift._arrays import F64, I64, Bools
from twinsift._kernels.disputes import spread_disputes
from twinsift._methods.method import Keys
from twinsift._store.database import execute_values
from twinsift._store.feeds import takes_feeds
from twinsift._store.matchers import key_owners, take_keys, write_sketches
from twinsift._store.near_misses import record_near_misses
from twinsift._store.proposals import Barred, Proposal, propose
from twinsift._store.search import View, reason_for, score_documents
from twinsift._store.ties import ruling, tied

_LEAST_WINDOW = 16


@dataclass(frozen=True)
class _Turn:
    """For each arrival of a window, the match of the first method that has one."""

    numbers: I64
    keys: Sequence[Keys]
    proposals: Sequence[Proposal]
    matches: I64
    similarity: F64
    positions: I64
    """Which method that was."""


class Judge:
    """Decides `pending`: stored documents that have no verdict and are not indexed."""

    def __init__(self, view: View, pending: I64) -> None:
        self._view, self._pending = view, set(pending.tolist())
        self.closed_buckets = 0

    def decide(self, numbers: I64, keys: Sequence[Keys]) -> None:
        """Decide some of the pending documents, given in ascending order."""
        start = 0
        for stop in np.searchsorted(numbers, tied(self._view.db, numbers)).tolist():
            self._decide_untied(numbers, keys, np.arange(start, stop))
            self._decide_tied(*_part(numbers, keys, np.array([stop])))
            self._pending.remove(numbers[stop])
            start = stop + 1
        self._decide_untied(numbers, keys, np.arange(start, len(numbers)))

    def _decide_untied(self, numbers: I64, keys: Sequence[Keys], waiting: I64) -> None:
        self._pending.difference_update(numbers[waiting].tolist())
        size = len(waiting)
        while len(waiting):
            window, rest = waiting[:size], waiting[size:]
            deferred = window[self._decide_window(*_part(numbers, keys, window))]
            waiting = np.concatenate([deferred, rest])
            size = max(_LEAST_WINDOW, 2 * (len(window) - len(deferred)))

    def _decide_window(self, numbers: I64, keys: Sequence[Keys]) -> Bools:
        """Decide what can be decided together, and return which arrivals are left."""
        turn = self._propose(numbers, keys)
        doubtful = self._behind_teasers(turn) | (turn.matches > numbers)
        removed_by = sum(proposal.matches > 0 for proposal in turn.proposals)
        disputed = doubtful | ((turn.matches > 0) & (removed_by < len(turn.proposals)))
        deferred = _deferred(turn.proposals, disputed)
        self._settle(turn, ~deferred & ~doubtful)
        for place in np.flatnonzero(doubtful & ~deferred):
            self._decide_alone(*_part(numbers, keys, np.array([place])), [])
        return deferred

    def _decide_tied(self, numbers: I64, keys: Sequence[Keys]) -> None:
        number, db, method = int(numbers[0]), self._view.db, self._view.matchers.methods[0]
        demanded = ruling(db, number, self._pending)
        if demanded.joins is None:
            self._decide_alone(numbers, keys, demanded.barred)
        else:
            scores = score_documents(db, method, numbers, np.array([demanded.joins]))
            similarity, name = float(scores.similarity[0]), method.settings.method
            self._mark([(number, demanded.joins, similarity, name, demanded.reason)])

    def _decide_alone(self, numbers: I64, keys: Sequence[Keys], barred: list[int]) -> None:
        """A document that is decided afresh goes under a newer one only if no older one matches."""
        for older_only in (True, False):
            turn = self._propose(numbers, keys, Barred(barred, older_only))
            while self._behind_teasers(turn)[0]:
                barred = [*barred, int(turn.matches[0])]
                turn = self._propose(numbers, keys, Barred(barred, older_only))
            if turn.matches[0]:
                break
        self._settle(turn, np.ones(1, np.bool_))

    def _propose(self, numbers: I64, keys: Sequence[Keys], barred: Barred | None = None) -> _Turn:
        proposals = [propose(self._view, at, numbers, keys, barred) for at in range(len(keys))]
        matches = np.array([proposal.matches for proposal in proposals])
        similarity = np.array([proposal.similarity for proposal in proposals])
        first = (np.argmax(matches > 0, axis=0), np.arange(len(numbers)))
        return _Turn(numbers, keys, proposals, matches[first], similarity[first], first[0])

    def _behind_teasers(self, turn: _Turn) -> Bools:
        """Which arrivals hold their match inside them, and do not themselves lie inside it.

        Only feeds bring teasers. Elsewhere a second method must not cost the first its matches.
        """
        hidden, matchers = np.zeros(len(turn.numbers), np.bool_), self._view.matchers
        if method := matchers.containment:
            suspect = (turn.matches > 0) & (turn.positions != matchers.methods.index(method))
            if suspect.any() and takes_feeds(self._view.db):
                pairs = (turn.numbers[suspect], turn.matches[suspect])
                scores = score_documents(self._view.db, method, *pairs)
                shared = np.rint(scores.similarity * np.minimum(scores.size_a, scores.size_b))
                inside = shared / np.maximum(scores.size_a, 1) >= method.rule.threshold
                hidden[suspect] = (scores.similarity >= method.rule.threshold) & ~inside
        return hidden

    def _settle(self, turn: _Turn, final: Bools) -> None:
        removed, kept = final & (turn.matches > 0), final & (turn.matches == 0)
        methods = self._view.matchers.methods
        columns = (turn.numbers, turn.matches, turn.similarity, turn.positions)
        self._mark(
            [
                (number, match, score, methods[at].settings.method, reason_for(methods[at], score))
                for number, match, score, at in zip(
                    *(column[removed].tolist() for column in columns), strict=True
                )
            ]
        )
        if kept.any():
            index_documents(self._view, *_part(turn.numbers, turn.keys, np.flatnonzero(kept)))
        if len(crowd := turn.proposals[0].arrivals):
            near = np.unique(crowd[kept[crowd]])
            record_near_misses(self._view, turn.numbers[near], take_keys(turn.keys[0], near))
        self.closed_buckets += sum(proposal.closes(kept) for proposal in turn.proposals)

    def _mark(self, verdicts: Sequence[tuple[int, int, float, str, str | None]]) -> None:
        execute_values(
            self._view.db,
            """UPDATE documents
               SET duplicate_of = column2, similarity = column3, method = column4, reason = column5
               FROM (VALUES {}) WHERE number = column1""",
            verdicts,
        )


def index_documents(view: View, numbers: I64, keys: Sequence[Keys]) -> None:
    """Let later documents find these kept ones."""
    owners = np.concatenate([numbers[key_owners(each)] for each in keys])
    view.index.add(view.db, np.concatenate([each.keys for each in keys]), owners)
    write_sketches(view.db, numbers, keys)
    view.db.execute("UPDATE state SET key_version = ?", (view.matchers.key_version,))


def _part(numbers: I64, keys: Sequence[Keys], places: I64) -> tuple[I64, list[Keys]]:
    return numbers[places], [take_keys(each, places) for each in keys]


def _deferred(proposals: Sequence[Proposal], disputed: Bools) -> Bools:
    deferred = np.zeros(len(disputed), np.bool_)
    if disputed[:-1].any():
        starts = np.cumsum([0, *(len(proposal.room) for proposal in proposals)])
        arrivals = np.concatenate([proposal.arrivals for proposal in proposals])
        buckets = np.concatenate([each.buckets + starts[at] for at, each in enumerate(proposals)])
        order = np.argsort(arrivals, kind="stable")
        tainted = np.zeros(starts[-1], np.bool_)
        spread_disputes(arrivals[order], buckets[order], disputed, tainted, deferred)
    return deferred
