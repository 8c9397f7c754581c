"""A folder of shards in, and the same folder out, cleaned."""

import gzip
import json
import os
import random
import signal
import subprocess
import sys
import zipfile
from collections import Counter

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import twinsift
from tests.support.datasets import (
    EXACTLY,
    NAMES,
    ROWS,
    contents,
    kept_by_shard,
    read_shard,
    read_shards,
    removed,
    write_shard,
    write_shards,
)
from tests.support.reading import saved
from tests.support.s3 import s3  # noqa: F401
from twinsift import InputError, ResourceError, UsageError
from twinsift._batch.stages import write
from twinsift._io.files import locations

RAIN, SNOW = ({"id": n, "text": text} for n, text in enumerate(["rain", "snow"]))
# Dies without warning when the given number of output files is finished and the next is not named.
KILLED = """
import os, signal, sys
from twinsift._cli.main import run
replace, left = os.replace, int(sys.argv[1])
def die(source, target):
    global left
    if ".partial/output" in target and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, target)
os.replace = die
run(sys.argv[2:])
"""


@pytest.fixture
def data(tmp_path):
    return write_shards(tmp_path / "data")


@pytest.fixture
def clean(tmp_path):
    return tmp_path / "clean"


def test_each_file_comes_back_under_its_path_in_its_format(cli, data, clean, tmp_path):
    assert cli("dedup", data, "-o", f"{clean}/", "--recall", "0.999999").status == 0
    assert read_shards(clean) == kept_by_shard()
    assert sorted(os.listdir(tmp_path)) == ["clean", "data"]


def test_the_bytes_do_not_depend_on_workers_or_on_unpacked_copies(data, tmp_path, monkeypatch):
    def run(name, **options):
        for output in (name, *(f"{name}/all.{end}" for end in ("parquet", "jsonl.gz", "csv.zst"))):
            twinsift.dedup(data, output=tmp_path / output, **options)
        return contents(tmp_path / name)

    monkeypatch.setattr("twinsift._io.write.writers.ROW_GROUP_BYTES", 20_000)
    monkeypatch.setattr(
        "twinsift._io.write.codecs._PIECE_BYTES", dict.fromkeys(["gzip", "xz", "bz2"], 9000)
    )
    one = run("one", workers=1)
    assert run("three", workers=3) == one
    monkeypatch.setattr("twinsift._batch.stages.unpack._LEAST_STORED_BYTES", 0)
    monkeypatch.setattr("twinsift._io.read.lines.SHARD_BYTES", 3000)
    assert run("unpacked", workers=2) == one


def test_kept_rows_are_copied_without_being_parsed_again(tmp_path, clean, monkeypatch):
    lines = [b'\xef\xbb\xbf{"text":"\\u0061" }\r\n', b"\n", b'{"text": "a"}\n', b' {"text":"b"}']
    saved(tmp_path / "data/a.jsonl", b"".join(lines))
    saved(tmp_path / "data/b.jsonl.gz", gzip.compress(b'{"text":"a"}\n{"text":"c"}'))
    saved(tmp_path / "data/c.csv", 'n;text\r\n1;a\r\n2;"d\ne"')
    write_rows = write.write_rows

    def without_parsing(*given):
        monkeypatch.delattr("twinsift._io.shard.Shard.documents", raising=False)
        write_rows(*given)

    monkeypatch.setattr(write, "write_rows", without_parsing)
    twinsift.dedup(tmp_path / "data", output=clean, workers=1)
    written = contents(clean)
    assert written["a.jsonl"] == lines[0][3:] + lines[3] + b"\n"
    assert gzip.decompress(written["b.jsonl.gz"]) == b'{"text":"c"}\n'
    assert written["c.csv"] == b'n;text\r\n2;"d\ne"\r\n'


@pytest.mark.parametrize("name", NAMES)
def test_a_shard_that_loses_every_row_is_still_written(tmp_path, clean, name):
    write_shard(tmp_path / "data/0.jsonl", ROWS[:1])
    write_shard(tmp_path / "data" / name, ROWS[:1] * 2)
    twinsift.dedup(tmp_path / "data", output=clean)
    assert read_shards(clean) == {"0.jsonl": ROWS[:1], name: []}
    assert twinsift.dedup(clean).summary["documents"] == 1


