"""One link from a user, taken as a feed's item is."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from twinsift._categories.assign import category_names, set_submitted
from twinsift._feeds.http.client import FetchError, MissingError, RefusedError
from twinsift._feeds.http.crawler import Crawler
from twinsift._feeds.http.limits import Limits
from twinsift._feeds.ingest import FetchedItem, fetch_pages, store_items
from twinsift._feeds.pauses import store_network
from twinsift._service.ingest import ingest
from twinsift._store.db.documents import StoredRow
from twinsift._store.db.feeds import Item
from twinsift._store.engine import Engine
from twinsift._text.urls import address, typed_url, without_tracking
from twinsift.errors import InputError


@dataclass(frozen=True)
class Submission:
    status: str
    article: StoredRow
    page_error: str | None
    """Why the article has no text yet. A later poll asks for its page again."""

    def summary(self) -> dict[str, Any]:
        names = ("id", "url", "title", "duplicate_of", "similarity", "reason", "categories")
        fields = {name: getattr(self.article, name) for name in names}
        return {**fields, "status": self.status, "page_error": self.page_error}


def checked_link(link: str, categories: Iterable[str]) -> tuple[str, list[str]]:
    """The URL and the categories, tidied, if they can be submitted."""
    url, names = typed_url(link), category_names(categories)
    if not address(url):
        raise InputError(f"{without_tracking(url)} is a front page. Give the article's own URL.")
    return url, names


def submit(
    engine: Engine, link: str, categories: Iterable[str], limits: Limits, *, guarded: bool = False
) -> Submission:
    """Raises InputError, and stores nothing, if the page is refused or missing.

    With `guarded`, the address guard holds whenever a poll asks for the page again.
    """
    url, names = checked_link(link, categories)
    item = Item(link=url, has_page=True)
    with store_network(engine, limits) as network:
        [outcome] = fetch_pages(network, Crawler(network.client), [item])
    error = outcome if isinstance(outcome, FetchError) else None
    if error and (error.lasting or isinstance(error, RefusedError | MissingError)):
        raise InputError(f"Cannot add {without_tracking(url)}: {error}.")
    with ingest(engine) as writer:
        writer.prefer_full_articles()
        pending = writer.feeds.queue_item(None, item, time.time(), guarded=guarded)
        [(verdict, error)] = store_items(writer, [FetchedItem(pending, outcome)])
        assert verdict, "only a feed's item can have been offered before"
        writer.prefer_originals([verdict.id])
        set_submitted(writer, verdict.number, names)
    with engine.read() as reader:
        [article] = reader.documents([verdict.number])
    return Submission(verdict.status, article, str(error) if error else None)
