"""A corpus in several files and formats, and ways to make the engine treat it as a large one."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq

import twinsift
from tests.support.texts import corpus, write_jsonl
from twinsift._batch import pair_list, pipeline, removals
from twinsift._batch.runtime import budget, spilled
from twinsift._batch.stages import bucket, gather, group, sketch

TEXTS = corpus(900, seed=2)


def write_inputs(folder):
    """The three files of TEXTS: one seekable, one compressed, one columnar."""
    rows = [{"id": f"d{number}", "text": text} for number, text in enumerate(TEXTS)]
    plain, packed, columnar = (folder / name for name in ("a.jsonl", "b.jsonl.gz", "c.parquet"))
    write_jsonl(plain, rows[:300])
    packed.write_bytes(gzip.compress(write_jsonl(folder / "b", rows[300:600]).read_bytes()))
    pq.write_table(pa.Table.from_pylist(rows[600:]), columnar, row_group_size=70)
    return [plain, packed, columnar]


def shrink_buffers(monkeypatch):
    """Many pieces, tasks, groups and passes, and content that spills."""
    monkeypatch.setattr(sketch, "_PIECE_KEYS", 100)
    monkeypatch.setattr(bucket, "_TASK_KEYS", 5000)
    monkeypatch.setattr(group, "_MEMBERSHIPS_PER_PASS", 2000)
    monkeypatch.setattr(gather, "_FLUSH_BYTES", 10_000)
    monkeypatch.setattr(spilled, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(removals, "ROWS_AT_ONCE", 50)
    monkeypatch.setattr(pair_list, "_PAIRS_PER_PASS", 100)
    monkeypatch.setattr(pipeline, "_SMALLEST_GROUP_BYTES", 1)
    monkeypatch.setattr(budget, "_GROUP_RANGE", (1, 40_000))


def outputs(inputs, folder, **options):
    """The bytes of both outputs of a run."""
    clean, duplicates = folder / "clean.jsonl", folder / "duplicates.csv"
    twinsift.dedup(inputs, output=clean, duplicates=duplicates, **options)
    return clean.read_bytes(), duplicates.read_bytes()
