import json
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import twinsift
from tests.support import reference, texts
from twinsift._batch import sources


def pairs(data, **options):
    table = twinsift.dedup(data, group_by="site", **options).summary["group_by"]
    return [tuple(pair.values()) for pair in table["pairs"]]


@pytest.mark.parametrize("name", ["news.jsonl", "news.parquet"])
def test_the_table_is_that_of_brute_force(name, tmp_path):
    rng, corpus = random.Random(0), texts.corpus(300)
    sites = [rng.choice(["a", "б", "c", "", None]) for _ in corpus]
    rows = [{"text": text, "site": site} for text, site in zip(corpus, sites, strict=True)]
    texts.write_jsonl(tmp_path / "news.jsonl", rows)
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "news.parquet", row_group_size=70)
    sites = [site or None for site in sites]
    removals = reference.removals(corpus, 0.7)
    counts = Counter((sites[removed], sites[kept]) for removed, (kept, _) in removals.items())
    assert pairs(tmp_path / name, recall=0.9999) == [
        (a, b, False, count, sites.count(a)) for (a, b), count in counts.most_common()
    ]


def test_the_reference_is_told_apart_and_may_lack_the_column():
    rows = [{"text": text, "site": 7} for text in ("rain", "snow", "snow")]
    assert pairs(rows, against=[{"text": "rain", "site": 7}]) == [
        ("7", "7", True, 1, 3),
        ("7", "7", False, 1, 3),
    ]
    assert pairs(rows, against=["rain"])[0] == ("7", None, True, 1, 3)


def test_a_folder_name_can_give_the_source(tmp_path):
    for site in "ab":
        (tmp_path / f"site={site}").mkdir()
        texts.write_jsonl(tmp_path / f"site={site}" / "part.jsonl", ["rain", f"snow {site}"])
    assert pairs(tmp_path) == [("b", "a", False, 1, 2)]


def test_a_url_stands_for_its_site():
    urls = ["https://a.example/1", "HTTP://me@WWW.B.example:80/2", "https://b.example?3", "b/c"]
    assert pairs([{"text": "rain", "site": url} for url in urls]) == [
        ("b.example", "a.example", False, 2, 2),
        ("b/c", "a.example", False, 1, 1),
    ]


def test_pairs_past_the_limit_are_counted(cli, tmp_path):
    rows = [{"text": "rain", "site": at} for at in range(sources.MOST_PAIRS + 11)]
    news = texts.write_jsonl(tmp_path / "news.jsonl", rows + rows[-1:])
    table = json.loads(cli("dedup", news, "--group-by", "site", "--json").out)["group_by"]
    assert (len(table["pairs"]), table["other_pairs"], table["other_removed"]) == (1000, 10, 10)
    message = cli("dedup", news, "--group-by", "site").err
    assert "  2 from 1010, as duplicates of 0\n" in message
    assert "and 1,005 more pairs" in message


def test_an_unknown_column_is_refused_and_no_removals_give_no_pairs():
    with pytest.raises(twinsift.InputError, match="has no column 'site'"):
        pairs([{"text": "rain"}])
    assert pairs([{"text": "rain", "site": "a"}]) == []
