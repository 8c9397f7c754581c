"""Feeds: their health, adding and removing them, and when they are polled."""

import time
from typing import Any

from fastapi import Response

from twinsift._redact import shown_link
from twinsift._store.db.feeds import Feed
from twinsift._text.strings import counted
from twinsift._web.page.forms import Cursor, Number, SentForm
from twinsift._web.page.templating import shortened, site
from twinsift._web.page.visit import CurrentVisit, Visit, screens
from twinsift._web.statuses import status_of
from twinsift._web.subscriptions import CurrentSubscriptions, Subscriptions, UploadedFile
from twinsift.errors import TwinsiftError

router = screens()

PAGE = 100
_SKIPPED_SHOWN = 5
_NAME_CHARACTERS = 80
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


@router.get("/feeds")
def feeds(visit: CurrentVisit, subscriptions: CurrentSubscriptions, start: Cursor = 0) -> Response:
    return _screen(visit, subscriptions, start)


@router.post("/feeds")
def add(visit: CurrentVisit, subscriptions: CurrentSubscriptions, form: SentForm) -> Response:
    link = form.text("url")
    try:
        feed, is_new = subscriptions.add(link)
    except TwinsiftError as error:
        typed = shown_link(link) if "@" in link else link
        return _refused(visit, subscriptions, error, typed=typed)
    notice = f"Added {_name(feed)}." if is_new else f"You have {_name(feed)} already."
    return visit.go("/feeds", notice=notice)


@router.post("/feeds/import")
def import_opml(
    visit: CurrentVisit, subscriptions: CurrentSubscriptions, opml: UploadedFile
) -> Response:
    try:
        added, known, skipped = subscriptions.import_opml(opml)
    except TwinsiftError as error:
        return _refused(visit, subscriptions, error)
    notice = f"Added {counted(added, 'feed')}" + (f"; {known:,} known already." if known else ".")
    if not skipped:
        return visit.go("/feeds", notice=notice)
    # These do not fit in a notice. Sending the file again changes nothing.
    context = {"skipped": skipped[:_SKIPPED_SHOWN], "skipped_count": len(skipped)}
    return _screen(visit, subscriptions, 0, notice=notice, here="/feeds", **context)


@router.post("/feeds/{number}/retry")
def retry(
    visit: CurrentVisit, subscriptions: CurrentSubscriptions, number: Number, form: SentForm
) -> Response:
    feed = subscriptions.retry(number)
    when = "now" if subscriptions.poller.state.every_seconds else "at the next poll"
    return visit.go(form.text("back"), notice=f"{_name(feed)} will be polled again {when}.")


@router.get("/feeds/{number}/remove")
def ask_to_remove(visit: CurrentVisit, number: Number) -> Response:
    with visit.engine.read() as reader:
        feed = reader.feeds.numbered(number)
    return visit.show("remove_feed.html", feed=feed)


@router.post("/feeds/{number}/remove")
def remove(visit: CurrentVisit, subscriptions: CurrentSubscriptions, number: Number) -> Response:
    feed = subscriptions.remove(number)
    return visit.go("/feeds", notice=f"Removed {_name(feed)}. Its articles stay.")


def _refused(
    visit: Visit, subscriptions: Subscriptions, error: TwinsiftError, typed: str = ""
) -> Response:
    context = {"status": status_of(error), "alert": str(error), "here": "/feeds", "typed": typed}
    return _screen(visit, subscriptions, 0, **context)


def _screen(visit: Visit, subscriptions: Subscriptions, start: int, **context: Any) -> Response:
    context = {"typed": "", "skipped": []} | context
    # Before the feeds, so that a poll which ends between the two is still shown as running.
    polling = subscriptions.poller.state
    with visit.engine.read() as reader:
        found = reader.feeds.all()
    found.sort(key=lambda feed: (feed.status != "failing", -feed.number))
    return visit.show(
        "feeds.html",
        feeds=found,
        start=start,
        stop=start + PAGE,
        polling=polling,
        interval=_interval(polling.every_seconds or 0),
        next_poll=max(polling.next or 0, time.time()),
        last_asked=max((feed.polled or 0 for feed in found), default=0),
        **context,
    )


def _name(feed: Feed) -> str:
    return f"“{shortened(feed.title or site(feed.source), _NAME_CHARACTERS)}”"


def _interval(seconds: float) -> str:
    """What follows "every", such as "15 minutes" or "hour"."""
    unit, length = next((u for u in _UNITS if seconds % u[1] == 0), ("second", 1))
    return unit if seconds == length else f"{seconds / length:g} {unit}s"
