"""GET /api/changes, as a program that keeps a copy of the store uses it."""

import json
import random
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

from tests.support.feeds import later  # noqa: F401
from tests.support.newsroom import add, pair_documents
from tests.support.stores import rows, run_sql
from tests.support.texts import article, read_jsonl
from twinsift import Store
from twinsift._categories.assign import categorise_pending
from twinsift._categories.mappings import set_mapping
from twinsift._review.categories import Choice, choose
from twinsift._store import changes, integrity, maintenance
from twinsift._store.backup import backup
from twinsift._store.db.documents import NewDocument
from twinsift._store.db.history import Moderator
from twinsift._store.engine import Engine
from twinsift._web.app import create_app
from twinsift.errors import InputError

BY = Moderator("browser", "Ann")
DAY = 86400


class Follower:
    def __init__(self):
        self.copy, self.cursor = {}, None

    def ask(self, client, **parameters):
        after = {"after": self.cursor} if self.cursor else {}
        return client.get("/api/changes", params=after | parameters)

    def page(self, client, **parameters):
        answer = self.ask(client, **parameters).raise_for_status().json()
        for result in answer["results"]:
            if result["document"]:
                self.copy[result["id"]] = result["document"]
            else:
                self.copy.pop(result["id"], None)
        self.cursor = answer["cursor"]
        return answer

    def catch_up(self, client, **parameters):
        """What it was told, in order."""
        told, more = [], True
        while more:
            answer = self.page(client, **parameters)
            told += [(each["id"], *each["changes"]) for each in answer["results"]]
            more = answer["more"]
        return told


@pytest.fixture
def follower():
    return Follower()


@contextmanager
def opened(folder):
    with Engine(folder) as engine:
        yield TestClient(create_app(engine), base_url="http://127.0.0.1")


def exported(folder):
    with Store(folder) as store:
        documents = store.export().to_pylist()
    return {d["id"]: d | {"metadata": json.loads(d["metadata"] or "{}")} for d in documents}


def add_named(engine, *ids):
    add(engine, [NewDocument(id=id, text=f"All about {id}") for id in ids])


def remove(engine, *ids):
    with engine.write() as writer:
        writer.remove(ids)


def test_each_kind_of_change_is_told_once(pairs, client, follower):
    assert follower.catch_up(client, limit=3) == [(d.id, "added") for d in pair_documents()]
    add(pairs, [NewDocument(id="far-a", text="Another text")], update=True)
    with pairs.write() as writer:
        decision = writer.decide("weak-a", "weak-b", same=False)
    with pairs.write() as writer:
        choose(writer, Choice(writer.number_of("near-a"), 0, ["Sport"]), BY)
    remove(pairs, "copy-a")
    assert follower.catch_up(client) == [
        ("far-a", "corrected"),
        ("weak-b", "judged"),
        ("near-a", "categorised"),
        ("copy-a", "removed"),
        ("copy-b", "judged"),
    ]
    with pairs.write() as writer:
        writer.undo(decision)
    assert follower.catch_up(client) == [("weak-b", "judged")]
    assert follower.copy == exported(pairs.folder)


def test_only_what_differs_is_told(pairs, client, follower):
    follower.catch_up(client)
    cursor = follower.cursor
    add(pairs, pair_documents())
    maintenance.compact(pairs)
    maintenance.set_threshold(pairs, 0.71)
    with suppress(InputError), pairs.write() as writer:
        writer.remove(["far-a"])
        writer.remove(["unknown"])
    assert (follower.catch_up(client), follower.cursor) == ([], cursor)
    maintenance.set_threshold(pairs, 0.8)
    assert follower.catch_up(client) == [("weak-b", "judged")]


def test_a_document_that_changes_before_its_page_is_still_told_as_added(engine, client, follower):
    add_named(engine, "a", "b", "c", "d")
    add(engine, [NewDocument(id="a", text="Corrected")], update=True)
    assert follower.catch_up(client, limit=1)[-1] == ("a", "added", "corrected")


