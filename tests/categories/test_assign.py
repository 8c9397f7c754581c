import random

import pytest

from tests.support.sites import Reply, page
from tests.support.texts import words, write_jsonl
from twinsift import Classifier, InputError
from twinsift._categories.assign import BATCH, categorise, categorise_pending, moderate
from twinsift._categories.mappings import _AT_ONCE, delete_mapping, set_mapping
from twinsift._categories.store_model import StoreModel, model_path, moderated_articles, train_model
from twinsift._review.categories import undo_choices
from twinsift._store.backup import backup
from twinsift._store.db.documents import NewDocument
from twinsift._store.engine import Engine

TOPICS = {name: words(random.Random(name), 30) for name in ("Sport", "Money")}


def about(rng, *topics):
    return " ".join(word for topic in topics for word in rng.sample(TOPICS[topic], 20))


@pytest.fixture(scope="module")
def model():
    rng = random.Random(0)
    rows = [{"text": about(rng, topic), "categories": [topic]} for topic in [*TOPICS] * 100]
    return Classifier.train(rows)


@pytest.fixture
def engine(tmp_path):
    with Engine(tmp_path / "store", create=True) as engine:
        yield engine


def add(engine, *texts):
    with engine.write() as writer:
        return [v.number for v in writer.add([NewDocument(text=text) for text in texts])]


def queue(engine, **page):
    with engine.read() as reader:
        return reader.assignments.waiting(**page)


def test_unmapped_tags_are_listed_by_frequency(desk, site):
    tags = [["Football", "Local"], ["FOOTBALL"], ["football", "Local", "Tax"]]
    desk.publish("/f", *({"title": f"{n}", "category": own} for n, own in enumerate(tags)))
    desk.poll()
    listed = [(row["tag"], row["articles"]) for row in desk.map()["unmapped"]]
    assert listed == [("football", 3), ("local", 2), ("tax", 1)]
    assert desk.map("--tag", "Football", "--to", "Sport") == {"articles": 3}
    assert desk.cli("categories", "map", desk.store, "--top", "1").out.splitlines() == [
        "  mapped  'football' in any feed -> Sport",
        f"       2  'local' in {site.url('/f')}",
    ]


def test_mappings_apply_to_arrivals_and_can_be_taken_back(desk, site):
    desk.publish("/uk", {"title": "uk", "category": "Football"}, {"title": "plain"})
    desk.publish("/us", {"title": "us", "category": "Football"})
    desk.map("--tag", "football", "--to", "Soccer")
    desk.map("--feed", site.url("/us"), "--tag", "football", "--to", "NFL", "--to", "Sport")
    desk.map("--feed", "1", "--to", "Britain")
    desk.poll()
    expected = {"uk": ["Soccer", "Britain"], "plain": ["Britain"], "us": ["NFL", "Sport"]}
    assert desk.categories() == expected
    assert desk.map("--feed", "1", "--remove") == {"articles": 2}
    assert desk.categories() == expected | {"uk": ["Soccer"], "plain": []}


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--tag a", 2, "--to"),
        ("--to A", 2, "what to map"),
        ("--tag a --to A --to B --to C --to D", 2, "at most 3"),
        ("--feed http://none.test/ --to A", 1, "no feed"),
        ("--tag a --remove", 1, "no mapping"),
    ],
)
def test_bad_mappings(desk, options, status, cause):
    desk.publish("/f")
    outcome = desk.cli("categories", "map", desk.store, *options.split())
    assert outcome.status == status
    assert cause in outcome.err


def test_a_mapping_of_many_articles_is_applied_a_batch_at_a_time(engine):
    count, tags = 2 * BATCH + 1, {"tags": ["x"]}
    with engine.write() as writer:
        writer.add(
            [NewDocument(text=f"{n}", source=f"{n % 3}", metadata=tags) for n in range(count)]
        )
    categorise_pending(engine)
    with engine.write() as writer:
        assert set_mapping(writer, None, "x", ["X"]) == count
        assert writer.assignments.count_waiting() == count - _AT_ONCE
    categorise_pending(engine)
    assert queue(engine) == []


