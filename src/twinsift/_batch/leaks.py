"""The search for leaks: the benchmarks are indexed, and each shard is read once."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import xxhash

from twinsift._arrays import I32, Bools
from twinsift._arrow import from_numpy, from_strings, to_utf8
from twinsift._batch.catalog import (
    Catalog,
    DocumentRefs,
    build_catalog,
    note_documents,
    noted_batches,
)
from twinsift._batch.job import Job
from twinsift._batch.removals import ROWS_AT_ONCE
from twinsift._batch.runtime.broadcast import Broadcast
from twinsift._batch.runtime.budget import BYTES_PER_DOCUMENT
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.runtime.workspace import Workspace, open_workspace
from twinsift._batch.stages.unpack import unpack
from twinsift._io.benchmarks import Benchmarks
from twinsift._io.shard import Shard
from twinsift._methods.leaks.index import LeakHits, LeakIndex, LeakSearch
from twinsift._methods.leaks.patterns import LEAST_TOKENS, patterns_of
from twinsift._progress import stage
from twinsift._text.normalisers import NORMALISERS
from twinsift._text.tokens import unicode_version
from twinsift.errors import TwinsiftWarning

# Raise this when the same benchmarks would give other hits.
_RULE_VERSION = 1
# At the peak of building the index, for each byte of the benchmarks' text.
_INDEXING_BYTES = 12
_HIT_BYTES = 80
_HIT_TYPES = {
    "document": np.int32,
    "item": np.int32,
    "is_question": np.bool_,
    "similarity": np.float64,
    "start": np.int32,
    "end": np.int32,
}


@dataclass(frozen=True)
class Leaks:
    """What the search found. It outlives the work files."""

    benchmarks: Benchmarks
    checked: Bools
    """For each item, whether it was long enough to look for."""
    hits: LeakHits
    labels: DocumentRefs

    @property
    def documents(self) -> I32:
        """Those with a hit, in ascending order."""
        return self.labels.documents

    def kept_among(self, first: int, end: int) -> Bools:
        mask = np.ones(end - first, np.bool_)
        start, stop = self.documents.searchsorted(np.array([first, end], np.int32))
        mask[self.documents[start:stop] - first] = False
        return mask

    def tables(self) -> Iterator[pa.Table]:
        """The rows of --hits, in at least one table."""
        hits, benchmarks = self.hits, self.benchmarks
        names, parts = from_strings(benchmarks.names), from_strings(["item", "question"])
        for start in range(0, max(len(hits.item), 1), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            ids, files, places = self.labels.of(hits.document[rows])
            items = hits.item[rows]
            sources = benchmarks.files_of(items)
            columns = {
                "id": ids,
                "start": from_numpy(hits.start[rows].astype(np.int64)),
                "end": from_numpy(hits.end[rows].astype(np.int64)),
                "benchmark_id": benchmarks.ids.take(from_numpy(items)),
                "benchmark_file": names.take(from_numpy(sources)),
                "similarity": from_numpy(hits.similarity[rows]),
                "part": parts.take(from_numpy(hits.is_question[rows].astype(np.int8))),
                "file": files,
                "row": places,
                "benchmark_row": from_numpy(items - benchmarks.offsets[sources] + 1),
            }
            yield pa.table(columns)


@dataclass(frozen=True)
class LeakRun:
    """Its files last as long as the `with` block that made it."""

    job: Job
    workspace: Workspace
    catalog: Catalog
    leaks: Leaks


@contextmanager
def search_leaks(
    job: Job, benchmarks: Benchmarks, threshold: float, normalise: str, *, rereads: bool
) -> Iterator[LeakRun]:
    """`rereads` says that the shards will be read again, so that unpacking them may pay."""
    description = {
        "inputs": [shard.identity for shard in job.shards],
        "options": [asdict(job.read), threshold, normalise],
        "benchmarks": _digest_of(benchmarks),
        "versions": [_RULE_VERSION, unicode_version(), NORMALISERS[normalise].versions()],
    }
    size = benchmarks.parts.nbytes
    job.budget.require(size * _INDEXING_BYTES, f"{size / 1e6:,.0f} MB of benchmarks")
    with stage("Indexing benchmarks"):
        how = benchmarks.part_offsets, benchmarks.offsets, threshold, normalise
        index = LeakIndex.of(patterns_of(benchmarks.parts, *how))
    if not len(index.items):
        warnings.warn(
            f"No item of the benchmarks has {LEAST_TOKENS} tokens, so nothing can be checked. "
            "Name the columns that hold their text with --benchmark-text.",
            TwinsiftWarning,
            stacklevel=2,
        )
    checked = np.zeros(len(benchmarks.ids), np.bool_)
    checked[index.items] = True

    with open_workspace(job.resources.work_dir, description) as workspace:
        stored = None if job.runner.local else workspace.produce("index", _write_index, index)
        shared = Broadcast(f"{workspace.stamp} index", partial(_read_index, stored), index)
        # Unpacking also lets all workers share one large compressed file.
        unpacks = rereads or len(job.shards) < job.runner.workers
        parts = unpack(job, workspace) if unpacks else [[shard] for shard in job.shards]
        catalog = build_catalog(
            job, workspace, "Searching", parts, _search_shard, shared, normalise
        )
        count = catalog.total("hits")
        held = catalog.documents * BYTES_PER_DOCUMENT + count * _HIT_BYTES
        job.budget.require(held, f"{catalog.documents:,} documents and {count:,} hits")
        hits = _read_hits(catalog)
        leaks = Leaks(benchmarks, checked, hits, catalog.labels(hits.document))
        yield LeakRun(job, workspace, catalog, leaks)


def _digest_of(benchmarks: Benchmarks) -> str:
    digest = xxhash.xxh3_128()
    for array in (*to_utf8(benchmarks.parts), benchmarks.part_offsets, benchmarks.offsets):
        digest.update(array.data)
    return digest.hexdigest()


def _write_index(writer: WorkFileWriter, index: LeakIndex) -> None:
    writer.append(**vars(index))


def _read_index(stored: WorkFile | None) -> LeakIndex:
    assert stored, "Threads use the driver's index."
    return LeakIndex(**{name: stored.read(name) for name in stored.index})


def _search_shard(
    writer: WorkFileWriter, shard: Shard, index: Broadcast[LeakIndex], normalise: str
) -> None:
    search, first = LeakSearch(index.get(), normalise), 0
    writer.stats["hits"] = 0
    for batch in noted_batches(writer, shard):
        note_documents(writer, batch)
        texts = batch.content.column("text")
        if hits := search.hits(texts):
            columns = vars(hits) | {"document": first + hits.document}
            writer.append(**{name: columns[name].astype(kind) for name, kind in _HIT_TYPES.items()})
            writer.stats["hits"] += len(hits.document)
        first += len(batch)


def _read_hits(catalog: Catalog) -> LeakHits:
    files = [work for work in catalog.sketched if work.stats["hits"]]
    columns = {
        name: np.concatenate([np.empty(0, kind), *(work.read(name) for work in files)])
        for name, kind in _HIT_TYPES.items()
    }
    counts = [work.stats["hits"] for work in catalog.sketched]
    columns["document"] += catalog.firsts[:-1].astype(np.int32).repeat(counts)
    return LeakHits(**columns)