def test_an_id_that_returns_is_removed_and_then_added(engine, client, follower):
    add_named(engine, "a")
    follower.catch_up(client)
    with engine.write() as writer:
        writer.remove(["a"])
        writer.add([NewDocument(id="a", text="Back"), NewDocument(id="b", text="Briefly here")])
        writer.remove(["b"])
    assert follower.catch_up(client, limit=1) == [("a", "removed"), ("a", "added")]
    assert follower.copy == exported(engine.folder)


def test_now_skips_the_past(pairs, client, follower):
    assert follower.page(client, after="now")["results"] == []
    add_named(pairs, "a")
    assert follower.catch_up(client) == [("a", "added")]


def test_a_page_ends_at_its_size_but_holds_one_document(engine, client, follower, monkeypatch):
    monkeypatch.setattr(changes, "PAGE_BYTES", 1000)
    add(engine, [NewDocument(id="long", text="word " * 400)])
    add(engine, [NewDocument(id=id, text=id, metadata={"note": "я" * 300}) for id in "abc"])
    pages = [follower.page(client) for _ in range(3)]
    assert [[each["id"] for each in p["results"]] for p in pages] == [["long"], ["a", "b"], ["c"]]
    assert [page["more"] for page in pages] == [True, True, False]


def test_a_store_of_format_1_starts_with_all_its_documents(tmp_path, follower):
    shutil.unpack_archive(Path(__file__).parents[1] / "store/samples/format-1.zip", tmp_path)
    with opened(tmp_path / "store") as client:
        told = follower.catch_up(client, limit=5)
    assert told == [(d["id"], "added") for d in read_jsonl(tmp_path / "documents.jsonl")]
    assert follower.copy == exported(tmp_path / "store")


@pytest.mark.parametrize("query", ["after=7", "after=%00", "limit=0", "limit=1001", "cursor=now"])
def test_a_wrong_request_is_refused(client, query):
    assert client.get(f"/api/changes?{query}").status_code == 422


def assert_gone(answer, cause):
    assert (answer.status_code, cause in answer.json()["detail"]) == (410, True)


def test_a_cursor_of_another_store_or_an_altered_one_is_refused(pairs, client, follower, tmp_path):
    follower.page(client, limit=2)
    Store(tmp_path / "other").close()
    with opened(tmp_path / "other") as other:
        assert_gone(follower.ask(other), "another store")
    assert_gone(follower.ask(client, after=follower.cursor.replace("-2-", "-3-")), "altered")


def test_a_restored_backup_refuses_the_cursors_that_are_newer(pairs, client, tmp_path):
    earlier, newer, partway = Follower(), Follower(), Follower()
    earlier.catch_up(client)
    shutil.copytree(pairs.folder, tmp_path / "copy")
    backup(pairs, tmp_path / "backup")
    add(pairs, [NewDocument(id="strong-a", text="Corrected")], update=True)
    newer.catch_up(client)
    # Its position is within the backup, but it has passed the place where strong-a is there.
    partway.page(client, limit=2)
    for folder in (tmp_path / "copy", tmp_path / "backup"):
        with opened(folder) as restored, Store(folder) as store:
            for count in range(4):
                assert_gone(newer.ask(restored), "restored")
                assert_gone(partway.ask(restored), "restored")
                store.add(rows([f"Later {count}"], count))
            assert len(earlier.ask(restored).json()["results"]) == 4


@pytest.mark.parametrize(
    "job", [maintenance.compact, lambda e: maintenance.expire(e, "999d", "added")]
)
def test_old_removals_are_forgotten_and_only_those_who_missed_them_refused(
    engine,
    client,
    later,  # noqa: F811
    job,
):
    behind, idle, fresh = Follower(), Follower(), Follower()
    add_named(engine, "a", "b", "c", "d")
    behind.catch_up(client)
    remove(engine, "d")
    idle.catch_up(client)
    later(89 * DAY)
    job(engine)
    assert len(behind.ask(client).json()["results"]) == 1
    fresh.page(client, limit=1)
    later(2 * DAY)
    job(engine)
    assert run_sql(engine.folder, "SELECT count(*) FROM change_log") == [(3,)]
    assert run_sql(engine.folder, "SELECT count(*) FROM commits") == [(1,)]
    assert_gone(behind.ask(client), "90 days")
    add_named(engine, "e")
    for follower in (idle, fresh, Follower()):
        follower.catch_up(client, limit=1)
        assert follower.copy == exported(engine.folder)


