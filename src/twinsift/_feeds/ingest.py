"""From queued items and submitted links to articles, and what becomes of a page that fails."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from twinsift._feeds.articles import FeedArticles
from twinsift._feeds.http.client import FetchError, PostponedError, Response
from twinsift._feeds.http.crawler import Crawler
from twinsift._feeds.http.event_loop import Network
from twinsift._feeds.http.limits import MAX_PAGE_ATTEMPTS, back_off
from twinsift._feeds.keys import lookup_keys
from twinsift._feeds.parse.page import Page, read_page
from twinsift._feeds.version import Version, article_address, article_link
from twinsift._store.db.documents import AddResult
from twinsift._store.db.feeds import Item, Pending
from twinsift._store.write_transaction import WriteTransaction

_NOTICE = "the page shows a notice in place of the article"

Outcome: TypeAlias = Page | FetchError | None
"""What came of asking for a page: None if nobody asked."""


@dataclass(frozen=True)
class FetchedItem:
    pending: Pending
    outcome: Outcome

    @cached_property
    def version(self) -> Version:
        return Version(self.pending.item, self.outcome if isinstance(self.outcome, Page) else None)

    @property
    def error(self) -> FetchError | None:
        return self.outcome if isinstance(self.outcome, FetchError) else None


class StoredItem(NamedTuple):
    result: AddResult | None
    """None if there was nothing to store. Read the document for its final verdict."""
    error: FetchError | None
    """Of its page."""


def fetch_pages(network: Network, crawler: Crawler, items: Sequence[Item]) -> list[Outcome]:
    """The page of each item that has one. A link that several share is asked for once."""
    links = [article_link(item) for item in items]
    outcomes: dict[str | None, Outcome] = {None: None}
    for link, answer in network.fetch_all(dict.fromkeys(filter(None, links)), crawler.page):
        try:
            outcomes[link] = read_page(answer) if isinstance(answer, Response) else answer
        except FetchError as error:
            outcomes[link] = error
    return [outcomes[link] for link in links]


def store_items(writer: WriteTransaction, arrivals: Sequence[FetchedItem]) -> list[StoredItem]:
    """Store the items that are still queued: another poll, or a removal, may have come between."""
    articles, stored = FeedArticles(writer), []
    for turn in _in_rounds(arrivals):
        queued = set(writer.feeds.pending_items([each.pending.number for each in turn]))
        stored += _store(writer, articles, [each for each in turn if each.pending in queued])
    return stored


def _in_rounds(arrivals: Sequence[FetchedItem]) -> list[list[FetchedItem]]:
    """Items that may belong to one article come in separate rounds, the latest first."""

    def precedence(each: FetchedItem) -> tuple[bool, float]:
        return each.pending.stand_in is not None, -(each.version.date or 0)

    turn_of, next_turn = {}, defaultdict[object, int](int)
    for arrival in sorted(arrivals, key=precedence):
        item = arrival.pending.item
        place = article_address(item)
        keys = [*lookup_keys(item), *([(item.source, place)] if place else [])]
        turn = turn_of[arrival.pending.number] = max(next_turn[key] for key in keys)
        next_turn.update(dict.fromkeys(keys, turn + 1))
    turns = defaultdict[int, list[FetchedItem]](list)
    for arrival in arrivals:
        turns[turn_of[arrival.pending.number]].append(arrival)
    return [turns[turn] for turn in sorted(turns)]


def _store(
    writer: WriteTransaction, articles: FeedArticles, arrivals: Sequence[FetchedItem]
) -> list[StoredItem]:
    placements = [
        articles.place(each.version, each.pending.stand_in)
        if each.version.page or not each.pending.stand_in
        else None
        for each in arrivals
    ]
    hidden = articles.repair()
    results = iter(articles.store([each for each in placements if each]))
    stored, current = [], set()
    for arrival, placed in zip(arrivals, placements, strict=True):
        result = next(results) if placed else None
        if articles.is_behind_notice(arrival.version):
            arrival = replace(arrival, outcome=FetchError(_NOTICE))
        number = result.number if result else arrival.pending.stand_in
        _note_health(writer, arrival)
        _schedule(writer, arrival, None if placed and placed.is_late else number)
        stored.append(StoredItem(result, arrival.error))
        current.add(number)
    for number, version in hidden:
        feed = writer.feed_articles.feed_of(version.item.source)
        if number not in current:
            guarded = any(each.pending.guarded for each in arrivals)
            pending = writer.feeds.queue_item(feed, version.item, time.time(), guarded=guarded)
            _schedule(writer, FetchedItem(pending, FetchError(_NOTICE)), number)
    return stored


def _note_health(writer: WriteTransaction, arrival: FetchedItem) -> None:
    """A page fails only at its first try, and one not asked for is fine."""
    pending, error = arrival.pending, arrival.error
    if pending.item.has_page and not error:
        writer.feeds.record_pages([(pending.number, None)])
    elif error and not pending.attempts and not isinstance(error, PostponedError):
        writer.feeds.record_pages([(pending.number, str(error))])


def _schedule(writer: WriteTransaction, arrival: FetchedItem, document: int | None) -> None:
    """Ask again later for a page that failed, if `document` stands in for it."""
    pending, error = arrival.pending, arrival.error
    attempts = pending.attempts + (not isinstance(error, PostponedError))
    if error is None or document is None or error.lasting or attempts >= MAX_PAGE_ATTEMPTS:
        writer.feeds.finish_item(pending.number)
        return
    retry_at = max(time.time() + back_off(attempts), error.retry_at or 0)
    postponed = replace(pending, stand_in=document, attempts=attempts)
    writer.feeds.postpone_item(postponed, str(error), retry_at)
