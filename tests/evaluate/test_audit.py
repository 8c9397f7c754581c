import gzip
import json
import random

import numpy as np
import pytest

import twinsift
from tests.support import reference, texts
from twinsift._evaluate import audit as audit_module

POOR = {"bands": 2, "rows": 12}
ALL = 10**6


@pytest.fixture(scope="module")
def corpus():
    return texts.corpus(400)


@pytest.fixture(scope="module")
def matching(corpus):
    return reference.all_pairs(corpus, 0.7)


def missed(pairs, kept, rank):
    """Kept documents that match one kept before them."""
    return {max(pair, key=rank) for pair in pairs if kept[pair[0]] and kept[pair[1]]}


@pytest.mark.parametrize("keep", ["first", "last", "longest"])
def test_a_full_audit_counts_exactly_what_was_missed(corpus, matching, keep):
    result = twinsift.dedup(corpus, audit=ALL, keep=keep, **POOR)
    rank = {"first": int, "last": int.__neg__, "longest": lambda d: (-len(corpus[d]), d)}[keep]
    right = missed(matching, result.mask, rank)
    audit, removed = result.summary["audit"], result.summary["removed"]
    assert audit["missed"] == len(right) > 10
    assert audit["low"] == audit["recall"] == audit["high"] == removed / (removed + len(right))
    assert [example["id"] for example in audit["examples"]] == sorted(right)[:10]
    for example in audit["examples"]:
        pair = tuple(sorted((example["id"], example["duplicate_of"])))
        assert example["similarity"] == matching[pair]


def test_the_interval_holds_the_true_recall_under_poor_banding(corpus, matching):
    held = 0
    for seed in range(40):
        result = twinsift.dedup(corpus, audit=100, seed=seed, **POOR)
        audit, removed = result.summary["audit"], result.summary["removed"]
        recall = removed / (removed + len(missed(matching, result.mask, int)))
        held += audit["low"] <= recall <= audit["high"] < 0.95
    assert held >= 36


def test_on_real_news_the_recall_is_the_share_of_what_brute_force_removes(shared):
    with gzip.open(shared / "data/news/ko-kakao.jsonl.gz") as lines:
        news = [json.loads(line)["text"] for line in lines]
    summary = twinsift.dedup(news, audit=ALL, bands=1, rows=30).summary
    share = summary["removed"] / len(reference.removals(news, 0.7))
    assert share < 0.97
    assert summary["audit"]["recall"] == pytest.approx(share, abs=0.005)


def test_a_reference_counts_as_kept_and_is_never_sampled(corpus, matching):
    result = twinsift.dedup(corpus[200:], against=corpus[:200], audit=ALL, **POOR)
    right = missed(matching, [True] * 200 + list(result.mask), int)
    assert result.summary["audit"]["sampled"] == result.summary["kept"]
    assert result.summary["audit"]["missed"] == sum(document >= 200 for document in right) > 0


def test_transitive_clusters_are_missed_through_any_member(corpus, matching):
    result = twinsift.dedup(corpus, linkage="transitive", audit=ALL, **POOR)
    keeper = {row["id"]: row["duplicate_of"] for row in result.duplicates.to_pylist()}
    linked = [{keeper.get(document, document) for document in pair} for pair in matching]
    assert result.summary["audit"]["missed"] == len({max(k) for k in linked if len(k) == 2}) > 0


def test_what_closed_buckets_hide_is_counted():
    rng = random.Random(0)
    template = texts.article(rng, 304)
    pages = [f"{template} {texts.article(rng, 100)}" for _ in range(600)]
    late = [f"{template} {texts.article(rng, 1)}" for _ in range(20)]
    result = twinsift.dedup(pages + late, audit=ALL, bands=1, rows=1)
    assert result.summary["closed_buckets"]
    assert result.summary["audit"]["missed"] == result.mask[600:].sum() > 10


