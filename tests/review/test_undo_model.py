"""A store in which actions were undone equals one in which they were never made."""

import random
from itertools import product

import pytest

from tests.support import reference, texts
from twinsift import Classifier
from twinsift._categories.assign import categorise_pending
from twinsift._categories.store_model import model_path
from twinsift._review.categories import Choice, choose, choose_many
from twinsift._review.mappings import change_mapping
from twinsift._review.queue import count_pairs, pair_at
from twinsift._review.undo import undo
from twinsift._store.db.documents import NewDocument
from twinsift._store.db.history import Moderator
from twinsift._store.db.mappings import Mapping
from twinsift._store.engine import Engine
from twinsift._store.integrity import check
from twinsift._store.moderation.apply import apply_decisions

# Windows that slide along two stories, so that matches form chains, and excerpts of them.
_STORIES = [texts.words(random.Random(seed), 110) for seed in range(2)]
TEXTS = [
    " ".join(story[at : at + length])
    for story in _STORIES
    for at, length in [*((at, 74) for at in (0, 0, 2, 7, 9, 14, 16, 24)), (10, 55)]
]
IDS = "abcdefghijklmn"
METHODS = {"one": ["minhash"], "two": ["minhash", "containment"]}
STEPS = {"add": 6, "revise": 1.5, "remove": 2, "link": 0.5, "categorise": 1.5}
STEPS |= {"decide": 6, "series": 0.4, "choose": 3, "bulk": 1, "map": 3, "undo": 6}
SOURCES, TAGS = ["north", "south"], ["red", "blue"]
# The empty source is every feed, and the empty tag the whole feed.
SUBJECTS = [*product(["", *SOURCES], TAGS), ("north", "")]
LENGTH = 80
BY = Moderator("browser")


@pytest.fixture(scope="module")
def model():
    """It is sure of the first story, and does not know the second."""
    rng = random.Random(0)
    topics = {"First": _STORIES[0], "Other": texts.words(random.Random(9), 110)}
    return Classifier.train(
        [
            {"text": " ".join(rng.sample(words, 40)), "categories": [name]}
            for name, words in [*topics.items()] * 100
        ]
    )


def random_document(rng, id):
    return NewDocument(
        id=id,
        text=rng.choice(TEXTS),
        source=rng.choice(SOURCES),
        metadata={"tags": rng.sample(TAGS, rng.randint(0, 1))},
        categories=["Own"] * (rng.random() < 0.1),
    )


def random_step(rng, place, stored, made):
    """A step as (name, arguments). `made` holds the places of the actions that can be undone."""
    [name] = rng.choices([*STEPS], STEPS.values())
    if name == "add" or len(stored) < 3 or (name == "undo" and not made):
        return "add", [random_document(rng, id) for id in rng.sample(IDS, rng.randint(1, 3))]
    if name == "undo":
        return name, made.pop(rng.randrange(len(made)))
    if name == "map":
        return name, (*rng.choice(SUBJECTS), [f"Mapped {place}", "Also"][: rng.randint(0, 2)])
    if name in ("choose", "bulk"):
        ids = rng.sample(stored, 1 if name == "choose" else 3)
        return name, {id: [f"Chosen {place} {id}"] * (rng.random() < 0.9) for id in ids}
    a, b, c = rng.sample(stored, 3)
    return name, (random_document(rng, a), b, c, rng.random() < 0.4)


def perform(writer, name, arguments):
    """Returns a function that undoes the step, if it is a moderator's."""
    if name == "add":
        writer.add(arguments, update=True)
        return None
    if name in ("choose", "bulk", "map"):
        (remap if name == "map" else file_articles)(writer, arguments)
        action = writer.history.last(BY.browser).number
        return lambda writer: undo(writer, action)
    document, b, c, same = arguments
    a = document.id
    if name in ("decide", "series"):
        made = (
            [writer.decide(a, b, same=same)]
            if name == "decide"
            else writer.decide_series(a, [b, c], None)
        )
        return lambda writer: writer.undo(*made)
    {
        "revise": lambda: writer.revise(document),
        "remove": lambda: writer.remove([a, b] if same else [a]),
        "link": lambda: writer.link(a, b),
    }[name]()
    return None


def remap(writer, arguments):
    source, tag, to = arguments
    # A removal may have been sent from a page that still showed a mapping.
    change_mapping(
        writer, source, tag, writer.mappings.get(source, tag) or ["Gone"] * (not to), to, BY
    )


def file_articles(writer, names):
    seen = writer.assignments.get([writer.number_of(id) for id in names])
    choices = [Choice(s.number, s.revision, n) for s, n in zip(seen, names.values(), strict=True)]
    if len(choices) == 1:
        choose(writer, *choices, BY)
    else:
        assert choose_many(writer, choices, BY) == len(choices)