def test_a_shard_that_loses_no_row_is_the_same_file(tmp_path, clean):
    write_shard(tmp_path / "data/a.parquet", [RAIN])
    write_shard(tmp_path / "data/b.jsonl.gz", [SNOW])
    twinsift.dedup(tmp_path / "data", output=clean)
    assert contents(clean) == contents(tmp_path / "data")


def test_bad_rows_are_left_out_of_a_shard_that_loses_no_other(tmp_path, clean):
    saved(tmp_path / "data/a.jsonl", '{"text": "rain"}\nbroken\n')
    twinsift.dedup(tmp_path / "data", output=clean, bad_rows=clean / "bad.jsonl")
    found = read_shards(clean)
    assert (found["a.jsonl"], found["bad.jsonl"][0]["raw"]) == ([{"text": "rain"}], "broken")


def test_parquet_keeps_its_schema_metadata_and_codec(tmp_path, clean):
    schema = pa.schema(
        [
            pa.field("text", pa.string(), nullable=False, metadata={"unit": "words"}),
            ("tags", pa.list_(pa.dictionary(pa.int32(), pa.string()))),
            ("seen", pa.timestamp("ns", "Asia/Seoul")),
        ],
        {"licence": "CC0"},
    )
    rows = [{"text": text, "tags": [text], "seen": 10**18 + 1} for text in ("a", "a", "b")]
    pq.write_table(pa.Table.from_pylist(rows, schema), source := tmp_path / "a.parquet")
    twinsift.dedup(source, output=clean)
    before, after = pq.ParquetFile(source), pq.ParquetFile(clean / "a.parquet")
    assert after.schema_arrow.equals(before.schema_arrow, check_metadata=True)
    assert after.read().to_pylist() == before.read().take([0, 2]).to_pylist()
    assert after.metadata.row_group(0).column(0).compression == "SNAPPY"


def test_json_arrays_workbooks_zips_and_whole_files(tmp_path):
    saved(tmp_path / "in/a.json", json.dumps([RAIN, RAIN], indent=2))
    twinsift.dedup([SNOW], output=tmp_path / "in/b.xlsx")
    with zipfile.ZipFile(tmp_path / "in/c.zip", "w") as archive:
        archive.writestr("deep/c.jsonl", '{"text": "rain"}\n{"text": "fog"}\n')
    for name in ("x.md", "y/z.md", "y/w.md"):
        saved(tmp_path / "in" / name, "hail" if name == "y/w.md" else "sleet")
    inputs = sorted(path for path in (tmp_path / "in").rglob("*") if path.is_file())
    twinsift.dedup(inputs, output=tmp_path / "out")
    written = contents(tmp_path / "out")
    assert list(written) == ["a.json", "b.xlsx", "c.jsonl", "x.md", "y/w.md"]
    assert (json.loads(written["a.json"]), written["c.jsonl"]) == ([RAIN], b'{"text": "fog"}\n')


@pytest.mark.parametrize("ending", ["parquet", "jsonl.zst", "csv"])
def test_converting_on_the_way(data, clean, ending):
    twinsift.dedup(data, output=clean, output_format=ending, **EXACTLY)
    expected = {
        f"{name.partition('.')[0]}.{ending}": rows for name, rows in kept_by_shard().items()
    }
    assert read_shards(clean) == expected


def test_converted_files_have_one_schema(tmp_path, clean):
    write_shard(tmp_path / "data/a.jsonl", [RAIN | {"score": None}])
    write_shard(tmp_path / "data/b.jsonl", [SNOW | {"score": 0.5, "more": "x"}])
    twinsift.dedup(tmp_path / "data", output=clean, output_format="parquet")
    assert pq.read_schema(clean / "a.parquet") == pq.read_schema(clean / "b.parquet")
    assert pyarrow.dataset.dataset(clean).to_table()["score"].to_pylist() == [None, 0.5]


@pytest.mark.parametrize(("name", "high"), [("a.jsonl.gz", 9), ("a.jsonl.zst", 19)])
def test_a_higher_level_gives_a_smaller_file(tmp_path, name, high):
    rng, words = random.Random(0), ROWS[0]["text"].split()
    rows = [{"text": " ".join(rng.choices(words, k=100))} for _ in range(200)]
    source = write_shard(tmp_path / name, rows)
    for level in (1, high):
        twinsift.dedup(source, output=tmp_path / str(level), compression_level=level)
        assert read_shards(tmp_path / str(level)) == {name: rows}
    assert (tmp_path / str(high) / name).stat().st_size < 0.97 * (
        tmp_path / "1" / name
    ).stat().st_size


