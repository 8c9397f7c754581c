import csv
import json
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from tests.support.labelled import labelled
from tests.support.texts import read_jsonl, write_jsonl
from twinsift._categories.assign import categorise_pending, moderate
from twinsift._store.engine import Engine


@pytest.fixture
def categories(cli, model, tmp_path, monkeypatch):
    """Runs a subcommand in a folder that holds model.npz, train.jsonl and new.jsonl."""
    monkeypatch.chdir(tmp_path)
    model.save("model.npz")
    write_jsonl(tmp_path / "train.jsonl", labelled(150))
    write_jsonl(tmp_path / "new.jsonl", labelled(30, seed=1))
    return partial(cli, "categories")


def test_the_commands_agree_with_python(categories, model, tmp_path):
    fresh, saved = labelled(30, seed=1), ("--model", "own.npz", "--json")
    assert categories("train", "train.jsonl", *saved).json == model.summary | {"bad_rows": 0}
    counts = categories("suggest", "new.jsonl", "-o", "out.jsonl", *saved).json
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert rows == model.suggest(fresh).to_pylist()
    assert counts["automatic"] == 30 - counts["waiting"] == sum(bool(r["automatic"]) for r in rows)
    figures = categories("evaluate", "new.jsonl", *saved).json
    assert figures == model.evaluate(fresh) | {"bad_rows": 0}
    assert categories("evaluate", *saved).json["categories"] == model.summary["categories"]


def test_tables_as_csv(categories, tmp_path):
    categories("suggest", "new.jsonl", "--model", "model.npz", "-o", "out.csv")
    first = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert json.loads(first["categories"])[0] == "arts"
    categories("evaluate", "new.jsonl", "--model", "model.npz", "-o", "rates.csv")
    rows = csv.DictReader((tmp_path / "rates.csv").read_text("utf-8-sig").splitlines())
    assert {row["category"]: float(row["recall"]) for row in rows} == dict.fromkeys(
        ["arts", "money", "sport"], 1
    )


def test_names_cannot_drive_the_terminal(categories, tmp_path):
    write_jsonl(tmp_path / "odd.jsonl", labelled(40, categories=["\x1b[2Jarts", "sport"]))
    categories("train", "odd.jsonl", "--model", "odd.npz", "--features", "lda", "--topics", 2)
    for command in ("evaluate", "topics"):
        shown = categories(command, "--model", "odd.npz").out
        assert "\\x1b[2Jarts" in shown
        assert "\x1b" not in shown


@pytest.mark.parametrize(
    "line",
    [
        "train train.jsonl --model out.npz",
        "suggest train.jsonl --model model.npz -o out.csv",
        "evaluate train.jsonl --model model.npz -o out.csv",
    ],
)
def test_a_bad_row_stops_the_job_unless_set_aside(categories, tmp_path, line):
    with (tmp_path / "train.jsonl").open("a") as file:
        file.write("{broken\n")
    failed = categories(*line.split())
    assert (failed.status, "line 151" in failed.err) == (1, True)
    assert not list(tmp_path.glob("out.*"))
    done = categories(*line.split(), "--bad-rows", "bad.jsonl")
    assert done.status == 0
    assert done.err.endswith("\n1 bad row set aside in bad.jsonl.\n")
    assert [row["line"] for row in read_jsonl(tmp_path / "bad.jsonl")] == [151]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train train.jsonl", 2, "--model FILE"),
        ("train train.jsonl --model train.jsonl", 2, "is an input"),
        ("train train.jsonl --model own.npz --label section", 1, "no column 'section'"),
        ("train train.jsonl --model own.npz --title head", 1, "no column 'head'"),
        ("suggest new.jsonl --model model.npz -o new.jsonl", 2, "is an input"),
        ("suggest new.jsonl --model absent.npz -o out.csv", 1, "Cannot read absent.npz"),
        ("evaluate new.jsonl --model train.jsonl", 1, "not a category model"),
        ("evaluate --model model.npz --bad-rows bad.csv", 2, "needs an INPUT"),
        ("topics --model model.npz", 2, "--features lda"),
    ],
)
def test_mistakes_are_named(categories, line, status, message):
    outcome = categories(*line.split())
    assert outcome.status == status
    assert message in outcome.err


@pytest.mark.parametrize("name", ["bare.csv", "bare.xlsx"])
def test_a_table_without_labels_is_refused_for_that_column(categories, name):
    frame = pd.DataFrame({"id": ["a"], "text": ["A late goal."]})
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
    assert "no column 'categories'" in categories("train", name, "--model", "own.npz").err


@pytest.fixture
def categorised(cli, categories, tmp_path):
    """Makes a store of 120 articles without categories, and tells which have the right one."""
    rows = labelled(120, seed=2)
    write_jsonl(tmp_path / "bare.jsonl", [{"id": r["id"], "text": r["text"]} for r in rows])
    assert cli("store", "add", "store", "bare.jsonl").status == 0

    def right():
        cli("store", "export", "store", "-o", "export.jsonl")
        stored = read_jsonl(tmp_path / "export.jsonl")
        return [a["categories"] == b["categories"] for a, b in zip(stored, rows, strict=True)]

    return right


def test_a_store_learns_from_its_moderators(categories, categorised):
    assert "no moderated articles" in categories("train", "store").err
    assert "no model yet" in categories("evaluate", "--model", "store").err
    with Engine("store") as engine:
        categorise_pending(engine)
        with engine.read() as reader:
            decided = [(reader.get(r["id"]).number, r["categories"]) for r in labelled(90, seed=2)]
        with engine.write() as writer:
            for number, names in decided:
                moderate(writer, number, names)
    assert not any(categorised()[90:])
    assert categories("train", "store", "--json").json["articles"] == 90
    assert sum(categorised()[90:]) >= 25
    assert categories("evaluate", "store", "--model", "model.npz", "--json").json["accuracy"] == 1


def test_a_model_trained_into_a_store_is_applied_at_once(categories, categorised):
    assert categories("train", "train.jsonl", "--model", "store").status == 0
    assert sum(categorised()) >= 110
    assert categories("suggest", "store", "--model", "store", "-o", "out.csv").status == 2


def test_rows_without_ids_are_numbered_as_dedup_numbers_them(cli, model, tmp_path):
    model.save(tmp_path / "model.npz")
    files = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for file in files:
        file.write_text('{"text": "rain"}\nbroken\n{"text": "rain"}\n')
    out, bad = tmp_path / "out.jsonl", ("--bad-rows", tmp_path / "bad.csv")
    assert cli("dedup", *files, "--duplicates", out, *bad).status == 0
    assert [row["id"] for row in read_jsonl(out)] == [2, 3, 5]
    cli("categories", "suggest", *files, "--model", tmp_path / "model.npz", "-o", out, *bad)
    assert [row["id"] for row in read_jsonl(out)] == [0, 2, 3, 5]


def test_training_says_when_it_replaces_the_model_of_a_store(cli, tmp_path):
    labelled = Path(__file__).parents[2] / "examples/labelled.csv"
    assert cli("store", "add", tmp_path / "desk", labelled).status == 0
    messages = [
        cli("categories", "train", labelled, "--model", tmp_path / "desk").err for _ in "ab"
    ]
    assert ["replaces the earlier model" in message for message in messages] == [False, True]
