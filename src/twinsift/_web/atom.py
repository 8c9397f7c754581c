"""The cleaned feed, for readers and for the next system."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from twinsift._feeds.atom import atom_feed
from twinsift._store.filings import newest_kept
from twinsift._web.dependencies import CurrentEngine

router = APIRouter(tags=["feeds"])


class AtomResponse(Response):
    media_type = "application/atom+xml"


@router.get("/feed.atom", response_class=AtomResponse)
def cleaned_feed(
    engine: CurrentEngine,
    request: Request,
    category: str | None = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    before: Annotated[int | None, Query(ge=1, lt=2**53, description="Set by `next` links.")] = None,
) -> AtomResponse:
    """Kept articles, of one category or of all, newest first."""
    with engine.read() as reader:
        numbers = newest_kept(reader.db, category or None, before, limit + 1)
        articles = reader.documents(numbers[:limit])
    links = {"self": str(request.url)}
    if len(numbers) > limit:
        links["next"] = str(request.url.include_query_params(before=numbers[limit - 1]))
    return AtomResponse(atom_feed(articles, category, links))
