import csv
import gzip
import json
import random
import runpy
from itertools import combinations

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import twinsift
from tests.batch.runtime.test_dask_runner import dask_cluster
from tests.support.texts import ALPHABETS, article, read_jsonl, write_jsonl
from twinsift._batch.passages import candidates, run
from twinsift._batch.runtime.workfile import Folder

SPANS = ["id_a", "start_a", "end_a", "id_b", "start_b", "end_b"]


def planted(count=60):
    """Texts, of which a third have a paragraph of an earlier one; and those pairs with it."""
    rng, texts, copies = random.Random(0), [], {}
    for number in range(count):
        language = list(ALPHABETS)[number % 4]
        texts.append([f"{article(rng, 70, language).capitalize()}." for _ in range(6)])
        if number >= 2 * count // 3:
            source = number - 2 * count // 3
            texts[-1][rng.randrange(6)] = copies[number, source] = rng.choice(texts[source])
    return ["\n".join(paragraphs) for paragraphs in texts], copies


TEXTS, COPIES = planted()


def pairs_of(table):
    return list(zip(table["id_a"].to_pylist(), table["id_b"].to_pylist(), strict=True))


def test_the_search_finds_what_aligning_all_pairs_finds():
    found = twinsift.passages(TEXTS, with_text=True)
    assert pairs_of(found) == list(COPIES)
    for row in found.to_pylist():
        for side in "ab":
            quoted = TEXTS[row[f"id_{side}"]][row[f"start_{side}"] : row[f"end_{side}"]]
            assert quoted == row[f"text_{side}"] == COPIES[row["id_a"], row["id_b"]]
    every = sorted((a, b) for b, a in combinations(range(len(TEXTS)), 2))
    assert twinsift.passages(TEXTS, pairs=every, with_text=True) == found


def test_against_lists_only_what_the_two_corpora_share():
    found = twinsift.passages([*TEXTS[40:], TEXTS[50]], against=[*TEXTS[:10], TEXTS[39], TEXTS[39]])
    assert pairs_of(found) == [(number, number) for number in range(10)]
    assert twinsift.passages(TEXTS[40:], against=TEXTS[:10], pairs=[(3, 3)]) == found.slice(3, 1)


def test_a_common_passage_is_listed_with_its_first_and_last_holder():
    rng = random.Random(1)
    disclaimer = article(rng, 40)
    texts = [f"{article(rng, 50)} {disclaimer}" for _ in range(300)]
    expected = [(a, b) for a in range(300) for b in (range(a) if a <= 16 else (0, a - 1))]
    assert pairs_of(twinsift.passages(texts)) == expected
    assert pairs_of(twinsift.passages(texts[1:], against=texts[:1])) == [(a, 0) for a in range(299)]


def test_short_passages_are_found_when_asked_for():
    rng = random.Random(2)
    phrases = [article(rng, 7) for _ in range(50)]
    texts = [f"{article(rng)} {phrase} {article(rng)}" for phrase in phrases * 2]
    assert not len(twinsift.passages(texts))
    assert pairs_of(twinsift.passages(texts, min_letters=40)) == [(n + 50, n) for n in range(50)]


@pytest.mark.parametrize("texts", [[], [""], ["", "…"], ["short", "short"]])
def test_nothing_shared_is_a_table_without_rows(texts):
    for options in ({}, {"against": TEXTS[:2]}, {"against": []}, {"pairs": []}):
        found = twinsift.passages(texts, with_text=True, **options)
        assert (len(found), found.column_names[:6]) == (0, SPANS)


