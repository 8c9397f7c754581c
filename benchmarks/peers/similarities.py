"""A peer's similarity for every pair of texts: `similarities.py PEER FEATURES TEXTS.json OUT.npy`.

FEATURES is a count of words to a shingle, or `own` for those that `simhash` makes by itself. No
index is used, so a peer loses no pair to its banding.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from datasketch import MinHash
from simhash import Simhash

# Its shortcut for features counted over 255 times overflows with NumPy 2. The result is the same.
Simhash.large_weight_cutoff = sys.maxsize


def shingles(text: str, size: int) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return [" ".join(words[at : at + size]) for at in range(max(len(words) - size + 1, 1))]


def by_datasketch(texts: list[str], features: str) -> np.ndarray:
    """As `MinHash.jaccard` gives, with the default 128 permutations."""
    sets = ({shingle.encode() for shingle in shingles(text, int(features))} for text in texts)
    signatures = np.array([sketch.hashvalues for sketch in MinHash.generator(sets)])
    return np.array([(signatures == signature).mean(axis=1) for signature in signatures])


def by_simhash(texts: list[str], features: str) -> np.ndarray:
    """One less `Simhash.distance` over 64."""
    values = texts if features == "own" else (shingles(text, int(features)) for text in texts)
    fingerprints = np.array([Simhash(value).value for value in values], np.uint64)
    return 1 - np.bitwise_count(fingerprints[:, None] ^ fingerprints) / 64


if __name__ == "__main__":
    peer, features, source, output = sys.argv[1:]
    score = {"datasketch": by_datasketch, "simhash": by_simhash}[peer]
    np.save(output, score(json.loads(Path(source).read_bytes()), features))
