"""Gives articles their categories.

A moderator's word comes first, then the categories an article arrived with, then mappings, then
what the store's model is sure of. Every other article waits for a moderator.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from sqlite3 import Connection

from twinsift._feeds.model import model_stamp, suggest, tags_of
from twinsift._feeds.strings import one_line
from twinsift._progress import stage
from twinsift._store import filings, mappings
from twinsift._store.documents import ConflictError, NotFoundError
from twinsift._store.engine import Engine
from twinsift._store.filings import Filing
from twinsift.errors import UsageError

MAX_CATEGORIES = 3
MAX_CATEGORY_CHARACTERS = 100
# Small enough that other writers never wait long.
BATCH = 200


def category_names(names: Iterable[str]) -> list[str]:
    """The names tidied, without blanks and repeats, or a usage error."""
    tidy = list(dict.fromkeys(filter(None, map(one_line, names))))
    if len(tidy) > MAX_CATEGORIES:
        raise UsageError(f"Give at most {MAX_CATEGORIES} categories, not {len(tidy)}.")
    if any(len(name) > MAX_CATEGORY_CHARACTERS for name in tidy):
        raise UsageError(f"A category's name has at most {MAX_CATEGORY_CHARACTERS} characters.")
    return tidy


def decide(filing: Filing, mapped: Sequence[str]) -> Filing:
    if filing.state in ("moderated", "given"):
        return filing
    if filing.state == "waiting" and filing.categories:
        return replace(filing, state="given")
    if mapped:
        return replace(filing, state="mapped", categories=list(mapped[:MAX_CATEGORIES]))
    sure = [suggestion.category for suggestion in filing.suggestions if suggestion.automatic]
    return replace(filing, state="automatic" if sure else "waiting", categories=sure)


def refile(db: Connection, filing: Filing) -> Filing:
    """Decide by the mappings as they now are, and save."""
    filing = decide(filing, mappings.mapped_categories(db, filing.number))
    filings.put_filing(db, filing)
    return filing


def file_articles(engine: Engine, numbers: Sequence[int]) -> None:
    """Apply the mappings and the model to these documents."""
    for start in range(0, len(numbers), BATCH):
        with engine.read() as reader:
            articles = {a.number: a for a in reader.documents(numbers[start : start + BATCH])}
        stamp = model_stamp(engine)
        suggestions = dict(zip(articles, suggest(engine, list(articles.values())), strict=True))
        with engine.write() as writer:
            for filing in filings.get_filings(writer.db, list(articles)):
                article = articles[filing.number]
                mappings.record_tags(writer.db, article.number, article.source, tags_of(article))
                fresh = replace(filing, suggestions=suggestions[article.number], model=stamp)
                refile(writer.db, fresh)


def follow_mappings(db: Connection, size: int) -> None:
    """Refile a batch of the documents whose mappings have changed."""
    for filing in filings.get_filings(db, mappings.take_to_refile(db, size)):
        refile(db, filing)


def catch_up(engine: Engine, *, batches: int | None = None, size: int = BATCH) -> bool:
    """File new documents, and have older ones follow changed mappings and a changed model.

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
    with engine.read() as reader:
        if mappings.any_to_refile(reader.db):
            return partial(_file_remapped, engine, size)
        if numbers := filings.unfiled(reader.db, size):
            return partial(_file_new, engine, numbers)
        if numbers := filings.outdated(reader.db, model_stamp(engine), size):
            return partial(file_articles, engine, numbers)
    return None


def _file_remapped(engine: Engine, size: int) -> None:
    with engine.write() as writer:
        follow_mappings(writer.db, size)


def _file_new(engine: Engine, numbers: Sequence[int]) -> None:
    file_articles(engine, numbers)
    with engine.write() as writer:
        filings.mark_filed(writer.db, numbers[-1])


def sets_categories(engine: Engine) -> bool:
    """Whether the store has a model or a mapping. If not, filing can be left for later."""
    with engine.read() as reader:
        return bool(model_stamp(engine)) or mappings.any_mappings(reader.db)


def give(db: Connection, number: int, categories: Sequence[str]) -> None:
    """Set the categories that a user submitted, unless a moderator has decided."""
    [filing] = filings.get_filings(db, [number])
    if categories and filing.state != "moderated":
        filings.put_filing(db, replace(filing, state="given", categories=list(categories)))


def moderate(
    db: Connection,
    number: int,
    categories: Iterable[str],
    *,
    moderator: str | None = None,
    revision: int | None = None,
) -> Filing:
    """Set a moderator's categories; none means that none applies.

    Raises ConflictError if `revision` is given and another moderator has been there since.
    """
    filing = replace(_revised(db, number, revision), state="moderated", moderator=moderator)
    return refile(db, replace(filing, categories=category_names(categories)))


def reopen(db: Connection, number: int, *, revision: int | None = None) -> Filing:
    """Withdraw a moderator's categories, so that mappings and the model decide again."""
    filing = _revised(db, number, revision)
    return refile(db, replace(filing, state="waiting", categories=[], moderator=None))


def _revised(db: Connection, number: int, revision: int | None) -> Filing:
    found = filings.get_filings(db, [number])
    if not found:
        raise NotFoundError("That article is no longer in the store.")
    [filing] = found
    if revision not in (None, filing.revision):
        raise ConflictError(
            f"{filing.moderator or 'Another moderator'} has changed this article's categories to: "
            f"{', '.join(filing.categories) or 'none'}. Look again before you decide."
        )
    return replace(filing, revision=filing.revision + 1)
