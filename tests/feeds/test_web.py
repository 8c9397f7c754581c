import io
import json

import feedparser
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sites import Reply, page
from twinsift._categories.mappings import set_mapping
from twinsift._feeds.parse import timeout
from twinsift._store.db.documents import NewDocument
from twinsift._store.engine import Engine
from twinsift._web.app import create_app


@pytest.fixture
def engine(tmp_path):
    with Engine(tmp_path / "store", create=True) as engine:
        yield engine


def client(engine, **options):
    return TestClient(create_app(engine, **options), base_url="http://127.0.0.1")


def read(engine, url):
    answer = client(engine).get(url)
    assert answer.headers["content-type"] == "application/atom+xml"
    feed = feedparser.parse(io.BytesIO(answer.content))
    assert (feed.version, feed.bozo) == ("atom10", False)
    return feed


def test_a_link_and_then_its_copy(engine, site, story):
    site["/1"] = site["/2"] = page(story(), title="Flood")
    api = client(engine, allow_private=True)
    first = api.post("/api/links", json={"url": site.url("/1"), "categories": ["World"]}).json()
    assert (first["title"], first["categories"], first["reason"]) == ("Flood", ["World"], None)
    second = api.post("/api/links", json={"url": site.url("/2")}).json()
    assert (second["duplicate_of"], second["reason"]) == (first["id"], "same_text")


def test_links_are_guarded_unless_the_server_says_otherwise(engine, site):
    for url, cause in ((site.url("/1", "news.test"), "not a public"), ("file:///x", "http://")):
        answer = client(engine).post("/api/links", json={"url": url, "allow_private": True})
        assert answer.status_code == 422
        assert cause in answer.json()["detail"]
    assert site.asked == []


def test_a_page_that_is_very_slow_to_parse_is_refused(engine, site, story, monkeypatch):
    site["/1"] = Reply("<p>word</p>" * 20_000, headers={"Content-Type": "text/html"})
    site["/2"] = page(story())
    api = client(engine, allow_private=True)
    assert api.post("/api/links", json={"url": site.url("/2")}).status_code == 200
    monkeypatch.setattr(timeout, "MAX_PARSE_SECONDS", 0.02)
    answer = api.post("/api/links", json={"url": site.url("/1")})
    assert (answer.status_code, "to parse" in answer.text) == (422, True)


def test_the_feed_pages_through_kept_articles_of_a_category(engine, story):
    texts = {title: story(20) for title in "abcd"}
    texts["copy"] = texts["a"]
    with engine.write() as writer:
        writer.add(
            [
                NewDocument(id=name, title=name, text=text, categories=["Спорт"] * (name != "c"))
                for name, text in texts.items()
            ]
        )
    assert [entry.title for entry in read(engine, "/feed.atom").entries] == ["d", "c", "b", "a"]
    first = read(engine, "/feed.atom?category=Спорт&limit=2")
    [older] = [link.href for link in first.feed.links if link.rel == "next"]
    last = read(engine, older)
    assert [entry.title for entry in first.entries + last.entries] == ["d", "b", "a"]
    assert [link.rel for link in last.feed.links] == ["self"]
    assert read(engine, "/feed.atom?category=Unknown").entries == []


def test_the_feed_of_a_category_has_all_its_spellings(engine, story):
    given = {"a": ["deals"], "b": ["Deals", "deals"], "c": ["other"], "d": ["Deals"]}
    with engine.write() as writer:
        writer.add([NewDocument(title=t, text=story(20), categories=c) for t, c in given.items()])
    first = read(engine, "/feed.atom?category=DEALS&limit=2")
    [older] = [link.href for link in first.feed.links if link.rel == "next"]
    assert [entry.title for entry in first.entries + read(engine, older).entries] == ["d", "b", "a"]


def test_strangers_text_stays_text_in_the_feed(engine):
    text = '<script>x("&")</script>]]>'
    fields = {"id": text, "title": f"{text}\x00", "categories": [text], "published": 1e300}
    with engine.write() as writer:
        writer.add([NewDocument(text=text, url="javascript:x()", **fields)])
    [entry] = read(engine, "/feed.atom").entries
    assert entry.title == entry.content[0].value == entry.tags[0].term == text
    assert entry.title_detail.type == entry.content[0].type == "text/plain"
    assert not entry.get("links")


def test_added_documents_are_categorised_by_the_mappings(engine):
    with engine.write() as writer:
        set_mapping(writer, None, "football", ["Sport"])
    document = {"id": "a", "title": "A", "text": "A late goal.", "tags": ["Football"]}
    client(engine).post("/api/documents", json={"documents": [document]})
    assert [entry.title for entry in read(engine, "/feed.atom?category=Sport").entries] == ["A"]


def test_no_link_gives_a_server_error(engine):
    api, odd = client(engine), st.text(st.characters(), max_size=8)

    @given(st.sampled_from(["", "http://", "https://a.test/", "http://u:"]), odd, odd)
    def submit(start, middle, category):
        body = json.dumps({"url": f"{start}{middle}@a.test/{middle}", "categories": [category]})
        answer = api.post("/api/links", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code in (200, 422)

    submit()
