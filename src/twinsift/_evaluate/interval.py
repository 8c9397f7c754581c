"""How many of a population have a trait, judged by a sample drawn without replacement."""

from bisect import bisect_left

import numpy as np

CONFIDENCE = 0.95


def plausible_counts(population: int, sampled: int, seen: int) -> tuple[int, int]:
    """The least and the most, by inverting two exact hypergeometric tests.

    It holds the truth at least `CONFIDENCE` of the time, and closes on it as the sample grows.
    """
    return _least(population, sampled, seen), population - _least(
        population, sampled, sampled - seen
    )


def _least(population: int, sampled: int, seen: int) -> int:
    def plausible(count: int) -> bool:
        return _chance_of_at_least(seen, population, count, sampled) > (1 - CONFIDENCE) / 2

    return seen + bisect_left(range(seen, seen + population - sampled), True, key=plausible)


def _chance_of_at_least(seen: int, population: int, count: int, sampled: int) -> float:
    fewest = max(0, sampled + count - population)
    drawn = np.arange(fewest, min(count, sampled), dtype=np.float64)
    ratios = (count - drawn) * (sampled - drawn)
    ratios /= (drawn + 1) * (population - count - sampled + drawn + 1)
    logarithms = np.concatenate([[0.0], np.log(ratios).cumsum()])
    chances = np.exp(logarithms - logarithms.max())
    return float(chances[seen - fewest :].sum() / chances.sum())