@pytest.fixture
def folder(tmp_path):
    rows = [{"id": f"d{number}", "text": text} for number, text in enumerate(TEXTS)]
    (folder := tmp_path / "corpus").mkdir()
    write_jsonl(folder / "1.jsonl", [*rows[:15], {"id": "none", "text": None}])
    pq.write_table(pa.Table.from_pylist(rows[15:45]), folder / "2.parquet")
    lines = "".join(json.dumps(row) + "\n" for row in rows[45:])
    (folder / "3.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    return folder


def test_the_rows_do_not_depend_on_how_the_work_is_cut(folder, monkeypatch):
    whole = twinsift.passages(folder, with_text=True)
    assert pairs_of(whole) == [(f"d{a}", f"d{b}") for a, b in COPIES]
    for name in ("_LEAST_TASK_PAIRS", "_ALIGNED_BYTES", "_LONG_TEXT_BYTES", "_QUOTED_BYTES"):
        monkeypatch.setattr(run, name, 3)
    monkeypatch.setattr(candidates, "_PAIRS_AT_ONCE", 100)
    monkeypatch.setattr(candidates, "_PIECE_KEYS", 1)
    monkeypatch.setattr("twinsift._batch.stages.bucket._TASK_KEYS", 5000)
    assert twinsift.passages(folder, with_text=True, workers=3) == whole
    assert twinsift.passages(folder, with_text=True, work_dir="memory://passages") == whole


def test_a_stopped_run_resumes_unless_its_settings_changed(folder, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(Folder, "remove", lambda self: None)
        first = twinsift.passages(folder, work_dir=tmp_path / "work")
    assert len(twinsift.passages(folder, work_dir=tmp_path / "work", pairs=[("d40", "d0")])) == 1
    assert not len(twinsift.passages(folder, work_dir=tmp_path / "work", min_letters=2000))
    monkeypatch.delattr(Folder, "create")
    assert twinsift.passages(folder, work_dir=tmp_path / "work") == first


def test_a_cluster_gives_the_same_rows(folder, tmp_path):
    with dask_cluster(tmp_path, workers=1) as (client, _):
        remote = {"scheduler": client.scheduler.address, "work_dir": tmp_path / "work"}
        for options in ({}, {"pairs": [("d0", "d40")]}):
            here = twinsift.passages(folder, **options)
            assert twinsift.passages(folder, **options, **remote) == here


@pytest.mark.parametrize("ids", [("=a", "b", "c"), ("x", "x", "x"), (None, None, None)])
@pytest.mark.parametrize("command", [("dedup", "--duplicates"), ("pairs", "-o")])
def test_our_own_lists_name_their_documents_whatever_the_ids(cli, tmp_path, ids, command):
    rows = [{"id": key, "text": TEXTS[n]} for key, n in zip(ids, (0, 1, 0), strict=True)]
    corpus, listed = write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "list.csv"
    assert cli(command[0], corpus, command[1], listed).status == 0
    output = tmp_path / "out.jsonl"
    assert cli("passages", corpus, "--pairs", listed, "-o", output, "--json").json["passages"] == 1
    [row] = read_jsonl(output)
    assert {row["row_a"], row["row_b"]} == {1, 3}
    assert (row["start_a"], row["end_a"], row["similarity"]) == (0, len(TEXTS[0]), 1)


def test_listed_pairs_keep_their_order_and_sides_and_count_once():
    listed = [(5, 45), (41, 1), (7, 7), (5, 45), (2, 3)]
    assert pairs_of(twinsift.passages(TEXTS, pairs=listed)) == listed[:2]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("a", "b"), ("a", "z")], "Row 2 of the pairs names 'z', but no document"),
        ([("a", "c")], "id of several documents"),
        ([("a", None)], "has no id_b"),
        ([("a",)], r"must be \(id_a, id_b\)"),
        ([{"left": "a", "right": "b"}], "no columns id_a and id_b"),
    ],
)
def test_a_wrong_list_is_explained(pairs, message):
    with pytest.raises(twinsift.InputError, match=message):
        twinsift.passages([{"id": key, "text": "words"} for key in "abcc"], pairs=pairs)


def test_the_command_sets_bad_rows_aside_and_spares_its_list(cli, tmp_path):
    corpus, output = write_jsonl(tmp_path / "in.jsonl", TEXTS), tmp_path / "out.csv"
    corpus.write_text("{broken\n" + corpus.read_text())
    assert cli("passages", corpus, "-o", output).status == 1
    aside = "--bad-rows", tmp_path / "bad.csv"
    summary = cli("passages", corpus, "-o", output, *aside, "--json").json
    assert (summary["passages"], summary["documents"], summary["bad_rows"]) == (20, 60, 1)
    assert cli("passages", corpus, "--pairs", output, "-o", output, *aside).status == 2
    assert "from 40 to" in cli("passages", corpus, "-o", output, "--min-letters", 5).err


def test_plagiarised_passages_are_found(shared):
    score = runpy.run_path(str(shared / "tools/plagdet.py"))["score"]
    truth, pairs = (
        list(csv.DictReader((shared / f"data/reuse/passages.{name}.csv").read_text().splitlines()))
        for name in ("passages", "pairs")
    )
    found = twinsift.passages(shared / "data/reuse/passages.jsonl.gz", pairs=pairs)
    assert score(truth, pairs, found.to_pylist())["plagdet"] > 0.88


def test_listed_pairs_without_a_passage_are_counted(cli, tmp_path):
    long = " ".join(f"word{n}" for n in range(40))
    (corpus := tmp_path / "a.txt").write_text(f"{long}\n{long}\nrain\nRain!\n")
    (listed := tmp_path / "pairs.csv").write_text("id_a,id_b\n1,0\n3,2\n")
    message = cli("passages", corpus, "--pairs", listed, "-o", tmp_path / "out.csv").err
    assert "1 passage in 1 pair" in message
    assert "with no passage that is long enough: 1." in message
