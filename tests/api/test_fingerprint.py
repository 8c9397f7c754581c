import random

import numpy as np
import pytest

import twinsift
from tests.api.test_keywords import NEWS
from tests.support import found, texts, weighted


@pytest.mark.parametrize(("keywords", "seed"), [(None, 0), (5, 0), (20, 2**63 - 1)])
def test_fingerprints_equal_their_plain_twin(keywords, seed):
    rows = twinsift.keywords(NEWS, top=keywords or 10**6).to_pylist()
    weights = [dict(zip(row["keywords"], row["weights"], strict=True)) for row in rows]
    expected = [f"{weighted.simhash(terms, seed):016x}" if terms else None for terms in weights]
    table = twinsift.fingerprint(NEWS, keywords=keywords, seed=seed)
    assert table["fingerprint"].to_pylist() == expected


def test_signatures_estimate_jaccard():
    pair = texts.pair_sharing(random.Random(0), shared=300, own=100)
    table = twinsift.fingerprint([pair[0], "", pair[1]], method="minhash", bands=256, rows=4)
    first, empty, second = table["fingerprint"].to_pylist()
    assert (len(first), empty) == (1024, None)
    assert np.equal(first, second).mean() == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_written_fingerprints_can_be_searched(cli, tmp_path, suffix):
    path = tmp_path / f"fingerprints.{suffix}"
    summary = cli("fingerprint", NEWS, "-o", path, "--json").json
    assert (summary["documents"], summary["empty"], summary["method"]) == (19, 1, "simhash")
    expected = found.pairs(NEWS, method="simhash", distance=8, confirm=False)
    assert found.pairs(path, fingerprint="fingerprint", distance=8) == expected != {}


@pytest.mark.parametrize("method", ["simhash", "minhash"])
@pytest.mark.parametrize("data", [[], [None, "?"]])
def test_nothing_to_hash_gives_the_usual_columns(data, method):
    table = twinsift.fingerprint(data, method=method).to_pydict()
    assert table == {"id": list(range(len(data))), "fingerprint": [None] * len(data)}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "tfidf"}, "simhash or minhash"),
        ({"shingle": "word:3"}, "--shingle"),
        ({"bands": 4}, "--bands"),
        ({"method": "minhash", "keywords": 5}, "--keywords"),
    ],
)
def test_an_option_without_effect_is_refused(options, named):
    with pytest.raises(twinsift.UsageError, match=named):
        twinsift.fingerprint(["rain"], **options)