def test_containment_misses_only_what_lies_inside_an_earlier_kept_text():
    rng = random.Random(0)
    articles = [texts.words(rng, 1000) for _ in range(40)]
    long, short = (
        [" ".join(words[part]) for words in articles] for part in (slice(None), slice(50, 56))
    )
    result = twinsift.dedup(short + long, method="containment", audit=ALL)
    assert result.summary["audit"]["missed"] == result.mask[:40].sum() > 0
    in_order = twinsift.dedup(short + long, method="containment", keep="first", audit=ALL)
    assert (in_order.summary["removed"], in_order.summary["audit"]["missed"]) == (0, 0)


def test_tfidf_misses_agree_with_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    rng = random.Random(0)
    bases = [rng.choices(range(1000, 1400), k=80) for _ in range(40)]
    documents = [
        " ".join(str(word) for word in base if rng.random() < 0.9)
        for base in bases
        for _ in range(3)
    ]
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(documents)
    pairs = np.argwhere(np.triu((vectors @ vectors.T).toarray(), 1) >= 0.9).tolist()
    result = twinsift.dedup(documents, method="tfidf", audit=ALL, **POOR)
    assert result.summary["audit"]["missed"] == len(missed(pairs, result.mask, int)) > 0


def test_simhash_misses_nothing_within_its_distance_and_says_what_lies_beyond(corpus):
    result = twinsift.dedup(corpus, method="simhash", threshold=0.7, audit=ALL)
    beyond = missed(reference.all_pairs(corpus, 0.7), result.mask, int)
    assert result.summary["audit"]["recall"] == 1
    assert result.summary["audit"]["at_any_distance"]["missed"] == len(beyond) > 0


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([], {}),
        (["", "???"], {"method": "tfidf"}),
        (["rain", "", "Rain!", "", "snow"], {"method": "exact"}),
        (["rain", "", "Rain!", "", "snow"], {"method": "simhash", "confirm": False}),
        (
            [{"f": "ff" * 8}, {"f": None}, {"f": "00" * 8}, {"f": "fe" + "ff" * 7}],
            {"fingerprint": "f"},
        ),
        ([{"s": ["a", "b"]}, {"s": []}, {"s": ["b", "a"]}], {"sets": "s"}),
    ],
)
def test_small_and_empty_corpora_miss_nothing(rows, options):
    summary = twinsift.dedup(rows, audit=10, **options).summary
    assert (summary["audit"]["low"], summary["audit"]["sampled"]) == (1, summary["kept"])


def test_the_result_depends_on_neither_the_format_nor_the_resources(corpus, tmp_path, monkeypatch):
    def audited(paths, **resources):
        audit = twinsift.dedup(paths, audit=150, **POOR, **resources).summary["audit"]
        return audit | {"examples": [(e["id"], e["duplicate_of"]) for e in audit["examples"]]}

    rows = [{"id": at, "text": text} for at, text in enumerate(corpus)]
    halves = [texts.write_jsonl(tmp_path / f"{at}.jsonl", rows[at : at + 200]) for at in (0, 200)]
    packed = tmp_path / "all.jsonl.gz"
    packed.write_bytes(gzip.compress(b"".join(half.read_bytes() for half in halves)))
    expected = audited(rows, workers=1)
    assert audited(packed) == expected
    monkeypatch.setattr(audit_module, "_INDEX_BYTES", 10**6)
    assert audited(halves, workers=3) == expected


def test_the_command_states_the_recall_and_refuses_an_empty_sample(cli, corpus, tmp_path):
    path = texts.write_jsonl(tmp_path / "news.jsonl", corpus)
    command = "dedup", path, "--bands", 2, "--rows", 12, "--audit"
    audit = cli(*command, 100, "--json").json["audit"]
    assert f"recall is {audit['low']:.2%} to {audit['high']:.2%}" in cli(*command, 100).err
    assert cli(*command, 0).status == 2