def test_the_model_sets_what_it_is_sure_of_and_a_mapping_outranks_it(desk, engine, model, story):
    rng = random.Random(1)
    model.save(model_path(engine))
    desk.publish(
        "/f",
        {"title": "clear", "description": about(rng, "Sport")},
        {"title": "vague", "description": story()},
        {"title": "tagged", "description": about(rng, "Sport"), "category": "Deals"},
    )
    desk.map("--tag", "deals", "--to", "Money")
    desk.poll()
    assert desk.categories() == {"clear": ["Sport"], "vague": [], "tagged": ["Money"]}
    [vague] = queue(engine)
    assert {suggestion.category for suggestion in vague.suggestions} == set(TOPICS)


def test_store_add_applies_the_model_and_keeps_given_categories(desk, engine, model, tmp_path):
    rng = random.Random(2)
    model.save(model_path(engine))
    rows = [
        {"title": "new", "text": about(rng, "Money"), "categories": []},
        {"title": "given", "text": about(rng, "Money"), "categories": ["Other"]},
    ]
    assert desk.cli("store", "add", desk.store, write_jsonl(tmp_path / "a.jsonl", rows)).status == 0
    assert desk.categories() == {"new": ["Money"], "given": ["Other"]}


def test_a_late_page_is_read_by_the_model_but_spares_a_moderators_work(desk, site, engine, model):
    rng = random.Random(3)
    model.save(model_path(engine))
    site.update(dict.fromkeys(["/a", "/b"], Reply(status=500)))
    desk.publish("/f", {"title": "a", "link": "/a"}, {"title": "b", "link": "/b"})
    desk.poll()
    first, _ = queue(engine)
    with engine.write() as writer:
        moderate(writer, first.number, ["Local"])
    site.update({link: page(about(rng, "Sport")) for link in ("/a", "/b")})
    desk.poll()
    assert desk.categories() == {"a": ["Local"], "b": ["Sport"]}


def test_a_choice_outlasts_a_longer_version_a_new_tag_and_a_fuller_copy(desk, engine, story):
    lead, middle, end = story(60), story(60), story(200)
    item = {"title": "lead", "link": "/1", "description": lead, "category": "sport"}
    desk.publish("/f", item)
    desk.poll("--no-pages")
    desk.map("--tag", "money", "--to", "Money")
    with engine.write() as writer:
        choice = moderate(writer, 1, ["Politics"])

    def kept():
        return [(r["title"], r["categories"]) for r in desk.rows() if not r["duplicate_of"]]

    longer = item | {"title": "longer", "description": f"{lead} {middle}", "category": "money"}
    desk.publish("/f", longer)
    desk.poll("--no-pages")
    assert kept() == [("longer", ["Politics"])]
    desk.publish("/g", longer | {"title": "full", "description": f"{lead} {middle} {end}"})
    desk.poll("--no-pages")
    assert (kept(), queue(engine)) == ([("full", ["Politics"])], [])
    with engine.write() as writer:
        writer.remove([writer.documents([1])[0].id])
    assert kept() == [("full", ["Politics"])]
    with engine.write() as writer:
        undo_choices(writer, [choice])
    assert kept() == [("full", ["Money"])]


def test_the_queue_pages_through_kept_articles_newest_first(engine, story):
    texts = [story(20) for _ in range(5)]
    numbers = add(engine, *texts, texts[0].upper())
    assert not categorise_pending(engine, batches=0)
    assert categorise_pending(engine, batches=1)
    first = [filing.number for filing in queue(engine, limit=3)]
    rest = [filing.number for filing in queue(engine, before=first[-1])]
    assert first + rest == numbers[4::-1]
    with engine.read() as reader:
        assert [reader.assignments.count_waiting(at_most=n) for n in (2, 9)] == [2, 5]


def test_mapped_categories_do_not_freeze_when_the_page_comes_late(desk, site, story):
    site["/a"] = Reply(status=500)
    desk.publish("/f", {"title": "a", "link": "/a", "category": "Deals"})
    desk.map("--tag", "deals", "--to", "Money", "--to", "Деньги")
    desk.poll()
    site["/a"] = page(story())
    desk.poll()
    assert [row["text"] != "" for row in desk.rows()] == [True]
    assert desk.categories() == {"a": ["Money", "Деньги"]}
    desk.map("--tag", "deals", "--remove")
    assert desk.categories() == {"a": []}


def shown(engine, number):
    with engine.read() as reader:
        return reader.documents([number])[0].categories


