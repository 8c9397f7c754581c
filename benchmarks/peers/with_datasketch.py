"""datasketch's bulk MinHash with a fast hash, and its LSH, whose candidates are its answer."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from datasketch import LeanMinHash, MinHash, MinHashLSH
from job import PERMUTATIONS, SEED, SHINGLE_WORDS, Job, Links
from xxhash import xxh32_intdigest


def find_links(job: Job) -> Links:
    ids, parts = job.sketch(_signatures)
    return ids, _links(job, chain.from_iterable(parts))


def _shingles(text: str) -> list[bytes]:
    words = text.lower().encode().split()
    shifted = (words[start:] for start in range(min(SHINGLE_WORDS, len(words))))
    return list(map(b" ".join, zip(*shifted, strict=False)))


def _signatures(texts: list[str]) -> np.ndarray:
    sketches = MinHash.generator(
        map(_shingles, texts), num_perm=PERMUTATIONS, seed=SEED, hashfunc=xxh32_intdigest
    )
    return np.array([sketch.hashvalues for sketch in sketches])


def _links(job: Job, signatures: Iterable[np.ndarray]) -> Iterator[tuple[int, int]]:
    index = MinHashLSH(threshold=job.threshold, num_perm=PERMUTATIONS)
    scheme = MinHash(PERMUTATIONS).scheme
    for row, signature in enumerate(signatures):
        sketch = LeanMinHash(seed=SEED, hashvalues=signature, scheme=scheme)
        yield from ((row, other) for other in index.query(sketch))
        index.insert(row, sketch, check_duplication=False)
