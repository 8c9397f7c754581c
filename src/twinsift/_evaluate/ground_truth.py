"""The documents that labels speak of, and what the labels say of any pair of them."""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, I64, Bools
from twinsift._arrow import concat_batches, from_numpy
from twinsift._evaluate.labels import Labels, as_text
from twinsift._io.corpus import CorpusReader
from twinsift._io.shard import Batch
from twinsift.errors import InputError

MOST_DOCUMENTS = 100_000
"""When every pair is judged, the work grows with the square of this."""


@dataclass
class LabelledDocuments:
    """The chosen documents of a corpus, held in memory."""

    reader: CorpusReader
    ids: list[str] = field(default_factory=list)
    clusters: list[str | None] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    """Their places among the corpus's documents."""
    parts: list[pa.RecordBatch] = field(default_factory=list)
    total: int = 0

    @cached_property
    def content(self) -> pa.RecordBatch:
        return concat_batches(self.parts)

    def shown_id(self, document: int) -> Any:
        return int(self.ids[document]) if self.reader.integer_ids else self.ids[document]


def choose_documents(
    reader: CorpusReader, ids: Container[str] | None, cluster: str | None, unlabelled_too: bool
) -> LabelledDocuments:
    """Those with one of `ids`, those with a value under `cluster`, or all."""
    chosen = LabelledDocuments(reader)
    for placed in reader.with_progress("Reading"):
        batch, names = placed.batch, placed.ids.to_pylist()
        clusters = _clusters(batch, cluster) if cluster else [None] * len(batch)
        taken = [
            at
            for at, key in enumerate(names)
            if unlabelled_too or clusters[at] or (ids is not None and key.strip() in ids)
        ]
        chosen.ids += (names[at] for at in taken)
        chosen.clusters += (clusters[at] for at in taken)
        chosen.numbers += (chosen.total + at for at in taken)
        if taken:
            chosen.parts.append(batch.content.take(from_numpy(np.array(taken))))
        chosen.total += len(batch)
        if (cluster or unlabelled_too) and len(chosen.ids) > MOST_DOCUMENTS:
            raise InputError(
                "--cluster and --unlisted different compare every pair of documents, so they "
                f"accept at most {MOST_DOCUMENTS:,}. Evaluate a part of the corpus, or list pairs "
                "in --labels."
            )
    return chosen


def _clusters(batch: Batch, column: str) -> list[str | None]:
    values = as_text(batch.columns[column], f"--cluster {column}")
    missing = ("", "nan") if pa.types.is_floating(batch.columns[column].type) else ("",)
    return [
        None if value is None or value.strip() in missing else value.strip() for value in values
    ]


@dataclass(frozen=True)
class GroundTruth:
    """Listed pairs, the earlier document first. A cluster lists each member with its first."""

    a: I64
    b: I64
    duplicate: Bools
    clusters: I64 | None = None

    @classmethod
    def of_pairs(cls, labels: Labels, documents: LabelledDocuments) -> "GroundTruth":
        places = _places(labels, documents)
        listed = np.array([(places[a], places[b]) for a, b in labels.verdicts])
        a, b = np.sort(listed, axis=1).T
        order = np.lexsort((b, a))
        return cls(a[order], b[order], np.array(list(labels.verdicts.values()))[order])

    @classmethod
    def of_clusters(cls, documents: LabelledDocuments) -> "GroundTruth":
        firsts: dict[str, int] = {}
        named = enumerate(documents.clusters)
        clusters = np.array([firsts.setdefault(name, at) if name else at for at, name in named])
        later = np.flatnonzero(clusters != np.arange(len(clusters)))
        return cls(clusters[later], later, np.ones(len(later), np.bool_), clusters)

    @property
    def duplicates(self) -> int:
        """How many pairs are duplicates."""
        return int(self.duplicate.sum()) if self.clusters is None else pairs_within(self.clusters)

    def are_duplicates(self, earlier: I32, later: I32) -> Bools:
        """A pair that is not listed is not."""
        if self.clusters is not None:
            together: Bools = self.clusters[earlier] == self.clusters[later]
            return together
        listed, asked = self.a << 32 | self.b, earlier.astype(np.int64) << 32 | later
        at = listed.searchsorted(asked).clip(max=len(listed) - 1)
        same: Bools = (listed[at] == asked) & self.duplicate[at]
        return same


def read_ground_truth(
    reader: CorpusReader, listed: Labels | None, cluster: str | None, unlabelled_too: bool
) -> tuple[LabelledDocuments, GroundTruth]:
    ids = set(listed.ids) if listed else None
    documents = choose_documents(reader, ids, cluster, unlabelled_too)
    if listed:
        return documents, GroundTruth.of_pairs(listed, documents)
    if not any(documents.clusters):
        raise InputError(f"No document has a value in {cluster!r}. Name another with --cluster.")
    return documents, GroundTruth.of_clusters(documents)


def pairs_within(clusters: I32 | I64) -> int:
    """How many pairs of documents have the same value in `clusters`."""
    sizes = np.unique(clusters, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def _places(labels: Labels, documents: LabelledDocuments) -> dict[str, int]:
    found: dict[str, list[int]] = {}
    for at, key in enumerate(documents.ids):
        found.setdefault(key.strip(), []).append(at)
    places = {key: found.get(key, []) for key in labels.ids}
    if absent := [key for key, at in places.items() if not at]:
        raise InputError(
            f"The input lacks {len(absent):,} of the {len(places):,} ids in {labels.name}, such as "
            f"{absent[0]!r}. Name the id column with --id, or drop those pairs."
        )
    if repeated := [key for key, at in places.items() if len(at) > 1]:
        raise InputError(
            f"Several documents have the id {repeated[0]!r}, so a pair in {labels.name} could mean "
            "any of them. Give each its own id."
        )
    return {key: at[0] for key, at in places.items()}