def documents(reader):
    return [each._replace(added=0) for step in reader.steps() for each in reader.documents(step)]


def state(reader):
    queue = [pair_at(reader, "both", at) for at in range(count_pairs(reader)["both"])]
    labels = [label[:3] for label in reader.review_queue.labels()]
    waiting = reader.assignments.waiting(limit=len(IDS))
    return documents(reader), sorted(queue), waiting, labels, reader.mappings.all()


def assert_reasons_hold(reader):
    stored = {each.id: each for each in documents(reader)}
    for each in stored.values():
        if each.reason in ("similar", "same_text", "contained"):
            own, kept = (reference.shingles(d.text) for d in (each, stored[each.duplicate_of]))
            exact = len(own & kept) / len(own if each.reason == "contained" else own | kept)
            assert each.similarity == pytest.approx(exact)
            assert exact >= 0.7
    for decision in reader.decisions.naming(stored):
        pair = [stored.get(id) for id in (decision.id_a, decision.id_b)]
        if all(pair) and not reader.decisions.is_overruled(decision.number):
            assert (len({d.duplicate_of or d.id for d in pair}) == 1) == decision.same


def assert_categories_hold(reader, steps):
    """Work out each kept article's categories from the steps alone."""
    mappings, own, latest, chosen = {}, {}, {}, []
    for name, arguments in steps:
        if name == "map":
            mappings[arguments[:2]] = arguments[2]
        elif name in ("choose", "bulk"):
            chosen += arguments.items()
        elif name in ("add", "revise"):
            for each in arguments if name == "add" else arguments[:1]:
                if name == "revise" or latest.get(each.id) != each.text:
                    latest[each.id], own[each.id] = each.text, each.categories or own.get(each.id)
        elif name == "remove":
            document, b, _, both = arguments
            for id in (document.id, b)[: 1 + both]:
                del own[id], latest[id]
                chosen = [(None if on == id else on, names) for on, names in chosen]
    stored = documents(reader)
    waiting = {each.number for each in reader.assignments.waiting(limit=len(IDS))}
    for each in (each for each in stored if not each.duplicate_of):
        by_feed, tags = mappings.get((each.source, "")) or [], each.metadata["tags"]
        by_tag = [mappings.get((each.source, t)) or mappings.get(("", t)) or [] for t in tags]
        mapped = [*dict.fromkeys(name for names in (*by_tag, by_feed) for name in names)]
        automatic = ["First"] * (each.text in TEXTS[: len(TEXTS) // 2])
        allowed, moderated = [own[each.id] or mapped or automatic], False
        cluster = {other.id for other in stored if each.id in (other.id, other.duplicate_of)}
        for on, names in chosen:
            if on in cluster:
                allowed, moderated = [names], True
            elif on is None:  # its article was removed, and this one may be the successor
                allowed.append(names)
        assert each.categories in allowed
        if len(allowed) == 1:
            assert (each.number in waiting) == (not moderated and not each.categories)
        waiting.discard(each.number)
    assert not waiting


def new_store(folder, methods, model):
    engine = Engine(folder, create=True, method=METHODS[methods])
    model.save(model_path(engine))
    with engine.write() as writer:
        for source in SOURCES:
            writer.mappings.add_change(Mapping(source, "", []))  # now it can be mapped
    return engine


@pytest.mark.parametrize("methods", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_undone_actions_leave_no_trace(tmp_path, model, methods, seed):
    rng, steps, made, undoers = random.Random(f"{methods}{seed}"), [], [], {}
    with new_store(tmp_path / "undone", methods, model) as engine:
        for place in range(LENGTH):
            with engine.write() as writer:
                stored = [each.id for each in documents(writer) if each.id in set(IDS)]
                steps.append(random_step(rng, place, stored, made))
                name, arguments = steps[-1]
                if name == "undo":
                    undoers[arguments](writer)
                    steps[arguments] = ("undo", None)
                elif name != "categorise" and (undoer := perform(writer, name, arguments)):
                    undoers[place] = undoer
                    made.append(place)
                assert_reasons_hold(writer)
            if name == "categorise" or place == LENGTH - 1:
                categorise_pending(engine)
                with engine.read() as reader:
                    assert_categories_hold(reader, steps)
        with engine.write() as writer:
            result = state(writer)
            apply_decisions(writer._view(), [each.number for each in documents(writer)])
            assert state(writer) == result
        assert check(engine) | {"documents": 0} == {
            "ok": True,
            "documents": 0,
            "problems": [],
            "rebuilt": False,
        }
    with new_store(tmp_path / "never", methods, model) as engine:
        with engine.write() as writer:
            for name, arguments in steps:
                if name not in ("undo", "categorise"):
                    perform(writer, name, arguments)
        categorise_pending(engine)
        with engine.read() as reader:
            assert state(reader) == result
