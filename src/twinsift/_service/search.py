"""Searching a store, and indexing what waits in it."""

import math
import re
import time
from datetime import timedelta
from itertools import islice
from typing import NamedTuple, cast, get_args

from twinsift._progress import stage
from twinsift._settings.checks import one_of
from twinsift._store.db.documents import StoredRow
from twinsift._store.db.search import Categorised, Place, SearchQuery
from twinsift._store.engine import Engine
from twinsift._store.matching.prepare import storable
from twinsift._store.read_transaction import ReadTransaction
from twinsift._text.dates import parse_time
from twinsift._text.urls import MAX_URL_CHARACTERS
from twinsift.errors import UsageError

_STEP_DOCUMENTS = 2000
_PAGE_CHARACTERS = 16 * 10**6
_READ_AT_ONCE = 32
_CURSOR = re.compile(r"([0-9])-([0-9]{1,15})")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class SearchPage(NamedTuple):
    results: list[StoredRow]
    next: str | None
    unindexed: int
    """How many documents this search could not look at."""


def search_query(
    words: str = "",
    *,
    source: str = "",
    category: str = "",
    categorised: str = "",
    since: str = "",
    until: str = "",
) -> SearchQuery:
    """Check what a user typed. An empty value asks for nothing."""
    if max(map(len, (words, source, category, since, until))) > MAX_URL_CHARACTERS:
        raise UsageError(
            f"A search takes up to {MAX_URL_CHARACTERS:,} characters. Give fewer words. "
            "To look for a whole text, use Check a text or `twinsift store query`."
        )
    if categorised:
        one_of("categorised", categorised, *get_args(Categorised))
    first, before = _time("since", since.strip()), _time("until", until.strip())
    if before is not None:
        before += timedelta(days=1).total_seconds() if _DAY.fullmatch(until.strip()) else 1
        if first is not None and first >= before:
            raise UsageError(f"The period ends ({until}) before it begins ({since}). Swap them.")
    return SearchQuery(
        storable(words) if words.strip() else "",
        storable(source.strip()),
        storable(category),
        cast(Categorised, categorised) or None,
        first,
        before,
    )


def search_page(reader: ReadTransaction, query: SearchQuery, after: str, limit: int) -> SearchPage:
    """The results after a cursor, which is empty at first. Very long texts make a page shorter."""
    cursor = _CURSOR.fullmatch(after)
    if after and not cursor:
        raise UsageError(f"{after[:40]!r} is not a cursor. Give the `next` of the page before.")
    start = Place(*map(int, cursor.groups())) if cursor else Place()
    places = list(islice(reader.search.find(query, start), limit + 1))
    numbers = [place.number for place in places[:limit]]
    results: list[StoredRow] = []
    while len(results) < len(numbers) and sum(len(r.text) for r in results) < _PAGE_CHARACTERS:
        results += reader.documents(numbers[len(results) :][:_READ_AT_ONCE])
    more = "{}-{}".format(*places[len(results) - 1]) if len(places) > len(results) else None
    return SearchPage(results, more, reader.search_index.unindexed() if query.needs_index else 0)


def index_waiting(engine: Engine, seconds: float = math.inf) -> bool:
    """Bring the search index up to date, and say whether it now is.

    Each step is a transaction. There is at least one, and none starts after `seconds`.
    """
    with engine.read() as reader:
        if reader.search_index.is_current():
            return True
        total = reader.search_index.waiting() if seconds == math.inf else None
    deadline = time.monotonic() + seconds
    with stage("Indexing for search", total) as advance:
        while True:
            with engine.write() as writer:
                advance(done := writer.search_index.step(_STEP_DOCUMENTS))
                current = writer.search_index.is_current()
                if not (done or current):  # Its totals are wrong.
                    writer.search_index.clear()
            if current or time.monotonic() >= deadline:
                return current


def _time(name: str, typed: str) -> float | None:
    seconds = parse_time(typed) if typed else None
    if typed and seconds is None:
        raise UsageError(
            f"{name} must be a date or a time, such as 2024-03-01 or 2024-03-01T09:30Z, "
            f"not {typed[:40]!r}."
        )
    return seconds