@pytest.mark.parametrize("annotate", [False, True])
def test_cluster_sizes(data, clean, annotate):
    twinsift.dedup(data, output=clean, cluster_size=True, annotate=annotate, **EXACTLY)
    kept_for = [removed().get(n, [n])[0] for n in range(len(ROWS))]
    sizes = Counter(kept_for)
    found = {
        r["id"]: int(r["twinsift_cluster_size"]) for f in read_shards(clean).values() for r in f
    }
    assert found == {
        f"d{n}": sizes[kept] for n, kept in enumerate(kept_for) if annotate or n == kept
    }
    assert max(found.values()) > 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"output": "data"}, "not an empty folder"),
        ({"output": "clean/", "duplicates": "clean/a/0.jsonl"}, "Two outputs"),
        ({"output": "clean/", "work_dir": "clean/work"}, "inside the output"),
        ({"output": "clean/", "output_format": "doc"}, "no format"),
        ({"output": "clean/", "compression_level": 12}, "from 1 to 9"),
        ({"output": "clean.jsonl", "compression_level": 3}, "no effect"),
        ({"output": "clean.jsonl", "output_format": "csv"}, "files of a folder"),
        ({"cluster_size": True}, "name that output"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_work(data, monkeypatch, options, cause):
    monkeypatch.chdir(data.parent)
    monkeypatch.delattr("twinsift._api.dedup.search")
    before = contents(data.parent)
    with pytest.raises(UsageError, match=cause):
        twinsift.dedup(data, **options)
    assert (contents(data.parent), os.listdir(data.parent)) == (before, ["data"])


def test_rows_without_a_file_cannot_go_to_a_folder(clean):
    with pytest.raises(UsageError, match="Name one file"):
        twinsift.dedup(["rain"], output=clean)


def test_several_inputs_keep_the_paths_below_what_they_share(data, clean):
    twinsift.dedup([data / "a/b", data / "c/*.parquet", data / "a/0.jsonl"], output=clean)
    assert list(contents(clean)) == [
        "a/0.jsonl",
        "a/b/3.jsonl.bz2",
        "a/b/4.jsonl.xz",
        "c/5.parquet",
    ]


@pytest.mark.parametrize("is_current", [False, True])
def test_an_empty_folder_is_filled(data, clean, monkeypatch, is_current):
    clean.mkdir(0o750)
    monkeypatch.chdir(clean if is_current else data)
    twinsift.dedup(data, output=clean, **EXACTLY)
    assert (read_shards(clean), clean.stat().st_mode & 0o777) == (kept_by_shard(), 0o750)
    assert sorted(os.listdir(".")) == ["a", "c"]


def test_a_failure_leaves_no_folder(data, clean, monkeypatch):
    def fail_on_parquet(parts, destination, kind, *rest):
        if kind == "parquet":
            raise ResourceError("The disk is full.")
        write_rows(parts, destination, kind, *rest)

    write_rows = write.write_rows
    monkeypatch.setattr(write, "write_rows", fail_on_parquet)
    with pytest.raises(ResourceError):
        twinsift.dedup(data, output=clean, duplicates=clean / "duplicates.csv", workers=1)
    assert os.listdir(data.parent) == ["data"]


def killed_after(files, *arguments):
    command = [sys.executable, "-c", KILLED, str(files), "dedup", *arguments, "--workers", "1"]
    assert subprocess.run(command).returncode == -signal.SIGKILL


def test_a_run_killed_while_writing_resumes_and_clears_what_it_left(data, tmp_path, monkeypatch):
    work, clean = tmp_path / "work", tmp_path / "clean"
    killed_after(5, data, "-o", clean, "--duplicates", tmp_path / "d.csv", "--work-dir", work)
    assert not clean.exists()
    [left] = tmp_path.glob(".clean.*/output")
    finished = sorted(path for path in left.rglob("[0-9].*"))
    assert len(finished) == 4
    os.truncate(finished[0], 10)
    written, write_rows = [], write.write_rows
    monkeypatch.setattr(write, "write_rows", lambda *a: written.append(a[1]) or write_rows(*a))
    twinsift.dedup(data, output=clean, duplicates=tmp_path / "d.csv", work_dir=work)
    assert len(written) == len(NAMES) - 3
    assert (sorted(os.listdir(tmp_path)), os.listdir(work)) == (
        ["clean", "d.csv", "data", "work"],
        [],
    )
    twinsift.dedup(data, output=tmp_path / "again")
    assert contents(clean) == contents(tmp_path / "again")


@pytest.mark.parametrize("same_work_dir", [False, True])
def test_another_run_takes_nothing_from_a_killed_one(data, tmp_path, clean, same_work_dir):
    work = tmp_path / "work"
    killed_after(7, data, "-o", clean, "--work-dir", work, "--threshold", "0.99")
    twinsift.dedup(data / "a", output=clean, work_dir=work if same_work_dir else None, **EXACTLY)
    expected = {n[2:]: rows for n, rows in kept_by_shard().items() if n.startswith("a/")}
    assert (read_shards(clean), sorted(os.listdir(clean))[-1]) == (expected, "b")
    assert sorted(os.listdir(tmp_path)) == ["clean", "data", "work"]


def remote_contents(url):
    system, root = locations.filesystem(url)
    return {path[len(root) + 1 :]: system.cat_file(path) for path in system.find(root)}


def test_from_s3_to_s3(data, s3):  # noqa: F811
    system, bucket = locations.filesystem(s3)
    system.put(str(data), f"{bucket}/data", recursive=True)
    twinsift.dedup(f"{s3}/data/", output=f"{s3}/out/clean/", **EXACTLY)
    found = {name: read_shard(name, data) for name, data in remote_contents(f"{s3}/out").items()}
    assert found == {f"clean/{name}": rows for name, rows in kept_by_shard().items()}
    with pytest.raises(UsageError, match="not an empty folder"):
        twinsift.dedup(data, output=f"{s3}/out/clean/")


def test_on_s3_a_result_that_arrived_in_part_is_taken_back(data, s3, monkeypatch):  # noqa: F811
    def copy_some(source, target):
        if target.endswith("parquet"):
            raise OSError("The connection was lost.")
        copy(source, target)

    copy = locations.copy
    with monkeypatch.context() as patched:
        patched.setattr(locations, "copy", copy_some)
        with pytest.raises(ResourceError, match="connection was lost"):
            twinsift.dedup(data, output=f"{s3}/clean/")
        assert remote_contents(s3) == {}
        # As after a kill, when nothing can be taken back.
        patched.setattr("twinsift._io.write.staging._roll_back", lambda _: None)
        with pytest.raises(ResourceError):
            twinsift.dedup(data, output=f"{s3}/clean/")
    with pytest.raises(InputError, match="stopped before its end"):
        twinsift.dedup(f"{s3}/clean/")
    twinsift.dedup(data / "c", output=f"{s3}/clean/")
    assert list(remote_contents(s3)) == ["clean/5.parquet", "clean/6.csv.gz", "clean/7.arrow"]


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.arrows"])
def test_narrow_dictionaries_stay_as_they_were(tmp_path, clean, name):
    def batch(part):
        kinds = [f"{part * (name != 'a.arrow')}-{n}" for n in range(100)]
        column = pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), kinds)
        return pa.record_batch({"text": [f"w{part}x{n // 2}" for n in range(100)], "kind": column})

    opening = {"a.parquet": pq.ParquetWriter, "a.arrow": pa.ipc.new_file}.get(
        name, pa.ipc.new_stream
    )
    with opening(tmp_path / name, batch(0).schema) as writer:
        for part in range(3):
            writer.write_batch(batch(part))
    twinsift.dedup(tmp_path / name, output=clean)
    if name == "a.parquet":
        file = pq.ParquetFile(clean / name)
        table = pa.concat_tables(map(file.read_row_group, range(file.num_row_groups)))
    else:
        table = (pa.ipc.open_file if name == "a.arrow" else pa.ipc.open_stream)(
            clean / name
        ).read_all()
    assert table.schema == batch(0).schema
    assert table.to_pylist() == [row for part in range(3) for row in batch(part).to_pylist()[::2]]


def test_a_resumed_run_clears_the_copies_that_a_killed_one_made(tmp_path, clean):
    with zipfile.ZipFile(source := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.jsonl", '{"text": "rain"}\n' * 2)
    killed_after(0, source, "-o", clean, "--work-dir", tmp_path / "work")
    assert len(os.listdir(tmp_path / "work")) == 2
    twinsift.dedup(source, output=clean, work_dir=tmp_path / "work")
    assert os.listdir(tmp_path / "work") == []
