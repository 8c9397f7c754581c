"""Asking one feed, and what its answer means for its health and its items."""

import time
from dataclasses import replace
from functools import partial

from twinsift._feeds.fetch import Client, FetchError, RefusedError, Response, follow
from twinsift._feeds.items import items_of
from twinsift._feeds.limits import back_off
from twinsift._feeds.parse import parse_feed
from twinsift._store.feeds import Feed, Item

_ACCEPT = "application/atom+xml,application/rss+xml,application/feed+json,*/*;q=0.5"


async def ask(client: Client, feed: Feed) -> Response:
    headers = {"Accept": _ACCEPT, "If-None-Match": feed.etag, "If-Modified-Since": feed.modified}
    given = {name: value for name, value in headers.items() if value}
    return await follow(feed.url, partial(client.request, headers=given))


def read_answer(feed: Feed, answer: Response | FetchError) -> tuple[Feed, dict[bytes, Item]]:
    """The feed's new state, and the items that it offers: none if it failed or has not changed."""
    now = time.time()
    if isinstance(answer, FetchError):
        return _failed(feed, answer, now), {}
    healthy = replace(feed, polled=now, succeeded=now, failures=0, error=None, retry_at=None)
    if answer.status == 304:
        return healthy, {}
    try:
        answer.check()
        parsed = parse_feed(answer)
    except FetchError as error:
        return _failed(feed, error, now), {}
    etag, modified = (_validator(answer, name) for name in ("ETag", "Last-Modified"))
    changed = replace(healthy, title=parsed.title or feed.title, etag=etag, modified=modified)
    return changed, items_of(parsed.entries, feed.source)


def _failed(feed: Feed, error: FetchError, now: float) -> Feed:
    # A refusal troubled no server, and --allow-private should take effect at once.
    failures = 0 if isinstance(error, RefusedError) else feed.failures + 1
    wait = back_off(failures)
    retry_at = max(now + wait, error.retry_at or 0) if wait else error.retry_at
    return replace(feed, polled=now, failures=failures, error=str(error), retry_at=retry_at)


def _validator(answer: Response, name: str) -> str | None:
    """Only what can be sent back as a header."""
    value = answer.headers.get(name, "")
    return value if value and value.isascii() and value.isprintable() else None
