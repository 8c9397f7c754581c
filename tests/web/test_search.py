"""Search and Check a text, over HTTP and in a browser."""

import random
import re
from dataclasses import replace

from tests.support.newsroom import add, number, stored
from tests.support.texts import article
from twinsift._feeds.subscriptions import subscribe
from twinsift._store.db.documents import NewDocument
from twinsift._web import background
from twinsift._web.page import check


def found(client, **parameters):
    answer = client.get("/api/documents", params=parameters).raise_for_status().json()
    assert answer["unindexed"] == 0
    return [each["id"] for each in answer["results"]]


def test_a_document_is_found_as_soon_as_it_is_added(client):
    for n in range(5):
        client.post("/api/documents", json={"documents": [{"id": n, "text": f"rain {n}"}]})
        assert found(client, q="rain") == [str(each) for each in range(n, -1, -1)]
    client.delete("/api/documents/3")
    first = client.get("/api/documents?q=rain&limit=2").json()
    assert first["results"] == [client.get(f"/api/documents/{id}").json() for id in "42"]
    assert found(client, q="rain", after=first["next"]) == ["1", "0"]
    for query in ("text=rain", "after=x", "limit=0", "since=soon", "categorised=x"):
        assert client.get(f"/api/documents?{query}").status_code == 422


def test_incomplete_results_say_so(client, engine, monkeypatch):
    monkeypatch.setattr(background, "_INDEXING_SECONDS", 0)
    add(engine, [NewDocument(id="a", text="rain")])
    with engine.write():
        answer = client.get("/api/documents?q=rain").json()
        assert answer == {"results": [], "next": None, "unindexed": 1}
        assert "1 article still to be indexed" in client.get("/search?q=rain").text
        assert "1 article still to be indexed" in client.post("/check", data={"text": "a"}).text
        assert found(client) == ["a"]


def test_what_is_typed_and_stored_stays_text(client, engine):
    text = '"><script>alert(1)</script>'
    add(engine, [NewDocument(id="a", title=text, text=text, source=text, categories=[text])])
    page = client.get("/search", params={"q": text, "source": text, "category": text}).text
    assert "<mark>alert</mark>" in page
    assert "<script>alert" not in page
    refused = client.get("/search", params={"since": text})
    assert refused.status_code == 422
    assert "<script>alert" not in refused.text


def test_a_wrong_automatic_category_is_found_and_corrected(desk, client, visit):
    with desk.write() as writer:
        [assignment] = writer.assignments.unmoderated([number(desk, "sport")])
        writer.assignments.put(replace(assignment, state="automatic", categories=["science"]))
    assert found(client, categorised="automatic", category="science") == ["sport"]
    me = visit("/history")
    me.press("/")
    me.type("coaches")
    me.send("Enter")
    assert me.reads(".results .headline") == ["About sport"]
    assert me.reads(".labels .id") == ["by the model"]
    me.click(".results .headline")
    me.page.uncheck("[value=science]")
    me.page.check("[value=sport]")
    me.click("[name=accept]")
    assert stored(desk, "sport").categories == ["sport"]
    add(desk, [NewDocument(id="copy", text=stored(desk, "sport").text)])
    assert found(client, categorised="moderated") == ["copy", "sport"]
    assert found(client, categorised="automatic") == []


def test_an_edited_copy_of_a_duplicate_is_found(client, engine):
    words = article(random.Random(0), 400).split()
    other = article(random.Random(1), 300)
    add(engine, [NewDocument(id="kept", text=other), NewDocument(id="copy", text=" ".join(words))])
    with engine.write() as writer:
        writer.decide("copy", "kept", same=True)
        writer.link("copy", "kept")
    assert stored(engine, "copy").duplicate_of == "kept"
    words[::50] = ["edited"] * 8
    page = client.post("/check", data={"text": " ".join(words)}).text
    assert re.findall(r'href="/articles/(\d+)"', page)[0] == str(number(engine, "copy"))
    assert "Match: similar text" in page


def test_an_excerpt_is_marked_and_back_returns_to_it(engine, visit):
    texts = [article(random.Random(n), 500) for n in range(5)]
    add(engine, [NewDocument(id=f"a{n}", text=text) for n, text in enumerate(texts)])
    excerpt = " ".join(texts[2].split()[200:300])
    me = visit("/check")
    me.type(f"{excerpt} own1 own2 own3 own4")
    me.send("Control+Enter")
    for _ in range(2):
        # 96 of its 100 runs of five words.
        assert me.reads(".rows .score") == ["0.960"]
        assert [text.strip(" .") for text in me.reads("#passage")] == [excerpt.strip(".")]
        me.click(".rows .headline")
        assert me.reads("h1") == ["a2"]
        me.page.go_back()


def test_pasted_texts_are_forgotten(client, monkeypatch):
    monkeypatch.setattr(check, "_KEPT_TEXTS", 2)
    addresses = [client.post("/check", data={"text": text}).url for text in "abc"]
    assert [client.get(address).status_code for address in addresses] == [404, 200, 200]


def test_every_screen_names_a_feed_by_its_title(client, engine):
    own, digest = "https://www.harbour.example/rss", "https://digest.example/rss"
    subscribe(engine, [(own, "Harbour News"), (digest, "Daily Digest")])
    text = f"ferry {article(random.Random(0), 100)}"
    add(
        engine,
        [
            NewDocument(id="a", text=text, source=own, url="https://harbour.example/a"),
            NewDocument(id="b", text=text, source=digest, url="https://valley.example/b"),
        ],
    )
    for address in ("/stories", "/clusters", "/search?q=ferry", f"/articles/{number(engine, 'a')}"):
        names = re.findall(r"<bdi[^>]*>([^<]*)</bdi>", client.get(address).text)
        # A feed that lists another site's article is not its publisher.
        assert {"Harbour News", "valley.example"} <= set(names), address
        assert not {"harbour.example", "digest.example"} & set(names)
    assert "Daily Digest" in client.get("/search?q=ferry").text.partition("Results")[2]
