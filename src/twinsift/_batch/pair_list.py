"""Every match of a search, in input order, however many there are."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twinsift._arrays import I32, offsets_of
from twinsift._arrow import from_numpy, from_strings
from twinsift._batch.pipeline import RunResult
from twinsift._batch.removals import ROWS_AT_ONCE

_COLUMNS = {"match": np.int32, "document": np.int32, "similarity": np.float64, "inside": np.bool_}
_PAIRS_PER_PASS = 2_000_000


class PairList:
    """Reads the search's files, once for each range of pairs that it sorts."""

    def __init__(self, search: RunResult) -> None:
        self._search = search
        later, counts = np.zeros((2, search.catalog.documents), np.int32)
        for a, b, *_ in self._parts():
            np.add.at(counts, a, 1)
            later[b] = 1
        self._before = offsets_of(counts)
        self._labels = search.catalog.labels(np.flatnonzero(counts | later).astype(np.int32))

    def __len__(self) -> int:
        return int(self._before[-1])

    def tables(self) -> Iterator[pa.Table]:
        """The pairs by their first document and then their second, in at least one table."""
        if not len(self):
            yield self._table(*(np.empty(0, kind) for kind in _COLUMNS.values()))
        start = 0
        while self._before[start] < len(self):
            reach = self._before.searchsorted(self._before[start] + _PAIRS_PER_PASS, "right") - 1
            stop = max(start + 1, int(reach))
            yield from self._sorted_pass(start, stop)
            start = stop

    def _sorted_pass(self, start: int, stop: int) -> Iterator[pa.Table]:
        """The pairs whose first document is in this range."""
        count, filled = self._before[stop] - self._before[start], 0
        columns: list[NDArray[Any]] = [np.empty(count, kind) for kind in _COLUMNS.values()]
        for part in self._parts():
            chosen = np.flatnonzero((part[0] >= start) & (part[0] < stop))
            for column, values in zip(columns, part, strict=True):
                column[filled : filled + len(chosen)] = values[chosen]
            filled += len(chosen)
        order = (columns[0].astype(np.int64) << 32 | columns[1]).argsort()
        for at in range(0, len(order), ROWS_AT_ONCE):
            yield self._table(*(column[order[at : at + ROWS_AT_ONCE]] for column in columns))

    def _parts(self) -> Iterator[list[NDArray[Any]]]:
        for work in self._search.matched:
            with work.open() as reader:
                for part in work.parts("match"):
                    yield [reader.read(name, part) for name in _COLUMNS]

    def _table(self, a: I32, b: I32, *scores: NDArray[Any]) -> pa.Table:
        (id_a, file_a, row_a), (id_b, file_b, row_b) = self._labels.of(a), self._labels.of(b)
        similarity, b_inside = scores
        columns = {"id_a": id_a, "id_b": id_b, "similarity": from_numpy(similarity)}
        method = self._search.method
        if method.settings.distance is not None:
            columns["distance"] = from_numpy(self._distances(a, b))
        if method.rule.directional:
            sides = from_strings(["a_in_b", "b_in_a"])
            columns["direction"] = sides.take(from_numpy(b_inside.astype(np.int8)))
        return pa.table(
            columns | {"file_a": file_a, "row_a": row_a, "file_b": file_b, "row_b": row_b}
        )

    def _distances(self, a: I32, b: I32) -> NDArray[np.int64]:
        if not len(a):
            return np.empty(0, np.int64)
        return np.array(np.bitwise_count(self._sketches[a, 0] ^ self._sketches[b, 0]), np.int64)

    @cached_property
    def _sketches(self) -> NDArray[np.uint64]:
        return self._search.catalog.column("sketches")
