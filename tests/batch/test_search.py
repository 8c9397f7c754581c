import random
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

import twinsift
from tests.support import large, reference
from tests.support.texts import article, read_jsonl, write_jsonl
from twinsift._batch import budget, gather, sketch
from twinsift._batch.bucket import _group
from twinsift._kernels.buckets import CELLS, sort_into_cells


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return large.write_inputs(tmp_path_factory.mktemp("inputs"))


def test_files_of_mixed_formats_follow_the_rule(inputs, monkeypatch):
    large.shrink_buffers(monkeypatch)
    rows = twinsift.dedup(inputs, recall=0.9999).duplicates.to_pylist()
    found = {int(r["id"][1:]): (int(r["duplicate_of"][1:]), r["similarity"]) for r in rows}
    assert found == reference.removals(large.TEXTS, 0.7)
    places = [divmod(number, 300) for number in found]
    assert [(r["file"], r["row"]) for r in rows] == [(str(inputs[f]), n + 1) for f, n in places]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keep": "longest", "linkage": "transitive"},
        {"method": "containment"},
        {"method": "simhash", "distance": 6},
        {"method": "simhash", "confirm": False},
        {"method": "tfidf"},
        {"ignore_boilerplate": True},
    ],
    ids=str,
)
def test_output_is_the_same_for_any_workers_and_buffers(inputs, options, tmp_path, monkeypatch):
    expected = large.outputs(inputs, tmp_path, workers=1, **options)
    assert expected[1].count(b"\n") > 50
    assert large.outputs(inputs, tmp_path, workers=4, memory="1GB", **options) == expected
    large.shrink_buffers(monkeypatch)
    assert large.outputs(inputs, tmp_path, workers=3, **options) == expected


def test_a_component_larger_than_memory_waits_on_disk(tmp_path, monkeypatch):
    rng = random.Random(0)
    template = article(rng, 150)
    pages = [f"{template} {article(rng, 50)}" for _ in range(1500)]
    path = tmp_path / "pages.jsonl.zst"
    twinsift.dedup([*pages, *(f"new {page}" for page in pages[::100])], output=path, annotate=True)
    large.shrink_buffers(monkeypatch)
    spill, spilled = gather._spilled, []
    monkeypatch.setattr(gather, "_spilled", lambda *given: spilled.append(1) or spill(*given))
    assert twinsift.dedup(path).duplicates["duplicate_of"].to_pylist() == list(range(0, 1500, 100))
    assert spilled


def test_a_budget_too_small_is_refused_with_one_that_works(inputs, monkeypatch):
    monkeypatch.setattr("twinsift._batch.search.BYTES_PER_DOCUMENT", 10**6)
    with pytest.raises(twinsift.ResourceError, match="too little for 900 documents") as refusal:
        twinsift.dedup(inputs, memory="600MB", workers=64)
    advised = str(refusal.value).split()[-1].rstrip(".")
    assert twinsift.dedup(inputs, memory=advised, workers=64).summary["documents"] == 900
    assert budget.Budget(600 * 10**6, 64).workers == 1


def test_rows_and_bad_lines_count_from_the_start_of_their_file(tmp_path, monkeypatch):
    monkeypatch.setattr("twinsift._io.jsonl.SHARD_BYTES", 100)
    first = write_jsonl(tmp_path / "a.jsonl", [{"text": f"text {n}"} for n in range(20)])
    lines = [b'{"text": "other %d"}' % number for number in range(30)]
    lines[11], lines[20], lines[25] = b"{broken", b"", b'{"text": "text 17"}'
    (tmp_path / "b.jsonl").write_bytes(b"\n".join(lines))
    result = twinsift.dedup([first, tmp_path / "b.jsonl"], bad_rows=tmp_path / "bad.jsonl")
    (row,), (bad,) = result.duplicates.to_pylist(), read_jsonl(tmp_path / "bad.jsonl")
    assert (row["id"], row["row"], row["duplicate_of"], row["duplicate_of_row"]) == (44, 25, 17, 18)
    assert (bad["line"], bad["raw"].strip()) == (12, "{broken")
    assert (result.summary["documents"], result.summary["bad_rows"]) == (48, 1)


@pytest.mark.parametrize("seed", range(5))
def test_buckets_equal_their_plain_twin(seed):
    rng = np.random.default_rng(seed)
    # Keys that agree in their cell and their slot make the table probe.
    pool = np.append(rng.integers(0, 2**64, 3000, np.uint64), np.arange(50, dtype=np.uint64) << 32)
    owned = [rng.choice(pool, rng.integers(30), replace=False) for _ in range(300)]
    counts, keys = np.array([len(own) for own in owned]), np.concatenate(owned)
    bounds, entries = np.zeros(CELLS + 2, np.int64), np.empty((len(keys), 3), np.uint32)
    sort_into_cells(counts, keys, 0, bounds, entries)
    sizes, members = _group(entries, bounds[None, :-1].copy(), np.array([7]))
    expected = defaultdict(list)
    for document, own in enumerate(owned):
        for key in own:
            expected[key].append(7 + document)
    found = [bucket.tolist() for bucket in np.split(members, sizes.cumsum()[:-1])]
    assert sorted(found) == sorted(bucket for bucket in expected.values() if len(bucket) > 1)


def test_sketching_lets_go_of_each_batch_of_texts(tmp_path, monkeypatch):
    rows = [{"id": f"d{n}", "day": "2024-01-02", "text": f"w{n} " * 9000} for n in range(400)]
    path = write_jsonl(tmp_path / "long.jsonl", rows)
    write, held, before = sketch._Piece.write, [], pa.total_allocated_bytes()
    monkeypatch.setattr(
        sketch._Piece,
        "write",
        lambda *given: held.append(pa.total_allocated_bytes() - before) or write(*given),
    )
    twinsift.dedup(path, keep="min:day")
    assert max(held) < path.stat().st_size / 2
