"""Search, against answers worked out from the documents themselves."""

import json
import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support.newsroom import add, engine  # noqa: F401
from twinsift._cli.store import store
from twinsift._service.search import index_waiting, search_page, search_query
from twinsift._store import integrity, maintenance
from twinsift._store.backup import backup
from twinsift._store.db import search_index
from twinsift._store.db.documents import NewDocument
from twinsift._store.db.search import in_every
from twinsift._text.dates import iso_time
from twinsift.errors import UsageError

# ruff: noqa: F811
TEXTS = {
    "en": "The ministers were negotiating with Nestlé over the company in Zürich.",
    "ru": "Переговоры с Ивановым о новых санкциях прошли в России.",
    "ru2": "Иванов приехал.",
    "zh": "中兴通讯今天发布了新款手\n机，支持5G网络。",
    "ko": "삼성전자는 서울에서 LG와 고양이를 위한 반도체를 공개했다.",
    "ja": "東京でコンピューターを買いました。",
    "th": "รัฐบาลประกาศนโยบายใหม่",
    "operators": 'NOT "near" OR col:umn*',
}


def ids(engine, words="", *, limit=100, **filters):
    query, found, after = search_query(words, **filters), [], ""
    while after is not None:
        with engine.read() as reader:
            results, after, _ = search_page(reader, query, after, limit)
        found += [each.id for each in results]
    return found


def indexed(engine, documents, **options):
    add(engine, documents, **options)
    assert index_waiting(engine)


def run_sql(engine, sql):
    with closing(sqlite3.connect(engine.folder / "store.sqlite")) as db, db:
        return db.execute(sql).fetchall()


def test_words_are_found_in_any_script_and_form(engine):
    indexed(engine, [NewDocument(id=id, text=text) for id, text in TEXTS.items()])
    expected = {
        "en": ["MINISTER negotiated", "nestle's companies", "zurich"],
        "ru": ["санкции Россия", "переговорах", "Иванов санкция"],
        "ru2": ["Иванова приехала"],
        "zh": ["中兴", "中兴手机", "中興通訊", "手机", "兴", "5g网络"],
        "ko": ["삼성", "삼성전자가", "서울 반도체", "고양이", "LG가", "공개"],
        "ja": ["東京", "コンピューター"],
        "th": ["นโยบาย"],
        "operators": ["NOT", '"near', "or NEAR(", "col:umn", "-near*", "near\0\ud800"],
    }
    for id, queries in expected.items():
        assert {query: ids(engine, query) for query in queries} == {q: [id] for q in queries}
    for query in (
        "minister OR near",
        "minis*",
        "兴中",
        "부산",
        '"',
        "*",
        "%",
        "' OR 1 --",
        "\u200b",
    ):
        assert ids(engine, query) == []


def test_an_id_a_link_and_a_headline_come_first(engine):
    link = "https://www.example.com/a/1?utm_source=x"
    indexed(
        engine,
        [
            NewDocument(id="rates rise", text="one"),
            NewDocument(id="whole", title="Rates rise!", text="two", url=link),
            NewDocument(id="part", title="Why rates are rising", text="three"),
            NewDocument(id="old", text="The rate rises"),
            NewDocument(id="new", title="Rates", text="They rise", url="https://example.com/a/2"),
        ],
    )
    for limit in (1, 2, 9):
        assert ids(engine, "rates rise", limit=limit) == [
            "rates rise",
            "whole",
            "part",
            "new",
            "old",
        ]
    for spelling in (link, " http://example.com/a/1/ ", "example.com/a/1"):
        assert ids(engine, spelling) == ["whole"]
    assert ids(engine, source="Example.com") == ["new", "whole"]


def test_random_edits_and_filters_agree_with_a_plain_scan(engine):
    rng, stored = random.Random(0), {}
    words = [f"w{n}" for n in range(12)]

    def drawn(id):
        return NewDocument(
            id=id,
            text=" ".join([*rng.sample(words, 5), f"x{rng.random()}"]),
            source=rng.choice("ab"),
            published=float(rng.randrange(-(10**8), 10**8)),
            categories=stored[id].categories if id in stored else rng.choice([[], ["x"], ["y"]]),
        )

    for turn in range(12):
        changed = [drawn(f"d{n}") for n in rng.sample(range(600), 90)]
        add(engine, changed, update=True)
        stored |= {each.id: each for each in changed}
        with engine.write() as writer:
            writer.remove([stored.pop(id).id for id in rng.sample(sorted(stored), 15)])
        complete = turn % 3 and index_waiting(engine)
        for _ in range(10):
            asked = rng.sample(words, rng.randrange(3))
            since, until = sorted(rng.choice(list(stored.values())).published for _ in "ab")
            every = {"source": "a", "category": "x", "since": since, "until": until}
            every["categorised"] = rng.choice(["given", "waiting"])
            used = dict(rng.sample(sorted(every.items()), rng.randrange(4)))
            expected = {
                id
                for id, each in stored.items()
                if set(asked) <= set(each.text.split())
                and used.get("source", each.source) == each.source
                and ("category" not in used or "x" in each.categories)
                and used.get("categorised") != ("waiting" if each.categories else "given")
                and used.get("since", -1e9) <= each.published <= used.get("until", 1e9)
            }
            typed = {k: iso_time(v) if isinstance(v, float) else v for k, v in used.items()}
            found = ids(engine, " ".join(asked), limit=40, **typed)
            assert len(found) == len(set(found))
            assert set(found) == expected if complete else set(found) <= expected
    assert integrity.check(engine) | {"documents": 0} == {
        "ok": True,
        "documents": 0,
        "problems": [],
        "rebuilt": False,
    }


