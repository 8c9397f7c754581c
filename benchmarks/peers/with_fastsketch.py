"""FastSketchLSH's sketches of ready-made hashes, and its LSH index."""

from collections.abc import Iterator

import numpy as np
from banding import estimated_matches
from FastSketchLSH import LSH, FastSimilaritySketch
from job import PERMUTATIONS, SEED, Job, Links
from shingling import shingle_hashes

_QUERIES_AT_ONCE = 2048


def find_links(job: Job) -> Links:
    ids, parts = job.sketch(_signatures)
    return ids, _links(job, np.concatenate(parts))


def _signatures(texts: list[str]) -> np.ndarray:
    sketcher = FastSimilaritySketch(PERMUTATIONS, SEED)
    return sketcher.batch_csr(*shingle_hashes(texts), prehashed=True, num_threads=1)


def _links(job: Job, signatures: np.ndarray) -> Iterator[tuple[int, int]]:
    index = LSH(PERMUTATIONS, job.bands, num_threads=job.workers)
    index.insert(signatures)
    for start in range(0, len(signatures), _QUERIES_AT_ONCE):
        answer = index.query(signatures[start : start + _QUERIES_AT_ONCE], format="csr")
        found, offsets = (array.astype(np.int64) for array in answer)
        asked = np.arange(start, start + len(offsets) - 1).repeat(np.diff(offsets))
        earlier = found < asked
        yield from estimated_matches(job, signatures, asked[earlier], found[earlier])