def test_a_replaced_models_categories_stay_where_shown_but_never_come_back(engine, model):
    rng = random.Random(5)
    rows = [
        {"text": about(rng, topic), "categories": [f"New {topic}"]} for topic in [*TOPICS] * 100
    ]
    with engine.write() as writer:
        writer.add([NewDocument(text=about(rng, "Sport"), source=source) for source in "abc"])
    model.save(model_path(engine))
    categorise_pending(engine)
    with engine.write() as writer:
        set_mapping(writer, "b", None, ["Mapped"])
        choice = moderate(writer, 3, ["Chosen"])
    Classifier.train(rows).save(model_path(engine))
    categorise_pending(engine)
    with engine.write() as writer:
        delete_mapping(writer, "b", None)
        writer.assignments.choices.delete([choice])
        assert writer.assignments.get([2])[0].suggestions == []
    assert [shown(engine, n) for n in (1, 2, 3)] == [["Sport"], [], ["New Sport"]]
    categorise_pending(engine)
    assert shown(engine, 2) == ["New Sport"]


def test_a_copied_store_need_not_be_read_again(engine, model, story, tmp_path):
    add(engine, story())
    model.save(model_path(engine))
    categorise_pending(engine)
    backup(engine, tmp_path / "copy")
    with Engine(tmp_path / "copy") as copy:
        assert categorise_pending(copy, batches=0)


def test_an_article_that_is_replaced_while_the_model_reads_it_is_read_again(engine, monkeypatch):
    def put(tag):
        with engine.write() as writer:
            writer.add([NewDocument(id="a", text=tag, metadata={"tags": [tag]})], update=True)

    def read_during_an_update(model, articles):
        monkeypatch.undo()
        put("new")
        return model.read(articles)

    put("old")
    with engine.write() as writer:
        for tag in ("old", "new"):
            set_mapping(writer, None, tag, [tag])
    monkeypatch.setattr(StoreModel, "read", read_during_an_update)
    categorise(engine, [1])
    categorise_pending(engine)
    assert shown(engine, 1) == ["new"]


def test_a_mapping_spells_a_category_as_the_model_and_other_mappings_do(desk, engine, model):
    model.save(model_path(engine))
    desk.map("--tag", "a", "--to", "Deals", "--to", "deals")
    desk.map("--tag", "b", "--to", "DEALS", "--to", "sport")
    assert [row["categories"] for row in desk.map()["mappings"]] == [["Deals"], ["Deals", "Sport"]]


def test_a_model_spells_a_category_as_the_store_already_does(engine, model, story):
    with engine.write() as writer:
        set_mapping(writer, None, "a", ["SPORT"])
    model.save(model_path(engine))
    for text in (about(random.Random(6), "Sport"), story()):
        add(engine, text)
        categorise_pending(engine)
    assert shown(engine, 1) == ["SPORT"]
    assert {each.category for each in queue(engine)[0].suggestions} == {"SPORT", "Money"}


def test_retraining_learns_from_moderators_alone_and_shortens_the_queue(engine, story):
    rng, topics = random.Random(4), [*TOPICS] * 100
    *labelled, clear, vague = add(
        engine, *(about(rng, topic) for topic in topics), about(rng, "Money"), story()
    )
    categorise_pending(engine)
    with pytest.raises(InputError, match="no moderated articles"):
        train_model(engine)
    with engine.write() as writer:
        for number, topic in zip(labelled, topics, strict=True):
            moderate(writer, number, [topic])
    train_model(engine)
    categorise_pending(engine)
    assert [(filing.number, len(filing.suggestions)) for filing in queue(engine)] == [(vague, 2)]
    with engine.read() as reader:
        assert reader.documents([clear])[0].categories == ["Money"]
    assert len(list(moderated_articles(engine))) == len(labelled)


@pytest.mark.parametrize("typed", ["https://Blog.test", "https://новости.test/лента"])
def test_a_feed_is_mapped_by_the_url_that_was_typed_to_add_it(desk, typed):
    desk.feeds("add", typed)
    desk.map("--feed", typed, "--to", "Local")
    [feed], [mapping] = desk.health(), desk.map()["mappings"]
    assert (mapping["source"], mapping["tag"]) == (feed["url"], None)
