import itertools

import pytest

from tests.support.newsroom import TOPICS, add, give_model, number, stored
from twinsift._categories.assign import categorise_pending
from twinsift._categories.mappings import _AT_ONCE, set_mapping
from twinsift._review.categories import (
    Choice,
    as_typed,
    choices_overruled,
    choose,
    choose_many,
    text_version,
    typed_categories,
    undo_choices,
)
from twinsift._review.mappings import change_mapping, mapping_overruled, undo_mapping
from twinsift._review.undo import undo
from twinsift._store.db.documents import ConflictError, NewDocument
from twinsift._store.db.history import HistoryTable, Moderator

DAY, NIGHT = Moderator("one", "day desk"), Moderator("two", "night desk")


def filing(engine, id):
    with engine.read() as reader:
        return reader.assignments.get([number(engine, id)])[0]


def file_under(engine, id, names, by=DAY, revision=None):
    seen = filing(engine, id)
    with engine.write() as writer:
        choose(writer, Choice(seen.number, seen.revision if revision is None else 0, names), by)


def undo_last(engine, by=DAY):
    with engine.write() as writer:
        undo(writer, writer.history.last(by.browser).number)


def remap(engine, seen, to, by=DAY):
    with engine.write() as writer:
        change_mapping(writer, "", " GOAL ", seen, to, by)


def as_shown(engine, id, names=None):
    """The choice that a page would send: these names, or else the first suggestion."""
    seen, version = filing(engine, id), text_version(stored(engine, id))
    first = [each.category for each in seen.suggestions[:1]]
    return Choice(seen.number, seen.revision, names or first, version, suggested=not names)


@pytest.fixture
def recipes(monkeypatch):
    """What undoes each action, in the order in which they were made."""
    found, record = [], HistoryTable.record

    def noting(table, by, summary, kind, recipe, **articles):
        found.append(recipe)
        record(table, by, summary, kind, recipe, **articles)

    monkeypatch.setattr(HistoryTable, "record", noting)
    return found


def test_changes_are_undone_one_by_one(desk):
    file_under(desk, "sport", ["sport"])
    file_under(desk, "sport", [])
    undo_last(desk)
    assert (filing(desk, "sport").state, stored(desk, "sport").categories) == (
        "moderated",
        ["sport"],
    )
    undo_last(desk)
    assert (filing(desk, "sport").state, stored(desk, "sport").categories) == ("waiting", [])


@pytest.mark.parametrize("categorised", [True, False])
def test_undo_gives_back_the_categories_that_an_article_arrived_with(engine, categorised):
    own = ["a", "b", "c", "d"]
    add(engine, [NewDocument(id="own", text="Some words", categories=own)])
    if categorised:
        categorise_pending(engine)
    file_under(engine, "own", ["other"])
    undo_last(engine)
    assert (filing(engine, "own").state, stored(engine, "own").categories) == ("given", own)


def test_a_choice_overrules_only_what_was_seen_and_can_be_undone_under_a_later_one(desk, recipes):
    file_under(desk, "sport", ["sport"], DAY)
    with pytest.raises(ConflictError, match="day desk"):
        file_under(desk, "sport", ["business"], NIGHT, revision=0)
    file_under(desk, "sport", ["business"], NIGHT)
    with desk.write() as writer:
        assert [choices_overruled(writer, recipe) for recipe in recipes] == ["Overruled", None]
        assert "a later decision applies" in undo_choices(writer, recipes[0])
        assert writer.get("sport").categories == ["business"]
        assert undo_choices(writer, recipes[1]) == "Undone."
        assert writer.get("sport").categories == []


def test_a_second_choice_that_agrees_is_kept(desk, recipes):
    file_under(desk, "sport", ["sport", "Local"], DAY)
    file_under(desk, "sport", ["local", "sport"], NIGHT, revision=0)
    with desk.read() as reader:
        assert choices_overruled(reader, recipes[0]) is None
    undo_last(desk, DAY)
    left = filing(desk, "sport")
    assert (left.categories, left.moderator) == (["Local", "sport"], "night desk")


@pytest.mark.parametrize("change", [{"text": "A corrected text"}, {"title": "Corrected"}])
def test_a_choice_does_not_land_on_an_article_that_was_replaced(desk, change):
    choice, old = as_shown(desk, "sport", ["sport"]), stored(desk, "sport")
    for fields in ({"text": "Meanwhile"}, {"text": old.text, "title": old.title} | change):
        add(desk, [NewDocument(id="sport", **fields)], update=True)
    with desk.write() as writer:
        with pytest.raises(ConflictError, match="changed since it was shown"):
            choose(writer, choice, DAY)
        with pytest.raises(ConflictError, match="1 that someone else had changed"):
            choose_many(writer, [choice], DAY)
    assert stored(desk, "sport").categories == []


