from pathlib import Path

import pytest
import xxhash

import twinsift
from tests.support import texts, weighted

NEWS = Path(__file__).parents[2] / "examples/news.jsonl"


@pytest.mark.parametrize("top", [1, 2, 20, 10**12])
def test_keywords_are_the_heaviest_terms_of_scikit_learn(top):
    rows = texts.read_jsonl(NEWS)
    matrix, names = weighted.vectors([row["text"] for row in rows])
    listed = twinsift.keywords(NEWS, top=top).to_pylist()
    assert [row["id"] for row in listed] == [row["id"] for row in rows]
    for row, vector in zip(listed, matrix, strict=True):
        weights = dict(zip(names[vector.indices], vector.data, strict=True))
        ranks = {t: (-w, xxhash.xxh3_64_intdigest(t.encode())) for t, w in weights.items()}
        assert row["keywords"] == sorted(ranks, key=ranks.get)[:top]
        assert row["weights"] == pytest.approx([weights[t] for t in row["keywords"]], abs=1e-14)


@pytest.mark.parametrize("data", [[], [""], [None, "?"]])
def test_nothing_to_weigh_gives_the_usual_columns(data):
    table = twinsift.keywords(data)
    assert table.column_names == ["id", "keywords", "weights"]
    assert table["keywords"].to_pylist() == [[]] * len(data)


@pytest.mark.parametrize("top", [0, 1.5])
def test_top_must_be_a_count(top):
    with pytest.raises(twinsift.UsageError, match="--top"):
        twinsift.keywords(["rain"], top=top)


def test_the_command_writes_what_the_library_gives(cli, tmp_path):
    summary = cli("keywords", NEWS, "-o", tmp_path / "k.jsonl", "--top", 3, "--json").json
    assert (summary["documents"], summary["empty"], summary["top"]) == (19, 1, 3)
    assert texts.read_jsonl(tmp_path / "k.jsonl") == twinsift.keywords(NEWS, top=3).to_pylist()


def test_a_bad_row_stops_the_command_or_is_set_aside(cli, tmp_path):
    path, output = tmp_path / "in.jsonl", tmp_path / "k.jsonl"
    path.write_text('{"id": "007", "text": "rain"}\n{"id": \n{"id": "7", "text": "snow"}\n')
    assert cli("keywords", path, "-o", output).status == 1
    assert not output.exists()
    outcome = cli("keywords", path, "-o", output, "--bad-rows", tmp_path / "bad.csv", "--json")
    assert outcome.json["bad_rows"] == 1
    assert [(r["id"], *r["keywords"]) for r in texts.read_jsonl(output)] == [
        ("007", "rain"),
        ("7", "snow"),
    ]
