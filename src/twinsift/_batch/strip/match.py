"""The match stage: for a range of cells, find the windows that several documents hold.

A task's file has its repeats in parts that are sorted by document, each with a sparse index.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TypeAlias

import numpy as np

from twinsift._arrays import I32, I64, U64, offsets_of
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.runtime.workspace import Workspace
from twinsift._batch.strip.rereading import rows_between
from twinsift._batch.strip.segment_files import SegmentReader, SegmentWriter, cell_bits_for
from twinsift._kernels.repeats.segments import HEADER
from twinsift._kernels.repeats.windows import (
    DOCUMENT,
    START,
    WINDOW_WORDS,
    index_windows,
    list_repeats,
    number_windows,
    split_segments,
)
from twinsift._methods.repeats import scratch_words

TASK_WORDS = 3 << 20
"""Of segments, held at once."""
_CELL_WORDS = 1 << 19
"""Of one cell, held at once. Each may take 50 bytes in the table."""
_PART_REPEATS = 1 << 19
_INDEX_STEP = 256
_SLOTS_PER_WINDOW = 4


_Chunk: TypeAlias = tuple[U64, I64, I64, I64]
"""Segments, and the start, end and first document of each piece in them."""
_Chunks: TypeAlias = Callable[[], Iterator[_Chunk]]
_Spread: TypeAlias = Callable[[_Chunks], AbstractContextManager[SegmentReader]]


def match_cells(
    writer: WorkFileWriter,
    workspace: Workspace,
    files: Sequence[WorkFile],
    cells: range,
    min_documents: int,
    first_too: bool,
) -> None:
    reader, held, count = SegmentReader.of(files, cells), [], 0
    spread = partial(_repartition, workspace, int(np.diff(reader.bounds).sum(axis=0).max()))
    for repeats in _repeats(reader, _WindowTable(min_documents, first_too), spread):
        held.append(repeats)
        if (count := count + len(repeats)) >= _PART_REPEATS:
            _write(writer, held)
            held, count = [], 0
    _write(writer, held)


def read_repeats(matched: Sequence[WorkFile], first: int, end: int) -> I32:
    """Those of the documents from `first` up to `end`, in order."""
    found = [np.empty((0, 5), np.int32)]
    for work in matched:
        with work.open() as reader:
            for part in work.parts("repeats"):
                low, high = reader.read("index", part).searchsorted([first, end]) * _INDEX_STEP
                start, stop = (
                    max(low - _INDEX_STEP, 0),
                    min(high, work.index["repeats"][part][2][0]),
                )
                found.append(np.empty((stop - start, 5), np.int32))
                reader.read_into(found[-1], "repeats", part, start)
                found[-1] = rows_between(found[-1], first, end)
    repeats = np.concatenate(found)
    order = (repeats[:, DOCUMENT].astype(np.int64) << 32 | repeats[:, START]).argsort()
    return repeats.take(order, axis=0)


def _write(writer: WorkFileWriter, held: list[I32]) -> None:
    if any(map(len, held)):
        repeats = np.concatenate(held)
        repeats = repeats.take(repeats[:, DOCUMENT].argsort(), axis=0)
        writer.append(repeats=repeats, index=repeats[::_INDEX_STEP, DOCUMENT])


def _repeats(reader: SegmentReader, table: "_WindowTable", spread: _Spread | None) -> Iterator[I32]:
    sizes = np.diff(reader.bounds).astype(np.int64)
    totals = sizes.sum(axis=0)
    for cells in _ranges(np.where(totals > _CELL_WORDS, TASK_WORDS + 1, totals), TASK_WORDS):
        if totals[cells.start] > _CELL_WORDS:
            chunks = list(_ranges(sizes[:, cells.start], _CELL_WORDS))
            yield from _large_cell(partial(_read_chunks, reader, chunks, cells), table, spread)
            continue
        segments, bounds, firsts = reader.read(range(len(sizes)), cells)
        for cell in np.flatnonzero(totals[cells]).tolist():
            table.clear()
            table.number(segments, bounds[cell], bounds[cell + 1], firsts)
            yield table.repeats(segments, bounds[cell], bounds[cell + 1], firsts)


def _large_cell(chunks: _Chunks, table: "_WindowTable", spread: _Spread | None) -> Iterator[I32]:
    """A phrase that millions of documents hold makes a cell of any size, which is read twice."""
    table.clear()
    for chunk in chunks():
        table.number(*chunk)
        if spread and table.used > _CELL_WORDS:
            with spread(chunks) as reader:
                yield from _repeats(reader, table, None)
            return
    for chunk in chunks():
        table.number(*chunk)
        yield table.repeats(*chunk)


def _read_chunks(reader: SegmentReader, chunks: list[range], cell: range) -> Iterator[_Chunk]:
    for pieces in chunks:
        segments, (starts, ends), firsts = reader.read(pieces, cell)
        yield segments, starts, ends, firsts


@contextmanager
def _repartition(workspace: Workspace, words: int, chunks: _Chunks) -> Iterator[SegmentReader]:
    """Where the words around such a phrase differ, its windows need new cells to fit in memory."""
    name, cell_bits = f"spread-{os.urandom(6).hex()}", cell_bits_for((HEADER + 1) * words)

    def fill(writer: WorkFileWriter) -> None:
        writer.stats["documents"], spread = 0, SegmentWriter(writer, cell_bits)
        for segments, starts, ends, firsts in chunks():
            single = scratch_words((HEADER + 1) * len(segments))
            spread.add(single[: split_segments(segments, starts, ends, firsts, single)])
        spread.flush()

    try:
        yield SegmentReader.of([workspace.produce(name, fill)], range(2**cell_bits))
    finally:
        workspace.folder.discard(name)


def _ranges(sizes: I64, most: int) -> Iterator[range]:
    """Consecutive ranges whose sizes add up to `most` at most, or that are one long."""
    before, start = offsets_of(sizes), 0
    while start < len(sizes):
        stop = max(start + 1, int(before.searchsorted(before[start] + most, "right")) - 1)
        yield range(start, stop)
        start = stop


class _WindowTable:
    """The distinct windows of one cell. Its memory is used again for the next."""

    def __init__(self, min_documents: int, first_too: bool) -> None:
        self._least, self._first_too = min(min_documents, 2**31), first_too
        self._windows, self._slots = np.empty((0, WINDOW_WORDS), np.uint64), np.zeros(0, np.int32)
        self.used = self._slot_count = 0

    def clear(self) -> None:
        self.used = self._slot_count = 0

    def number(self, segments: U64, starts: I64, ends: I64, firsts: I64) -> None:
        most = self.used + int((ends - starts).sum())
        if most > len(self._windows):
            known, self._windows = self._windows, np.empty((2 * most, WINDOW_WORDS), np.uint64)
            self._windows[: self.used] = known[: self.used]
        if 2 * most >= self._slot_count:
            self._slot_count = 1 << (_SLOTS_PER_WINDOW * most // 2).bit_length()
            if self._slot_count > len(self._slots):
                self._slots = np.empty(self._slot_count, np.int32)
            self._slots[: self._slot_count] = 0
            index_windows(self._windows[: self.used], self._slots[: self._slot_count])
        slots = self._slots[: self._slot_count]
        self.used = number_windows(segments, starts, ends, firsts, slots, self._windows, self.used)

    def repeats(self, segments: U64, starts: I64, ends: I64, firsts: I64) -> I32:
        repeats = np.empty(((ends - starts).sum(), 5), np.int32)
        count = list_repeats(
            segments, starts, ends, firsts, self._windows, self._least, self._first_too, repeats
        )
        return repeats[:count].copy()
