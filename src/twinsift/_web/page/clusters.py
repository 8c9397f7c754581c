"""Clusters and their articles."""

from typing import Any, Literal

from fastapi import Response

from twinsift._review.pairs import keep_apart, mark_series
from twinsift._store.db import clusters
from twinsift._store.db.documents import ConflictError, NotFoundError
from twinsift._store.read_transaction import ReadTransaction
from twinsift._web.page.forms import LAST, Cursor, Number, SentForm
from twinsift._web.page.templating import publisher
from twinsift._web.page.visit import CurrentVisit, Visit, screens

router = screens()

PAGE = 25
_MEMBERS_NAMED = 100
_SOURCES_SHOWN = 6
_SHOWN_CHARACTERS = 100_000


@router.get("/clusters")
def cluster_list(
    visit: CurrentVisit,
    order: Literal["largest", "newest"] = "largest",
    size: Cursor = LAST,
    before: Cursor = LAST,
) -> Response:
    with visit.engine.read() as reader:
        found = (
            reader.clusters.largest(size, before, PAGE + 1)
            if order == "largest"
            else reader.clusters.newest(before, PAGE + 1)
        )
        feed_titles = reader.feeds.titles()
        rows = [
            (kept, _sources(reader, kept, feed_titles), kept.duplicates > _MEMBERS_NAMED)
            for kept in reader.clusters.titled(found[:PAGE])
        ]
        duplicates = reader.counts()[1]
    return visit.show(
        "clusters.html",
        rows=rows,
        named=_SOURCES_SHOWN,
        order=order,
        duplicates=duplicates,
        more=len(found) > PAGE,
        first=before == LAST,
    )


@router.get("/articles")
def find(visit: CurrentVisit, id: str = "") -> Response:
    with visit.engine.read() as reader:
        try:
            number = reader.number_of(id)
        except NotFoundError:
            number = reader.number_of(id.strip())
    return visit.go(f"/articles/{number}")


@router.get("/articles/{number}")
def article(visit: CurrentVisit, number: Number, after: Cursor = 0) -> Response:
    return article_screen(visit, number, after=after)


@router.post("/articles/{number}/apart")
def keep_separately(visit: CurrentVisit, number: Number, form: SentForm) -> Response:
    try:
        with visit.engine.write() as writer:
            keep_apart(writer, number, by=visit.moderator)
    except ConflictError as error:
        return _refused(visit, number, error)
    return visit.go(form.text("back"))


@router.post("/articles/{number}/series")
def none_are_duplicates(visit: CurrentVisit, number: Number, form: SentForm) -> Response:
    try:
        with visit.engine.write() as writer:
            mark_series(writer, number, seen_duplicates=form.number("seen"), by=visit.moderator)
    except ConflictError as error:
        return _refused(visit, number, error)
    return visit.go(form.text("back"))


def _refused(visit: Visit, number: int, error: ConflictError) -> Response:
    return article_screen(visit, number, status=409, alert=str(error), here=f"/articles/{number}")


def article_screen(visit: Visit, number: int, *, after: int = 0, **context: Any) -> Response:
    """An article with its categories and the rest of its cluster."""
    with visit.engine.read() as reader:
        found = reader.clusters.summaries([number])
        if not found:
            raise NotFoundError("That article is no longer in the store.")
        [kept] = reader.clusters.summaries([found[0].duplicate_of or number])
        members = reader.clusters.members(kept.number, after, PAGE + 1)
        kept, *members = reader.clusters.titled([kept, *members])
        context |= {
            "article": reader.documents([number])[0],
            "assignment": reader.assignments.get([number])[0],
            "known": reader.assignments.known_categories(),
        }
    return visit.show(
        "article.html",
        kept=kept,
        members=members[:PAGE],
        more=len(members) > PAGE,
        first=not after,
        shown=_SHOWN_CHARACTERS,
        **context,
    )


def _sources(
    reader: ReadTransaction, kept: clusters.DocumentSummary, feed_titles: dict[str, str]
) -> list[str]:
    """One more than a row shows, if there are so many."""
    sources: dict[str, None] = {}
    for article in [kept, *reader.clusters.members(kept.number, 0, _MEMBERS_NAMED)]:
        if name := publisher(article, feed_titles):
            sources[name] = None
        if len(sources) > _SOURCES_SHOWN:
            break
    return list(sources)
