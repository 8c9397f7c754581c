"""What one method, by itself, makes of some arriving documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinsift._arrays import F64, I64, Bools, offsets_of
from twinsift._methods.matching import KEPT, NEW, Candidates, find_matches
from twinsift._methods.method import Features, Keys
from twinsift._store.matchers import key_owners, read_sketches
from twinsift._store.search import View
from twinsift._store.texts import content_of, read_texts, text_sizes


@dataclass(frozen=True)
class Barred:
    """Kept documents that a lone arrival passes over."""

    numbers: Sequence[int]
    newer: bool
    """Also every one that arrived after it."""


@dataclass(frozen=True)
class Proposal:
    """`matches` and `similarity` hold a value for each arrival."""

    matches: I64
    """The number of the document that it would duplicate, or 0."""
    similarity: F64
    arrivals: I64
    """Ascending: arrival `arrivals[i]` shares the open bucket `buckets[i]` with somebody."""
    buckets: I64
    room: I64
    """For each of those buckets, how many more kept documents close it."""

    def closes(self, kept: Bools) -> int:
        """How many buckets these arrivals close by being kept."""
        joining = np.bincount(self.buckets[kept[self.arrivals]], minlength=len(self.room))
        return int(np.count_nonzero(joining >= self.room))


def propose(
    view: View, position: int, numbers: I64, keys: Sequence[Keys], barred: Barred | None
) -> Proposal:
    """Apply the removal rule to the documents `numbers`, which are stored but not yet indexed.

    Only documents that share an open bucket are read.
    """
    method, own = view.matchers.methods[position], keys[position]
    limit = method.rule.bucket_limit
    distinct, inverse, arriving = np.unique(own.keys, return_inverse=True, return_counts=True)
    members = view.index.members(view.db, distinct, limit)
    shared = (members.sizes < limit) & (members.sizes + arriving > 1)
    dense = np.cumsum(shared) - 1
    joined = shared[inverse]
    proposal = Proposal(
        matches=np.zeros(len(numbers), np.int64),
        similarity=np.zeros(len(numbers)),
        arrivals=key_owners(own)[joined],
        buckets=dense[inverse[joined]],
        room=limit - members.sizes[shared],
    )
    if len(proposal.arrivals) == 0:
        return proposal

    order = np.argsort(members.numbers)
    if barred:
        newer = barred.newer & (members.numbers > numbers[0])
        order = order[~(newer | np.isin(members.numbers, barred.numbers))[order]]
    kept, kept_buckets = np.unique(members.numbers[order], return_counts=True)
    new, new_buckets = np.unique(proposal.arrivals, return_counts=True)
    visited = np.concatenate([kept, numbers[new]])
    candidates = Candidates(
        offsets=offsets_of(np.concatenate([kept_buckets, new_buckets])),
        buckets=np.concatenate([dense[members.places[order]], proposal.buckets]).astype(np.int32),
        roles=np.repeat(np.array([KEPT, NEW], np.uint8), [len(kept), len(new)]),
        sketches=np.concatenate([read_sketches(view.db, kept, keys, position), own.sketches[new]]),
        sizes=text_sizes(view.db, visited),
    )

    def load(places: I64) -> Features:
        return method.features(content_of(read_texts(view.db, visited[places])))

    for found in find_matches(method.rule, candidates, load):
        removed = new[found.later - len(kept)]
        proposal.matches[removed] = visited[found.earlier]
        proposal.similarity[removed] = found.similarity
    return proposal
