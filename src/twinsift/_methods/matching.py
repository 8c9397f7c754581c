"""From candidates to matches, in bounded memory. Batches and stores both decide here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from twinsift._arrays import F64, I32, I64, U8, U64, Bools, offsets_of
from twinsift._kernels.match import resolve as kernels
from twinsift._kernels.match.align import Aligner, aligner
from twinsift._kernels.match.guards import GuardValues, KeptApart
from twinsift._kernels.match.resolve import NEW, Buckets, Found, VisitState
from twinsift._kernels.match.rule import ALIGNED, CUSTOM, NEVER_CLOSES, NO_SCREEN, SHARED_KEYS, Rule
from twinsift._kernels.match.score import PARITY_WORDS, Scorer, scorer
from twinsift._methods.method import Features, Method

Linkage: TypeAlias = Literal["direct", "transitive", "all"]

TRANSITIVE_WINDOW = 256
"""Under transitive linkage a document meets this many of a bucket's latest members."""
STEP_BYTES = 4 << 20
"""A step's features then stay in the processor's cache until they are scored."""

_LINKAGES = {"direct": kernels.DIRECT, "transitive": kernels.TRANSITIVE, "all": kernels.ALL}
_MATCHES_AT_ONCE = 1 << 16
_STEPS_GROW_TO = 4
_RELOADED_PER_STEP = 4


@dataclass(frozen=True)
class Candidates:
    """Documents in visiting order, the NEW ones last, and the buckets that they fall into."""

    offsets: I64
    buckets: I32
    """Numbered densely from 0. Document i is in `buckets[offsets[i]:offsets[i + 1]]`."""
    roles: U8
    sketches: U64
    sizes: I64
    """Bytes of each document's content."""
    voted: bool = False
    """Shared keys were counted when the buckets were made, so sharing one bucket is enough."""
    guards: GuardValues | None = None
    """Needed if the method has guards."""


@dataclass(frozen=True)
class MatchBatch:
    """Matches by ascending `later`. Under direct linkage each is a removal."""

    later: I32
    earlier: I32
    similarity: F64
    later_inside: Bools
    """The later document has no more distinct features than the earlier."""
    visited: int
    """How many documents have been visited so far."""
    closed: int
    """Buckets whose limit may have hidden a candidate. Only the last `MatchBatch` counts them."""


def linkage_rule(method: Method, linkage: Linkage) -> Rule:
    """When every pair is wanted, a bucket closes only if its keys are too common to tell much."""
    stays_open = linkage == "all" and method.rule.screen != SHARED_KEYS
    limit = NEVER_CLOSES if stays_open else method.rule.bucket_limit
    return method.rule._replace(bucket_limit=limit).typed()


