"""datatrove's signature, bucket and cluster stages, with words split at whitespace for speed.

It takes no threshold, so it runs with its own 14 bands of 8. Its last stage, which rewrites the
corpus, is left out, since no other program is asked for that.
"""

import struct
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson
from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.utils.text import TextNormConfig
from datatrove.utils.word_tokenizers import WordTokenizer
from job import SHINGLE_WORDS, Job, Links

_BUFFERED_LINES = 1000


class _Whitespace(WordTokenizer):
    def word_tokenize(self, text: str) -> list[str]:
        return text.split()

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))]


def find_links(job: Job) -> Links:
    with tempfile.TemporaryDirectory() as folder:
        _run_stages(job, folder)
        ids, links, firsts = [], [], {}
        for task in range(job.workers):
            clusters = Path(folder, f"clusters/{task:06}.clusters")
            members = clusters.read_bytes() if clusters.exists() else b""
            for place, cluster in struct.iter_unpack("<2I", members):
                row = len(ids) + place
                links.append((row, firsts.setdefault(cluster, row)))
            ids += orjson.loads(Path(folder, f"ids-{task}").read_bytes())
    return ids, links


def _run_stages(job: Job, folder: str) -> None:
    cleaning = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    config = minhash.MinhashConfig(n_grams=SHINGLE_WORDS, norm_config=cleaning)
    signatures, pairs, clusters = (f"{folder}/{name}" for name in ("signed", "pairs", "clusters"))
    shared = {"config": config, "lines_to_buffer": _BUFFERED_LINES}
    sign = minhash.MinhashDedupSignature(signatures, config, language=_Whitespace())
    stages = [
        (job.workers, [partial(_documents, job, folder), sign]),
        (config.num_buckets, [minhash.MinhashDedupBuckets(signatures, pairs, **shared)]),
        (1, [minhash.MinhashDedupCluster(pairs, clusters, save_cluster_id=True, **shared)]),
    ]
    for number, (tasks, steps) in enumerate(stages):
        LocalPipelineExecutor(
            steps,
            tasks=tasks,
            workers=min(tasks, job.workers),
            logging_dir=f"{folder}/log-{number}",
            start_method="fork",
        ).run()


def _documents(job: Job, folder: str, _: object, task: int, tasks: int) -> Iterator[Document]:
    """A task's stretch of the input. datatrove's own reader would need a file for each task."""
    blocks, seen = job.blocks(), []
    for block in blocks[len(blocks) * task // tasks : len(blocks) * (task + 1) // tasks]:
        ids, texts = job.read(block)
        seen += ids
        yield from map(Document, texts, ids)
    Path(folder, f"ids-{task}").write_bytes(orjson.dumps(seen))
