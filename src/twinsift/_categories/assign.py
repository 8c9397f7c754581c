"""Gives articles their categories.

A moderator's word comes first, then the categories an article arrived with, then mappings, then
what the store's model is sure of. Every other article waits for a moderator. All but the first are
decided here, whether or not a moderator has chosen, so that a choice can be withdrawn at any time.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from twinsift._categories.spelling import Spelling, distinct
from twinsift._categories.store_model import (
    Prediction,
    StoreModel,
    model_path,
    model_stamp,
    tags_of,
)
from twinsift._progress import stage
from twinsift._store.db.assignments import Suggestion, UnmoderatedAssignment
from twinsift._store.engine import Engine
from twinsift._store.write_transaction import WriteTransaction
from twinsift._text.strings import one_line
from twinsift.errors import UsageError

MAX_CATEGORIES = 3
MAX_CATEGORY_CHARACTERS = 100
# Small enough that other writers never wait long.
BATCH = 200


def category_names(names: Iterable[str]) -> list[str]:
    """The names tidied, without blanks and repeats, or a usage error."""
    tidy = distinct(filter(None, map(one_line, names)))
    if len(tidy) > MAX_CATEGORIES:
        raise UsageError(f"Give at most {MAX_CATEGORIES} categories, not {len(tidy)}.")
    if any(len(name) > MAX_CATEGORY_CHARACTERS for name in tidy):
        raise UsageError(f"A category's name has at most {MAX_CATEGORY_CHARACTERS} characters.")
    return tidy


def decide(
    assignment: UnmoderatedAssignment, mapped: Sequence[str], model: int
) -> UnmoderatedAssignment:
    """`model` is the stamp of the present one. Another's suggestions set nothing."""
    if assignment.state == "given" and assignment.categories:
        return assignment
    if mapped:
        return replace(assignment, state="mapped", categories=distinct(mapped)[:MAX_CATEGORIES])
    sure = [s.category for s in assignment.suggestions if s.automatic and assignment.model == model]
    return replace(assignment, state="automatic" if sure else "waiting", categories=sure)


def reassign(writer: WriteTransaction, assignments: Iterable[UnmoderatedAssignment]) -> None:
    """Decide by the mappings and the model as they now are, and save."""
    model = writer.assignments.model()
    for assignment in assignments:
        writer.assignments.put(
            decide(assignment, writer.mappings.categories_of(assignment.number), model)
        )


def categorise(engine: Engine, numbers: Sequence[int]) -> None:
    """Apply the mappings and the model to these documents."""
    for start in range(0, len(numbers), BATCH):
        _categorise_batch(engine, numbers[start : start + BATCH])


def _categorise_batch(engine: Engine, numbers: Sequence[int]) -> None:
    with engine.read() as reader:
        edits = {each.number: each.edits for each in reader.assignments.unmoderated(numbers)}
        # An earlier version of an article has no categories.
        articles = {a.number: a for a in reader.documents(numbers) if a.reason != "superseded"}
    model = StoreModel(engine)
    predictions = dict(zip(articles, model.read(list(articles.values())), strict=True))
    with engine.write() as writer:
        spelled = _spelled_by_store(writer, model.categories)
        writer.assignments.set_model(model.stamp, distinct(spelled.values()))
        read = []
        for assignment in writer.assignments.unmoderated(list(edits)):
            # One that was replaced meanwhile is marked to be read again.
            if assignment.edits != edits[assignment.number]:
                continue
            article = articles.get(assignment.number)
            source, tags = (article.source, tags_of(article)) if article else (None, [])
            writer.mappings.record_tags(assignment.number, source, tags)
            best, familiar = predictions.get(assignment.number) or Prediction([], familiar=False)
            best = _respelled(best, spelled)
            read.append(replace(assignment, suggestions=best, familiar=familiar, model=model.stamp))
        reassign(writer, read)
        writer.assignments.mark_done(edits)


def _spelled_by_store(writer: WriteTransaction, names: Sequence[str]) -> dict[str, str]:
    return dict(zip(names, Spelling(writer).of(names), strict=True)) if names else {}


def _respelled(suggestions: Iterable[Suggestion], spelled: dict[str, str]) -> list[Suggestion]:
    """Of a category that the model learned in two spellings, the more probable one stays."""
    best: dict[str, Suggestion] = {}
    for each in suggestions:
        name = spelled[each.category]
        best.setdefault(name, each._replace(category=name))
    return list(best.values())


def follow_mappings(writer: WriteTransaction, size: int) -> None:
    """Reassign a batch of the documents whose mappings have changed."""
    reassign(writer, writer.assignments.unmoderated(writer.mappings.take_changed(size)))


def categorise_pending(engine: Engine, *, batches: int | None = None, size: int = BATCH) -> bool:
    """Categorise new documents, and have older ones follow changed mappings and a changed model.

    Stops after `batches` of `size` documents, if given, and returns whether it finished.
    """
    done = 0
    with stage("Setting categories") as advance:
        while (work := _next_batch(engine, size)) and done != batches:
            work()
            advance(1)
            done += 1
    return work is None


def _next_batch(engine: Engine, size: int) -> Callable[[], None] | None:
    stamp = model_stamp(engine)
    with engine.read() as reader:
        if reader.mappings.any_changed():
            return partial(_follow_mappings_once, engine, size)
        numbers = reader.assignments.pending(size) or reader.assignments.outdated(stamp, size)
        # A new model is recorded even if no article needs it, as one may when a mapping goes.
        if numbers or reader.assignments.model() != stamp:
            return partial(_categorise_batch, engine, numbers)
    return None


def _follow_mappings_once(engine: Engine, size: int) -> None:
    with engine.write() as writer:
        follow_mappings(writer, size)


def sets_categories(engine: Engine) -> bool:
    """Whether the store has a model or a mapping. If not, categorising can wait."""
    with engine.read() as reader:
        return model_path(engine).exists() or reader.mappings.exist()


def set_submitted(writer: WriteTransaction, number: int, categories: Sequence[str]) -> None:
    """Set the categories that a user submitted. A moderator's still come first."""
    if categories:
        writer.assignments.give(number, Spelling(writer).of(categories))


def moderate(
    writer: WriteTransaction, number: int, categories: Iterable[str], moderator: str | None = None
) -> int:
    """Record a moderator's categories, and return the choice's number. None means none applies."""
    return writer.assignments.choices.add(number, category_names(categories), moderator)
