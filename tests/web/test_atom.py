"""The Atom feed's ids, publishers and 304 answers."""

import io
import shutil
import time
from pathlib import Path

import feedparser
import pytest
from fastapi.testclient import TestClient

from tests.support.newsroom import add
from tests.support.serving import serving
from twinsift._store.backup import backup
from twinsift._store.db.documents import NewDocument
from twinsift._store.engine import Engine
from twinsift._web.app import create_app

RAIN = NewDocument(id="a/1", text="Rain at noon")


def feed_of(engine):
    client = TestClient(create_app(engine), base_url="http://127.0.0.1")
    return feedparser.parse(io.BytesIO(client.get("/feed.atom").content))


def ids_of(engine):
    feed = feed_of(engine)
    return {feed.feed.id, *(entry.id for entry in feed.entries)}


def test_ids_differ_between_stores_and_stay_in_a_backup(engine, tmp_path):
    add(engine, [RAIN])
    backup(engine, tmp_path / "backup")
    with Engine(tmp_path / "other", create=True) as other, Engine(tmp_path / "backup") as copy:
        add(other, [RAIN])
        assert len(ids_of(engine) | ids_of(other)) == 4
        assert ids_of(copy) == ids_of(engine)


def test_entries_from_format_1_keep_their_ids(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "store/samples/format-1.zip", tmp_path)
    with Engine(tmp_path / "store") as engine:
        add(engine, [RAIN, NewDocument(id="en-2", text="Corrected")], update=True)
        new, *old = (entry.id for entry in feed_of(engine).entries)
    assert not new.startswith("urn:twinsift:article:")
    assert all(id.startswith("urn:twinsift:article:") for id in old)
    assert "urn:twinsift:article:en-2" in old


def test_entries_name_their_publishers(engine):
    feed = "https://harbour.example/rss"
    with engine.write() as writer:
        writer.feeds.subscribe(feed, feed, "Harbour News")
    given = [
        {"source": feed, "url": "https://harbour.example/1"},
        {"source": feed, "url": "https://www.other.example/1"},
        {"source": "<Wire>", "metadata": {"authors": ["Ana"]}},
        {},
    ]
    add(engine, [NewDocument(text=f"Text {n}", **fields) for n, fields in enumerate(given)])
    named = [(e.get("source", {}).get("title"), e.get("author")) for e in feed_of(engine).entries]
    assert named[::-1] == [
        ("Harbour News", "Harbour News"),
        ("other.example", "other.example"),
        ("<Wire>", "Ana"),
        (None, None),
    ]


def test_a_feed_reader_gets_304_until_the_feed_changes(pairs):
    with serving(create_app(pairs)) as url:
        first = feedparser.parse(f"{url}/feed.atom")
        known = {"etag": first.etag, "modified": first.modified}
        assert feedparser.parse(f"{url}/feed.atom", **known).status == 304
        with pairs.write() as writer:
            writer.remove(["far-a"])
        assert feedparser.parse(f"{url}/feed.atom", **known).status == 200


@pytest.mark.parametrize(
    ("given", "status"), [("{}", 304), ('"a", W/{}', 304), ("*", 304), ('"a"', 200)]
)
def test_if_none_match_outranks_the_date(client, given, status):
    first = client.get("/feed.atom").headers
    sent = {
        "If-None-Match": given.format(first["etag"]),
        "If-Modified-Since": first["last-modified"],
    }
    answer = client.get("/feed.atom", headers=sent)
    assert (answer.status_code, answer.headers["etag"]) == (status, first["etag"])
    assert bool(answer.content) == (status == 200)


def test_a_date_hides_no_change_even_in_the_same_second(engine, client, monkeypatch):
    def since(date):
        return client.get("/feed.atom", headers={"If-Modified-Since": date})

    monkeypatch.setattr(time, "time", lambda: 2e9)
    first = client.get("/feed.atom").headers["last-modified"]
    assert since(first).status_code == 304
    add(engine, [RAIN])
    assert since(first).status_code == 200
    monkeypatch.setattr(time, "time", lambda: 2e9 + 5)
    assert since(since(first).headers["last-modified"]).status_code == 304
    for wrong in ("soon", "Mon, 01 Jan 2300 00:00:00 GMT", "Mon, 01 Jan 99999999999 00:00:00 GMT"):
        assert since(wrong).status_code == 200
