"""Shingle hashes by Arrow and NumPy, for the peers that take them: no string for each shingle."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from job import SHINGLE_WORDS
from xxhash import xxh3_64_intdigest

_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)


def shingle_hashes(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """All the texts' hashes end to end, and each text's offset. Words are split at whitespace."""
    words, ends = _word_hashes(texts)
    starts = len(words) - SHINGLE_WORDS + 1
    hashes = words[:starts].copy()
    for shift in range(1, SHINGLE_WORDS):
        hashes *= _MULTIPLIER
        hashes += words[shift : shift + starts]
    hashes ^= hashes >> np.uint64(31)
    within_one_text = np.ones(starts, bool)
    within_one_text[ends[:-1, None] - np.arange(1, SHINGLE_WORDS)] = False
    offsets = np.r_[0, ends] - (SHINGLE_WORDS - 1) * np.arange(len(ends) + 1)
    return hashes[within_one_text], offsets.astype(np.uint64)


def _word_hashes(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hashes, and where each text's end. A short text is padded to make one shingle."""
    split = pc.ascii_split_whitespace(pa.array([text.lower().strip() for text in texts], pa.utf8()))
    coded = split.values.view(pa.binary()).dictionary_encode()
    vocabulary = np.fromiter(map(xxh3_64_intdigest, coded.dictionary.to_pylist()), np.uint64)
    words, offsets = vocabulary.take(coded.indices.to_numpy()), split.offsets.to_numpy()
    lacking = np.maximum(SHINGLE_WORDS - np.diff(offsets), 0)
    if lacking.any():
        words = np.insert(words, offsets[1:].repeat(lacking), 0)
    return words, offsets[1:] + lacking.cumsum()