def test_undoing_a_choice_on_a_removed_article_says_so(desk, recipes):
    file_under(desk, "sport", ["sport"])
    with desk.write() as writer:
        writer.remove(["sport"])
        assert "no longer in the store" in undo_choices(writer, recipes[0])


def test_a_kept_article_shows_the_newest_choice_of_its_duplicates_until_they_part(pairs):
    file_under(pairs, "near-b", ["older"])
    file_under(pairs, "far-b", ["newer"], NIGHT)
    with pairs.write() as writer:
        writer.decide("near-b", "near-a", same=True)
        second = writer.decide("far-b", "far-a", same=True)
        joining = writer.decide("near-a", "far-a", same=True)
        assert writer.get("near-b").duplicate_of == "far-a"
        [kept] = writer.assignments.get([writer.number_of("far-a")])
        assert (kept.categories, kept.moderator, kept.inherited) == (["newer"], "night desk", True)
        assert writer.feed_articles.newest_kept("newer", None, 9) == [(kept.number, kept.number)]
        writer.undo(second)
        assert writer.get("far-a").categories == ["older"]
        writer.undo(joining)
        assert [writer.get(id).categories for id in ("far-a", "near-a")] == [[], ["older"]]


def test_the_newest_choice_in_a_cluster_holds_and_is_not_overruled_unseen(pairs, recipes):
    file_under(pairs, "weak-a", ["older"])
    with pytest.raises(ConflictError, match="day desk"):
        file_under(pairs, "weak-b", ["newer"], NIGHT, revision=0)
    file_under(pairs, "weak-b", ["newer"], NIGHT)
    with pairs.write() as writer:
        assert writer.get("weak-a").categories == ["newer"]
        assert choices_overruled(writer, recipes[0]) == "Overruled"
        writer.decide("weak-b", "weak-a", same=False)
        assert [writer.get(f"weak-{side}").categories for side in "ab"] == [["older"], ["newer"]]


@pytest.mark.parametrize(("removed", "successor"), [("weak-a", "weak-b"), ("weak-b", "weak-a")])
def test_a_removed_articles_choice_goes_to_its_copy_unless_they_differ(pairs, removed, successor):
    file_under(pairs, removed, ["chosen"])
    with pairs.write() as writer:
        decision = writer.decide(removed, successor, same=False)
        writer.remove([removed])
        assert (writer.get(successor).categories, writer.assignments.count_moderated()) == ([], 0)
        writer.undo(decision)
        assert writer.get(successor).categories == ["chosen"]
    undo_last(pairs)
    assert stored(pairs, successor).categories == []


def test_a_stale_page_leaves_articles_that_a_mapping_has_yet_to_reach(desk):
    choices = [as_shown(desk, id) for id in ("sport", "business")]
    tagged = {"tags": ["goal"]}
    add(desk, [NewDocument(text=f"{n}", metadata=tagged) for n in range(_AT_ONCE)])
    categorise_pending(desk)
    remap(desk, [], ["mapped"], NIGHT)
    assert stored(desk, "sport").categories == []
    with desk.write() as writer:
        assert choose_many(writer, choices, DAY) == 1
    assert stored(desk, "sport").categories == ["mapped"]


def test_a_stale_page_of_suggestions_leaves_what_has_changed_since(desk):
    choices = [as_shown(desk, id) for id in TOPICS]
    remap(desk, [], ["mapped"], NIGHT)
    with desk.write() as writer:
        writer.decide("business", "arts, culture", same=True)
        with pytest.raises(ConflictError, match=r"A mapping has changed .* to: mapped"):
            choose(writer, choices[0], DAY)
        assert choose_many(writer, choices, DAY) == 2
    assert [stored(desk, id).categories for id in TOPICS] == [
        *(["mapped"], [], ["science"], ["arts, culture"])
    ]


def test_suggestions_for_a_script_that_the_model_cannot_read_are_not_accepted_in_bulk(desk):
    texts = {"上涨": "央行今天宣布降低利率，股市上涨", "跌": "油价连续第三天下跌"}
    add(desk, [NewDocument(id=id, text=text) for id, text in texts.items()])
    give_model(desk)
    choices = [as_shown(desk, "sport"), as_shown(desk, "上涨"), as_shown(desk, "跌", ["财经"])]
    with desk.write() as writer:
        assert choose_many(writer, choices, DAY) == 2
        assert "skipped 1 whose words the model" in writer.history.last(DAY.browser).summary
    assert [stored(desk, id).categories for id in ("上涨", "跌")] == [[], ["财经"]]


