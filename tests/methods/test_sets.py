import random
from itertools import combinations

import pyarrow as pa
import pytest

import twinsift
from tests.support import found, reference


def likes():
    rng, lists = random.Random(0), []
    for _ in range(100):
        items = rng.sample(range(2000), rng.randint(1, 80))
        lists += [items, rng.choices(items, k=3 * len(items)) + rng.sample(range(2000), 2)]
    return [*lists, lists[0][::-1], [], []]


@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ({"threshold": 0.6, "recall": 0.99999}, reference.jaccard),
        ({"method": "containment", "threshold": 0.8}, reference.containment),
        ({"method": "exact", "threshold": 1}, reference.jaccard),
    ],
)
def test_pairs_are_those_of_brute_force(options, measure):
    sets = list(map(set, likes()))
    scores = {(a, b): measure(sets[a], sets[b]) for a, b in combinations(range(len(sets)), 2)}
    expected = {pair: score for pair, score in scores.items() if score >= options["threshold"]}
    table = pa.table({"liked": [[-1], *likes()]})[1:]
    assert found.pairs(table, sets="liked", **options) == expected != {}


def test_members_are_compared_as_written():
    lists = [["New York", "Oslo"], ["new york", "oslo"], ["New", "York Oslo"], ["Oslo", "New York"]]
    assert found.pairs([{"s": s} for s in lists], sets="s", threshold=0.1) == {(0, 3): 1}


def test_nulls_are_no_members_and_empty_sets_match_nothing():
    table = pa.table({"s": [None, [], [None], ["a", None], ["a"], None, []]})
    result = twinsift.dedup(table, sets="s")
    assert result.duplicates["id"].to_pylist() == [4]
    assert result.summary["empty"] == 5


def test_a_csv_cell_holds_a_list(tmp_path):
    path = tmp_path / "likes.csv"
    path.write_text('id,s\nann,"1, 2,3"\nbob,"[3, 2, 1]"\ncy,4\n')
    assert found.pairs(path, sets="s") == {("ann", "bob"): 1}
