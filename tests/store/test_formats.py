"""Stores that earlier and later releases wrote. `make_sample.py` made those in samples/."""

import shutil
import sqlite3
from pathlib import Path

import pytest

from tests.support.stores import removals, run_sql
from tests.support.texts import read_jsonl
from twinsift import Store, StoreError
from twinsift._categories.assign import categorise_pending
from twinsift._review.undo import undo
from twinsift._store.db import database
from twinsift._store.engine import Engine

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(params=range(1, database.FORMAT_VERSION + 1), ids="format-{}".format)
def sample(request, tmp_path):
    """A store, beside what its own release exported from it and found in it."""
    shutil.unpack_archive(SAMPLES / f"format-{request.param}.zip", tmp_path)
    return tmp_path / "store"


def assert_whole(sample):
    documents, matches = (
        read_jsonl(sample.with_name(f"{n}.jsonl")) for n in ("documents", "matches")
    )
    columns = ["id", "match", "method", "reason", "similarity"]
    with Store(sample, create=False) as store:
        assert store.info()["format_version"] == database.FORMAT_VERSION
        assert store.export().select(list(documents[0])).to_pylist() == documents
        found = store.query(sample.with_name("queries.jsonl")).select(columns).to_pylist()
        assert found == [pytest.approx({name: row[name] for name in columns}) for row in matches]
        # Keys of another version were rebuilt for the query, so these must agree with the texts.
        assert store.check() == {"ok": True, "documents": 24, "problems": [], "rebuilt": False}


def schema_of(folder):
    return run_sql(folder, "SELECT name, sql FROM sqlite_master ORDER BY name")


def test_a_saved_store_opens_whole_and_still_matches(sample):
    assert_whole(sample)


def test_a_saved_store_ends_up_with_the_schema_of_a_new_one(sample, tmp_path):
    """If this fails, a released script was edited. Put the change in schema/N/ instead."""
    for folder in (sample, tmp_path / "new"):
        Store(folder).close()
    assert schema_of(sample) == schema_of(tmp_path / "new")


def test_a_saved_store_takes_changes_and_keeps_its_moderators_word(sample):
    with Store(sample, create=False) as store:
        methods = [each["method"] for each in store.info()["methods"]]
        assert methods == ["minhash", "containment", "tfidf", "simhash", "exact"]
        removed, ruled = read_jsonl(sample.with_name("queries.jsonl"))[1], store.get("ru-2")
        assert store.get(removed["id"]) is None
        store.remove("ru-2")
        again = [removed, ruled, ruled | {"id": "copy"}]
        found = {id: of for id, (of, _) in removals(store.add(again)).items()}
        assert found == {"zh-1": "zh-2", "copy": "ru-2"}


def test_a_saved_store_keeps_its_feed_mapping_and_categories(sample, cli, tmp_path):
    (feed,) = cli("feeds", "list", sample, "--json").json["feeds"]
    assert (feed["title"], feed["items"], feed["pages_waiting"]) == ("Harbour News", 3, 1)
    arrivals = tmp_path / "arrivals.csv"
    arrivals.write_text(
        "id,tags,text\nmapped,council,A vote\nmodelled,,The team won the match with a late goal\n"
    )
    assert cli("store", "add", sample, arrivals).status == 0
    with Store(sample) as store:
        categorised = [store.get(id)["categories"] for id in ("mapped", "modelled", "en-2")]
    assert categorised == [["local"], ["sport"], ["culture"]]


def test_a_saved_stores_categories_stay_when_its_model_runs_and_its_actions_undo(sample):
    with Engine(sample) as engine:
        categorise_pending(engine)
        assert_whole(sample)
        with engine.write() as writer:
            choice, decision = writer.history.newest(100, 100)
            undo(writer, choice.number)
            undo(writer, decision.number)
        categorise_pending(engine)
        with engine.read() as reader:
            [assignment] = reader.assignments.get([reader.number_of("en-2")])
            assert (assignment.state, len(assignment.suggestions)) == ("waiting", 3)
            assert (reader.get("en-2").categories, reader.get("ru-2").duplicate_of) == ([], "ru-1")


def test_an_older_format_is_migrated_whole_or_not_at_all(sample, tmp_path, monkeypatch):
    Store(sample).close()
    before, version = schema_of(sample), database.FORMAT_VERSION + 1
    script = tmp_path / f"schema/{version}/core.sql"
    script.parent.mkdir(parents=True)
    monkeypatch.setattr(database, "_SCHEMA", script.parents[1])
    monkeypatch.setattr(database, "FORMAT_VERSION", version)
    script.write_text("CREATE TABLE later (x); SELECT no_such_function();")
    with pytest.raises(sqlite3.OperationalError):
        Store(sample)
    assert schema_of(sample) == before
    script.write_text("CREATE TABLE later AS SELECT id FROM documents;")
    assert_whole(sample)
    assert run_sql(sample, "SELECT count(*) FROM later") == [(24,)]


def test_a_newer_format_is_refused_by_name_and_left_untouched(sample):
    run_sql(sample, "PRAGMA user_version = 99")
    before = (sample / "store.sqlite").read_bytes()
    with pytest.raises(StoreError, match=r"has format version 99.*Upgrade twinsift"):
        Store(sample)
    assert (sample / "store.sqlite").read_bytes() == before


def test_decisions_of_format_1_take_copies_along_and_undo_exactly(tmp_path):
    """That release left weak-copy under weak-a, and near-copy kept."""
    shutil.unpack_archive(SAMPLES / "format-1-decisions.zip", tmp_path)

    def clusters():
        with Store(tmp_path / "store") as store:
            assert store.check()["ok"]
            return {id: of for id, (of, _) in removals(store.export()).items()}

    weak, near = ("weak-copy", "weak-late"), ("near-b", "near-copy")
    assert clusters() == dict.fromkeys(weak, "weak-b") | dict.fromkeys(near, "near-a")
    with Engine(tmp_path / "store") as engine, engine.write() as writer:
        for action in (1, 2):
            undo(writer, action)
    assert clusters() == dict.fromkeys(("weak-b", *weak), "weak-a") | {"near-copy": "near-b"}
