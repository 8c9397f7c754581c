"""Cutting the candidates into groups that can be decided apart from each other.

A group is whole components of the graph of shared buckets, so its verdicts are those that one pass
over the whole corpus would give. This runs on the driver, and touches integers only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from twinsift._arrays import I32, I64, offsets_of
from twinsift._batch.runtime.workfile import WorkFile
from twinsift._kernels.match.components import flatten, link_members, route_buckets

# What a document weighs in a group beyond its content: its share of the matcher's arrays.
_DOCUMENT_BYTES = 100
_MEMBERSHIP_BYTES = 32
_MEMBERSHIPS_PER_PASS = 12_000_000


@dataclass(frozen=True)
class Groups:
    documents: I32
    """The candidates, group by group. In each, the reference's come first, then whole components,
    each in visiting order."""
    bounds: I64
    """Group g is `documents[bounds[g]:bounds[g + 1]]`."""
    offsets: I64
    """Where each candidate's list of buckets starts, if all lists were end to end."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def numbers(self) -> I32:
        """Each candidate's group."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.bounds))


def link(bucketed: Sequence[WorkFile], documents: int) -> tuple[I32, I32]:
    """Each document's component, named by its least member, and its count of buckets."""
    components, degrees = np.arange(documents, dtype=np.int32), np.zeros(documents, np.int32)
    for work in bucketed:
        link_members(work.read("sizes"), work.read("members"), components, degrees)
    flatten(components)
    return components, degrees


def cut(
    visited: I32, components: I32, degrees: I32, sizes: I32, references: int, group_bytes: int
) -> Groups:
    """Group the candidates, given in visiting order, into about `group_bytes` each."""
    # Sorting packed integers is several times faster than a stable argsort.
    packed = components[visited].astype(np.int64) << 32 | np.arange(len(visited))
    packed.sort()
    documents = visited[packed & 0xFFFFFFFF]
    starts = np.flatnonzero(np.diff(packed >> 32, prepend=-1))
    weights = sizes[documents] + degrees[documents].astype(np.int64) * _MEMBERSHIP_BYTES
    before = offsets_of(weights + _DOCUMENT_BYTES)[starts]
    bounds = np.append(starts[np.diff(before // group_bytes, prepend=-1) > 0], len(documents))
    if references:
        for start, stop in pairwise(bounds):
            group = documents[start:stop]
            group[:] = group[np.argsort(group >= references, kind="stable")]
    return Groups(documents, bounds, offsets_of(degrees[documents]))


def bucket_lists(groups: Groups, bucketed: Sequence[WorkFile], documents: int) -> Iterator[I32]:
    """Each group's documents' buckets, end to end. Each pass over some groups rereads them."""
    places = np.empty(documents, np.int32)
    places[groups.documents] = np.arange(len(groups.documents))
    numbers, ends = groups.numbers, groups.offsets[groups.bounds]
    # Passes grow with the corpus, so that their number does not.
    first, per_pass = 0, max(_MEMBERSHIPS_PER_PASS, documents)
    while first < len(groups):
        stop = max(first + 1, int(ends.searchsorted(ends[first] + per_pass, "right")) - 1)
        counters = np.full(len(groups), -1, np.int32)
        counters[first:stop] = 0
        cursors, ids = groups.offsets - ends[first], np.empty(ends[stop] - ends[first], np.int32)
        for work in bucketed:
            sizes, members = work.read("sizes"), work.read("members")
            route_buckets(sizes, members, places, numbers, counters, cursors, ids)
        yield from np.split(ids, ends[first + 1 : stop] - ends[first])
        first = stop
