"""Merging stories and moving articles: choosing the other story, and the change itself."""

import re
from typing import Annotated, Any

from fastapi import Query, Response

from twinsift._review.stories import members_seen, merge_stories, move_article
from twinsift._service.story_pages import explained_reports, summaries, summary_of
from twinsift._store.db.documents import ConflictError
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.similar_stories import similar_stories
from twinsift._web.page.forms import Cursor, Number, SentForm
from twinsift._web.page.stories import story_screen
from twinsift._web.page.visit import CurrentVisit, Visit, screens
from twinsift._web.story_grouping import catch_up

router = screens()

_OFFERED = 10
_REPORTS_COMPARED = 10
_STORY_NAMED = re.compile(r"(?:\S*/stories/|story )?(\d{1,15})(?:[/?#]\S*)?", re.I | re.ASCII)
_DONE_ALREADY = "That had been done already."


@router.get("/stories/{number}/move")
def choose_story(
    visit: CurrentVisit,
    number: Number,
    article: Cursor = 0,
    q: Annotated[str, Query(max_length=1000)] = "",
) -> Response:
    """For one of its reports, or else for the whole story."""
    catch_up(visit.engine, visit.background)
    with visit.engine.read() as reader:
        summary = summary_of(reader, number)
        own, members = summary.story, reader.stories.members(summary.story.number)
        if own.number != number or (article and article not in members):
            return visit.go(f"/stories/{own.number}", notice="This story has changed. Look again.")
        compared = [article] if article else members[-_REPORTS_COMPARED:]
        found = _offered(reader, q.strip(), compared, own.first)
        context: dict[str, Any] = {
            "offered": summaries(reader, [each for each in found if each != number][:_OFFERED]),
            "moved": explained_reports(reader, [article])[0] if article else None,
            "seen": members_seen(reader, number),
        }
    return visit.show("story_move.html", summary=summary, q=q, **context)


@router.post("/stories/{number}/merge")
def merge(visit: CurrentVisit, number: Number, form: SentForm) -> Response:
    into = form.number("to")
    try:
        with visit.engine.write() as writer:
            news = merge_stories(writer, number, into, seen=form.text("seen"), by=visit.moderator)
    except ConflictError as error:
        return _refused(visit, number, error)
    return visit.go(f"/stories/{into}", notice="Merged." if news else _DONE_ALREADY)


@router.post("/stories/{number}/move")
def move(visit: CurrentVisit, number: Number, form: SentForm) -> Response:
    article, to = form.number("article"), form.number("to") or None
    try:
        with visit.engine.write() as writer:
            news = move_article(writer, article, number, to, by=visit.moderator)
    except ConflictError as error:
        return _refused(visit, number, error)
    done = "Moved to the other story." if to else "Moved out. It is now a separate story."
    return visit.go(f"/stories/{number}", notice=done if news else _DONE_ALREADY)


def _refused(visit: Visit, number: int, error: ConflictError) -> Response:
    return story_screen(visit, number, status=409, alert=str(error), here=f"/stories/{number}")


def _offered(reader: ReadTransaction, typed: str, members: list[int], time: float) -> list[int]:
    """The story that is named, and those that are like the typed words, or else the members."""
    named = _STORY_NAMED.fullmatch(typed)
    story = reader.stories.successor(int(named[1])) if named else None
    if story and not typed.isdecimal():
        return [story]
    texts = [typed] if typed else [*reader.stories.openings(members).values()]
    similar = similar_stories(reader, texts, time, _OFFERED + 1)
    return list(dict.fromkeys([story, *similar] if story else similar))
