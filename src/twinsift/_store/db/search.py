"""Finding documents by their words and details."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from twinsift._arrays import I64
from twinsift._store.db import search_terms
from twinsift._store.db.assignments import AssignmentTables
from twinsift._store.db.database import Tables, json_array, numbers_of
from twinsift._store.db.documents import numbers_by_id
from twinsift._store.db.search_index import SearchIndex
from twinsift._text.search_terms import sampled_terms, wanted_terms
from twinsift._text.urls import web_url

Categorised: TypeAlias = Literal["automatic", "mapped", "moderated", "given", "waiting"]
Listing: TypeAlias = Callable[[int, int], I64]
"""Given `before` and `count`, that many of some documents' numbers below it, descending."""

_LAST = 2**53
_FIRST_READ, _LONGEST_READ = 64, 1 << 14
_CHECKED_AT_ONCE = 128
_HOLDERS = 50
"""Of one stretch of a text. More than these make it a commonplace."""

_MATCHING = "SELECT rowid FROM search_index WHERE search_index MATCH :value AND rowid < :before"
_IN_CATEGORY = "SELECT number FROM category_members WHERE category = :value AND number < :before"
_EVERY = "SELECT number FROM documents WHERE number < :before"
_AMONG = "SELECT DISTINCT value FROM json_each(:value) WHERE value < :before"
# These may list too many. `_passing` has the last word.
_IN_STATE = "SELECT number FROM filings WHERE state = :value AND number < :before"
_PENDING = f"{_EVERY} AND number > (SELECT filed_through FROM filing_progress)"
_CATEGORISED = {
    "automatic": _IN_STATE,
    "mapped": _IN_STATE,
    "given": f"{_IN_STATE} UNION {_PENDING} AND categories IS NOT NULL",
    "waiting": f"{_IN_STATE} UNION {_PENDING} AND categories IS NULL",
    "moderated": """
        SELECT number FROM filings WHERE choice IS NOT NULL AND number < :before
        UNION SELECT d.number FROM filings AS f INDEXED BY filings_chosen
        CROSS JOIN documents AS d ON d.duplicate_of = f.number
        WHERE f.choice IS NOT NULL AND +d.number < :before""",
}


class SearchQuery(NamedTuple):
    """An empty field asks for nothing."""

    words: str = ""
    source: str = ""
    category: str = ""
    categorised: Categorised | None = None
    since: float | None = None
    before: float | None = None

    @property
    def needs_index(self) -> bool:
        return bool(self.words or self.source) or (self.since, self.before) != (None, None)


class Place(NamedTuple):
    """A result. They come by ascending `rank`, and then by descending `number`."""

    rank: int = 0
    number: int = _LAST


class _Rank(NamedTuple):
    expression: str | None = None
    """For FTS5."""
    numbers: list[int] | None = None


