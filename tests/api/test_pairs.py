import gzip
import importlib.util
import json
import random

import numpy as np
import pytest

import twinsift
from tests.support import reference
from tests.support.texts import corpus, pair_sharing
from twinsift._batch import pair_list

NEWS = ["en-reuters-1987", "en-reuters-2012", "ko-kakao", "ko-sections", "ru-events", "zh-events"]


def listed(table):
    return {(row["id_a"], row["id_b"]): row["similarity"] for row in table.to_pylist()}


@pytest.mark.parametrize("shingle", ["word:5", "word:1", "char:9"])
def test_pairs_are_those_of_brute_force_in_order(shingle, monkeypatch):
    monkeypatch.setattr(pair_list, "_PAIRS_PER_PASS", 7)
    texts = corpus(120, length=60)
    found = listed(twinsift.pairs(texts, shingle=shingle, recall=0.9999))
    assert list(found.items()) == list(reference.all_pairs(texts, 0.7, shingle).items())


@pytest.mark.parametrize("language", ["en", "zh", "ru", "ko"])
@pytest.mark.parametrize(
    ("threshold", "shared", "own"), [(0.5, 51, 25), (0.7, 71, 15), (0.9, 91, 5)]
)
def test_pairs_just_above_the_threshold_are_found(language, threshold, shared, own):
    rng = random.Random(shared)
    texts = [text for _ in range(600) for text in pair_sharing(rng, shared, own, language)]
    assert len(twinsift.pairs(texts, threshold=threshold)) >= 0.98 * 600


def test_a_crowded_bucket_warns_of_quadratic_work():
    texts = [f"{'same ' * 5}{number}" for number in range(9000)]
    with pytest.warns(twinsift.TwinsiftWarning, match="square"):
        assert not len(twinsift.pairs(texts, bands=2, rows=1))


@pytest.mark.parametrize("name", NEWS)
def test_real_news_against_brute_force(name, shared):
    spec = importlib.util.spec_from_file_location("oracle", shared / "tools/exact_pairs.py")
    oracle = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(oracle)
    path = shared / f"data/news/{name}.jsonl.gz"
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    sets = [np.fromiter(oracle.shingles(row["text"], "word", 5), np.int64) for row in rows]
    every = {
        (rows[a]["id"], rows[b]["id"]): s for a, b, s in oracle.similar_pairs(sets, 0.5, False)
    }
    for threshold in (0.5, 0.7, 0.9):
        found = listed(twinsift.pairs(path, threshold=threshold))
        true = {pair: score for pair, score in every.items() if score >= threshold}
        print(name, threshold, len(found), "of", len(true))
        assert found.items() <= true.items()
        assert len(found) >= 0.99 * len(true)


def test_the_plagiarised_pairs_and_no_others(shared):
    lines = (shared / "data/labelled/plagiarised.pairs.csv").read_text().splitlines()[1:]
    found = listed(twinsift.pairs(shared / "data/labelled/plagiarised.jsonl.gz"))
    assert set(map(frozenset, found)) == {frozenset(line.split(",")[:2]) for line in lines}
    assert len(found) == 20
