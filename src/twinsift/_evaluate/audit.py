"""The audit: what a run of dedup missed, by an exhaustive search for a sample of what it kept.

A kept document was *missed* when it matches one that was kept before it. The count of removals is
known, so only the count of misses is estimated. Each sampled document is one trial, however many
pairs it is in: pairs come in clusters, so an interval over pairs would be too narrow.

The earlier document may have been missed too, and without it the later one might have stayed. So
where copies form long chains, the misses exceed what an exhaustive run would add to the removals.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from twinsift._arrays import I32, I64
from twinsift._batch.job import batches
from twinsift._batch.keep import Keep
from twinsift._batch.pipeline import RunResult
from twinsift._batch.removals import Removals
from twinsift._batch.runtime.broadcast import Broadcast
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.runtime.workspace import digest
from twinsift._batch.stages.order import visiting_order
from twinsift._evaluate.exhaustive import ANY_DISTANCE, Probes, Searcher, build_index, criterion_of
from twinsift._evaluate.interval import CONFIDENCE, plausible_counts
from twinsift._io.shard import Shard
from twinsift._kernels.match.inverted_index import Criterion
from twinsift._kernels.match.rule import ALIGNED
from twinsift._methods.method import Method

MEMBERS_SEARCHED = 16
"""Under transitive linkage any member can link a cluster to another; this many are tried."""
_EXAMPLES = 10
_UNRANKED = np.iinfo(np.int32).max
_BYTES_PER_DOCUMENT = 24
# Building an index takes this many bytes for a byte of text, if each byte starts a shingle.
_INDEX_GROWTH = 80
_BYTES_PER_WORD = 4
_INDEX_BYTES = 400 * 10**6

Miss = tuple[int, int, float]
"""A kept document, the one that should have removed it, and their similarity."""


def audit(found: RunResult, removals: Removals, keep: Keep, size: int) -> dict[str, Any]:
    """The `audit` of a summary. The sample depends on the seed, and never on workers or memory."""
    catalog, method = found.catalog, found.method
    found.job.budget.require(catalog.documents * _BYTES_PER_DOCUMENT, "an audit of this corpus")
    kept_of = kept_for(removals)
    stays = kept_of == np.arange(len(kept_of), dtype=np.int32)
    kept = np.flatnonzero(stays[catalog.references :]).astype(np.int32) + catalog.references
    random = np.random.default_rng(method.settings.seed)
    sample = np.sort(random.choice(kept, min(size, len(kept)), replace=False))

    ranks = _ranks(found, keep)
    ranks = ranks[kept_of] if removals.transitive else np.where(stays, ranks, _UNRANKED)
    probes = _with_members(sample, removals, random) if removals.transitive else sample
    criteria = [criterion_of(method, removing=True)]
    if criteria[0].distance != ANY_DISTANCE:
        criteria.append(criteria[0]._replace(distance=ANY_DISTANCE))
    misses: list[dict[int, Miss]] = [{} for _ in criteria]
    for criterion, miss in _misses(found, criteria, probes, ranks):
        earlier = misses[criterion].get(kept_of[miss[0]], miss)
        misses[criterion][kept_of[miss[0]]] = min(earlier, miss)

    estimates = [_estimate(len(removals), len(kept), len(sample), len(each)) for each in misses]
    return {
        **estimates[0],
        "confidence": CONFIDENCE,
        "sampled": len(sample),
        "examples": _described(found, sorted(misses[0].values())[:_EXAMPLES]),
        **({"at_any_distance": estimates[1]} if len(estimates) > 1 else {}),
    }


def kept_for(removals: Removals) -> I32:
    """For each of the job's documents, the one that stays for it, which may be itself."""
    kept_of = np.arange(removals.firsts[-1], dtype=np.int32)
    kept_of[removals.document] = removals.kept
    return kept_of


def _ranks(found: RunResult, keep: Keep) -> I32:
    """Each document's place in the visiting order."""
    catalog = found.catalog
    numbers, own = np.arange(catalog.documents, dtype=np.int32), catalog.reference_shards
    ranks = np.empty_like(numbers)
    ranks[visiting_order(keep, numbers, catalog.references, catalog.sketched[own:])] = numbers
    return ranks


