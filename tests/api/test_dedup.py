import random
import tracemalloc

import networkx
import pyarrow as pa
import pytest

import twinsift
from tests.support import reference
from tests.support.texts import article, corpus, pair_sharing, read_jsonl, words, write_jsonl


def removed(result):
    rows = result.duplicates.to_pylist()
    return {row["id"]: (row["duplicate_of"], row["similarity"]) for row in rows}


def chain(count=26):
    tokens = words(random.Random(0), 100 + 10 * count)
    return [" ".join(tokens[10 * step :][:100]) for step in range(count)]


@pytest.mark.parametrize("texts", [[], ["rain"], ["rain", "snow"]])
def test_nothing_to_remove(texts, tmp_path):
    result = twinsift.dedup(texts, output=tmp_path / "c.jsonl", duplicates=tmp_path / "d.csv")
    assert result.summary["kept"] == result.summary["documents"] == len(texts)
    assert [row["text"] for row in read_jsonl(tmp_path / "c.jsonl")] == texts
    assert (tmp_path / "d.csv").read_text().splitlines() == [
        "id,duplicate_of,similarity,file,row,duplicate_of_file,duplicate_of_row"
    ]
    assert twinsift.pairs(texts).column_names[:3] == ["id_a", "id_b", "similarity"]


@pytest.mark.parametrize("method", ["minhash", "exact"])
def test_short_and_empty_texts(method):
    result = twinsift.dedup(["rain", "snow", "rain", "", "???", None], method=method)
    assert removed(result) == {2: (0, 1.0)}
    assert result.summary["empty"] == 3
    assert result.mask.tolist() == [True, True, False, True, True, True]


def test_pairs_either_side_of_the_threshold():
    rng = random.Random(1)
    below = [text for _ in range(50) for text in pair_sharing(rng, 150, 25)]
    above = [text for _ in range(50) for text in pair_sharing(rng, 170, 15)]
    found = removed(twinsift.dedup(below + above, threshold=0.8))
    assert found == {at + 1: (at, 0.85) for at in range(100, 200, 2)}


def test_threshold_one_takes_only_equal_shingle_sets():
    near = pair_sharing(random.Random(2), 3000, 1)
    assert removed(twinsift.dedup([*near, near[0].upper()], threshold=1)) == {2: (0, 1.0)}


def test_exact_means_equal_tokens_in_order():
    texts = ["a b a b a b a", "A, b; a b a b a!", "a b a b a b", "b a b a b a a"]
    assert removed(twinsift.dedup(texts, method="exact")) == {1: (0, 1.0)}


def test_no_document_is_lost_through_a_chain():
    texts = chain()
    found = removed(twinsift.dedup(texts, recall=0.9999))
    assert found == reference.removals(texts, 0.7)
    assert len(found) == 13


def test_transitive_linkage_follows_the_chain_and_names_each_link():
    texts = chain()
    random.Random(3).shuffle(texts)
    rows = twinsift.dedup(texts, linkage="transitive", recall=0.9999).duplicates.to_pylist()
    scores = reference.all_pairs(texts, 0.7)
    assert [(row["id"], row["duplicate_of"]) for row in rows] == [(n, 0) for n in range(1, 26)]
    assert all(r["similarity"] == scores[tuple(sorted((r["id"], r["via"])))] for r in rows)
    assert networkx.is_tree(networkx.Graph([(row["id"], row["via"]) for row in rows]))


def test_transitive_clusters_are_the_components_of_all_matches():
    texts = corpus(200)
    graph = networkx.Graph(list(reference.all_pairs(texts, 0.7)))
    expected = {
        member: max(component)
        for component in networkx.connected_components(graph)
        for member in component - {max(component)}
    }
    result = twinsift.dedup(texts, linkage="transitive", keep="last", recall=0.9999)
    assert {own: kept for own, (kept, _) in removed(result).items()} == expected


@pytest.mark.parametrize("linkage", ["direct", "transitive"])
def test_ten_thousand_near_copies_leave_one(linkage):
    text = article(random.Random(4), 150)
    result = twinsift.dedup([f"{text} {number}" for number in range(10_000)], linkage=linkage)
    assert result.summary["kept"] == 1


def test_pages_in_one_template_stay_and_their_copies_go():
    rng = random.Random(5)
    template = article(rng, 150)
    pages = [f"{template} {article(rng, 50)}" for _ in range(1000)]
    result = twinsift.dedup([*pages, pages[900], f"new {pages[950]}"])
    assert {own: kept for own, (kept, _) in removed(result).items()} == {1000: 900, 1001: 950}
    assert result.summary["closed_buckets"] > 0


