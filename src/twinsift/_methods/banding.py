"""The S-curve of banded MinHash, and the choice of bands and rows."""

import math

from twinsift.errors import UsageError

MAX_SIGNATURE = 4096
# More rows sharpen the curve, but each needs more bands, and a band costs a key for each document.
_PREFERRED_SIGNATURE = 144
# With one row, any shared shingle can make a candidate. A second is worth this many bands.
_MOST_BANDS_FOR_TWO_ROWS = 256
_STEPS = 2000
"""Of the numerical integration in `error_rates`."""


def candidate_probability(similarity: float, bands: int, rows: int) -> float:
    """The chance that two documents this similar share a bucket: 1 - (1 - s^r)^b."""
    return 1 - (1 - similarity**rows) ** bands


def bands_needed(threshold: float, recall: float, rows: int) -> int:
    """The fewest bands that make a pair at `threshold` a candidate with probability `recall`."""
    agree = threshold**rows
    if agree >= recall:
        return 1
    if agree < 1e-12:
        return MAX_SIGNATURE + 1
    return math.ceil(math.log1p(-recall) / math.log1p(-agree))


def choose_banding(
    threshold: float, recall: float, bands: int | None = None, rows: int | None = None
) -> tuple[int, int]:
    """Fill in whichever of bands and rows is not given: the steepest curve that keeps `recall`."""
    if rows is None:
        needed = {r: bands_needed(threshold, recall, r) for r in range(1, _PREFERRED_SIGNATURE + 1)}
        if bands is None:
            fitting = [r for r, b in needed.items() if b * r <= _PREFERRED_SIGNATURE]
            fitting += [2] if needed[2] <= _MOST_BANDS_FOR_TWO_ROWS else []
        else:
            fitting = [r for r, b in needed.items() if b <= bands and bands * r <= MAX_SIGNATURE]
        rows = max(fitting, default=1)
    if bands is None:
        bands = bands_needed(threshold, recall, rows)
    if bands * rows > MAX_SIGNATURE:
        raise UsageError(
            f"These settings need a signature of more than {MAX_SIGNATURE} values (bands x rows). "
            "Raise --threshold, or lower --recall, --bands or --rows."
        )
    return bands, rows


def error_rates(threshold: float, bands: int, rows: int) -> tuple[float, float]:
    """Expected false-negative and false-positive rates, for evenly spread similarities.

    The first is the share of pairs at or above the threshold that are never candidates. The second
    is the share of pairs below it that are; exact checks reject those, so they only cost time.
    """

    def mean(low: float, high: float) -> float:
        points = (low + (high - low) * (step + 0.5) / _STEPS for step in range(_STEPS))
        return sum(candidate_probability(point, bands, rows) for point in points) / _STEPS

    return 1 - mean(threshold, 1), mean(0, threshold)