def _with_members(sample: I32, removals: Removals, random: np.random.Generator) -> I32:
    rows = random.permutation(np.flatnonzero(np.isin(removals.kept, sample)))
    rows = rows[removals.kept[rows].argsort(kind="stable")]
    places = np.arange(len(rows)) - removals.kept[rows].searchsorted(removals.kept[rows])
    return np.union1d(sample, removals.document[rows[places < MEMBERS_SEARCHED - 1]])


def _misses(
    found: RunResult, criteria: list[Criterion], probes: I32, ranks: I32
) -> Iterator[tuple[int, Miss]]:
    """Pass over the corpus once for each index. A usual sample fits in one."""
    catalog = found.catalog
    for some in _probe_batches(found, probes):
        name = f"audit-{digest(some.tolist())}"
        work = found.workspace.produce(name, _write_probes, found, some)
        load = partial(_index_probes, found.shared_method, work)
        value = load() if found.job.runner.local else None
        index = Broadcast(f"{found.workspace.stamp} {name}", load, value)
        scan = _ShardSearch(found.shared_method, index, criteria, some, ranks[some])
        tasks = (
            partial(scan.search_shard, shard, int(first), ranks[first:end])
            for shard, (first, end) in zip(catalog.shards, pairwise(catalog.firsts), strict=True)
        )
        for misses in found.job.runner.run("Auditing", tasks, [s.size for s in catalog.shards]):
            yield from misses


def _probe_batches(found: RunResult, probes: I32) -> list[I32]:
    if not len(probes):
        return []
    limit, method = found.job.budget.limit, found.method
    by_word = method.settings.shingle_unit == "word" and method.rule.measure != ALIGNED
    room = min(_INDEX_BYTES, limit // 4) if limit else _INDEX_BYTES
    text_bytes = room // _INDEX_GROWTH * (_BYTES_PER_WORD if by_word else 1)
    passes: I64 = found.catalog.column("sizes")[probes].cumsum(dtype=np.int64) // text_bytes
    return np.split(probes, np.flatnonzero(np.diff(passes)) + 1)


def _write_probes(writer: WorkFileWriter, found: RunResult, probes: I32) -> None:
    writer.append_batch("content", found.contents(probes))


def _index_probes(method: Broadcast[Method], work: WorkFile) -> Probes:
    [content] = work.batches("content")
    return build_index(method.get(), method.get().guarded_features(content))


@dataclass(frozen=True)
class _ShardSearch:
    method: Broadcast[Method]
    index: Broadcast[Probes]
    criteria: list[Criterion]
    probes: I32
    before: I32

    def search_shard(self, shard: Shard, first: int, ranks: I32) -> list[tuple[int, Miss]]:
        """For each criterion and probe, the shard's first document that should have removed it."""
        method, index = self.method.get(), self.index.get()
        searchers = [Searcher(method, index, each, self.before) for each in self.criteria]
        misses: list[tuple[int, Miss]] = []
        for batch in batches(shard) if (ranks < self.before.max()).any() else ():
            own, ranks = np.split(ranks, [len(batch)])
            features = method.guarded_features(batch.content)
            for criterion, searcher in enumerate(searchers):
                for hits in searcher.search(features, own):
                    columns = self.probes[hits.probes], hits.documents + first, hits.similarity
                    rows = zip(*(column.tolist() for column in columns), strict=True)
                    misses += ((criterion, row) for row in rows)
        return misses


def _estimate(removed: int, kept: int, sampled: int, missed: int) -> dict[str, Any]:
    def recall(misses: float) -> float:
        return removed / (removed + misses) if misses else 1.0

    least, most = plausible_counts(kept, sampled, missed)
    estimate = min(max(missed * kept / max(sampled, 1), least), most)
    return {
        "recall": recall(estimate),
        "low": recall(most),
        "high": recall(least),
        "missed_in_sample": missed,
        "missed": round(estimate),
        "missed_low": least,
        "missed_high": most,
    }


def _described(found: RunResult, misses: list[Miss]) -> list[dict[str, Any]]:
    """As the rows of --duplicates that the run lacks."""
    if not misses:
        return []
    document, match, similarity = map(np.array, zip(*misses, strict=True))
    labels = found.catalog.labels(document, match)
    lacking = Removals(document, match, match, similarity, labels, found.catalog.firsts, False)
    rows: list[dict[str, Any]] = lacking.table(np.arange(len(misses))).to_pylist()
    return rows
