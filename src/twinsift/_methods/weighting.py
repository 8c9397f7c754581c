"""TF-IDF weights: (1 + ln count) x (1 + ln((1 + documents) / (1 + frequency))), at unit length."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twinsift._arrays import F64, I32, I64, U64, offsets_of
from twinsift._kernels.weights import choose_heaviest, scale_runs
from twinsift._methods.frequencies import pools_of
from twinsift._methods.method import Statistics
from twinsift._text.numbering import Numbering
from twinsift._text.terms import count_terms

_LN_2 = 0.6931471805599453
_SERIES_TERMS = 12


@dataclass(frozen=True)
class WeightedTerms:
    """A run of distinct terms for each text."""

    offsets: I64
    hashes: U64
    weights: F64
    numbers: I32
    names: list[str]
    """The term at position i is spelled `names[numbers[i]]`."""


class Weighting:
    """Weighs terms by learned frequencies. A term that the corpus lacked has frequency 0."""

    def __init__(self, statistics: Statistics) -> None:
        documents, frequencies = statistics["documents"].item(), statistics["frequencies"]
        pooled = len(statistics["terms"]) != len(frequencies)
        self._terms = None if pooled else Numbering(statistics["terms"])
        # The last place is where `Numbering.find` sends an unknown term.
        self._frequencies = np.append(frequencies, np.uint32(0))
        np.minimum(self._frequencies, documents, out=self._frequencies)
        possible = np.arange(int(self._frequencies.max()) + 1)
        self._idf = np.concatenate([
            1 + _ln((1 + documents) / (1 + part))
            for part in np.array_split(possible, 1 + len(possible) // 2**16)
        ])  # fmt: skip

    def weigh(self, texts: pa.Array, top: int | None = None) -> WeightedTerms:
        """All terms, or each text's `top` heaviest in falling order and scaled by themselves."""
        terms = count_terms(texts)
        offsets, hashes, numbers = terms.offsets, terms.hashes, terms.numbers
        places = pools_of(hashes) if self._terms is None else self._terms.find(hashes)
        weights = self._idf.take(self._frequencies.take(places))
        weights *= (1 + _ln(np.arange(1, terms.counts.max(initial=0) + 1))).take(terms.counts - 1)
        if top is not None:
            bounds = offsets_of(np.minimum(np.diff(offsets), min(top, len(hashes))))
            chosen = np.empty(bounds[-1], np.int64)
            choose_heaviest(offsets, hashes, weights, bounds, chosen)
            offsets, hashes = bounds, hashes[chosen]
            numbers, weights = numbers[chosen], weights[chosen]
        scale_runs(offsets, weights)
        return WeightedTerms(offsets, hashes, weights, numbers, terms.names)


def _ln(values: NDArray[np.number]) -> F64:
    """The logarithm by plain arithmetic. The last bit of `np.log` depends on the processor."""
    exponents = np.frexp(values * math.sqrt(0.5))[1]
    near_one = np.ldexp(values.astype(np.float64), -exponents)
    ratio = (near_one - 1) / (near_one + 1)
    series = np.zeros(len(values))
    for odd in range(2 * _SERIES_TERMS - 1, 0, -2):
        series = series * ratio * ratio + 1 / odd
    result: F64 = exponents * _LN_2 + 2 * ratio * series
    return result
