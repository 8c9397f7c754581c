"""Candidates are read singly from the copy of a Parquet shard, where that gives their content."""

import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import twinsift
from tests.support.datasets import EXACTLY, ROWS, removed
from tests.support.stores import removals
from twinsift._batch import pipeline
from twinsift._batch.stages import table_copy, unpack

IDS, TEXTS = ([row[name] for row in ROWS] for name in ("id", "text"))
REMOVED = {f"d{n}": (f"d{of}", similarity) for n, (of, similarity) in removed().items()}


@pytest.fixture(autouse=True)
def several_copies_in_several_parts(monkeypatch):
    monkeypatch.setattr(unpack, "_LEAST_STORED_BYTES", 0)
    monkeypatch.setattr(table_copy, "SHARD_BYTES", 5000)
    monkeypatch.setattr("twinsift._io.read.arrow_files.SHARD_BYTES", 30_000)
    monkeypatch.setattr("twinsift._io.read.arrow_table.BATCH_BYTES", 500)
    monkeypatch.setattr("twinsift._io.read.arrow_files.BATCH_BYTES", 2000)


@pytest.fixture
def gathered(monkeypatch):
    shards, gather = [], pipeline.gather_shard
    monkeypatch.setattr(pipeline, "gather_shard", lambda *a: shards.append(a[1]) or gather(*a))
    return shards


def parquet(folder, **columns):
    pq.write_table(pa.table(columns), folder / "a.parquet", row_group_size=40)
    return folder / "a.parquet"


@pytest.mark.parametrize(
    ("columns", "options", "singly"),
    [
        ({"text": pa.array(TEXTS, pa.string())}, {}, True),
        ({"text": pa.array(TEXTS, pa.large_string())}, {}, True),
        ({"Body": TEXTS, "text": IDS}, {"text": "Body"}, True),
        ({"text": pa.array(TEXTS).dictionary_encode()}, {}, False),
        ({"text": [[text] for text in TEXTS]}, {}, False),
        ({"page": [{"text": text} for text in TEXTS]}, {"text": "page.text"}, False),
        ({"title": [""] * len(IDS), "text": TEXTS}, {"text": ["title", "text"]}, False),
        ({"text": TEXTS, "lang": ["en"] * len(IDS)}, {"same": "lang"}, False),
    ],
)
def test_every_layout_gives_the_brute_force_result(tmp_path, gathered, columns, options, singly):
    found = twinsift.dedup(parquet(tmp_path, id=IDS, **columns), **options, **EXACTLY)
    assert removals(found.duplicates) == REMOVED
    assert bool(gathered) != singly


def test_nulls_and_bad_rows_do_not_shift_the_texts(tmp_path, gathered):
    odd = [None] * 200 + [b"", b"caf\xe9"]
    values = [v for n, text in enumerate(TEXTS) for v in (odd[-1 - n % 3], text.encode())]
    ids = [*(f"x{n}" for n in range(len(odd))), *(v for own in IDS for v in (f"odd {own}", own))]
    path = parquet(tmp_path, id=ids, text=pa.array(odd + values).view(pa.string()))
    with pytest.warns(twinsift.TwinsiftWarning, match="have no words"):
        found = twinsift.dedup(path, bad_rows=tmp_path / "bad.csv", **EXACTLY)
    assert (removals(found.duplicates), gathered) == (REMOVED, [])


def test_fetched_texts_are_the_stored_ones(tmp_path, monkeypatch):
    texts = [None] * 50 + [""] * 50 + ["雨", None, "", "Дождь\n", *TEXTS]
    fetched, sketch = [], pipeline.sketch_shard

    def fetch_backwards(writer, shard, *more):
        spans = np.concatenate([batch.spans for batch in shard.batches()])
        fetched.extend(reversed(shard.fetch(spans[::-1])["text"].to_pylist()))
        sketch(writer, shard, *more)

    monkeypatch.setattr(pipeline, "sketch_shard", fetch_backwards)
    twinsift.dedup(parquet(tmp_path, text=texts), workers=1)
    assert fetched == texts


def test_a_copy_that_is_cut_short_stops_the_run(tmp_path, monkeypatch):
    def cut_and_find(*given, find=pipeline.find_buckets):
        for copy in tmp_path.glob("work/*/unpack*"):
            os.truncate(copy, 100)
        find(*given)

    monkeypatch.setattr(pipeline, "find_buckets", cut_and_find)
    with pytest.raises(twinsift.ResourceError, match="cut short during the run"):
        twinsift.dedup(parquet(tmp_path, text=TEXTS), work_dir=tmp_path / "work")
