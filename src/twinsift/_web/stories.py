"""The routes that list stories, and give one with its articles."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.responses import RedirectResponse

from twinsift._service.story_pages import (
    Order,
    StoryPage,
    explained_reports,
    story_page,
    summary_of,
)
from twinsift._store.read_transaction import ReadTransaction
from twinsift._web.dependencies import KNOWN_PARAMETERS_ONLY, CurrentEngine
from twinsift._web.models import Refusal
from twinsift._web.story_grouping import catch_up
from twinsift._web.story_models import ListedStory, StoryList, WholeStory, members_of

router = APIRouter(tags=["stories"], dependencies=[KNOWN_PARAMETERS_ONLY])

HOURS = 24
_AFTER = "The `next` of the page before."
ListOrder = Annotated[
    Order, Query(description="By newest report, or by most sources and then most articles.")
]
Category = Annotated[str | None, Query(description="Only stories with a report of this category.")]
Hours = Annotated[
    int,
    Query(ge=1, le=10**6, description="For `widest`: the period, up to the store's newest report."),
]
After = Annotated[str | None, Query(max_length=100, description=_AFTER)]
Limit = Annotated[int, Query(ge=1, le=200, description="How many stories a page has.")]


@dataclass(frozen=True)
class StoryQuery:
    """The parameters of a list of stories, as JSON or as Atom."""

    order: ListOrder = "newest"
    category: Category = None
    hours: Hours = HOURS
    after: After = None
    limit: Limit = 50

    def page(self, reader: ReadTransaction) -> StoryPage:
        return story_page(reader, **asdict(self))


@router.get("/api/stories")
def list_stories(
    engine: CurrentEngine, request: Request, query: Annotated[StoryQuery, Depends()]
) -> StoryList:
    """Each event once, with every publisher that reported it."""
    catch_up(engine, request.app.state.background)
    with engine.read() as reader:
        page = query.page(reader)
    results = [ListedStory.of(each) for each in page.summaries]
    return StoryList(results=results, next=page.next, waiting=page.waiting)


@router.get(
    "/api/stories/{story}",
    response_model=WholeStory,
    responses={
        307: {"description": "The story was merged into the one at Location."},
        404: {"model": Refusal, "description": "There is no such story."},
    },
)
def get_story(
    engine: CurrentEngine,
    request: Request,
    story: Annotated[int, Path(ge=0, le=2**53, description="Its number.")],
    after: Annotated[int, Query(ge=0, le=2**53, description=_AFTER)] = 0,
    limit: Annotated[int, Query(ge=1, le=200, description="How many reports a page has.")] = 50,
) -> Any:
    """A story with its articles, who copied from whom, and why each report belongs to it."""
    catch_up(engine, request.app.state.background)
    with engine.read() as reader:
        summary = summary_of(reader, story)
        if summary.story.number != story:
            return RedirectResponse(f"/api/stories/{summary.story.number}?limit={limit}")
        members = reader.stories.members_by_time(story, after, limit + 1)
        reports, waiting = explained_reports(reader, members[:limit]), reader.stories.waiting()
    return WholeStory.of(
        summary,
        articles=[article for report in reports for article in members_of(report)],
        next=str(after + limit) if members[limit:] else None,
        waiting=waiting,
    )