def test_listings_are_intersected_whatever_their_density():
    rng = np.random.default_rng(0)
    for _ in range(50):
        sets = [
            np.flatnonzero(rng.random(5000) < rng.choice([0.01, 0.3, 1]))[::-1] + 1
            for _ in range(rng.integers(1, 4))
        ]
        listings = [lambda before, count, own=own: own[own < before][:count] for own in sets]
        found = [number for run in in_every(listings, 9999) for number in run]
        assert found == sorted(set.intersection(*map(set, sets)), reverse=True)


def test_an_earlier_version_is_found_by_its_id_only(engine):
    indexed(engine, [NewDocument(id="a", text="ten people hurt")])
    with engine.write() as writer:
        writer.revise(NewDocument(id="a", text="two people hurt"))
    with engine.read() as reader:
        assert search_page(reader, search_query("ten"), "", 9) == ([], None, 2)
    index_waiting(engine)
    assert [ids(engine, q) for q in ("ten", "two", "hurt", "a~1")] == [[], ["a"], ["a"], ["a~1"]]


def test_compacting_leaves_nothing_of_a_removed_text(engine):
    indexed(engine, [NewDocument(id="a", text="stays")])
    before = run_sql(engine, "SELECT term, doc FROM search_vocabulary")
    indexed(engine, [NewDocument(id="b", title="Confidential", text="secret", published=0.0)])
    with engine.write() as writer:
        writer.remove(["b"])
    maintenance.compact(engine)
    assert run_sql(engine, "SELECT term, doc FROM search_vocabulary") == before
    assert b"Confidential" not in (engine.folder / "store.sqlite").read_bytes()
    assert ids(engine, "stays") == ["a"]


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM search_index_data WHERE id > 10", "UPDATE search_progress SET documents = 7"],
)
def test_check_has_a_damaged_index_made_again(engine, damage):
    indexed(engine, [NewDocument(id="a", text="rain")])
    run_sql(engine, damage)
    summary = integrity.check(engine)
    assert (summary["ok"], summary["rebuilt"]) == (True, True)
    index_waiting(engine)
    assert ids(engine, "rain") == ["a"]


def test_another_stemmer_has_the_index_made_again(engine, monkeypatch):
    indexed(engine, [NewDocument(id="a", text="rain")])
    monkeypatch.setattr(search_index, "terms_version", lambda: "other")
    with engine.read() as reader:
        assert search_page(reader, search_query("rain"), "", 9) == ([], None, 1)
    index_waiting(engine)
    assert ids(engine, "rain") == ["a"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"since": "last week"}, "since must be a date"),
        ({"since": "2024-03-02", "until": "2024-03-01"}, "before it begins"),
        ({"categorised": "model"}, "automatic"),
        ({"words": "a " * 3000}, "4,096 characters"),
    ],
)
def test_bad_input_is_refused(typed, message):
    with pytest.raises(UsageError, match=message):
        search_query(**typed)


def test_the_command_indexes_and_searches_a_backup(engine, tmp_path):
    indexed(engine, [NewDocument(id="a", title="Rain\x1b[2J", text="wet", published=86399.0)])
    add(engine, [NewDocument(id="b", text="rains", source="x", published=86400.0)])
    backup(engine, copy := tmp_path / "copy")
    command = ["search", str(copy), "rain"]
    shown = CliRunner().invoke(store, command).stdout
    assert shown == "a\t1970-01-01\t\tRain [2J\nb\t1970-01-02\tx\trains\n"
    output = tmp_path / "found.jsonl"
    CliRunner().invoke(store, [*command, "--until", "1970-01-01", "-o", str(output)])
    maintenance.export(engine, everything := tmp_path / "all.jsonl", kept_only=False)
    assert json.loads(output.read_text()) == json.loads(everything.read_text().splitlines()[0])
