"""Giving verdicts to stored documents, as if they arrived one at a time in ascending order.

Each method matches a whole window of arrivals at once. With one method those verdicts are final.
With several, a method may have counted on keeping a document that another removes, so the arrivals
that share a bucket with such a document wait for the next round.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinsift._arrays import F64, I64, U8, Bools, offsets_of
from twinsift._kernels.match.guards import GUARD_NAMES, PASSED
from twinsift._kernels.match.resolve import KEPT, NEW
from twinsift._kernels.store.conflicts import propagate_conflicts
from twinsift._methods.guards import none_kept_apart
from twinsift._methods.matching import Candidates, find_matches
from twinsift._methods.method import Features, Keys, Method
from twinsift._store.db.database import AMONG, json_array, scalar
from twinsift._store.db.matches import (
    StoredVerdict,
    clear_matches,
    detached_among,
    heads_among,
    record_matches,
)
from twinsift._store.db.publishers import publications
from twinsift._store.db.texts import content_of, in_steps, read_texts, text_sizes
from twinsift._store.db.url_links import linked_among, linked_head, linked_within
from twinsift._store.index.key_index import Members
from twinsift._store.index.methods import key_owners, read_sketches, take_keys, write_sketches
from twinsift._store.matching.search import (
    View,
    guards_between,
    record_near_misses,
    score_documents,
)
from twinsift._store.matching.sub_buckets import (
    ARRIVALS_AT_ONCE,
    keys_of_arrivals,
    stored_guard_values,
)

_LEAST_WINDOW = 16


@dataclass(frozen=True)
class Excluded:
    """Kept documents that a lone arrival passes over."""

    numbers: Sequence[int]
    newer: bool
    """Also every one that arrived after it."""


@dataclass(frozen=True)
class MethodMatches:
    """`matches`, `similarity` and `guard` hold a value for each arrival."""

    matches: I64
    """The number of the document that it would duplicate, or 0."""
    similarity: F64
    guard: U8
    """The one that keeps it apart from a match, or PASSED."""
    arrivals: I64
    """Ascending: arrival `arrivals[i]` shares the open bucket `buckets[i]` with somebody."""
    buckets: I64
    room: I64
    """For each of those buckets, how many more kept documents close it."""

    def closes(self, kept: Bools) -> int:
        """How many buckets these arrivals close by being kept."""
        joining = np.bincount(self.buckets[kept[self.arrivals]], minlength=len(self.room))
        return int(np.count_nonzero(joining >= self.room))


def match_by_method(
    view: View, position: int, numbers: I64, keys: Sequence[Keys], excluded: Excluded | None
) -> MethodMatches:
    """Apply the removal rule to the documents `numbers`, which are stored but not yet indexed.

    Only documents that share an open bucket are read.
    """
    method, own = view.method_set.methods[position], keys[position]
    limit = method.rule.bucket_limit
    distinct, inverse, arriving = np.unique(own.keys, return_inverse=True, return_counts=True)
    members = view.index.members(view.db, distinct, limit)
    shared = (members.sizes < limit) & (members.sizes + arriving > 1)
    dense = np.cumsum(shared) - 1
    joined = shared[inverse]
    matched = MethodMatches(
        matches=np.zeros(len(numbers), np.int64),
        similarity=np.zeros(len(numbers)),
        guard=_guards_in_closed_buckets(view, method, numbers, own, inverse, members),
        arrivals=key_owners(own)[joined],
        buckets=dense[inverse[joined]],
        room=limit - members.sizes[shared],
    )
    if len(matched.arrivals) == 0:
        return matched

    order = np.argsort(members.numbers)
    if excluded:
        newer = excluded.newer & (members.numbers > numbers[0])
        order = order[~(newer | np.isin(members.numbers, excluded.numbers))[order]]
    kept, kept_buckets = np.unique(members.numbers[order], return_counts=True)
    new, new_buckets = np.unique(matched.arrivals, return_counts=True)
    visited = np.concatenate([kept, numbers[new]])
    candidates = Candidates(
        offsets=offsets_of(np.concatenate([kept_buckets, new_buckets])),
        buckets=np.concatenate([dense[members.places[order]], matched.buckets]).astype(np.int32),
        roles=np.repeat(np.array([KEPT, NEW], np.uint8), [len(kept), len(new)]),
        sketches=np.concatenate([read_sketches(view.db, kept, keys, position), own.sketches[new]]),
        sizes=text_sizes(view.db, visited),
        guards=stored_guard_values(view.db, method, visited) if method.guards else None,
    )

    def load(places: I64) -> Features:
        return method.features(content_of(read_texts(view.db, visited[places])))

    kept_apart = none_kept_apart(len(visited)) if method.guards else None
    for found in find_matches(method, candidates, load, kept_apart=kept_apart):
        removed = new[found.later - len(kept)]
        matched.matches[removed] = visited[found.earlier]
        matched.similarity[removed] = found.similarity
    if kept_apart:
        guards = kept_apart.guard[len(kept) :]
        matched.guard[new[guards != PASSED]] = guards[guards != PASSED]
    return matched


def _guards_in_closed_buckets(
    view: View, method: Method, numbers: I64, keys: Keys, places: I64, members: Members
) -> U8:
    """What keeps each arrival apart from the oldest member of its closed buckets, if they match.

    `places` gives each of `keys` among those that `members` were looked up for.
    """
    guards = np.zeros(len(numbers), np.uint8)
    if not method.guards or not (members.sizes >= method.rule.bucket_limit).any():
        return guards
    nobody = np.iinfo(np.int64).max
    firsts, oldest = np.full(len(members.sizes), nobody), np.full(len(numbers), nobody)
    np.minimum.at(firsts, *members.seen)
    firsts[members.sizes < method.rule.bucket_limit] = nobody
    np.minimum.at(oldest, key_owners(keys), firsts[places])
    own = np.flatnonzero(oldest != nobody)
    scores = score_documents(view.db, method, numbers[own], oldest[own])
    inside = method.removable(scores.size_a, scores.size_b)
    failed = guards_between(view.db, method, numbers[own], oldest[own], scores.similarity)
    guards[own] = failed * (inside & (scores.similarity >= method.rule.threshold))
    return guards


@dataclass(frozen=True)
class _Round:
    """For each arrival of a window, the match of the first method that has one."""

    numbers: I64
    keys: Sequence[Keys]
    by_method: Sequence[MethodMatches]
    matches: I64
    similarity: F64
    positions: I64
    """Which method that was."""


class Resolver:
    """Decides `pending`: stored documents that have no verdict and are not indexed."""

    def __init__(self, view: View, pending: I64) -> None:
        self._view, self._pending = view, set(pending.tolist())
        self.closed_buckets = 0
        self.kept_apart: Counter[str] = Counter()

    def decide(self, numbers: I64, keys: Sequence[Keys]) -> None:
        """Decide some of the pending documents, given in ascending order."""
        start = 0
        for stop in np.searchsorted(numbers, linked_among(self._view.db, numbers)).tolist():
            self._decide_free(numbers, keys, np.arange(start, stop))
            self._decide_linked(*_part(numbers, keys, np.array([stop])))
            self._pending.remove(numbers[stop])
            start = stop + 1
        self._decide_free(numbers, keys, np.arange(start, len(numbers)))

    def _decide_free(self, numbers: I64, keys: Sequence[Keys], waiting: I64) -> None:
        self._pending.difference_update(numbers[waiting].tolist())
        size = len(waiting)
        while len(waiting):
            size = min(size, ARRIVALS_AT_ONCE) if self._view.method_set.guarded else size
            window, rest = waiting[:size], waiting[size:]
            deferred = window[self._decide_window(*_part(numbers, keys, window))]
            waiting = np.concatenate([deferred, rest])
            size = max(_LEAST_WINDOW, 2 * (len(window) - len(deferred)))

    def _decide_window(self, numbers: I64, keys: Sequence[Keys]) -> Bools:
        """Decide what can be decided together, and return which arrivals are left."""
        current = self._match(numbers, keys)
        doubtful = self._barred(current) | (current.matches > numbers)
        removed_by = sum(matched.matches > 0 for matched in current.by_method)
        conflicted = doubtful | ((current.matches > 0) & (removed_by < len(current.by_method)))
        deferred = _deferred(current.by_method, conflicted)
        self._record(current, ~deferred & ~doubtful)
        for place in np.flatnonzero(doubtful & ~deferred):
            self._decide_alone(*_part(numbers, keys, np.array([place])))
        return deferred

    def _decide_linked(self, numbers: I64, keys: Sequence[Keys]) -> None:
        number, db, method = int(numbers[0]), self._view.db, self._view.method_set.methods[0]
        if head := linked_head(db, number, self._pending):
            score = float(score_documents(db, method, numbers, np.array([head])).similarity[0])
            record_matches(
                db, [StoredVerdict(number, head, score, method.settings.method, "same_url")]
            )
        else:
            self._decide_alone(numbers, keys)

    def _decide_alone(self, numbers: I64, keys: Sequence[Keys]) -> None:
        """One that is compared again is a duplicate of a newer one only if no older matches."""
        excluded: list[int] = []
        for older_only in (True, False):
            current = self._match(numbers, keys, Excluded(excluded, older_only))
            while self._barred(current)[0]:
                excluded = [*excluded, int(current.matches[0])]
                current = self._match(numbers, keys, Excluded(excluded, older_only))
            if current.matches[0]:
                break
        self._record(current, np.ones(1, np.bool_))

    def _match(
        self, numbers: I64, keys: Sequence[Keys], excluded: Excluded | None = None
    ) -> _Round:
        keys = _with_sub_buckets(self._view, numbers, keys)
        by_method = [
            match_by_method(self._view, at, numbers, keys, excluded) for at in range(len(keys))
        ]
        matches = np.array([matched.matches for matched in by_method])
        similarity = np.array([matched.similarity for matched in by_method])
        first = (np.argmax(matches > 0, axis=0), np.arange(len(numbers)))
        return _Round(numbers, keys, by_method, matches[first], similarity[first], first[0])

    def _barred(self, current: _Round) -> Bools:
        """Which arrivals stay kept, since their match is their own teaser or a later reprint.

        Only feeds bring teasers. Elsewhere a second method must not cost the first its matches.
        """
        barred, db = np.zeros(len(current.numbers), np.bool_), self._view.db
        places = np.flatnonzero(current.matches)
        if len(places) == 0 or not scalar(db, "SELECT prefers_full_articles FROM state"):
            return barred
        numbers, matches = current.numbers[places], current.matches[places]
        found = publications(db, np.union1d(numbers, matches))
        pairs = [(found[a], found[b]) for a, b in zip(numbers, matches, strict=True)]
        own = np.array([a.shares_publisher(b) for a, b in pairs])
        earlier = np.array([a.precedes(b) for a, b in pairs])
        if own.any() and (method := self._view.method_set.directional):
            similarity, size, size_match = score_documents(db, method, numbers[own], matches[own])
            shared, least = (
                np.rint(similarity * np.minimum(size, size_match)),
                method.rule.threshold,
            )
            inside, holds = (shared / np.maximum(each, 1) >= least for each in (size, size_match))
            earlier[own] = (holds & ~inside) | (earlier[own] & ~(inside & (size < size_match)))
            # A publisher's own longer version replaces the earlier one, however little it adds.
            by_method = current.positions[places][own] == self._view.method_set.methods.index(
                method
            )
            earlier[own] |= by_method & (size > size_match)
        barred[places] = earlier
        return barred

    def _record(self, current: _Round, final: Bools) -> None:
        removed, kept = final & (current.matches > 0), final & (current.matches == 0)
        methods = self._view.method_set.methods
        columns = (current.numbers, current.matches, current.similarity, current.positions)
        record_matches(
            self._view.db,
            [
                StoredVerdict(
                    number, match, score, methods[at].settings.method, methods[at].reason(score)
                )
                for number, match, score, at in zip(
                    *(column[removed].tolist() for column in columns), strict=True
                )
            ],
        )
        if kept.any():
            index_documents(self._view, *_part(current.numbers, current.keys, np.flatnonzero(kept)))
        if len(sharing := current.by_method[0].arrivals):
            near = np.unique(sharing[kept[sharing]])
            record_near_misses(self._view, current.numbers[near], take_keys(current.keys[0], near))
        self.closed_buckets += sum(matched.closes(kept) for matched in current.by_method)
        if self._view.method_set.guarded:
            guards = np.array([matched.guard[kept] for matched in current.by_method])
            firsts = guards[np.argmax(guards != PASSED, axis=0), np.arange(guards.shape[1])]
            self.kept_apart.update(GUARD_NAMES[guard] for guard in firsts.tolist() if guard)


def index_documents(view: View, numbers: I64, keys: Sequence[Keys]) -> None:
    """Let later documents find these kept ones."""
    owners = np.concatenate([numbers[key_owners(each)] for each in keys])
    view.index.add(view.db, np.concatenate([each.keys for each in keys]), owners)
    write_sketches(view.db, numbers, keys)
    view.db.execute("UPDATE state SET key_version = ?", (view.method_set.key_version,))


def index_again(view: View, numbers: I64, keys: Sequence[Keys]) -> None:
    """`index_documents`, for kept documents that the index has lost."""
    size = ARRIVALS_AT_ONCE if view.method_set.guarded else len(numbers)
    for places in np.split(np.arange(len(numbers)), range(size, len(numbers), size)):
        own, own_keys = _part(numbers, keys, places)
        index_documents(view, own, _with_sub_buckets(view, own, own_keys))


def _with_sub_buckets(view: View, numbers: I64, keys: Sequence[Keys]) -> list[Keys]:
    each = zip(view.method_set.methods, keys, strict=True)
    return [keys_of_arrivals(view.db, view.index, method, own, numbers) for method, own in each]


def _part(numbers: I64, keys: Sequence[Keys], places: I64) -> tuple[I64, list[Keys]]:
    return numbers[places], [take_keys(each, places) for each in keys]


def _deferred(by_method: Sequence[MethodMatches], conflicted: Bools) -> Bools:
    deferred = np.zeros(len(conflicted), np.bool_)
    if conflicted[:-1].any():
        starts = np.cumsum([0, *(len(matched.room) for matched in by_method)])
        arrivals = np.concatenate([matched.arrivals for matched in by_method])
        buckets = np.concatenate([each.buckets + starts[at] for at, each in enumerate(by_method)])
        order = np.argsort(arrivals, kind="stable")
        tainted = np.zeros(starts[-1], np.bool_)
        propagate_conflicts(arrivals[order], buckets[order], conflicted, tainted, deferred)
    return deferred


def clear_verdicts(view: View, numbers: I64) -> None:
    """Take away the documents' verdicts, and take the kept ones out of the index."""
    indexed = np.union1d(heads_among(view.db, numbers), detached_among(view.db, numbers))
    view.index.drop(view.db, indexed)
    clear_matches(view.db, numbers)


def resolve_again(view: View, pending: I64, first: Sequence[int] = ()) -> None:
    """Decide `pending` as if they arrived now, in their old order after those in `first`.

    One that is linked to another of them comes last, since it belongs under that one.
    """
    resolver = Resolver(view, pending)
    last = np.isin(pending, linked_within(view.db, pending))
    leading = np.isin(pending, first) & ~last
    for group in (leading, ~leading & ~last, last):
        for numbers in in_steps(view.db, pending[group]):
            resolver.decide(numbers, view.method_set.keys(content_of(read_texts(view.db, numbers))))
    view.db.execute(
        f"""DELETE FROM near_misses WHERE other IN (
                SELECT number FROM matches WHERE number {AMONG})""",
        (json_array(pending),),
    )
