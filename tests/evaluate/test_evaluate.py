from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, precision_recall_fscore_support

import twinsift
from tests.support import reference, texts
from twinsift._evaluate import ground_truth, pair_metrics

WEATHER = ["rain all day", "snow", "Rain, all day!", "rain all night", "", ""]
LABELS = [(0, 2, True), (3, 0, True), (0, 1, False), (4, 5, False)]


def figures(result):
    return result.precision, result.recall, result.f1


@pytest.fixture(scope="module")
def clustered():
    """Rows whose clusters are nearly those at threshold 0.6, and every pair's similarity."""
    corpus = texts.corpus(150, length=60)
    removed = reference.removals(corpus, 0.6)
    clusters = [removed.get(at, [at])[0] if at % 7 else at % 3 for at in range(len(corpus))]
    rows = [{"text": text, "story": story} for text, story in zip(corpus, clusters, strict=True)]
    return rows, clusters, reference.all_pairs(corpus, 0)


@pytest.mark.parametrize("listed", [False, True])
def test_judging_every_pair_equals_brute_force(clustered, listed, monkeypatch):
    monkeypatch.setattr(pair_metrics, "_BLOCK_DOCUMENTS", 40)
    rows, clusters, scores = clustered
    same = [(a, b) for a, b in scores if clusters[a] == clusters[b]]
    labels = {"labels": same, "unlisted": "different"} if listed else {"cluster": "story"}
    summary = twinsift.evaluate(rows, sweep=True, **labels).summary
    truth, similarities = (
        [clusters[a] == clusters[b] for a, b in scores],
        np.array([*scores.values()]),
    )
    for point in (summary, summary["best"], *summary["curve"][::25]):
        matched = similarities >= point["threshold"]
        right = precision_recall_fscore_support(truth, matched, average="binary")[:3]
        assert (point["precision"], point["recall"], point["f1"]) == pytest.approx(right)
    wrong = sorted((-s, *p) for p, s in scores.items() if s >= 0.7 and p not in same)[:10]
    assert [
        (-m["similarity"], m["id_a"], m["id_b"]) for m in summary["worst_false_positives"]
    ] == wrong
    assert twinsift.evaluate(rows, **labels).f1 == summary["f1"]


def test_the_rand_index_is_of_the_clusters_that_dedup_makes(clustered):
    rows, clusters, _ = clustered
    removed = reference.removals([row["text"] for row in rows], 0.7)
    right = adjusted_rand_score(clusters, [removed.get(at, [at])[0] for at in range(len(rows))])
    found = twinsift.evaluate(rows, cluster="story").summary["adjusted_rand_index"]
    assert found == pytest.approx(right)


@pytest.mark.parametrize(
    "options",
    [{"method": m} for m in ("tfidf", "containment", "simhash", "exact")]
    + [{"method": "simhash", "confirm": False}],
)
def test_listing_every_pair_equals_leaving_the_different_ones_out(clustered, options):
    rows, clusters, _ = clustered
    every = [(a, b, clusters[a] == clusters[b]) for a, b in combinations(range(80), 2)]
    listed = twinsift.evaluate(rows[:80], labels=every, sweep=True, **options).summary
    judged = twinsift.evaluate(rows[:80], cluster="story", sweep=True, **options).summary
    assert listed["curve"] == judged["curve"]
    assert listed["best"]["true_positives"] > 0


def test_rows_without_a_cluster_are_unlisted():
    rows = [{"text": "rain", "story": story} for story in ("a", "a", "", None)]
    rows.append({"text": "snow", "story": "b"})
    assert twinsift.evaluate(rows, cluster="story").precision == 1
    assert twinsift.evaluate(rows, cluster="story", unlisted="different").precision == 1 / 6


@pytest.mark.parametrize(
    "written",
    [
        "id_a,id_b,duplicate,note\n0,2,1,x\n3,0,1,\n0,1,0,\n4,5,0,\n",
        "\ufeffid_a,id_b,duplicate\r\n0,2,TRUE\r\n2,0,Yes\r\n3,0,1.0\r\n0,1,no\r\n4,5,false\r\n1,2,\r\n",
        "id_a, id_b, duplicate\n0, 2, 1\n3, 0, 1\n0, 1, 0\n4, 5, 0\n1, 1, 1\n2, 0, 1\n",
    ],
)
def test_labels_as_people_save_them(written, tmp_path):
    (tmp_path / "labels.csv").write_text(written, newline="")
    assert figures(twinsift.evaluate(WEATHER, labels=tmp_path / "labels.csv")) == (1, 0.5, 2 / 3)


