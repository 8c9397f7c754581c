"""The stages of a search for passages, and its results in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from twinsift._arrays import F64, I32, I64
from twinsift._arrow import from_numpy, from_strings
from twinsift._batch.catalog import Catalog, DocumentRefs, build_catalog
from twinsift._batch.job import Job
from twinsift._batch.passages.candidates import find_candidates, sample_shard
from twinsift._batch.passages.listed import ListedPairs, read_listed
from twinsift._batch.passages.texts import SavedTexts, cut_by_size
from twinsift._batch.runtime.budget import BYTES_PER_DOCUMENT
from twinsift._batch.runtime.executor import tick
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.runtime.workspace import Workspace, open_workspace
from twinsift._batch.stages.unpack import unpack
from twinsift._kernels.match.grow import Growth
from twinsift._methods.registry import key_versions
from twinsift._methods.settings import KEY_VERSION, match_settings
from twinsift._text.whole_passages import whole_passages

_LEAST_TASK_PAIRS = 2048
_MOST_TASKS = 4096
# Aligning takes up to 40 times the size of the texts.
_ALIGNED_BYTES = 2 << 20
_LONG_TEXT_BYTES = 32 << 10
_QUOTED_BYTES = 16 << 20


@dataclass(frozen=True)
class FoundPassages:
    """Its files last as long as the `with` block that made it."""

    catalog: Catalog
    texts: SavedTexts
    aligned: Sequence[WorkFile]

    def total(self, fact: str) -> int:
        """Of `passages`, the `pairs` that have any, or the `candidates` that were aligned."""
        return sum(work.stats[fact] for work in self.aligned)

    def tables(self, with_text: bool) -> Iterator[pa.Table]:
        """The rows of the output, in at least one table."""
        mentioned = np.zeros(self.catalog.documents, np.bool_)
        for work in self.aligned:
            mentioned[work.read("documents")] = True
        labels = self.catalog.labels(np.flatnonzero(mentioned).astype(np.int32))
        table = partial(self._table, labels, with_text)
        yield table(np.empty((0, 2), np.int32), np.empty((0, 2, 2), np.int64), np.empty(0))
        for work in self.aligned:
            columns = [work.read(name) for name in ("documents", "spans", "similarity")]
            sizes = self.texts.sizes(columns[0].ravel()).reshape(-1, 2).sum(axis=1)
            for part in cut_by_size(sizes * with_text, _QUOTED_BYTES):
                yield table(*(column[part] for column in columns))

    def _table(
        self, labels: DocumentRefs, with_text: bool, documents: I32, spans: I64, similarity: F64
    ) -> pa.Table:
        passages: dict[str, pa.Array] = {}
        places, quoted = {}, {}
        for at, side in enumerate("ab"):
            ids, places[f"file_{side}"], places[f"row_{side}"] = labels.of(documents[:, at])
            starts, ends = map(from_numpy, spans[:, at].T.copy())
            passages |= {f"id_{side}": ids, f"start_{side}": starts, f"end_{side}": ends}
            if with_text:
                quoted[f"text_{side}"] = self._quoted(documents[:, at], spans[:, at])
        return pa.table(passages | {"similarity": from_numpy(similarity)} | places | quoted)

    def _quoted(self, documents: I32, spans: I64) -> pa.Array:
        distinct, places = np.unique(documents, return_inverse=True)
        texts = self.texts.read(distinct).to_pylist() if len(distinct) else []
        rows = zip(places.tolist(), spans.tolist(), strict=True)
        return from_strings(texts[place][start:end] for place, (start, end) in rows)


@contextmanager
def find_passages(
    job: Job, min_letters: int, listed: ListedPairs | None
) -> Iterator[FoundPassages]:
    """Align the listed pairs, or else those that a search finds."""
    growth = Growth(shortest=min_letters)
    description = {
        "inputs": [shard.identity for shard in job.shards],
        "reference": len(job.reference_shards),
        "options": [asdict(job.read), "passages", growth, listed and listed.digest],
        "versions": [KEY_VERSION, key_versions(match_settings(normalise="loose"))],
    }
    with open_workspace(job.resources.work_dir, description) as workspace:
        read = (read_listed, listed.id_hashes) if listed else (sample_shard, min_letters)
        catalog = build_catalog(job, workspace, "Reading", unpack(job, workspace), *read)
        job.budget.require(
            catalog.documents * BYTES_PER_DOCUMENT, f"{catalog.documents:,} documents"
        )
        if listed:
            pairs = listed.documents(catalog)
            candidates = [workspace.produce("listed", lambda writer: writer.append(pairs=pairs))]
        else:
            catalog.warn_of_repeated_ids()
            candidates = find_candidates(job, workspace, catalog)
        texts = SavedTexts.of(catalog, workspace.stamp)
        yield FoundPassages(catalog, texts, _align_all(job, workspace, candidates, texts, growth))


def _align_all(
    job: Job,
    workspace: Workspace,
    candidates: Sequence[WorkFile],
    texts: SavedTexts,
    growth: Growth,
) -> list[WorkFile]:
    counts = [work.index["pairs"][0][2][0] for work in candidates]
    step = max(_LEAST_TASK_PAIRS, sum(counts) // _MOST_TASKS)
    parts = [
        (work, range(start, min(start + step, count)))
        for work, count in zip(candidates, counts, strict=True)
        for start in range(0, count, step)
    ]
    tasks = (
        partial(workspace.produce, f"passages-{at}", _align, *part, texts, growth)
        for at, part in enumerate(parts)
    )
    return list(job.runner.run("Aligning", tasks, [len(rows) for _, rows in parts]))


def _align(
    writer: WorkFileWriter, candidates: WorkFile, rows: range, texts: SavedTexts, growth: Growth
) -> None:
    """Write the passages of some pairs, in the order of the pairs."""
    pairs = np.empty((len(rows), 2), np.int32)
    with candidates.open() as reader:
        reader.read_into(pairs, "pairs", 0, rows.start)
    found = []
    for chosen in _batches(pairs, texts.sizes(pairs.ravel()).reshape(-1, 2)):
        documents, places = np.unique(pairs[chosen], return_inverse=True)
        a, b = places.reshape(-1, 2).T
        passages = whole_passages(texts.read(documents), a, b, growth)
        found.append(passages._replace(pair=chosen[passages.pair]))
        tick(len(chosen))
    pair, *spans, similarity = map(np.concatenate, zip(*found, strict=True))
    order = pair.argsort(kind="stable")
    writer.append(
        documents=pairs[pair[order]],
        spans=np.stack(spans, axis=1)[order].reshape(-1, 2, 2),
        similarity=similarity[order],
    )
    writer.stats.update(candidates=len(pairs), pairs=len(np.unique(pair)), passages=len(pair))


def _batches(pairs: I32, sizes: I64) -> Iterator[I64]:
    """Which pairs to align together. Those with one a, or with one long b, share its reading."""
    rows = np.arange(len(pairs))
    shared = (sizes[:, 1] > np.maximum(sizes[:, 0], _LONG_TEXT_BYTES)).astype(np.int64)
    order = pairs[rows, shared].argsort(kind="stable")
    is_new = np.diff(pairs[rows, shared][order], prepend=-1) > 0
    added = sizes[rows, 1 - shared][order] + is_new * sizes[rows, shared][order]
    return (order[part] for part in cut_by_size(added, _ALIGNED_BYTES))
