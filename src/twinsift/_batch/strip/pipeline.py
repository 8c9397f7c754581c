"""The stages of `strip`, in order. No text and no hash passes through the driver.

Lines are hashed and matched once. Passages take two rounds: the first finds the minimizers that
several documents hold, and the second matches the windows around those alone.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from twinsift._arrays import I32, Bools
from twinsift._batch.catalog import Catalog, build_catalog
from twinsift._batch.job import Job
from twinsift._batch.runtime.budget import BYTES_PER_DOCUMENT
from twinsift._batch.runtime.workfile import WorkFile
from twinsift._batch.runtime.workspace import Workspace, open_workspace
from twinsift._batch.stages.prepare import ESTIMATE_FROM_BYTES, first_batches
from twinsift._batch.stages.unpack import unpack
from twinsift._batch.strip.locate import locate_cuts
from twinsift._batch.strip.match import TASK_WORDS, match_cells
from twinsift._batch.strip.rereading import NumberedShard
from twinsift._batch.strip.scan import hash_windows, scan_shard
from twinsift._batch.strip.segment_files import cell_bits_for
from twinsift._io.write.cut_rows import Deletions
from twinsift._kernels.repeats.segments import HEADER
from twinsift._kernels.repeats.windows import DOCUMENT
from twinsift._methods.registry import library_versions
from twinsift._methods.repeats import PassageCutter, StripSettings
from twinsift._methods.settings import KEY_VERSION, match_settings

_INPUT_BYTES_PER_WORD = 32
"""Of segments, roughly."""


@dataclass(frozen=True)
class StripRun:
    """What `find_cuts` found. Its files last as long as the `with` block that made it."""

    job: Job
    workspace: Workspace
    catalog: Catalog
    settings: StripSettings
    located: Sequence[WorkFile]
    """For each shard of the catalog, the file of `locate_cuts`."""

    def total(self, fact: str) -> int:
        return sum(work.stats[fact] for work in self.located)

    @cached_property
    def kept(self) -> Bools:
        kept = np.ones(self.catalog.documents, np.bool_)
        for work in self.located:
            kept[work.read("dropped")] = False
        return kept

    def kept_among(self, first: int, end: int) -> Bools:
        return self.kept[first:end]

    def deletions(self, places: range) -> Deletions | None:
        """What loads those of some shards of the catalog, unless their rows stay as they are."""
        files = self.located[places.start : places.stop]
        if not any(work.stats["cuts"] for work in files) and not self.job.read.html:
            return None
        return partial(_read_deletions, files, int(self.catalog.firsts[places.start]))


@contextmanager
def find_cuts(job: Job, settings: StripSettings) -> Iterator[StripRun]:
    description = {
        "inputs": [shard.identity for shard in job.shards],
        "options": ["strip", asdict(job.read), asdict(settings)],
        "versions": [KEY_VERSION, library_versions(match_settings(normalise=settings.normalise))],
    }
    with open_workspace(job.resources.work_dir, description) as workspace:
        stages = _StripStages(job, workspace, settings)
        catalog, cell_bits = stages.scan()
        files, cutter = catalog.sketched, settings.cutter
        if isinstance(cutter, PassageCutter):
            outlines = stages.match("minimizers", files, cell_bits, first_too=True)
            count = sum(shape[0] for work in outlines for _, _, shape in work.index["repeats"])
            cell_bits = cell_bits_for(words := count * (HEADER + cutter.windows_per_segment))
            if not workspace.folder.has(f"windows-{files[0].name}"):
                workspace.require_room(8 * words)
            files = stages.on_shards(
                "Hashing passages", "windows", catalog, hash_windows, outlines, cutter, cell_bits
            )
        matched = stages.match(f"{settings.unit}s", files, cell_bits, settings.cut_first)
        located = stages.on_shards("Locating cuts", "cuts", catalog, locate_cuts, matched, settings)
        yield StripRun(job, workspace, catalog, settings, located)


@dataclass(frozen=True)
class _StripStages:
    job: Job
    workspace: Workspace
    settings: StripSettings

    def scan(self) -> tuple[Catalog, int]:
        """The catalog, whose files have the segments too, and how many bits choose their cells."""
        job, cutter = self.job, self.settings.cutter
        size = sum(shard.size for shard in job.shards)
        words = size // _INPUT_BYTES_PER_WORD
        if size >= ESTIMATE_FROM_BYTES:
            sample = first_batches(job)
            written = sum(len(cutter.segments(batch.content.column("text"), 0)) for batch in sample)
            needed = written * size // max(1, sum(batch.size for batch in sample))
            if not any(map(self.workspace.folder.has, ("read-0", "read-0-0"))):
                self.workspace.require_room(8 * needed)
            words = max(words, needed)
        parts, cell_bits = unpack(job, self.workspace), cell_bits_for(words)
        catalog = build_catalog(
            job, self.workspace, "Reading", parts, scan_shard, cutter, cell_bits
        )
        documents = f"{catalog.documents:,} documents"
        job.budget.require(catalog.documents * BYTES_PER_DOCUMENT, documents)
        return catalog, cell_bits

    def match(
        self, what: str, files: Sequence[WorkFile], cell_bits: int, first_too: bool
    ) -> list[WorkFile]:
        """Minimizers are spread evenly, so equal ranges of cells are about equal work."""
        if not (words := sum(work.stats["words"] for work in files)):
            return []
        cells = range(2**cell_bits)
        width = max(1, len(cells) * min(TASK_WORDS * 3 // 4, words) // words)
        ranges = [cells[start : start + width] for start in cells[::width]]
        given = match_cells, self.workspace, [work.only("bounds", "segments") for work in files]
        rule = self.settings.min_documents, first_too
        tasks = (
            partial(self.workspace.produce, f"{what}-{own.start}-{own.stop}", *given, own, *rule)
            for own in ranges
        )
        matched = self.job.runner.run(f"Matching {what}", tasks, list(map(len, ranges)))
        return [work for work in matched if work.parts("repeats")]

    def on_shards(
        self, title: str, name: str, catalog: Catalog, fill: Callable[..., None], *arguments: Any
    ) -> list[WorkFile]:
        tasks = (
            partial(self.workspace.produce, f"{name}-{work.name}", fill, shard, *arguments)
            for at, work in enumerate(catalog.sketched)
            for shard in [NumberedShard.of(catalog, at)]
        )
        return list(self.job.runner.run(title, tasks, [shard.size for shard in catalog.shards]))


def _read_deletions(located: Sequence[WorkFile], first: int) -> I32:
    deletions = np.concatenate([work.read("deletions") for work in located])
    deletions[:, DOCUMENT] -= first
    return deletions