def find_matches(
    method: Method,
    candidates: Candidates,
    load: Callable[[I64], Features],
    *,
    linkage: Linkage = "direct",
    step_bytes: int = STEP_BYTES,
    kept_apart: KeptApart | None = None,
) -> Iterator[MatchBatch]:
    """Decide the NEW documents. The result does not depend on `step_bytes`.

    `load` gives the features of the documents at ascending places in `candidates`. It is asked for
    about `step_bytes` of content at a time, and for more where steps mostly reload earlier ones.
    `kept_apart` is filled with what the guards prevented.
    """
    assert (method.guards is None) == (candidates.guards is None)
    rule = linkage_rule(method, linkage)
    rule = rule._replace(screen=NO_SCREEN) if candidates.voted else rule
    count = len(candidates.roles)
    buckets, documents = _buckets(candidates, rule, linkage), _documents(candidates)
    room = max(count, _MATCHES_AT_ONCE) if linkage == "all" else count
    later, earlier = np.empty((2, room), np.int32)
    found = Found(later, earlier, np.empty(room), np.empty(room, np.bool_))

    def first(total: int, visited: int, closed: int = 0) -> MatchBatch:
        columns: list[Any] = [column[:total].copy() for column in found]
        later, earlier, similarity, inside = columns
        return MatchBatch(later, earlier, similarity, inside, visited, closed)

    def visit(
        start: int, stop: int, loaded: Scorer, texts: Aligner | None = None
    ) -> Iterator[MatchBatch]:
        while start < stop:
            documents.met[needed] = -1
            start, total = kernels.resolve(
                rule, _LINKAGES[linkage], buckets, documents, loaded, texts,
                candidates.guards, kept_apart, start, stop, found,
            )  # fmt: skip
            yield first(total, start)

    def visit_one_by_one(start: int, stop: int, features: Features) -> Iterator[MatchBatch]:
        """A document's candidates depend on the verdicts before it, so each takes one call."""
        for document in range(start, stop):
            if met := kernels.list_candidates(
                rule, buckets, documents, candidates.guards, document
            ):
                earlier = documents.slots[documents.candidates[:met]].astype(np.int64)
                scores = method.score(features, earlier, np.full(met, documents.slots[document]))
                documents.scores[:met] = scores.similarity
                documents.inside[:met] = scores.size_b <= scores.size_a
            yield from visit(document, document + 1, nothing)

    nothing = scorer(np.zeros(1, np.int64), np.empty(0, np.uint64), np.empty(0))
    sizes = candidates.sizes.astype(np.int64) + 8 * PARITY_WORDS
    listed = np.empty(count, np.int32)
    needed = np.empty(0, np.int64)
    start, budget = count - int(np.count_nonzero(candidates.roles == NEW)), step_bytes
    if start:
        kernels.resolve(
            rule, kernels.DIRECT, buckets, documents, nothing, None, None, None, 0, start, found
        )
    while start < count:
        stop, total = kernels.plan(
            rule, buckets, documents, start, sizes, budget, listed, candidates.guards, kept_apart
        )
        needed = np.sort(listed[:total]).astype(np.int64)
        documents.slots[needed] = np.arange(total)
        if rule.measure == CUSTOM:
            documents.met[needed] = -1
            yield from visit_one_by_one(start, stop, load(needed))
        elif rule.measure == ALIGNED:
            features = load(needed)
            yield from visit(start, stop, nothing, aligner(features.offsets, features.hashes))
        else:
            yield from visit(
                start, stop, load(needed).scorer() if method.scores_content else nothing
            )
        documents.slots[needed] = documents.met[needed] = -1
        if total > 2 * (stop - start):
            budget = min(2 * budget, _STEPS_GROW_TO * step_bytes)
        # A book that many articles meet would otherwise fill each step, and be loaded for each.
        budget = max(budget, _RELOADED_PER_STEP * int(sizes[needed[needed < start]].max(initial=0)))
        start = stop
    yield first(0, count, int(buckets.closed.sum()))


def _buckets(candidates: Candidates, rule: Rule, linkage: Linkage) -> Buckets:
    ids = np.require(candidates.buckets, np.int32, ["C", "W"])
    sizes = np.zeros(ids.max(initial=-1) + 1, np.int64)
    np.add.at(sizes, ids, 1)
    # A bucket takes up to its limit of reference documents, and as many kept ones again.
    room = TRANSITIVE_WINDOW if linkage == "transitive" else 2 * rule.bucket_limit
    starts = offsets_of(sizes if linkage == "all" else np.minimum(sizes, room))
    return Buckets(
        offsets=np.require(candidates.offsets, np.int64, ["C", "W"]),
        ids=ids,
        starts=starts,
        members=np.empty(starts[-1], np.int32),
        joined=np.zeros(len(sizes), np.int32),
        kept=np.zeros(len(sizes), np.int32),
        closed=np.zeros(len(sizes), np.bool_),
    )


def _documents(candidates: Candidates) -> VisitState:
    count = len(candidates.roles)
    parents = np.arange(count, dtype=np.int32)
    parents[candidates.roles != NEW] = 0  # as one cluster, so that no chain links two of them
    return VisitState(
        roles=np.require(candidates.roles, np.uint8, ["C", "W"]),
        sketches=np.require(candidates.sketches, np.uint64, ["C", "W"]),
        slots=np.full(count, -1, np.int32),
        parents=parents,
        met=np.full(count, -1, np.int32),
        votes=np.empty(count, np.int32),
        candidates=np.empty(count, np.int32),
        scores=np.empty(count),
        inside=np.empty(count, np.bool_),
    )
