"""Asking one feed, and what its answer means for its health, its address and its next turn."""

import time
from dataclasses import replace
from functools import partial

from twinsift._feeds.http.client import (
    Client,
    FetchError,
    PostponedError,
    RefusedError,
    Response,
    follow,
)
from twinsift._feeds.http.limits import back_off
from twinsift._feeds.parse.feed import parse_feed
from twinsift._feeds.parse.items import items_of
from twinsift._store.db.feeds import Feed, Item, SeenKey
from twinsift._text.strings import counted
from twinsift._text.urls import with_credentials_of, without_credentials

FEED_HEADERS = {
    "Accept": "application/atom+xml,application/rss+xml,application/feed+json,*/*;q=0.5"
}
# Servers refuse a request with a long header.
_MAX_VALIDATOR_CHARACTERS = 2000
_GONE = "the server answered HTTP 410, so it is not polled any more; to try it again, add it again"


def is_due(feed: Feed, now: float) -> bool:
    return feed.requested > 0 or (not feed.gone and (feed.retry_at or 0) <= now)


async def fetch_feed(client: Client, feed: Feed) -> Response:
    headers = {**FEED_HEADERS, "If-None-Match": feed.etag, "If-Modified-Since": feed.modified}
    given = {name: value for name, value in headers.items() if value}
    url = with_credentials_of(feed.url, feed.moved_to or feed.url)
    client = client.guarded() if feed.guarded else client
    return await follow(url, partial(client.request, headers=given))


def read_answer(feed: Feed, answer: Response | FetchError) -> tuple[Feed, dict[SeenKey, Item]]:
    """The feed's new state, and the items that it offers: none if it failed or has not changed."""
    now = time.time()
    if isinstance(answer, PostponedError):
        return replace(feed, retry_at=answer.retry_at), {}
    if isinstance(answer, FetchError):
        return _failed(feed, answer, now), {}
    if answer.status == 410 and answer.url == answer.permanent_url:
        return replace(_failed(feed, FetchError(_GONE), now), gone=True, retry_at=None), {}
    # A move counts only once a feed is found at its end: expired domains redirect for good too.
    read = replace(feed, polled=now, succeeded=now, retry_at=None, moved_to=_moved_to(feed, answer))
    healthy = replace(read, failures=0, error=None)
    if answer.status == 304 and feed.succeeded:
        return healthy, {}
    try:
        answer.check()
        parsed = parse_feed(answer)
    except FetchError as error:
        return _failed(feed, error, now), {}
    title, items = parsed.title or feed.title, items_of(parsed.entries, feed.source)
    if parsed.cut_off:
        # No back-off, since it still brings news, and no validators, so that it is sent again.
        cause = f"it is cut off after {counted(len(parsed.entries), 'item')}"
        return replace(read, title=title, failures=1, error=cause, etag=None, modified=None), items
    etag, modified = (_validator(answer, name) for name in ("ETag", "Last-Modified"))
    return replace(healthy, title=title, etag=etag, modified=modified), items


def _moved_to(feed: Feed, answer: Response) -> str | None:
    url = answer.permanent_url or feed.url
    shown = without_credentials(url)
    # A password that the redirect itself gave is not kept, so that redirect is followed each time.
    if with_credentials_of(feed.url, shown) != url:
        return feed.moved_to
    return None if url == feed.url else shown


def _failed(feed: Feed, error: FetchError, now: float) -> Feed:
    # A refusal troubled no server, and --allow-private should take effect at once.
    failures = 0 if isinstance(error, RefusedError) else feed.failures + 1
    wait = back_off(failures)
    retry_at = max(now + wait, error.retry_at or 0) if wait else error.retry_at
    return replace(feed, polled=now, failures=failures, error=str(error), retry_at=retry_at)


def _validator(answer: Response, name: str) -> str | None:
    """Only what can be sent back as a header."""
    value = answer.headers.get(name, "")
    fits = 0 < len(value) <= _MAX_VALIDATOR_CHARACTERS
    return value if fits and value.isascii() and value.isprintable() else None
