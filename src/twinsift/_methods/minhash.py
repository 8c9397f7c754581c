"""Jaccard similarity of shingle sets, with candidates from banded MinHash."""

import hashlib

import numpy as np
import pyarrow as pa

from twinsift._arrays import U32, U64, offsets_of
from twinsift._kernels.sketch.minhash import MINIMUM_STEP, band_keys, sign
from twinsift._methods.features import set_features
from twinsift._methods.method import Features, Keys, Method, Statistics
from twinsift._methods.settings import MatchSettings


class MinHash(Method):
    def __init__(self, settings: MatchSettings, statistics: Statistics, documents: int | None):
        super().__init__(settings, statistics, documents)
        assert settings.bands is not None
        assert settings.rows is not None
        self._features = set_features(settings, statistics)
        self._bands, self._rows = settings.bands, settings.rows
        # A standard hash, unlike a library's random generator, gives these values for ever.
        bins = self._bands * self._rows
        stream = hashlib.shake_128(b"minhash %d" % settings.seed).digest(8 + 8 * bins)
        self._seed = np.frombuffer(stream, "<u8", 1)[0]
        self._salts = np.frombuffer(stream, "<u4", offset=8).reshape(bins, 2).T.copy()
        self._salts[0] |= 1

    def features(self, content: pa.RecordBatch) -> Features:
        return self._features(content)

    def signatures(self, features: Features) -> U32:
        """Shape (documents, bands x rows). An empty document's values are all 2^32 - 1."""
        return self._sign(features)[0]

    def keys(self, features: Features) -> Keys:
        signatures, digests = self._sign(features)
        offsets = offsets_of((features.offsets[1:] > features.offsets[:-1]) * (self._bands + 1))
        keys = np.empty(offsets[-1], np.uint64)
        band_keys(features.offsets, signatures, digests, self._rows, keys)
        return Keys(offsets, keys, np.empty((len(features), 0), np.uint64))

    def _sign(self, features: Features) -> tuple[U32, U64]:
        offsets, bins = features.offsets, self._salts.shape[1]
        longest = (offsets[1:] - offsets[:-1]).max(initial=0)
        scratch = np.empty((2, longest + MINIMUM_STEP + bins), np.uint32)
        signatures = np.empty((len(features), bins), np.uint32)
        digests = np.empty(len(features), np.uint64)
        sign(offsets, features.hashes, self._seed, self._salts, scratch, signatures, digests)
        return signatures, digests