class SearchTables(Tables):
    def find(self, query: SearchQuery, after: Place) -> Iterator[Place]:
        """The results that follow `after`. Documents that are not yet indexed may be missing."""
        usable = SearchIndex(self._db).is_usable()
        named = self._named(query.words) if query.words else []
        details = self._details(query)
        filters = [self._listing(_IN_CATEGORY, query.category)] if query.category else []
        if query.categorised:
            filters.append(self._listing(_CATEGORISED[query.categorised], query.categorised))
        ranks = [_Rank(numbers=named), *_word_ranks(query.words)] if query.words else [_Rank()]
        for rank, (expression, numbers) in enumerate(ranks):
            matched = " AND ".join(filter(None, [expression, *details]))
            if rank < after.rank or (matched and not usable):
                continue
            listings = [] if numbers is None else [self._listing(_AMONG, json_array(numbers))]
            listings += [*filters, self._listing(_MATCHING, matched)] if matched else filters
            before = after.number if rank == after.rank else _LAST
            for run in in_every(listings or [self._listing(_EVERY, None)], before):
                for number in self._passing(run, query, bool(matched), bool(expression)):
                    if not (expression and number in named):
                        yield Place(rank, number)

    def quoted_by(self, text: str, limit: int) -> list[int]:
        """The documents that are likeliest to share passages with a text. No earlier versions."""
        votes: Counter[int] = Counter()
        for terms in sampled_terms(text) if SearchIndex(self._db).is_usable() else ():
            expression = search_terms.all_of([[term] for term in terms])
            holders = self._listing(_MATCHING, expression)(_LAST, _HOLDERS).tolist()
            votes.update({number: _HOLDERS // len(holders) for number in holders})
        ranked = [number for number, _ in votes.most_common()]
        return self._passing(ranked, SearchQuery(), True, True)[:limit]

    def _named(self, words: str) -> list[int]:
        """The document with this id, and those that feeds have met at this link."""
        sql = "SELECT number FROM addresses WHERE address = ?"
        at_link = numbers_of(self._db, sql, search_terms.link_address(words.strip()))
        return [*numbers_by_id(self._db, [words, words.strip()]).values(), *at_link]

    def _details(self, query: SearchQuery) -> list[str]:
        expressions = []
        if query.source:
            feeds, name = self._db.execute("SELECT source, title FROM feeds"), query.source
            titled = [source for source, title in feeds if title.casefold() == name.casefold()]
            expressions.append(search_terms.from_source([name, *titled]))
        if (query.since, query.before) != (None, None):
            expressions.append(search_terms.in_period(query.since, query.before))
        return expressions

    def _listing(self, select: str, value: Any) -> Listing:
        sql = f"""WITH listed (number) AS ({select} ORDER BY 1 DESC LIMIT :count)
                  SELECT json_group_array(number) FROM listed"""

        def listing(before: int, count: int) -> I64:
            values = {"value": value, "before": before, "count": count}
            [(numbers,)] = self._db.execute(sql, values)
            return np.sort(np.array(json.loads(numbers), np.int64))[::-1]

        return listing

    def _passing(
        self, numbers: Sequence[int], query: SearchQuery, from_index: bool, by_words: bool
    ) -> list[int]:
        """Those that are stored, and meet the conditions that listings cover only roughly."""
        passing = numbers_of(
            self._db,
            """SELECT number FROM json_each(?1) CROSS JOIN documents ON number = value
               WHERE (coalesce(published, added) >= ?2) IS NOT 0
               AND (coalesce(published, added) < ?3) IS NOT 0
               AND NOT (?4 AND number IN (SELECT number FROM search_outdated))
               AND NOT (?5 AND version_of IS NOT NULL) ORDER BY key""",
            *(json_array(numbers), query.since, query.before, from_index, by_words),
        )
        if not query.categorised:
            return passing
        assignments = AssignmentTables(self._db).get(passing)
        return [each.number for each in assignments if each.state == query.categorised]


def in_every(listings: Sequence[Listing], before: int) -> Iterator[list[int]]:
    """Short runs of the numbers that all listings have, descending. Each skips the others' gaps."""
    count = _FIRST_READ
    while before:
        runs = []
        for listing in listings:
            runs.append(listing(before, count))
            if not len(runs[-1]):
                return
            before = int(runs[-1][0]) + 1
        shared = reduce(np.intersect1d, runs, runs[0])[::-1].tolist()
        for start in range(0, len(shared), _CHECKED_AT_ONCE):
            yield shared[start : start + _CHECKED_AT_ONCE]
        before = min(before, max(int(run[-1]) * (len(run) == count) for run in runs))
        count = min(4 * count, _LONGEST_READ)


def _word_ranks(words: str) -> Iterator[_Rank]:
    """A whole headline or link, words in the headline, and words anywhere. None is in two."""
    expressions = [search_terms.named_exactly(words.strip())]
    is_link = len(words.split()) == 1 and web_url(words)
    if not is_link and (wanted := wanted_terms(words)).groups:
        expressions.append(search_terms.all_of(wanted.groups, headline=True))
        if wanted.adjacent:
            together = [*wanted.groups, *((term,) for term in wanted.adjacent)]
            expressions.append(search_terms.all_of(together))
        expressions.append(search_terms.all_of(wanted.groups))
    for rank, expression in enumerate(expressions):
        yield _Rank(f"({' NOT '.join([expression, *expressions[:rank]])})")
