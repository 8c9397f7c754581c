"""Banding and similarity estimates in NumPy, for the peers that lack them."""

from collections.abc import Iterator

import numpy as np
from job import PERMUTATIONS, Job

_ODD = np.uint64(0x9E3779B97F4A7C15)
_PAIRS_AT_ONCE = 1 << 14


def band_links(job: Job, signatures: np.ndarray) -> Iterator[tuple[int, int]]:
    """Try each row against the first and the previous of its buckets, which keeps work linear."""
    count, found = len(signatures), []
    for band in np.split(signatures, job.bands, axis=1):
        keys = band.astype(np.uint64) @ np.cumprod(np.full(band.shape[1], _ODD))
        order = keys.argsort(kind="stable")
        repeats = np.r_[False, np.diff(keys[order]) == 0]
        later = np.flatnonzero(repeats)
        first = np.flatnonzero(~repeats)[np.cumsum(~repeats)[later] - 1]
        found += [order[earlier] * count + order[later] for earlier in (first, later - 1)]
    pairs = np.sort(np.concatenate(found))
    distinct = pairs[np.diff(pairs, prepend=-1) != 0]
    return estimated_matches(job, signatures, *np.divmod(distinct, count))


def estimated_matches(
    job: Job, signatures: np.ndarray, a: np.ndarray, b: np.ndarray
) -> Iterator[tuple[int, int]]:
    """The pairs whose signatures agree in at least the threshold's share of places."""
    for start in range(0, len(a), _PAIRS_AT_ONCE):
        left, right = a[start : start + _PAIRS_AT_ONCE], b[start : start + _PAIRS_AT_ONCE]
        agreed = np.count_nonzero(signatures[left] == signatures[right], axis=1)
        close = agreed >= job.threshold * PERMUTATIONS
        yield from zip(left[close].tolist(), right[close].tolist(), strict=True)
