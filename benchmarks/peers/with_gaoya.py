"""gaoya's tokeniser, index and threads. It queries by text, so it sketches each text twice."""

import os
from collections.abc import Iterator

from gaoya.minhash import MinHashStringIndex
from job import PERMUTATIONS, SHINGLE_WORDS, Job, Links

_QUERIES_AT_ONCE = 2048


def find_links(job: Job) -> Links:
    os.environ["RAYON_NUM_THREADS"] = str(job.workers)
    ids, texts = [], []
    for block_ids, block_texts in map(job.read, job.blocks()):
        ids += block_ids
        texts += block_texts
    return ids, _links(job, texts)


def _links(job: Job, texts: list[str]) -> Iterator[tuple[int, int]]:
    index = MinHashStringIndex(
        hash_size=32,
        jaccard_threshold=job.threshold,
        num_bands=job.bands,
        band_size=PERMUTATIONS // job.bands,
        analyzer="word",
        lowercase=True,
        ngram_range=(SHINGLE_WORDS, SHINGLE_WORDS),
        id_container="smallvec",
    )
    index.par_bulk_insert_docs(list(range(len(texts))), texts)
    for start in range(0, len(texts), _QUERIES_AT_ONCE):
        answers = index.par_bulk_query(texts[start : start + _QUERIES_AT_ONCE])
        for row, found in enumerate(answers, start):
            yield from ((row, other) for other in found if other < row)