def test_equal_texts_meet_when_every_band_is_closed():
    rng = random.Random(6)
    template = article(rng, 400)
    pages = [f"{template} {number} x y" for number in range(300)]
    result = twinsift.dedup([*pages, pages[-1]], threshold=0.999, bands=1, rows=1)
    assert removed(result) == {300: (299, 1.0)}
    assert result.summary["closed_buckets"] == 1


def test_earnings_notices_differ_in_their_numbers():
    wording = "{} says quarterly net profit rose to {} mln from {} mln on sales of {} mln vs {} mln"
    texts = [wording.format("The mill", *range(n, n + 4)) for n in range(0, 200, 10)]
    assert removed(twinsift.dedup([*texts, texts[3]])) == {20: (3, 1.0)}


def test_unrelated_stories_in_any_script_stay():
    rng = random.Random(7)
    texts = [article(rng, 80, language) for language in ("ru", "ko", "zh") for _ in range(5)]
    texts += ["افتتحت المدينة جسرا جديدا فوق النهر", "هطلت أمطار غزيرة على الساحل صباح اليوم"]
    assert twinsift.dedup(texts).summary["removed"] == 0


def test_light_edits_match_among_other_scripts():
    rng = random.Random(8)
    story, english = article(rng, 400, "zh"), [article(rng) for _ in range(5)]
    texts = [
        *english,
        story,
        f"{story[:100]}雪{story[101:300]}雨{story[301:]}",
        f"Now {english[2]}",
    ]
    assert removed(twinsift.dedup(texts)) == {6: (5, 386 / 406), 7: (2, 196 / 197)}


def test_one_id_on_two_texts_keeps_both_and_warns():
    rows = [{"id": "a", "text": "rain"}, {"id": "b", "text": "hail"}, {"id": "a", "text": "snow"}]
    with pytest.warns(twinsift.TwinsiftWarning, match=r"'a' in .* row 1 and .* row 3"):
        assert twinsift.dedup(rows).kept.to_pylist() == rows


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_ids_that_look_like_numbers_or_dates_stay_as_written(suffix, tmp_path):
    ids = ["007", "7", "2024-01-02", *map(str, range(100, 3000)), "x9"]
    rows = [{"id": name, "text": "rain" if len(name) < 3 or name < "1" else name} for name in ids]
    path = tmp_path / f"in.{suffix}"
    twinsift.dedup(rows, output=path, annotate=True)
    result = twinsift.dedup(path)
    assert removed(result) == {"7": ("007", 1.0), "x9": ("007", 1.0)}
    assert result.kept["id"].to_pylist() == [name for name in ids if name not in ("7", "x9")]


def test_a_huge_text_takes_scratch_in_proportion(tmp_path):
    huge = article(random.Random(9), 25_000) * 100
    path = write_jsonl(tmp_path / "in.jsonl", ["rain", huge, "rain"])
    twinsift.dedup(["rain", "rain"])
    tracemalloc.start()
    try:
        assert removed(twinsift.dedup(path)) == {"d2": ("d0", 1.0)}
        # This counts room that is reserved and never touched, too.
        assert tracemalloc.get_traced_memory()[1] < 16 * len(huge)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("linkage", ["direct", "transitive"])
def test_the_reference_is_named_and_never_removed(linkage, tmp_path):
    rng = random.Random(10)
    old, fresh = article(rng), article(rng)
    archive = write_jsonl(tmp_path / "old.jsonl", [article(rng), *[old] * 300])
    rows = [{"id": "n0", "text": f"{old} more"}, {"id": "n1", "text": fresh}]
    rows.append({"id": "n2", "text": fresh})
    result = twinsift.dedup(rows, against=archive, keep="last", linkage=linkage)
    first, second = result.duplicates.to_pylist()
    assert (first["id"], first["duplicate_of_file"]) == ("n0", str(archive))
    assert first["duplicate_of"] == f"d{first['duplicate_of_row'] - 1}" != "d0"
    assert (second["id"], second["duplicate_of"]) == ("n1", "n2")
    assert (result.summary["documents"], result.summary["reference_documents"]) == (3, 301)


def test_every_keep_order_follows_the_rule():
    texts, rng = corpus(150, seed=1), random.Random(11)
    scores = [rng.choice([None, -3, 2, 10, 2.5]) for _ in texts]
    table, everyone = pa.table({"text": texts, "score": scores}), range(len(texts))
    orders = {
        "first": everyone,
        "last": reversed(everyone),
        "longest": sorted(everyone, key=lambda n: -len(texts[n])),
        "min:score": sorted(everyone, key=lambda n: (scores[n] is None, scores[n] or 0)),
        "max:score": sorted(everyone, key=lambda n: (scores[n] is None, -(scores[n] or 0))),
    }
    for keep, order in orders.items():
        found = removed(twinsift.dedup(table, keep=keep, recall=0.9999))
        assert found == reference.removals(texts, 0.7, order=order), keep


