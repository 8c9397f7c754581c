"""`decontaminate` with the inputs, outputs and engines around it."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster

import twinsift
from tests.methods.test_leaks import INSTRUCTION, prose
from twinsift._batch import leaks
from twinsift._io import benchmarks

EXAMPLES = Path(__file__).parents[2] / "examples"
PAGES, QUIZ = EXAMPLES / "pages.jsonl", EXAMPLES / "quiz.jsonl"


def jsonl(path, rows):
    path.parent.mkdir(exist_ok=True)
    data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def test_the_command_keeps_other_rows_byte_for_byte_and_says_what_leaked(cli, tmp_path):
    clean, listing = tmp_path / "clean.jsonl", tmp_path / "hits.csv"
    outcome = cli("decontaminate", PAGES, "--benchmark", QUIZ, "-o", clean, "--hits", listing)
    lines = PAGES.read_bytes().splitlines(keepends=True)
    assert clean.read_bytes() == lines[1] + lines[4]
    assert pd.read_csv(listing)[["id", "benchmark_id", "part"]].values.tolist() == [
        ["p1", "q1", "item"],
        ["p3", "q2", "question"],
        ["p4", "q3", "question"],
    ]
    assert "3 of 5 items leaked (1 only in part). Too short to check: 1 item (q5)." in outcome.err


def test_each_benchmark_has_its_own_columns_and_counts(cli, tmp_path):
    chat = [
        {"role": "system", "content": INSTRUCTION},
        {"role": "user", "content": prose(4, 9)},
        {"role": "assistant", "content": prose(5, 40)},
    ]
    choices = {"text": [prose(1, 2), prose(2, 2)], "label": ["A", "B"]}
    files = [
        tmp_path / "arc.parquet",
        jsonl(tmp_path / "code.jsonl.gz", [{"task_id": "Code/0", "prompt": prose(3, 30)}]),
        jsonl(tmp_path / "chat.jsonl", [{"messages": chat}, {"messages": None}]),
        tmp_path / "sums.csv",
    ]
    pq.write_table(pa.Table.from_pylist([{"question": prose(0, 5), "choices": choices}]), files[0])
    files[3].write_text(f"Question,answer\nshort,1\n{prose(6, 9)},2\n{prose(7, 9)},3\n")
    texts = [
        f"{prose(0, 5)} A {prose(1, 2)} B {prose(2, 2)}",
        prose(3, 30),
        prose(4, 9),
        prose(6, 9),
    ]
    corpus = jsonl(tmp_path / "corpus.jsonl", [{"text": text} for text in [*texts, INSTRUCTION]])
    named = [
        f"--benchmark-text={name}" for name in ("question", "choices.text", "prompt", "messages")
    ]
    for columns in (named, []):
        hits = tmp_path / f"hits{len(columns)}.jsonl"
        summary = cli(
            "decontaminate", corpus, "--benchmark", *files, *columns, "--hits", hits, "--json"
        ).json
        assert [
            (b["columns"], b["items"], b["leaked"], b["unchecked_ids"])
            for b in summary["benchmarks"]
        ] == [
            (["question", "choices.text"], 1, 1, []),
            (["prompt"], 1, 1, []),
            (["messages"], 2, 1, ["1"]),
            (["question"], 3, 1, ["0"]),
        ]
        rows = map(json.loads, hits.read_text().splitlines())
        assert [
            (r["id"], r["benchmark_file"], r["benchmark_id"], r["benchmark_row"]) for r in rows
        ] == [
            (0, str(files[0]), "0", 1),
            (1, str(files[1]), "Code/0", 1),
            (2, str(files[2]), "0", 1),
            (3, str(files[3]), "1", 2),
        ]


def test_items_may_be_wrapped_in_an_object_or_written_out_by_pandas(tmp_path):
    rows = [{"question": prose(at, 5), "choices": ["один", "два", "три"]} for at in range(2)]
    (tmp_path / "a.json").write_text(json.dumps({"canary": "x", "examples": rows}))
    pd.DataFrame(rows).to_csv(tmp_path / "b.csv")
    result = twinsift.decontaminate([f"{prose(1, 5)} 1) один 2) два 3) три"], benchmark=tmp_path)
    assert result.hits["benchmark_id"].to_pylist() == [1, 1]
    with pytest.raises(twinsift.InputError, match="no items"):
        twinsift.decontaminate(PAGES, benchmark=[])


def test_a_benchmark_with_nothing_to_check_is_warned_of():
    with pytest.warns(twinsift.TwinsiftWarning, match="nothing can be checked"):
        result = twinsift.decontaminate(["Too short?"], benchmark=["Too short?", "", None])
    assert (result.summary["kept"], result.summary["unchecked"], len(result.hits)) == (1, 3, 0)


def test_the_input_may_follow_the_benchmark(cli):
    assert cli("decontaminate", "--benchmark", QUIZ, PAGES, "--json").json["removed"] == 3


def test_data_frames_keep_their_copies():
    frame = pd.DataFrame({"body": [prose(1, 30), prose(1, 30), prose(2, 30)], "n": [1, 2, 3]})
    tests = pd.DataFrame({"q": [prose(2, 10)]})
    result = twinsift.decontaminate(frame, text="body", benchmark=tests, benchmark_text="q")
    assert result.mask.tolist() == [True, True, False]
    assert result.kept["n"].to_pylist() == [1, 2]


def test_benchmarks_may_be_in_utf8_or_in_the_encoding_of_the_corpus(tmp_path):
    item, corpus, tests = "下列哪种金属是液体", tmp_path / "corpus.csv", tmp_path / "tests.csv"
    corpus.write_text(f"text\n问：{item}\n", "gb18030")
    for encoding in ("utf-8", "gb18030"):
        tests.write_text(f"question\n{item}\n", encoding)
        assert (
            twinsift.decontaminate(corpus, benchmark=tests, encoding="gb18030").summary["removed"]
            == 1
        )


@pytest.fixture
def shards(tmp_path):
    """Three shards, with a leak in every seventh row and a bad row in the first."""
    items = [prose(2000 + at, 12) for at in range(90)]
    rows = [
        {"id": at, "text": f"{prose(at, 40)} {'' if at % 7 else items[at // 7]}"}
        for at in range(600)
    ]
    jsonl(tmp_path / "in/a.jsonl", [rows[0], "bad", *rows[1:200]])
    jsonl(tmp_path / "in/b.jsonl.gz", rows[200:400])
    pq.write_table(pa.Table.from_pylist(rows[400:]), tmp_path / "in/c.parquet")

    def run(name, **options):
        options = {"benchmark": items, "bad_rows": tmp_path / f"{name}.csv", **options}
        result = twinsift.decontaminate(tmp_path / "in", output=f"{tmp_path / name}/", **options)
        return result.hits.to_pylist(), {
            p.name: p.read_bytes() for p in (tmp_path / name).iterdir()
        }

    return run


def test_a_folder_is_cleaned_into_a_folder(shards, tmp_path):
    hits, files = shards("out")
    assert [(hit["id"], hit["benchmark_id"]) for hit in hits] == [(7 * at, at) for at in range(86)]
    assert [hit["row"] for hit in hits[:2]] == [1, 9]
    lines = (files["a.jsonl"] + gzip.decompress(files["b.jsonl.gz"])).splitlines()
    ids = [json.loads(line)["id"] for line in lines] + pq.read_table(tmp_path / "out/c.parquet")[
        "id"
    ].to_pylist()
    assert ids == [at for at in range(600) if at % 7]
    assert len(pd.read_csv(tmp_path / "out.csv")) == 1


def test_a_stopped_run_resumes_unless_the_benchmark_changed(shards, tmp_path, monkeypatch):
    expected, searched, search = shards("plain"), [], leaks._search_shard

    def stop_at_parquet(writer, shard, *more):
        searched.append(Path(shard.name).name)
        if searched == ["a.jsonl", "b.jsonl.gz", "c.parquet"]:
            raise KeyboardInterrupt
        search(writer, shard, *more)

    monkeypatch.setattr(leaks, "_search_shard", stop_at_parquet)
    options = {"work_dir": tmp_path / "work", "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        shards("resumed", **options)
    assert shards("other", benchmark=[prose(999, 12)], **options)[0] == []
    del searched[:]
    assert shards("resumed", **options) == expected
    assert searched == ["c.parquet"]


def test_dask_gives_the_same_output(shards, tmp_path):
    dashboards = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with LocalCluster(
        n_workers=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        local_directory=tmp_path,
        **dashboards,
    ) as cluster:
        found = shards("dask", scheduler=cluster.scheduler_address, work_dir=tmp_path / "work")
    assert found == shards("threads")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"ask": "x", "n": 1}], [], "Its columns are: 'ask', 'n'. Name the right ones"),
        (
            [{"ask": "x"}],
            ["--benchmark-text=ask", "--benchmark-text=typo"],
            "has the column 'typo'",
        ),
        ([{"question": "x"}, 5], [], "tests.jsonl, line 2: it is not a JSON object"),
        ([{"question": {"stem": "x"}}] * 2, [], "as in --benchmark-text question.stem"),
        ([], [], "has no items"),
        ([{"text": prose(0, 9)}], ["--threshold=0"], "--threshold must be above 0"),
    ],
)
def test_what_cannot_be_checked_is_refused(cli, tmp_path, rows, options, message):
    tests, clean = jsonl(tmp_path / "tests.jsonl", rows), tmp_path / "clean.jsonl"
    outcome = cli("decontaminate", PAGES, "--benchmark", tests, "-o", clean, *options)
    assert outcome.status
    assert message in outcome.err
    assert not clean.exists()


def test_a_benchmark_is_neither_an_input_nor_an_output(cli, tmp_path):
    tests = jsonl(tmp_path / "tests.jsonl", [{"text": prose(0, 9)}])
    before = tests.read_bytes()
    assert (
        "both an input and part of --benchmark"
        in cli("decontaminate", tmp_path, "--benchmark", tests).err
    )
    assert cli("decontaminate", PAGES, "--benchmark", tests, "-o", tests).status == 2
    assert tests.read_bytes() == before


def test_benchmarks_too_large_to_hold_are_refused(monkeypatch):
    with pytest.raises(twinsift.ResourceError, match="10 MB of benchmarks"):
        twinsift.decontaminate(PAGES, benchmark=["word " * 2_000_000], memory="500MB")
    monkeypatch.setattr(benchmarks, "MAX_BENCHMARK_BYTES", 100)
    with pytest.raises(twinsift.InputError, match="more than the limit"):
        twinsift.decontaminate(PAGES, benchmark=QUIZ)