def test_a_new_name_gets_one_spelling_on_a_whole_page(desk):
    typed = [["deals", "DEALS"], ["Deals"], ["Café"], ["cafe\u0301"]]
    choices = [as_shown(desk, id, names) for id, names in zip(TOPICS, typed, strict=True)]
    with desk.write() as writer:
        choose_many(writer, choices, DAY)
    assert [stored(desk, id).categories for id in TOPICS] == [["deals"]] * 2 + [["Café"]] * 2


def test_bulk_and_its_undo_leave_other_moderators_work_alone(desk, recipes):
    choices = [Choice(number(desk, id), 0, ["bulk"]) for id in TOPICS]
    file_under(desk, "sport", ["before"], NIGHT)
    with desk.write() as writer:
        assert choose_many(writer, choices, DAY) == 3
        assert "skipped 1 that someone else" in writer.history.last(DAY.browser).summary
        assert writer.assignments.count_waiting() == 0
    file_under(desk, "business", ["after"], NIGHT)
    with desk.write() as writer:
        assert choices_overruled(writer, recipes[1]) == "Overruled for 1 of 3 articles"
        assert "still applies to 1 of its 3 articles" in undo_choices(writer, recipes[1])
    assert [stored(desk, id).categories for id in TOPICS] == [["before"], ["after"], [], []]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("  ", []),
        ("sport", ["Sport"]),
        ("SPORT ,new;newer,", ["Sport", "new", "newer"]),
        ("体育，财经、科技", ["体育", "财经", "科技"]),
        ("arts, culture", ["Arts, culture"]),
        (
            as_typed(["Sport", "Arts, culture", '"Live" music']),
            ["Sport", "Arts, culture", '"Live" music'],
        ),
    ],
)
def test_typed_names_are_split_and_take_a_known_spelling(engine, typed, names):
    add(engine, [NewDocument(text="Some words", categories=["Sport", "Arts, culture"])])
    with engine.read() as reader:
        assert typed_categories(reader, typed) == names


def test_each_change_of_a_mapping_is_undone_with_its_effects(desk):
    steps = [[], ["sport"], ["football", "sport"], []]
    for seen, to in itertools.pairwise(steps):
        remap(desk, seen, to)
        assert stored(desk, "sport").categories == to
    for earlier in steps[-2::-1]:
        undo_last(desk)
        assert stored(desk, "sport").categories == earlier
    with desk.read() as reader:
        assert reader.mappings.all() == []


def test_a_mapping_overrules_only_what_was_seen_and_can_be_undone_under_a_later_one(desk, recipes):
    with desk.write() as writer:
        set_mapping(writer, None, "goal", ["first"])
    remap(desk, ["first"], ["sport"], DAY)
    with pytest.raises(ConflictError, match="is now mapped to sport"):
        remap(desk, ["first"], ["business"], NIGHT)
    remap(desk, ["sport"], ["football"], NIGHT)
    remap(desk, ["sport"], ["Football"], DAY)
    with desk.write() as writer:
        assert [mapping_overruled(writer, each) for each in recipes] == ["Overruled", None, None]
        assert "a later change applies" in undo_mapping(writer, recipes[0])
        assert "an earlier change did the same" in undo_mapping(writer, recipes[2])
        assert writer.get("sport").categories == ["football"]
        assert undo_mapping(writer, recipes[1]) == "Undone."
        assert writer.get("sport").categories == ["first"]


def test_the_queue_follows_articles_into_a_cluster_and_out_again(pairs):
    categorise_pending(pairs)
    with pairs.write() as writer:
        counts = [writer.assignments.count_waiting()]
        decision = writer.decide("near-b", "near-a", same=True)
        counts.append(writer.assignments.count_waiting())
        writer.undo(decision)
        counts.append(writer.assignments.count_waiting())
        writer.decide("weak-b", "weak-a", same=False)
        counts.append(writer.assignments.count_waiting())
    assert counts == [7, 6, 7, 8]


def test_an_article_that_is_replaced_is_categorised_by_what_it_now_says(desk):
    remap(desk, [], ["games"])
    changed = [
        NewDocument(id="sport", text="bank shares profit"),
        NewDocument(id="science", text="a late goal", metadata={"tags": ["goal"]}),
        NewDocument(id="business", text="a goal", metadata={"tags": ["goal"]}, categories=["own"]),
    ]
    add(desk, changed, update=True)
    categorise_pending(desk)
    assert [filing(desk, each.id).categories for each in changed] == [[], ["games"], ["own"]]
    assert filing(desk, "sport").suggestions[0].category == "business"


@pytest.mark.parametrize("own", [["own"], ["chosen"]])
def test_categories_that_arrive_under_a_choice_show_when_it_is_undone(desk, own):
    file_under(desk, "sport", ["chosen"])
    add(desk, [NewDocument(id="sport", text="A new text", categories=own)], update=True)
    assert stored(desk, "sport").categories == ["chosen"]
    undo_last(desk)
    assert stored(desk, "sport").categories == own