@pytest.mark.parametrize(
    "values",
    [
        ["10", " 9 ", ""],
        [str(2**60 + 1), str(2**60), None],
        ["2024-01-02", "2023-12-31", None],
        ["2024-01-02T08:00:00Z", "2024-01-02T09:00:00+02:00", "2024-01-03"],
        ["Mon, 01 Apr 2024 10:00:00 GMT", "Tue, 02 Jan 2024 10:00:00 +0100", None],
        ["wire", "blog", None],
    ],
)
def test_columns_of_text_are_ordered_by_what_they_mean(values):
    result = twinsift.dedup([{"text": "rain", "at": value} for value in values], keep="min:at")
    assert result.mask.tolist() == [False, True, False]


@pytest.mark.parametrize(
    "values", [["01/02/2024", "02/01/2024"], ["1,5", "10"], ["9", "n/a"], ["May 2024"] * 2]
)
def test_ambiguous_orders_are_refused(values):
    with pytest.raises(twinsift.InputError, match="cannot order the value"):
        twinsift.dedup([{"text": "rain", "at": value} for value in values], keep="min:at")


def test_annotating_keeps_every_row_with_its_cluster(tmp_path):
    rows = [{"text": text, "cluster": "own"} for text in ("snow", "rain", "hail", "Rain")]
    twinsift.dedup(rows, output=tmp_path / "all.jsonl", annotate=True, against=["x", "hail"])
    found = read_jsonl(tmp_path / "all.jsonl")
    assert [{"text": row["text"], "cluster": row["cluster"]} for row in found] == rows
    names = [f"twinsift_{name}" for name in ("cluster", "verdict", "duplicate_of", "similarity")]
    assert [[row[name] for name in names] for row in found] == [
        [0, "kept", None, None],
        [1, "kept", None, None],
        [-2, "duplicate", 1, 1],
        [1, "duplicate", 1, 1],
    ]


def test_a_result_shows_ids_as_text_in_a_notebook():
    result = twinsift.dedup([{"id": "<b>", "text": "rain"}, {"id": "&", "text": "rain"}])
    assert "<td>&amp;</td><td>&lt;b&gt;</td>" in result._repr_html_()
    assert "2 documents, 1 kept, 1 removed" in repr(result)


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 1.2},
        {"threshold": 0},
        {"threshold": float("nan")},
        {"threshold": 0.0001},
        {"recall": 1},
        {"shingle": "word:0"},
        {"shingle": "5"},
        {"bands": 0},
        {"bands": 1000, "rows": 1000},
        {"distance": 3},
        {"method": "exact", "threshold": 0.5},
        {"method": "containment", "linkage": "transitive"},
        {"keep": "max"},
        {"annotate": True},
        {"memory": "lots"},
        {"memory": "1MB"},
        {"workers": 0},
        {"scheduler": "tcp://127.0.0.1:1"},
        {"save_statistics": "idf.npz"},
    ],
    ids=str,
)
def test_wrong_options_are_usage_errors(options):
    with pytest.raises(twinsift.UsageError, match="--"):
        twinsift.dedup(["rain"], **options)


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="treshold"):
        twinsift.dedup(["rain"], treshold=0.5)


@pytest.mark.parametrize("step", [1, -1])
def test_of_reprints_with_one_date_the_longest_is_the_original(step):
    words = [f"word{n}" for n in range(90)]
    rows = [
        {"id": "paper", "day": "2026-03-02", "text": " ".join(words[:40])},
        {"id": "agency", "day": "2026-03-02", "text": " ".join(words[:85])},
        {"id": "next day", "day": "2026-03-03", "text": " ".join(words)},
    ]
    found = twinsift.dedup(rows[::step], method="reprint", keep="min:day").duplicates.to_pylist()
    assert {row["id"]: row["duplicate_of"] for row in found} == {
        "paper": "agency",
        "next day": "agency",
    }


def test_duplicates_of_the_reference_are_counted_apart(cli, tmp_path):
    (new := tmp_path / "new.txt").write_text("rain\nsnow\nSnow!\nSNOW\n")
    (old := tmp_path / "old.txt").write_text("Rain!\n")
    message = cli("dedup", new, "--against", old).err
    assert "Duplicates of the reference: 1. Duplicates within the input: 2." in message
