"""Daft's reader and MinHash expression. It has no LSH."""

import daft
from banding import band_links
from daft import functions
from job import PERMUTATIONS, SHINGLE_WORDS, Job, Links


def find_links(job: Job) -> Links:
    daft.set_runner_native(num_threads=job.workers)
    text = functions.normalize(daft.col("text"), lowercase=True, white_space=True)
    signature = functions.minhash(
        text, num_hashes=PERMUTATIONS, ngram_size=SHINGLE_WORDS, hash_function="xxhash"
    )
    table = daft.read_json(job.path).select("id", signature.alias("signature")).to_arrow()
    values = table["signature"].combine_chunks().values.to_numpy(zero_copy_only=False)
    return table["id"].to_pylist(), band_links(job, values.reshape(-1, PERMUTATIONS))
