"""The stages of a search, in order. Only integers pass through the driver."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from twinsift._arrays import I32, U64
from twinsift._batch.catalog import Catalog, read_column
from twinsift._batch.job import Job
from twinsift._batch.keep import Keep
from twinsift._batch.runtime.broadcast import Broadcast
from twinsift._batch.runtime.budget import BYTES_PER_DOCUMENT
from twinsift._batch.runtime.workfile import WorkFile
from twinsift._batch.runtime.workspace import Workspace, digest, open_workspace
from twinsift._batch.stages import group as grouping
from twinsift._batch.stages.bucket import cell_ranges, find_buckets
from twinsift._batch.stages.gather import (
    GATHERED,
    ContentLocations,
    Gathered,
    gather_shard,
    read_contents,
)
from twinsift._batch.stages.group import Groups
from twinsift._batch.stages.match import Group, Matcher
from twinsift._batch.stages.order import visiting_order
from twinsift._batch.stages.origins import Origins
from twinsift._batch.stages.prepare import prepare_method
from twinsift._batch.stages.sketch import sketch_shard
from twinsift._batch.stages.survey import near_miss_stride
from twinsift._batch.stages.unpack import unpack, work_names
from twinsift._batch.stages.vote import voted_buckets
from twinsift._io.shard import SeekableShard, Shard
from twinsift._kernels.match.rule import SHARED_KEYS
from twinsift._methods.matching import Linkage, linkage_rule
from twinsift._methods.method import Method, Statistics
from twinsift._methods.registry import fit_to_corpus, key_versions
from twinsift._methods.settings import KEY_VERSION, MatchSettings
from twinsift._progress import stage
from twinsift.errors import TwinsiftWarning

_QUADRATIC_BUCKET = 2000
_GROUPS_PER_WORKER = 16
_SMALLEST_GROUP_BYTES = 4 << 20
# The driver's arrays for a candidate, and the matcher's for one and for each of its buckets.
_CANDIDATE_BYTES, _MATCHED_BYTES, _MEMBERSHIP_BYTES = 60, 80, 6


@dataclass(frozen=True)
class RunResult:
    """What a search found. Its files last as long as the `with` block that made it."""

    job: Job
    workspace: Workspace
    shared_method: Broadcast[Method]
    statistics: Statistics
    catalog: Catalog
    matched: Sequence[WorkFile]
    """For each group, the file of `Matcher.match_group`."""
    gathered: Gathered | None

    @property
    def method(self) -> Method:
        return self.shared_method.get()

    def contents(self, documents: I32) -> pa.RecordBatch:
        """The content of a few documents, given in ascending order. There must be some."""
        return read_contents(self.job.runner, self.catalog, self.gathered, documents)

    @property
    def closed_buckets(self) -> int:
        return sum(work.stats["closed"] for work in self.matched)


@contextmanager
def search(
    job: Job,
    settings: MatchSettings,
    statistics: Statistics | None,
    keep: Keep,
    linkage: Linkage,
    survey: bool = False,
) -> Iterator[RunResult]:
    """Find the matches in a job. Without `statistics`, any that are needed are learned from it.

    `survey` also finds out what other thresholds would do.
    """
    settings = fit_to_corpus(settings, job.scan)
    description = describe_run(job, settings, statistics, str(keep), linkage, f"survey {survey}")
    with open_workspace(job.resources.work_dir, description) as workspace:
        parts = unpack(job, workspace)
        scan = partial(job.scan, shards=[shard for own in parts for shard in own])
        method, statistics = prepare_method(job, workspace, settings, statistics, scan)
        stages = _Stages(job, workspace, method, keep, linkage, survey)
        catalog = stages.sketch(parts)
        matched, gathered = stages.match(catalog) if catalog.total("keys") else ([], None)
        yield RunResult(job, workspace, method, statistics, catalog, matched, gathered)


def describe_run(
    job: Job, settings: MatchSettings, statistics: Statistics | None, *more: str
) -> Any:
    """All that tells a run's work files from those of any other."""
    return {
        "inputs": [shard.identity for shard in job.shards],
        "reference": len(job.reference_shards),
        "options": [asdict(job.read), settings.to_dict(), *more],
        "statistics": {name: _digest_of(array) for name, array in (statistics or {}).items()},
        "versions": [KEY_VERSION, key_versions(settings)],
    }


def _digest_of(array: Any) -> str:
    return xxhash.xxh3_128_hexdigest(array.tobytes())