def test_labels_are_read_in_the_given_encoding_and_a_missing_verdict_is_mentioned(cli, tmp_path):
    news, labels = tmp_path / "news.csv", tmp_path / "labels.csv"
    news.write_text("id,text\nдом,rain\nлес,Rain!\nюг,snow\n", "cp1251")
    labels.write_text("id_a,id_b,is_duplicate\nдом,лес,1\n", "cp1251")
    command = "evaluate", news, "--labels", labels, "--unlisted", "different"
    outcome = cli(*command, "--encoding", "cp1251", "--json")
    assert (outcome.json["f1"], "no column 'duplicate'" in outcome.err) == (1, True)


def test_labels_in_memory():
    frame = pd.DataFrame(LABELS, columns=["id_a", "id_b", "duplicate"])
    for labels in (LABELS, iter(LABELS), frame, frame.to_dict("records")):
        assert figures(twinsift.evaluate(WEATHER, labels=labels)) == (1, 0.5, 2 / 3)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([(0, 9)], "lacks 1 of the 2 ids in the labels, such as '9'"),
        ([(0, 1, 1), (1, 0, 0)], "Row 2 of the labels contradicts"),
        ([(0, 1, "maybe")], "'maybe' under duplicate"),
        ([(0, None, 1)], "lacks an id"),
        ([(0,)], "A label must be"),
        ([{"a": 0, "b": 1}], "id_a"),
        ([], "no labelled pair"),
    ],
)
def test_bad_labels_are_refused_by_name(labels, message):
    with pytest.raises(twinsift.InputError, match=message):
        twinsift.evaluate(WEATHER, labels=labels)


def test_ambiguous_ids_and_corpora_past_the_limit_are_refused(monkeypatch):
    rows = [{"id": key, "text": "rain", "story": 1} for key in ("7", "007", "7")]
    with pytest.raises(twinsift.InputError, match="Several documents have the id '7'"):
        twinsift.evaluate(rows, labels=[("7", "007")])
    monkeypatch.setattr(ground_truth, "MOST_DOCUMENTS", 2)
    with pytest.raises(twinsift.InputError, match="at most 2"):
        twinsift.evaluate(rows, cluster="story")


def test_labels_of_one_kind_draw_a_warning():
    with pytest.warns(twinsift.TwinsiftWarning, match="--unlisted different"):
        twinsift.evaluate(WEATHER, labels=[(0, 2)])


def test_the_command_shows_the_sweep_and_the_mistakes_and_plots(cli, tmp_path):
    news = texts.write_jsonl(tmp_path / "news.jsonl", [*WEATHER[:3], "rain all \x1b[31mnight"])
    news.write_text(news.read_text() + "{broken\n")
    labels, plot, bad = tmp_path / "labels.csv", tmp_path / "sweep.svg", tmp_path / "bad.csv"
    labels.write_text("id_a,id_b,duplicate\nd0,d2,1\nd0,d3,1\nd0,d1,0\n")
    command = "evaluate", news, "--labels", labels, "--shingle", "word:1", "--bad-rows", bad
    shown = cli(*command, "--plot", plot).out
    assert "0.500      1.000   1.000  1.000                0        0  best" in shown
    assert "d3  rain all \\x1b[31mnight" in shown
    assert "best F1, 1.000 at 0.5" in plot.read_text()
    assert "{broken" in bad.read_text()
    assert cli(*command[:-1], labels).status == cli("evaluate", news).status == 2


@pytest.mark.parametrize(
    ("name", "method", "floor"), [("web-pages", "minhash", 0.72), ("same-story", "tfidf", 0.78)]
)
def test_the_best_f1_on_public_labels(shared, name, method, floor):
    folder = shared / "data" / "labelled"
    labels = folder / f"{name}.pairs.csv"
    result = twinsift.evaluate(
        folder / f"{name}.jsonl.gz", labels=labels, method=method, sweep=True
    )
    assert result.summary["best"]["f1"] >= floor
