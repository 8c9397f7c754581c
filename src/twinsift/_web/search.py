"""The route that searches documents."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from twinsift._service.search import search_page, search_query
from twinsift._store.db.search import SearchQuery
from twinsift._store.results import plain_document
from twinsift._web.dependencies import KNOWN_PARAMETERS_ONLY, CurrentEngine
from twinsift._web.models import StoredDocument

router = APIRouter(tags=["documents"], dependencies=[KNOWN_PARAMETERS_ONLY])

_MOST_RESULTS = 1000
_TIME = "a day or time, in UTC unless it says otherwise. It is included."


class FoundDocuments(BaseModel):
    results: list[StoredDocument] = Field(
        description="An id, link or whole headline first, then words in the headline, then words "
        "anywhere. Within each, the last to arrive come first."
    )
    next: str | None = Field(description="The next page's `after`, or null on the last page.")
    unindexed: int = Field(
        description="How many documents were not searched, as they are still being indexed."
    )


async def _typed_query(
    q: Annotated[str, Query(description="Words, a headline, a link or an id.")] = "",
    source: Annotated[str, Query(description="A source, a site or a feed's title.")] = "",
    category: Annotated[str, Query(description="A category's exact name.")] = "",
    categorised: Annotated[
        str, Query(description="automatic, mapped, moderated, given or waiting.")
    ] = "",
    since: Annotated[str, Query(description=f"Published, or else added, from {_TIME}")] = "",
    until: Annotated[str, Query(description=f"Published, or else added, up to {_TIME}")] = "",
) -> SearchQuery:
    return search_query(
        q, source=source, category=category, categorised=categorised, since=since, until=until
    )


TypedQuery = Annotated[SearchQuery, Depends(_typed_query)]


@router.get("/api/documents", response_model=FoundDocuments)
def search_documents(
    request: Request,
    engine: CurrentEngine,
    query: TypedQuery,
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    limit: Annotated[int, Query(ge=1, le=_MOST_RESULTS, description="Results per page.")] = 50,
) -> Any:
    """The documents that have every word and pass every filter. With neither, all of them."""
    if query.needs_index:
        request.app.state.background.await_search_index()
    with engine.read() as reader:
        page = search_page(reader, query, after, limit)
    return page._asdict() | {"results": list(map(plain_document, page.results))}
