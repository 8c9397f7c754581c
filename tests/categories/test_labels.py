import pandas as pd
import pytest

import twinsift
from tests.support.labelled import labelled
from twinsift._categories.labels import names_in


@pytest.mark.parametrize(
    "cell",
    [
        ["café", "world news"],
        ["café", None, "", " world  news ", "café"],
        '["caf\\u00e9", "world news"]',
        "['café', 'world news']",
        "['café'\n 'world news']",
        "[café, world news]",
        "cafe\u0301,world\u00a0news",
        " café; world news; ",
        "café|world news",
        "café，world news",
    ],
)
def test_ways_to_write_two_categories(cell):
    assert names_in(cell) == ["café", "world news"]


@pytest.mark.parametrize("cell", [None, "", " ", "[]", [], float("nan")])
def test_ways_to_write_none(cell):
    assert names_in(cell) == []


def test_numbers_and_listed_commas_are_names():
    assert names_in(0) == names_in(0.0) == names_in([0]) == names_in("0") == ["0"]
    assert names_in('["Arts, culture"]') == ["Arts, culture"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_frame_saved_by_pandas_trains_the_same_model(model, tmp_path, suffix):
    path = tmp_path / f"labelled.{suffix}"
    save = getattr(pd.DataFrame(labelled(150)), f"to_{suffix.replace('xlsx', 'excel')}")
    save(path, index=False)
    assert twinsift.Classifier.train(path).summary == model.summary


@pytest.mark.parametrize(
    ("label", "message"),
    [("Opera, dance", "exactly the same articles"), ("Sport", "only in case")],
)
def test_likely_slips_are_pointed_out(label, message):
    rows = [row | {"categories": row["categories"][0]} for row in labelled(12)]
    with pytest.warns(twinsift.TwinsiftWarning, match=message):
        twinsift.Classifier.train([*rows, {"text": "an opera", "categories": label}])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["one", "one"], "only the category 'one'"),
        ([None, None], "no category in 'categories'"),
        (range(501), "501 different categories"),
        ([[{"name": "sport"}]], "row 1: 'categories' must hold the names"),
    ],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(twinsift.InputError, match=message):
        twinsift.Classifier.train([{"text": "some words", "categories": c} for c in labels])
