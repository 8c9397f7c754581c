"""Stories as the page, the API and the feed show them."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from twinsift._categories.spelling import spellings_of
from twinsift._methods.stories.vectors import NORMALISE, split_headline
from twinsift._store.db.documents import NotFoundError
from twinsift._store.db.stories import Report, Story, StoryArticle
from twinsift._store.db.story_lists import Position
from twinsift._store.read_transaction import ReadTransaction
from twinsift._text.strings import one_line
from twinsift._text.written_terms import written_terms
from twinsift.errors import UsageError

Order: TypeAlias = Literal["newest", "widest"]

COPIES_SHOWN = 200
"""One page's reports share about so many."""
_LAST = 2**63 - 1
_TOP = Position(_LAST, math.inf, 0)
_LEAD_CHARACTERS = 300


class StorySummary(NamedTuple):
    story: Story
    headline: str
    lead: str
    central: StoryArticle | None
    earliest: StoryArticle | None
    """Either is None for a moment after it is removed."""


class StoryPage(NamedTuple):
    summaries: list[StorySummary]
    next: str | None
    newest_time: float | None
    """Where the period of the order `widest` ends."""
    waiting: int


class ExplainedReport(NamedTuple):
    report: Report
    headline: str
    words: list[str]
    """Its terms, as its kept article writes them."""


def story_page(
    reader: ReadTransaction,
    order: Order,
    *,
    category: str | None,
    hours: int,
    after: str | None = None,
    limit: int,
) -> StoryPage:
    """The `hours` of the order `widest` end at the newest report, so an archive has some."""
    lists, start = reader.story_lists, _position(after) if after else _TOP
    newest_time = lists.newest_time()
    since = (newest_time or 0) - 3600 * hours
    found: set[Position] = set()
    for name in spellings_of(reader, category) if category else [None]:
        found.update(
            lists.newest(name, start, limit + 1)
            if order == "newest"
            else lists.widest(name, since, start, limit + 1)
        )
    places = sorted(found, reverse=True)
    return StoryPage(
        summaries(reader, [each.story for each in places[:limit]]),
        "_".join(map(repr, places[limit - 1])).replace("+", "") if places[limit:] else None,
        newest_time,
        reader.stories.waiting(),
    )


def summaries(reader: ReadTransaction, numbers: Sequence[int]) -> list[StorySummary]:
    """In the order asked, without the stories that are gone."""
    stories = reader.stories.get(numbers)
    openings = reader.stories.openings([each.central for each in stories])
    articles = reader.stories.articles([n for s in stories for n in (s.central, s.earliest)])
    found = []
    for story in stories:
        central = articles.get(story.central)
        headline, lead = _headline_and_lead(central, openings.get(story.central, ""))
        found.append(StorySummary(story, headline, lead, central, articles.get(story.earliest)))
    return found


def summary_of(reader: ReadTransaction, number: int) -> StorySummary:
    """Of the story itself, or of the one that it was merged into."""
    if not (found := summaries(reader, [reader.stories.successor(number) or 0])):
        raise NotFoundError(f"There is no story {number}. Its articles may have been removed.")
    return found[0]


def explained_reports(reader: ReadTransaction, members: Sequence[int]) -> list[ExplainedReport]:
    reports = reader.stories.reports(members, COPIES_SHOWN)
    openings = reader.stories.openings(members)
    texts = [openings[each.kept.number] for each in reports]
    words = written_terms(texts, [(each.terms or "").split() for each in reports], NORMALISE)
    return [
        ExplainedReport(report, _headline_and_lead(report.kept, text)[0], own)
        for report, text, own in zip(reports, texts, words, strict=True)
    ]


def _headline_and_lead(article: StoryArticle | None, opening: str) -> tuple[str, str]:
    headline, rest = split_headline(opening)
    lead = one_line(rest.strip().removeprefix(headline))
    if len(lead) > _LEAD_CHARACTERS:
        lead = f"{lead[:_LEAD_CHARACTERS].rstrip()}…"
    return headline or (article.id if article else ""), lead


def _position(cursor: str) -> Position:
    try:
        reach, latest, story = cursor.split("_")
        position = Position(int(reach), float(latest), int(story))
        if math.isfinite(position.latest) and max(abs(position.reach), abs(position.story)) < _LAST:
            return position
    except ValueError:
        pass
    raise UsageError(
        "`after` must be the `next` of an earlier answer. Leave it out to start again."
    )
