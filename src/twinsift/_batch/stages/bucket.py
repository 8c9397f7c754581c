"""The bucket stage: for a range of keys, find the documents that share one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinsift._arrays import I32, I64, U32, U64, offsets_of
from twinsift._batch.runtime.broadcast import Broadcast
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter, read_slices
from twinsift._batch.stages.crowded import BucketList, joined, split_crowded
from twinsift._kernels.match.buckets import CELLS, group_entries, prune_buckets
from twinsift._kernels.match.rule import NEVER_CLOSES, NO_SCREEN, WITHIN_DISTANCE, Rule

_TASK_KEYS = 2_500_000
_ROOMY_SLOTS = 1 << 17


def cell_ranges(keys: int) -> list[range]:
    """Cut the cells into tasks. Keys are evenly spread, so equal ranges are equal work."""
    width = CELLS
    while width > 1 and keys * width > _TASK_KEYS * CELLS:
        width //= 2
    return [range(start, start + width) for start in range(0, CELLS, width)]


def find_buckets(
    writer: WorkFileWriter,
    sketched: Sequence[WorkFile],
    cells: range,
    rule: Rule,
    sketches: Broadcast[U64],
    references: int,
) -> None:
    """Write `sizes` and `members` of the buckets that can make candidates."""
    buckets = read_buckets(sketched, cells)
    if len(buckets.sizes) and (references or rule.screen != NO_SCREEN):
        buckets = screen_buckets(rule.typed(), buckets, sketches.get(), references)
    writer.append(sizes=buckets.sizes, members=buckets.members)
    writer.stats["largest"] = int(buckets.sizes.max(initial=0))


def read_buckets(sketched: Sequence[WorkFile], cells: range) -> BucketList:
    """The buckets of two or more documents, from the files' `bounds` and `entries`."""
    documents = np.array([work.stats["documents"] for work in sketched], np.int64)
    firsts = np.repeat(documents.cumsum() - documents, [len(w.parts("entries")) for w in sketched])
    if not len(firsts):
        return joined([])
    return BucketList(*_group(*read_cells(sketched, "entries", cells), firsts))


def screen_buckets(rule: Rule, buckets: BucketList, sketches: U64, references: int) -> BucketList:
    """Smaller buckets that make the same candidates."""
    by_fingerprint = rule.screen == WITHIN_DISTANCE and sketches.shape[1] == 1
    if not by_fingerprint or rule.bucket_limit != NEVER_CLOSES:
        return _pruned(rule, references, buckets, sketches)

    def prune(part: BucketList, fingerprints: U64) -> BucketList:
        return _pruned(rule, 0, part, fingerprints.reshape(-1, 1))

    def with_own(part: BucketList) -> BucketList:
        """Without the buckets of reference documents alone."""
        if not references:
            return part
        return part.where(part.members[part.sizes.cumsum() - 1] >= references)

    others, split = split_crowded(with_own(buckets), sketches[:, 0], int(rule.cutoff), prune)
    return joined([_pruned(rule, references, others, sketches), with_own(split)])


def _pruned(rule: Rule, references: int, buckets: BucketList, sketches: U64) -> BucketList:
    scratch = np.empty((3, buckets.sizes.max(initial=0)), np.int32)
    sizes, members = np.empty(len(buckets.members) // 2, np.int32), np.empty_like(buckets.members)
    count, total = prune_buckets(rule, sketches, references, *buckets, scratch, sizes, members)
    return BucketList(sizes[:count], members[:total])


def read_cells(files: Sequence[WorkFile], name: str, cells: range) -> tuple[NDArray[Any], I64]:
    """Every piece's rows of `name` in these cells, and their bounds. There must be a piece."""
    pieces = sum(len(work.parts(name)) for work in files)
    first = np.full(pieces, cells.start)
    bounds = read_slices(files, "bounds", first, first + len(cells) + 1).reshape(pieces, -1)
    starts, stops = bounds[:, 0], bounds[:, -1]
    moves = offsets_of(stops - starts)[:-1] - starts
    return read_slices(files, name, starts, stops), bounds + moves[:, None]


def _group(entries: U32, bounds: I64, firsts: I64) -> tuple[I32, I32]:
    largest = int(np.diff(bounds).sum(axis=0).max())
    table = np.empty(max(4 * largest, _ROOMY_SLOTS), np.int32)
    repeats, cursors = np.empty((largest, 2), np.int32), np.empty(largest, np.int32)
    sizes, members = np.empty(len(entries) // 2, np.int32), np.empty(len(entries), np.int32)
    buckets, total = group_entries(entries, bounds, firsts, table, repeats, sizes, cursors, members)
    return sizes[:buckets], members[:total]
