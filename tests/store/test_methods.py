"""A store gives the verdicts of a batch job, with every method and batches of any size."""

import gzip
import json
import random

import pytest

import twinsift
from tests.support import reference, texts
from tests.support.stores import add_in_batches, removals, rows
from twinsift import Store, TwinsiftWarning, UsageError


def batch_removals(documents, **options):
    return removals(twinsift.dedup(documents, keep="first", **options).duplicates)


@pytest.mark.parametrize("sizes", [[1], [7, 50], [1000]])
def test_verdicts_are_those_of_brute_force(folder, sizes):
    corpus = texts.corpus(150)
    expected = {f"d{n}": (f"d{of}", s) for n, (of, s) in reference.removals(corpus, 0.7).items()}
    with Store(folder, recall=0.99999) as store:
        assert add_in_batches(store, rows(corpus), sizes) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"method": "exact"},
        {"method": "containment"},
        {"method": "tfidf"},
        {"method": "simhash"},
        {"method": "simhash", "confirm": False},
        {"ignore_boilerplate": True},
    ],
    ids=str,
)
def test_every_method_gives_the_verdicts_of_dedup(folder, tmp_path, options):
    documents, saved = rows(texts.corpus(300, seed=1)), {}
    if options.get("method") not in ("exact", "containment"):
        saved = {"statistics": tmp_path / "statistics.npz"}
    expected = batch_removals(documents, save_statistics=saved.get("statistics"), **options)
    with Store(folder, **options, **saved) as store:
        assert add_in_batches(store, documents, [1, 9, 80]) == expected != {}
        copy, (original, similarity) = next(iter(expected.items()))
        found = store.query([documents[int(copy[1:])]]).select(["match", "similarity"]).to_pylist()
        assert {"match": original, "similarity": pytest.approx(similarity)} in found
        assert store.check() == {"ok": True, "documents": 300, "problems": [], "rebuilt": False}


def test_idf_is_frozen_by_the_first_documents(folder, tmp_path):
    first, later = rows(texts.corpus(60)), rows(texts.corpus(60, seed=9), 60)
    with Store(folder, method="tfidf") as store:
        assert store.query(["nothing yet"]).num_rows == store.add([]).num_rows == 0
        with pytest.warns(TwinsiftWarning, match="only 60 documents"):
            assert removals(store.add(first)) == batch_removals(first, method="tfidf")
        before = store.query(first)
        store.add(later)
    with Store(folder) as store:
        assert store.query(first) == before
    twinsift.dedup(later, method="tfidf", save_statistics=tmp_path / "other.npz")
    with pytest.raises(UsageError, match="other --statistics"):
        Store(folder, statistics=tmp_path / "other.npz")


@pytest.mark.parametrize("sizes", [[1, 30, 200], [2000]])
def test_buckets_close_as_in_a_batch_on_pages_that_share_a_template(folder, sizes):
    rng = random.Random(0)
    template, pages = texts.words(rng, 100), []
    for _ in range(900):
        own = rng.choice(pages)[100:-1] if pages and rng.random() < 0.2 else texts.words(rng, 24)
        pages.append(template + own + texts.words(rng, 1))
    documents = rows(map(" ".join, pages))
    result = twinsift.dedup(documents)
    assert result.summary["closed_buckets"] > 0
    with Store(folder) as store:
        assert add_in_batches(store, documents, sizes) == removals(result.duplicates)


@pytest.mark.parametrize("name", ["ko-kakao", "ru-events"])
def test_real_news_gets_the_verdicts_of_dedup(folder, shared, name):
    with gzip.open(shared / f"data/news/{name}.jsonl.gz") as lines:
        documents = list(map(json.loads, lines))
    with Store(folder) as store:
        assert add_in_batches(store, documents, [1, 17, 300]) == batch_removals(documents) != {}


def both_measures(corpus, has_feeds):
    """Jaccard 0.7 and then containment 0.9, one document at a time."""
    sets, kept, removed = [reference.shingles(text) for text in corpus], [], {}
    for n, own in enumerate(sets):
        inside = {k: reference.containment(own, sets[k]) for k in kept}
        teasers = {k for k in kept if inside[k] >= 0.9 > len(own & sets[k]) / len(own)}
        barred = teasers if has_feeds else ()
        similar = {k: reference.jaccard(own, sets[k]) for k in kept if k not in barred}
        matches = {k: s for k, s in similar.items() if s >= 0.7} or {
            k: s for k, s in inside.items() if s >= 0.9 and len(own) <= len(sets[k])
        }
        if matches:
            best = max(matches, key=matches.get)
            removed[f"d{n}"] = (f"d{best}", matches[best])
        else:
            kept.append(n)
    return removed


@pytest.mark.parametrize("has_feeds", [False, True])
@pytest.mark.parametrize("sizes", [[1, 2, 25], [1000]])
def test_two_methods_decide_as_if_one_document_came_at_a_time(cli, folder, sizes, has_feeds):
    rng, corpus = random.Random(5), []
    stories = [texts.words(rng, 300) for _ in range(12)]
    for _ in range(160):
        words = rng.choice(stories)[rng.choice([0, 20, 60]) : rng.choice([150, 230, 260, 300])]
        for _ in range(rng.randrange(7)):
            words[rng.randrange(len(words))] = texts.words(rng, 1)[0]
        corpus.append(" ".join(words))
    with Store(folder, method=["minhash", "containment"], recall=0.99999) as store:
        if has_feeds:
            assert cli("feeds", "add", folder, "https://harbour.example/rss").status == 0
        expected = both_measures(corpus, has_feeds)
        assert add_in_batches(store, rows(corpus), sizes) == expected
        assert expected != both_measures(corpus, not has_feeds)
        assert set(store.export()["method"].to_pylist()) == {None, "minhash", "containment"}


def test_options_reach_the_methods_that_they_fit(folder):
    methods = ["minhash", "containment:0.95", "exact"]
    with Store(folder, method=methods, threshold=0.8, shingle="word:3") as store:
        found = [(each["threshold"], each["shingle"]) for each in store.info()["methods"]]
    assert found[:2] == [(0.8, "word:3"), (0.95, "word:3")]
    for wrong in (["exact", "exact"], "minhash:high", "fuzzy"):
        with pytest.raises(UsageError, match="--method"):
            Store(folder, method=wrong)
