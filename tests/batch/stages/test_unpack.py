"""Compressed shards are decoded once where there is room, and the result is the same either way."""

import errno
import gzip
import json
import os
from collections import Counter
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import twinsift
from tests.support.datasets import (
    EXACTLY,
    ROWS,
    kept_by_shard,
    read_shards,
    removed,
    write_shard,
    write_shards,
)
from tests.support.reading import saved
from tests.support.stores import removals
from twinsift._batch import pipeline
from twinsift._batch.runtime.workfile import Folder, WorkFileWriter
from twinsift._batch.stages import shard_copy, table_copy, unpack
from twinsift._io.files.text_files import TextFile
from twinsift._io.write.kept_rows import KeptRows


@pytest.fixture(autouse=True)
def small_shards_count(monkeypatch):
    monkeypatch.setattr(unpack, "_LEAST_STORED_BYTES", 0)
    monkeypatch.setattr(table_copy, "SHARD_BYTES", 10_000)
    monkeypatch.setattr("twinsift._io.read.lines.SHARD_BYTES", 10_000)
    monkeypatch.setattr("twinsift._io.read.arrow_files.BATCH_BYTES", 5000)


@pytest.fixture
def decoded(monkeypatch):
    """How often each compressed text file is opened from the unpack stage on."""
    counts, chunks, chosen = Counter(), TextFile.utf8_chunks, unpack._chosen
    monkeypatch.setattr(
        TextFile, "utf8_chunks", lambda f: counts.update([Path(f.stored.name).suffix]) or chunks(f)
    )
    monkeypatch.setattr(unpack, "_chosen", lambda *given: (chosen(*given), counts.clear())[0])
    return counts


@pytest.mark.parametrize(
    ("memory", "disk", "passes"),
    [(10**10, 10**10, (1, 1)), (0, 10**10, (1, 1)), (10**10, 100_000, (3, 3))],
    ids=["roomy", "little memory", "little disk"],
)
def test_shards_are_decoded_as_few_times_as_room_allows(
    tmp_path, monkeypatch, decoded, memory, disk, passes
):
    monkeypatch.setattr(unpack, "usable_memory_bytes", lambda: memory)
    monkeypatch.setattr(Folder, "room", lambda _: disk)
    monkeypatch.setattr("twinsift._batch.runtime.workspace.Workspace.require_room", lambda *_: None)
    result = twinsift.dedup(
        write_shards(tmp_path / "data"), output=tmp_path / "clean", workers=2, **EXACTLY
    )
    assert (decoded[".zst"], decoded[".xz"]) == passes
    assert read_shards(tmp_path / "clean") == kept_by_shard()
    assert result.kept.to_pylist() == [row for rows in kept_by_shard().values() for row in rows]


@pytest.fixture(params=[10**10, 0], ids=["cached", "streamed"])
def either_copy(request, monkeypatch):
    monkeypatch.setattr(unpack, "usable_memory_bytes", lambda: request.param)


