"""Moderators' decisions, links to one URL, teasers and near misses."""

import itertools
import random

import pytest

from tests.support import texts
from twinsift._store import maintenance
from twinsift._store.db.documents import NewDocument, NotFoundError
from twinsift._store.engine import Engine
from twinsift._store.integrity import check
from twinsift.errors import InputError


@pytest.fixture
def engine(folder):
    with Engine(folder, create=True, recall=0.99999) as opened:
        yield opened
        assert check(opened)["ok"]
        assert opened.index_manager.rebuilds <= len(opened.settings) - 1


@pytest.fixture
def writer(engine):
    with engine.write() as opened:
        yield opened


def add(writer, update=False, **documents):
    return writer.add(
        [NewDocument(id=id, text=text) for id, text in documents.items()], update=update
    )


def verdicts(reader):
    stored = [each for numbers in reader.steps() for each in reader.documents(numbers)]
    return {each.id: (each.duplicate_of, each.reason) for each in stored if each.duplicate_of}


def test_a_decision_outlives_readding_removal_compaction_and_restart(engine, folder):
    with engine.write() as writer:
        add(writer, a="rain", b="Rain", c="snow", d="hail", e="RAIN")
        writer.decide("b", "a", same=False)
        writer.decide("d", "c", same=True)
        writer.remove(["b", "d", "e"])
    maintenance.compact(engine)
    with Engine(folder) as again, again.write() as writer:
        add(writer, b="Rain", d="hail", f="rain!")
        assert verdicts(writer) == {"d": ("c", "moderator"), "f": ("a", "same_text")}
        writer.remove(["a"])
        add(writer, a="rain")
        assert writer.get("a").duplicate_of is None


def test_a_barred_match_gives_way_to_the_next_best(writer):
    words = texts.words(random.Random(0), 130)
    add(writer, a=" ".join(words[:104]), b=" ".join(words[20:124]), c=" ".join(words[8:112]))
    decision = writer.decide("c", "a", same=False)
    assert verdicts(writer) == {"c": ("b", "similar")}
    writer.undo(decision)
    assert verdicts(writer) == {"c": ("a", "similar")}


def test_undo_restores_the_verdicts_and_the_previous_decision(writer):
    add(writer, a="rain", b="snow", c="Snow", d="SNOW")
    before = verdicts(writer)
    first = writer.decide("b", "a", same=True, moderator="one")
    merged = verdicts(writer)
    assert merged == dict.fromkeys("bcd", ("a", "moderator"))
    second = writer.decide("a", "b", same=False, moderator="two")
    assert writer.get("b").duplicate_of != "a"
    writer.undo(second)
    assert (verdicts(writer), writer.decisions.current("a", "b").moderator) == (merged, "one")
    writer.undo(first)
    assert (verdicts(writer), writer.decisions.current("a", "b")) == (before, None)
    with pytest.raises(NotFoundError):
        writer.undo(first)


def test_decisions_of_sameness_add_up(writer):
    add(writer, a="rain", b="snow", c="hail")
    writer.decide("c", "a", same=True)
    writer.decide("c", "b", same=True)
    assert verdicts(writer) == {"b": ("a", "moderator"), "c": ("a", "moderator")}


def test_a_link_follows_its_document_and_a_moderator_outranks_it(writer):
    add(writer, a="rain", b="Rain", c="snow", d="hail")
    assert writer.link("c", "b").duplicate_of == writer.link("d", "b").duplicate_of == "a"
    add(writer, update=True, b="fog")
    assert verdicts(writer) == {"c": ("b", "same_url"), "d": ("b", "same_url")}
    writer.remove(["b"])
    assert verdicts(writer) == {"d": ("c", "same_url")}
    decision = writer.decide("d", "c", same=False)
    assert verdicts(writer) == {}
    writer.undo(decision)
    assert writer.link("d", None).duplicate_of is None


def test_a_full_article_is_never_hidden_behind_its_teaser(writer):
    words = texts.words(random.Random(0), 104)
    add(writer, teaser=" ".join(words[:84]))
    writer.prefer_full_articles()
    add(writer, full=" ".join(words), quote=" ".join(words[60:]))
    assert verdicts(writer) == {"quote": ("full", "contained")}
    writer.prefer_originals(["full"])
    add(writer, update=True, full=" ".join([*words, "updated"]))
    assert verdicts(writer) == {"teaser": ("full", "similar"), "quote": ("full", "contained")}


