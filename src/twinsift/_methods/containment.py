"""The share of the smaller shingle set that lies in the larger, with winnowed shingles as keys."""

import math
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from twinsift._kernels.rule import CONTAINMENT, OVERLAPPING, Rule
from twinsift._kernels.winnow import mark_bits, winnow
from twinsift._methods.method import Features, Keys
from twinsift._methods.seeds import mixing_seed
from twinsift._settings.match import MatchSettings
from twinsift._text.numbering import without_repeats

SHORTEST_EXCERPT = 48
"""Shingles that the smaller text needs for --recall to hold against a text of any length."""
_SHINGLES_PER_WIDTH = 24
"""A text's window widens by one for each of these, so a short text makes every shingle a key."""
_SKETCH_WORDS = 16
_SCREEN_MARGIN = 0.06
"""Shared shingles that fall on one bit make a true pair's sketches overlap a little less."""


class Containment:
    def __init__(
        self, settings: MatchSettings, features: Callable[[pa.RecordBatch], Features]
    ) -> None:
        self.settings = settings
        cutoff = settings.threshold - _SCREEN_MARGIN
        self.rule = Rule(
            CONTAINMENT, settings.threshold, settings.bucket_limit, OVERLAPPING, cutoff
        )
        self._features = features
        # A set has no order to winnow by, so each of its members is a key.
        self._widest = 1 if settings.content == "sets" else widest_window(settings)

    def features(self, content: pa.RecordBatch) -> Features:
        return self._features(content)

    def keys(self, features: Features) -> Keys:
        offsets, hashes = features.offsets, features.hashes
        lengths = offsets[1:] - offsets[:-1]
        windows = np.clip(lengths // _SHINGLES_PER_WIDTH, 1, self._widest)
        least = np.empty(lengths.max(initial=0), np.uint64)
        bounds, keys = np.empty_like(offsets), np.empty(len(hashes) + len(lengths), np.uint64)
        winnow(offsets, hashes, windows, mixing_seed(self.settings.seed), least, bounds, keys)
        sketches = np.zeros((len(features), _SKETCH_WORDS), np.uint64)
        mark_bits(offsets, hashes, sketches)
        return Keys(*without_repeats(bounds, keys[: bounds[-1]]), sketches)


def widest_window(settings: MatchSettings) -> int:
    """A window of w keeps 2/(w + 1) of the shingles, and a pair needs one shared shingle kept."""
    density = 1 - (1 - settings.recall) ** (1 / (settings.threshold * SHORTEST_EXCERPT))
    return max(1, math.floor(2 / max(density, 2 / SHORTEST_EXCERPT)) - 1)