@dataclass(frozen=True)
class _Stages:
    job: Job
    workspace: Workspace
    method: Broadcast[Method]
    keep: Keep
    linkage: Linkage
    survey: bool

    def sketch(self, parts: Sequence[Sequence[Shard]]) -> Catalog:
        reference, names = len(self.job.reference_shards), work_names("sketch", self.job, parts)
        calls = []
        for at, own in enumerate(parts):
            keep = self.keep if at >= reference else Keep()
            calls += [(next(names), sketch_shard, shard, self.method, keep) for shard in own]
        sketched = self._run("Sketching", calls, [shard.size for own in parts for shard in own])
        return Catalog(parts, sketched, reference)

    def match(self, catalog: Catalog) -> tuple[list[WorkFile], Gathered | None]:
        words = next(w.index["sketches"][0][2][1] for w in catalog.sketched if w.parts("sketches"))
        held = catalog.documents * (BYTES_PER_DOCUMENT + 8 * words)
        self.job.budget.require(held, f"{catalog.documents:,} documents")
        files = [work.only("sketches") for work in catalog.sketched]
        load = partial(read_column, files, "sketches")
        value = load() if self.job.runner.local else None
        sketches: Broadcast[U64] = Broadcast(f"{self.workspace.stamp} sketches", load, value)

        bucketed = self._bucket(catalog, sketches)
        with stage("Grouping"):
            sizes = catalog.column("sizes")
            groups = self._group(catalog, bucketed, sizes)
        if not len(groups):
            return [], None
        self._require_memory(catalog, groups, words)
        # Another budget cuts other groups, whose files must not be taken for these.
        layout = digest(_digest_of(groups.bounds))[:8]
        places, gathered = self._locate(catalog, groups, sizes, layout)
        scratch = self.workspace.folder.on_disk
        memory = self.job.budget.group_bytes * 5 // 4
        stride = near_miss_stride(len(groups.documents)) if self.survey else None
        matcher = Matcher(
            self.method, sketches, catalog.references, self.linkage, memory, scratch, stride
        )

        def calls() -> Iterator[tuple[Any, ...]]:
            lists = grouping.bucket_lists(groups, bucketed, catalog.documents)
            for where, buckets in zip(places, lists, strict=True):
                start, stop = groups.bounds[where.group : where.group + 2]
                documents = groups.documents[start:stop]
                offsets = groups.offsets[start : stop + 1] - groups.offsets[start]
                group = Group(documents, offsets, buckets, sizes[documents], where)
                yield f"match-{layout}-{where.group}", matcher.match_group, group

        return self._run("Matching", calls(), np.diff(groups.bounds).tolist()), gathered

    def _bucket(self, catalog: Catalog, sketches: Broadcast[U64]) -> list[WorkFile]:
        rule = linkage_rule(self.method.get(), self.linkage)
        files = [work.only("bounds", "entries") for work in catalog.sketched]
        ranges = cell_ranges(catalog.total("keys", with_reference=True))
        if rule.screen == SHARED_KEYS:
            return voted_buckets(
                self._run, files, ranges, rule.cutoff, sketches, catalog.references
            )
        calls = (
            (
                f"bucket-{cells.start}",
                find_buckets,
                files,
                cells,
                rule,
                sketches,
                catalog.references,
            )
            for cells in ranges
        )
        bucketed = self._run("Bucketing", calls, [1] * len(ranges))
        largest = max(work.stats["largest"] for work in bucketed)
        if self.linkage == "all" and largest > _QUADRATIC_BUCKET:
            warnings.warn(
                f"{largest:,} documents share one bucket, and listing pairs compares each with "
                "each: the time grows with the square of that. dedup has no such cost.",
                TwinsiftWarning,
                stacklevel=2,
            )
        return bucketed

    def _group(self, catalog: Catalog, bucketed: Sequence[WorkFile], sizes: I32) -> Groups:
        components, degrees = grouping.link(bucketed, catalog.documents)
        candidates = degrees.nonzero()[0].astype(np.int32)
        own = catalog.sketched[catalog.reference_shards :]
        visited = visiting_order(self.keep, candidates, catalog.references, own)
        share = int(sizes[candidates].sum()) // (_GROUPS_PER_WORKER * self.job.runner.workers)
        group_bytes = min(max(share, _SMALLEST_GROUP_BYTES), self.job.budget.group_bytes)
        return grouping.cut(visited, components, degrees, sizes, catalog.references, group_bytes)

    def _require_memory(self, catalog: Catalog, groups: Groups, words: int) -> None:
        """No component is split, so a huge one holds its integers all at once."""
        held = catalog.documents * (12 + 8 * words) + len(groups.documents) * _CANDIDATE_BYTES
        members, memberships = np.diff(groups.bounds), np.diff(groups.offsets[groups.bounds])
        largest = (members * (_MATCHED_BYTES + 8 * words) + memberships * _MEMBERSHIP_BYTES).max()
        purpose = f"{len(groups.documents):,} candidates, up to {members.max():,} of them linked"
        self.job.budget.require(held + int(largest), purpose)

    def _locate(
        self, catalog: Catalog, groups: Groups, sizes: I32, layout: str
    ) -> tuple[Iterator[ContentLocations], Gathered]:
        """Note where seekable inputs have each candidate, and gather the others."""
        order, numbers = groups.documents.argsort(), groups.numbers
        origins = Origins(groups)
        calls, weights, shards = [], [], []
        needs_content = self.method.get().scores_content or self.method.get().guards
        for at, part, local in catalog.by_shard(groups.documents[order]) if needs_content else ():
            chosen, shard = order[part], catalog.shards[at]
            if isinstance(shard, SeekableShard):
                origins.note(shard, chosen, catalog.sketched[at].read("spans")[local])
            else:
                places = (chosen - groups.bounds[numbers[chosen]]).astype(np.int32)
                name = f"gather-{layout}-{catalog.sketched[at].name}"
                what = shard, catalog.sketched[at].only("spans"), local
                calls.append((name, gather_shard, *what, numbers[chosen], places))
                weights.append(shard.size)
                shards.append(at)
        gathered = []
        if calls:
            if not any(self.workspace.folder.has(call[0]) for call in calls):
                copied = groups.documents[origins.origins == GATHERED]
                self.workspace.require_room(int(sizes[copied].sum()))
            gathered = self._run("Gathering candidates", calls, weights)
        copies = Gathered(groups, dict(zip(shards, gathered, strict=True)))
        return (origins.of_group(group, gathered) for group in range(len(groups))), copies

    def _run(
        self, name: str, calls: Iterable[tuple[Any, ...]], weights: list[int]
    ) -> list[WorkFile]:
        """A stage. Each call is a file's name, the function that fills it, and its arguments."""
        tasks = (partial(self.workspace.produce, *call) for call in calls)
        return list(self.job.runner.run(name, tasks, weights))