@pytest.mark.parametrize("fault", ["slow", "full"])
def test_a_disk_that_fails_the_first_copies_costs_only_more_decoding(
    tmp_path, monkeypatch, decoded, fault
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(unpack, "usable_memory_bytes", lambda: 0)
    monkeypatch.setattr(shard_copy, "_TRIAL_BYTES", 1)
    if fault == "slow":
        clock = [0.0]
        monkeypatch.setattr(shard_copy, "time", SimpleNamespace(monotonic=lambda: clock[0]))
        monkeypatch.setattr(WorkFileWriter, "sync", lambda _: clock.insert(0, clock[0] + 1))
    else:
        monkeypatch.setattr(WorkFileWriter, "sync", full)
    twinsift.dedup(write_shards(tmp_path / "data"), output=tmp_path / "clean", workers=2, **EXACTLY)
    assert (decoded[".zst"], decoded[".xz"]) == (3, 1)
    assert read_shards(tmp_path / "clean") == kept_by_shard()


def test_a_damaged_shard_fails_the_pass_that_copies_it(tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "usable_memory_bytes", lambda: 0)
    monkeypatch.setattr(unpack, "_costly_to_decode", lambda _: set())
    monkeypatch.setattr(unpack, "_growth", lambda _: 10_000)
    saved(tmp_path / "a.jsonl.gz", gzip.compress(b'{"text": "rain"}\n' * 400_000)[:-20])
    with pytest.raises(twinsift.InputError, match="cannot be unpacked as gzip"):
        twinsift.dedup(tmp_path / "a.jsonl.gz", work_dir=tmp_path / "work")
    assert not list(tmp_path.glob("work/*/unpack*"))


@pytest.mark.parametrize(("first", "then"), [(0, 0), (0, 10**10), (10**10, 0)])
def test_a_run_resumes_with_another_kind_of_copy(tmp_path, monkeypatch, decoded, first, then):
    data, options = write_shards(tmp_path / "data"), {"work_dir": tmp_path / "work", **EXACTLY}
    with monkeypatch.context() as stopped:
        stopped.setattr(unpack, "usable_memory_bytes", lambda: first)
        stopped.setattr(pipeline, "find_buckets", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            twinsift.dedup(data, output=tmp_path / "clean", **options)
    monkeypatch.setattr(unpack, "usable_memory_bytes", lambda: then)
    twinsift.dedup(data, output=tmp_path / "clean", **options)
    assert (decoded[".zst"], read_shards(tmp_path / "clean")) == (0, kept_by_shard())


@pytest.mark.usefixtures("either_copy")
@pytest.mark.parametrize("later", [{}, {"audit": 50}, {"report": "run.html"}, {"group_by": "id"}])
def test_work_files_go_once_written_unless_they_are_read_again(tmp_path, monkeypatch, later):
    monkeypatch.chdir(tmp_path)
    left, remove = [], Folder.remove
    monkeypatch.setattr(Folder, "remove", lambda f: left.extend(os.listdir(str(f))) or remove(f))
    twinsift.dedup(write_shards(tmp_path / "data"), output="clean/", **later, **EXACTLY)
    assert read_shards(tmp_path / "clean") == kept_by_shard()
    stages = {name.split("-")[0] for name in left}
    read_again = "audit" in later or "report" in later
    assert ("unpack" in stages, "sketch" in stages) == (read_again, read_again)


@pytest.mark.usefixtures("either_copy")
def test_each_copy_goes_before_the_next_is_written_to_one_file(tmp_path, monkeypatch):
    for at in range(3):
        write_shard(tmp_path / f"data/{at}.jsonl.gz", ROWS[at::3])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    held, pieces = [], KeptRows.pieces

    def counting(*given):
        held.append(len(list(tmp_path.glob("twinsift-*/unpack-*"))))
        return pieces(*given)

    monkeypatch.setattr(KeptRows, "pieces", counting)
    found = twinsift.dedup(tmp_path / "data", output=tmp_path / "clean.jsonl", **EXACTLY)
    assert [count for count, _ in groupby(held)] == [3, 2, 1]
    assert len((tmp_path / "clean.jsonl").read_bytes().splitlines()) == found.summary["kept"]


@pytest.mark.usefixtures("either_copy")
@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
def test_a_run_that_writes_rows_still_warns_of_a_missing_date(tmp_path, name):
    dated = {"id": "a", "text": ROWS[0]["text"], "date": "2024-01-01"}
    write_shard(tmp_path / name, rows := [dated, dated | {"id": "b", "date": None}])
    with pytest.warns(twinsift.TwinsiftWarning, match="--within kept 1 document"):
        twinsift.dedup(tmp_path / name, output=tmp_path / "clean.jsonl", within="48h", date="date")
    assert list(map(json.loads, (tmp_path / "clean.jsonl").read_text().splitlines())) == rows


@pytest.mark.parametrize("ending", ["", "\r", "\r\n"])
def test_candidates_come_from_a_packed_file_as_it_was_saved(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(unpack, "_chosen", lambda *_: {})
    lines = ['\ufeff{"text": "rain"}', "", "broken", '{"text": "snow"}', '{"text": "Rain!"}']
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(("\r\n".join(lines) + ending).encode()))
    found = twinsift.dedup(tmp_path / "a.jsonl.gz", bad_rows=tmp_path / "bad.csv").duplicates
    assert found.select(["row", "similarity"]).to_pylist() == [{"row": 4, "similarity": 1.0}]


@pytest.mark.usefixtures("either_copy")
def test_a_copy_that_outgrows_its_estimate_is_given_up(tmp_path, monkeypatch, decoded):
    monkeypatch.setattr(unpack, "_growth", lambda _: 0.1)
    monkeypatch.setattr(shard_copy, "BATCH_BYTES", 0)
    twinsift.dedup(write_shards(tmp_path / "data"), output=tmp_path / "clean", **EXACTLY)
    assert decoded[".zst"] >= 3
    assert read_shards(tmp_path / "clean") == kept_by_shard()


@pytest.mark.usefixtures("either_copy")
def test_one_row_group_is_sketched_in_parts(tmp_path, monkeypatch):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    sketched, sketch = [], pipeline.sketch_shard
    monkeypatch.setattr(pipeline, "sketch_shard", lambda *a: sketched.append(a[1]) or sketch(*a))
    found = twinsift.dedup(tmp_path / "a.parquet", **EXACTLY).duplicates
    assert len(sketched) > 5
    assert removals(found) == {f"d{n}": (f"d{of}", s) for n, (of, s) in removed().items()}
    assert found["row"].to_pylist() == [n + 1 for n in removed()]


@pytest.mark.usefixtures("either_copy")
def test_a_bad_row_in_a_copy_is_named_by_its_line_in_the_input(tmp_path):
    lines = b'{"text": "rain"}\n' * 2000 + b'broken\n{"text": "snow"}'
    path = saved(tmp_path / "a.jsonl.gz", gzip.compress(lines))
    with pytest.raises(twinsift.InputError, match=r"a\.jsonl\.gz, line 2001"):
        twinsift.dedup(path)
    twinsift.dedup(path, output=tmp_path / "b.jsonl", bad_rows=tmp_path / "bad.csv")
    assert (tmp_path / "b.jsonl").read_text() == '{"text": "rain"}\n{"text": "snow"}\n'
    assert f"{path},2001," in (tmp_path / "bad.csv").read_text()
