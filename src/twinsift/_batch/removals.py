"""The verdicts of a search: which documents go, and for which."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from twinsift._arrays import F64, I32, I64, Bools
from twinsift._batch.catalog import Labels
from twinsift._batch.search import Search
from twinsift._io.columns import from_numpy, from_strings

ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Removals:
    """A row for each removed document, in input order. Documents have the job's numbers."""

    document: I32
    kept: I32
    match: I32
    """What `similarity` was measured against: `kept`, or the next link in a chain to it."""
    similarity: F64
    labels: Labels
    firsts: I64
    """The first document of each of the corpus's shards, and the end of the last."""
    transitive: bool

    @classmethod
    def of(cls, search: Search, transitive: bool) -> "Removals":
        kinds = {"document": np.int32, "kept": np.int32, "match": np.int32, "similarity": float}
        document, kept, match, similarity = (
            np.concatenate([np.empty(0, kind), *(work.read(name) for work in search.matched)])
            for name, kind in kinds.items()
        )
        order, catalog = document.argsort(), search.catalog
        labels, firsts = catalog.labels(document, kept), catalog.firsts[catalog.reference_shards :]
        return cls(
            document[order],
            kept[order],
            match[order],
            similarity[order],
            labels,
            firsts,
            transitive,
        )

    def __len__(self) -> int:
        return len(self.document)

    @property
    def clusters(self) -> int:
        """How many documents stay for others."""
        return len(self.labels.documents) - len(self)

    def tables(self) -> Iterator[pa.Table]:
        """The rows of --duplicates, in at least one table."""
        for start in range(0, max(len(self), 1), ROWS_AT_ONCE):
            yield self.table(np.arange(start, min(start + ROWS_AT_ONCE, len(self))))

    def table(self, rows: I64) -> pa.Table:
        own, file, row = self.labels.of(self.document[rows])
        kept, kept_file, kept_row = self.labels.of(self.kept[rows])
        columns = {
            "id": own,
            "duplicate_of": kept,
            "similarity": from_numpy(self.similarity[rows]),
            "file": file,
            "row": row,
            "duplicate_of_file": kept_file,
            "duplicate_of_row": kept_row,
        }
        if self.transitive:
            via = self.labels.of(self.match[rows])
            columns.update(zip(("via", "via_file", "via_row"), via, strict=True))
        return pa.table(columns)

    def mask(self, shard: int) -> Bools:
        """Which documents of one of the corpus's shards are kept."""
        first, end = self.firsts[shard : shard + 2]
        mask = np.ones(end - first, np.bool_)
        mask[self.document[self._rows(shard)] - first] = False
        return mask

    def annotations(self, shard: int) -> pa.Table:
        """The columns that --annotate adds to one of the corpus's shards."""
        rows, removed = self._rows(shard), ~self.mask(shard)
        clusters = np.arange(*self.firsts[shard : shard + 2])
        clusters[removed] = self.kept[rows]
        # A cluster's number is its kept document's position; the reference's count from -1 down.
        clusters = np.where(clusters < self.firsts[0], ~clusters, clusters - self.firsts[0])
        spread = from_numpy(removed.cumsum() - 1, valid=removed)
        verdicts = from_strings(["kept", "duplicate"]).take(from_numpy(removed.astype(np.int8)))
        columns = {
            "cluster": from_numpy(clusters),
            "verdict": verdicts,
            "duplicate_of": self.labels.of(self.kept[rows])[0].take(spread),
            "similarity": from_numpy(self.similarity[rows]).take(spread),
        }
        if self.transitive:
            columns["via"] = self.labels.of(self.match[rows])[0].take(spread)
        return pa.table({f"twinsift_{name}": column for name, column in columns.items()})

    def _rows(self, shard: int) -> slice:
        return slice(*self.document.searchsorted(self.firsts[shard : shard + 2]))
