"""The page's figures are those of `evaluate`, and its threshold can be changed in place."""

import html
import json
import random
import re
import shlex
import threading
import warnings
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from tests.support.newsroom import add, pair_documents, stored
from tests.support.texts import article, pair_sharing
from twinsift._review import threshold_stats
from twinsift._store.db.documents import NewDocument
from twinsift._store.engine import Engine
from twinsift._store.write_transaction import WriteTransaction
from twinsift._web.app import create_app

STORES = {
    "defaults": {},
    "other shingles": {"threshold": 0.65, "shingle": "char:9", "normalise": "loose"},
    "learned statistics": {"method": "tfidf", "threshold": 0.8, "ignore_boilerplate": True},
    "fingerprints": {"method": "simhash", "distance": 8, "confirm": False},
    "guards": {"same": ["desk", "source"], "within": "2d", "same_numbers": True},
    "a preset": {"preset": "news"},
    "two methods": {"method": ["minhash", "containment"]},
}


def judged(engine):
    """Decided pairs, after which one article is removed and another is replaced."""
    rng, documents = random.Random(0), []
    for n in range(16):
        for side, text in zip("ab", pair_sharing(rng, 100 - 3 * n, 1 + 2 * n), strict=True):
            fields = {"source": "wire", "metadata": {"desk": side if n == 2 else "city"}}
            published = 1e9 + 1e6 * (n == 3 and side == "b")
            documents.append(NewDocument(id=f"{n}{side}", text=text, published=published, **fields))
    whole = article(rng, 300)
    documents += [
        replace(documents[0], id=id, text=whole[:n]) for id, n in [("16a", None), ("16b", 400)]
    ]
    with warnings.catch_warnings(action="ignore"):
        add(engine, documents)
    with engine.write() as writer:
        for n in range(17):
            writer.decide(f"{n}b", f"{n}a", same=n in (0, 1, 2, 3, 5, 6, 7, 9, 16))
    with engine.read() as reader:
        threshold_stats.threshold_stats(reader)
    with engine.write() as writer:
        writer.remove(["4b"])
    add(engine, [replace(documents[3], text=article(rng, 100))], update=True)


def row_of(quality):
    right = quality["true_positives"]
    shares = [f"{right} of {right + quality[n]}" for n in ("false_positives", "false_negatives")]
    return [f"{quality['threshold']:g}", *shares, f"{quality['f1']:.3f}"]


def rows_shown(page):
    rows = re.findall(r'<th scope="row">.*?</tr>', page, re.DOTALL)
    return [re.findall(r"\d+ of \d+|(?<=>)[\d.]+(?=<)", row) for row in rows]


@pytest.mark.parametrize("name", STORES)
def test_the_commands_on_the_page_give_its_figures(tmp_path, cli, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with (
        Engine(tmp_path / "the desk's store", create=True, **STORES[name]) as engine,
        TestClient(create_app(engine), base_url="http://127.0.0.1") as client,
    ):
        judged(engine)
        page, queue = client.get("/threshold").text, client.get("/").text
    lines = html.unescape(re.search(r"<pre[^>]*>(.*?)</pre>", page, re.DOTALL)[1]).splitlines()
    result = [cli(*shlex.split(line)[1:], "--json") for line in lines][-1].json
    assert rows_shown(page) == [row_of(result), row_of(result["best"])]
    assert f"{result['duplicate_pairs']} same, {result['different_pairs']} different" in page
    assert f"<strong>{result['best']['threshold']:g}</strong> from only" in queue
    assert f"<strong>{result['precision']:.0%}</strong> {row_of(result)[1]} confirmed" in queue
    assert ("Not counted: 1 pair" in page) == (name == "two methods")


def test_the_plain_exports_give_the_same_figures(engine, client, cli, tmp_path):
    judged(engine)
    articles, labels = tmp_path / "articles.jsonl", tmp_path / "pairs.jsonl"
    cli("store", "export", engine.folder, "-o", articles)
    labels.write_text(client.get("/labels/pairs.jsonl").text)
    result = json.loads(cli("evaluate", articles, "--labels", labels, "--sweep", "--json").out)
    assert rows_shown(client.get("/threshold").text) == [row_of(result), row_of(result["best"])]


def test_with_many_decisions_only_their_own_screen_counts_them(engine, client, monkeypatch):
    judged(engine)
    monkeypatch.setattr(threshold_stats, "MOST_QUICK_PAIRS", 15)
    assert "Precision" not in client.get("/").text
    assert "On 16 decided pairs" in client.get("/threshold").text


def test_changing_the_threshold_asks_first_and_goes_on_behind(engine, visit, monkeypatch):
    add(engine, pair_documents())
    go_on, set_threshold = threading.Event(), WriteTransaction.set_threshold
    monkeypatch.setattr(
        WriteTransaction, "set_threshold", lambda *given: go_on.wait(60) and set_threshold(*given)
    )
    me = visit()
    for key in "dss":
        me.send(key)
    me.send("t")
    assert me.page.input_value("[name=to]") == "0.62"
    me.press("t")
    me.type("0.95")
    me.send("Enter")
    assert me.reads("h1") == ["Change the threshold from 0.7 to 0.95?"]
    me.send("y")
    # In another tab, since this one keeps reloading itself.
    other = me.page.context.new_page()
    other.goto(me.page.url.replace("threshold", "clusters"))
    expect(other.locator(".banner")).to_contain_text("is being changed")
    assert stored(engine, "strong-b").duplicate_of == "strong-a"
    go_on.set()
    expect(me.page.locator(".heading")).to_contain_text("4 duplicates became 3")
    assert engine.settings[0].threshold == 0.95
    assert [stored(engine, id).duplicate_of for id in ("strong-b", "near-b")] == [None, "near-a"]