def test_a_near_miss_waits_until_somebody_decides_it(writer):
    def near_misses():
        return [
            (each.number, each.other, each.similarity)
            for each in writer.review_queue.nearest_misses(9)
        ]

    first, second = texts.pair_sharing(random.Random(0), 130, 35)
    add(writer, a=first, b=second, c="unrelated")
    assert near_misses() == [(2, 1, 0.65)]
    for same in (True, False):
        decision = writer.decide("b", "a", same=same)
        assert near_misses() == []
        writer.undo(decision)
        assert near_misses() == [(2, 1, 0.65)]


def test_copies_follow_their_article_whenever_they_arrive(writer):
    words = texts.words(random.Random(0), 140)
    first, second, far = (" ".join(words[at : at + 104]) for at in (0, 14, 22))
    add(writer, a=first, b=second, early=second.upper(), own=first.upper())
    writer.decide("b", "a", same=False)
    add(writer, late=f"{second} more", far=far)
    assert verdicts(writer) == {
        "early": ("b", "same_text"),
        "own": ("a", "same_text"),
        "late": ("b", "similar"),
        "far": ("b", "similar"),
    }
    writer.remove(["a"])
    assert verdicts(writer) == dict.fromkeys(("b", "early", "late"), ("far", "similar"))
    writer.remove(["b", "far"])
    assert verdicts(writer) == {"late": ("early", "similar")}


def test_a_query_finds_what_an_add_would(engine):
    first, second = texts.pair_sharing(random.Random(0), 90, 5)
    with engine.write() as writer:
        add(writer, a=first, b=second, c="snow")
        writer.decide("b", "a", same=False)
        writer.decide("c", "a", same=True)
    found = [(hit.query, hit.id, hit.reason) for hit in engine.search([second, "Snow"])]
    assert found == [(0, "b", "same_text"), (0, "a", "similar"), (1, "a", "moderator")]
    with engine.write() as writer:
        add(writer, d="SNOW")
        assert verdicts(writer)["d"] == ("a", "moderator")


def test_versions_stay_with_their_article(writer):
    add(writer, a="twelve hurt", other="rain")
    writer.revise(NewDocument(id="a", text="two hurt"))
    writer.add_superseded(NewDocument(id="a", text="some hurt"))
    add(writer, copy="Twelve hurt")
    assert [each.text for each in writer.versions(1)] == ["twelve hurt", "some hurt"]
    assert verdicts(writer) == {"a~1": ("a", "superseded"), "a~2": ("a", "superseded")}
    with pytest.raises(InputError, match="earlier version"):
        writer.decide("a~1", "a", same=False)
    writer.link("a", "other")
    assert {of for of, _ in verdicts(writer).values()} == {"other"}
    writer.remove(["other", "a~2"])
    assert verdicts(writer) == {"a~1": ("a", "superseded")}
    writer.remove(["a"])
    assert writer.counts() == (1, 0)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::3])
def test_the_first_publisher_is_kept_in_any_order(writer, order):
    words = texts.words(random.Random(0), 400)
    items = [
        ("teaser", "wire", 5, words[:60]),
        ("wire", "wire", 6, words[:200]),
        ("copy", "blog", 11, [*words[:200], "via", "wire"]),
        ("roundup", "digest", 12, words),
    ]
    writer.prefer_full_articles()
    for id, source, hour, text in (items[at] for at in order):
        writer.feeds.subscribe(source, source, source)
        writer.add([NewDocument(id=id, source=source, published=hour, text=" ".join(text))])
    assert {id: of for id, (of, _) in verdicts(writer).items()} == {
        "teaser": "wire",
        "copy": "wire",
    }


def test_a_refused_change_leaves_the_transaction_usable(writer):
    add(writer, a="rain")
    with pytest.raises(NotFoundError):
        writer.link("a", "nope")
    add(writer, b="Rain")
    assert [each.id for each in writer.clusters.members(1, 0, 100)] == ["b"]


def test_decisions_hold_under_a_new_threshold(writer):
    first, second = texts.pair_sharing(random.Random(0), 90, 5)
    add(writer, a=first, b=second, c="snow")
    writer.decide("b", "a", same=False)
    writer.decide("c", "a", same=True)
    for threshold in (0.95, 0.5):
        writer.set_threshold(threshold)
        assert verdicts(writer) == {"c": ("a", "moderator")}
