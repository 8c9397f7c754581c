"""The bodies of the API's answers about stories."""

from typing import Annotated, Self

from pydantic import BaseModel, Field

from twinsift._service.story_pages import ExplainedReport, StorySummary
from twinsift._store.db.stories import Report, StoryArticle
from twinsift._text.dates import iso_time

_Time = Annotated[str, Field(description="ISO 8601, in UTC.")]
_Next = Annotated[str | None, Field(description="Give it as `after` for the next page.")]
_Waiting = Annotated[int, Field(description="How many articles are still to be grouped.")]


class PublishedArticle(BaseModel):
    id: str
    title: str | None
    url: str | None
    publisher: str | None
    published: _Time | None
    added: _Time

    @classmethod
    def of(cls, article: StoryArticle, **more: object) -> Self:
        published = None if article.published is None else iso_time(article.published)
        times = {"published": published, "added": iso_time(article.added)}
        return cls.model_validate(article._asdict() | times | more)


class StoryMember(PublishedArticle):
    copied_from: str | None = Field(description="The earliest article with this text, if another.")
    duplicate_of: str | None = Field(description="The kept article, which arrived first.")
    copies: int = Field(
        description="How many later articles have this text. The earliest are listed."
    )
    score: float | None = Field(
        description="Mean cosine similarity with the story's other reports."
    )
    terms: list[str] = Field(description="The words that add most to the score.")
    moved: bool = Field(description="A moderator put it in this story.")


class ListedStory(BaseModel):
    story: int = Field(description="Its number.")
    headline: str
    lead: str = Field(description="The start of the article that gives the headline.")
    size: int = Field(description="How many articles it has.")
    reports: int = Field(description="How many of those are not duplicates.")
    sources: list[str] = Field(description="Its publishers, the earliest first.")
    categories: list[str]
    first: PublishedArticle | None = Field(description="The article that was published first.")
    updated: _Time = Field(description="The time of its newest report. ISO 8601, in UTC.")

    @classmethod
    def of(cls, summary: StorySummary, **more: object) -> Self:
        story = summary.story
        fields = {
            "story": story.number,
            "headline": summary.headline,
            "lead": summary.lead,
            "size": story.articles,
            "reports": story.reports,
            "sources": story.publishers,
            "categories": story.categories,
            "first": summary.earliest and PublishedArticle.of(summary.earliest),
            "updated": iso_time(story.latest),
        }
        return cls.model_validate(fields | more)


class StoryList(BaseModel):
    results: list[ListedStory]
    next: _Next
    waiting: _Waiting


class WholeStory(ListedStory):
    articles: list[StoryMember] = Field(
        description="For each report, its earliest article and then the rest."
    )
    next: _Next
    waiting: _Waiting


def members_of(explained: ExplainedReport) -> list[StoryMember]:
    report: Report = explained.report
    original = report.articles[0]
    return [
        StoryMember.of(
            article,
            copied_from=None if article is original else original.id,
            duplicate_of=None if article is report.kept else report.kept.id,
            copies=report.size - 1 if article is original else 0,
            score=report.score,
            terms=explained.words,
            moved=report.moved,
        )
        for article in report.articles
    ]