class Editor:
    """Random edits among few ids and similar texts, so that they bear on each other."""

    def __init__(self, seed):
        self.rng, self.decisions = random.Random(seed), []
        self.texts = [article(self.rng, 60) for _ in range(5)]

    def id(self):
        return f"d{self.rng.randrange(30)}"

    def document(self):
        rng = self.rng
        return {
            "id": self.id(),
            "text": f"{rng.choice(self.texts)} {article(rng, rng.randint(1, 20))}",
            "title": rng.choice(["Rain", "Снег", None]),
            "tags": [rng.choice(["x", "y"])],
        }

    def over_http(self, client):
        if self.rng.random() < 0.3:
            answer = client.delete(f"/api/documents/{self.id()}")
        else:
            documents = [self.document() for _ in range(self.rng.randint(1, 4))]
            answer = client.post("/api/documents", json={"documents": documents, "update": True})
        assert answer.status_code in (200, 404)

    def in_this_process(self, engine):
        rng, a, b = self.rng, self.id(), self.id()
        new = NewDocument(id=a, text=self.document()["text"], title=b)
        edits = [
            lambda w: self.decisions.append(w.decide(a, b, same=rng.random() < 0.5)),
            lambda w: w.undo(*self.decisions[-1:]),
            lambda w: choose(w, Choice(w.number_of(a), 0, [rng.choice("ABC")]), BY),
            lambda w: set_mapping(w, None, rng.choice("xy"), [rng.choice("DEF")]),
            lambda w: w.set_threshold(rng.choice([0.6, 0.7, 0.8])),
            lambda w: w.revise(new),
            lambda w: w.set_details(new),
            lambda w: w.link(a, b),
            lambda w: w.expire(w.documents([w.number_of(a)])[0].added) if rng.random() < 0.2 else 0,
        ]
        with suppress(InputError), engine.write() as writer:
            rng.choice(edits)(writer)
        categorise_pending(engine)


@pytest.mark.parametrize("seed", range(3))
def test_a_follower_agrees_with_the_export_after_every_edit(engine, client, follower, seed):
    editor = Editor(seed)
    for _ in range(40):
        editor.over_http(client)
        editor.in_this_process(engine)
        follower.catch_up(client, limit=7)
        assert follower.copy == exported(engine.folder)


@contextmanager
def killed_server(folder):
    command = [sys.executable, "-m", "twinsift", "serve", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with closing(httpx.Client(base_url=url, trust_env=False, timeout=120)) as client:
                yield client, server.kill
        finally:
            server.kill()


def test_a_follower_ends_with_the_export_through_edits_and_kills(engine, follower, cli, tmp_path):
    editor, told = Editor(19), set()
    for round in range(4):
        with killed_server(engine.folder) as (client, kill):
            for _ in range(20):
                editor.over_http(client)
                editor.in_this_process(engine)
                page = follower.page(client, limit=editor.rng.randint(1, 12))
                told.update(kind for each in page["results"] for kind in each["changes"])
            # The kill lands among writes and reads, while the follower is behind.
            writing = Editor(round)
            threading.Timer(writing.rng.uniform(0.01, 0.2), kill).start()
            with suppress(httpx.TransportError):
                while True:
                    writing.over_http(client)
                    follower.page(client, limit=2)
        editor.in_this_process(engine)
        if round == 1:
            maintenance.compact(engine)
    with killed_server(engine.folder) as (client, _):
        follower.catch_up(client, limit=5)
    assert cli("store", "export", engine.folder, "-o", tmp_path / "all.jsonl").status == 0
    assert follower.copy == {
        row["id"]: row | {"metadata": json.loads(row["metadata"] or "{}")}
        for row in read_jsonl(tmp_path / "all.jsonl")
    }
    assert told == {"added", "corrected", "judged", "categorised", "removed"}
    assert integrity.check(engine)["ok"]
