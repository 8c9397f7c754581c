"""The API for feeds."""

from typing import Annotated, Any, Literal
from xml.etree import ElementTree

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from twinsift._feeds.health import feed_health
from twinsift._store.db.feeds import Feed
from twinsift._text.dates import iso_time
from twinsift._text.strings import writable
from twinsift._web.dependencies import KNOWN_PARAMETERS_ONLY, CurrentEngine
from twinsift._web.models import Refusal
from twinsift._web.page.forms import LAST
from twinsift._web.subscriptions import CurrentSubscriptions, UploadedFile

router = APIRouter(prefix="/api/feeds", tags=["feeds"], dependencies=[KNOWN_PARAMETERS_ONLY])

_OPML_TYPE = "text/x-opml"
_OPML_CONTENT = {_OPML_TYPE: {"schema": {"type": "string"}}}
_NO_FEED: dict[int | str, dict[str, Any]] = {
    404: {"model": Refusal, "description": "No feed has that number."}
}
_MAX_LIMIT = 1000
_SKIPPED_LISTED = 100

FeedNumber = Annotated[int, Path(ge=0, le=LAST, description="The feed's `number`.")]


class NewFeed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Annotated[
        str,
        Field(
            description="A feed, or a page that leads to one, such as its site's home page.",
            examples=["https://harbour.example/"],
        ),
    ]


class FeedHealth(BaseModel):
    number: int
    url: Annotated[str, Field(description="Without a password. It is its articles' `source`.")]
    moved_to: Annotated[str | None, Field(description="Where it is fetched from, if not at `url`.")]
    title: str
    status: Literal["new", "ok", "failing"]
    error: Annotated[str | None, Field(description="Why it is failing.")]
    failures: Annotated[int, Field(description="Failed polls in a row.")]
    items: Annotated[int, Field(description="New items over all polls.")]
    pages_waiting: Annotated[int, Field(description="Pages that failed and are tried again.")]
    page_error: str | None
    polled: str | None
    succeeded: str | None
    retry_at: Annotated[str | None, Field(description="It is paused until this time.")]


class AddedFeed(FeedHealth):
    added: Annotated[bool, Field(description="False if the store had it already.")]


class Polling(BaseModel):
    every_seconds: float
    running: bool
    last: Annotated[str | None, Field(description="When the latest poll of all feeds ended.")]
    next: str | None
    error: Annotated[str | None, Field(description="Why the latest poll stopped with an error.")]


class FeedList(BaseModel):
    results: list[FeedHealth]
    next: Annotated[str | None, Field(description="The next page's `after`, if there is one.")]
    polling: Annotated[Polling | None, Field(description="Null without --poll-every.")]


class ImportedFeeds(BaseModel):
    added: int
    known: int
    skipped: int
    warnings: Annotated[list[str], Field(description="Why the first 100 were skipped.")]


class RemovedFeeds(BaseModel):
    removed: int


@router.get("")
def list_feeds(
    engine: CurrentEngine,
    subscriptions: CurrentSubscriptions,
    after: Annotated[int, Query(ge=0, le=LAST, description="The last page's `next`.")] = 0,
    limit: Annotated[int, Query(ge=1, le=_MAX_LIMIT, description="Feeds in a page.")] = _MAX_LIMIT,
) -> FeedList:
    """List the feeds with their health, in the order of adding, and say when they are polled."""
    state = subscriptions.poller.state
    with engine.read() as reader:
        found = [feed for feed in reader.feeds.all() if feed.number > after]
    polling = None
    if state.every_seconds:
        polling = Polling(
            every_seconds=state.every_seconds,
            running=state.running,
            last=iso_time(state.last),
            next=iso_time(state.next),
            error=state.error,
        )
    return FeedList(
        results=[FeedHealth(**feed_health(feed)) for feed in found[:limit]],
        next=str(found[limit - 1].number) if found[limit:] else None,
        polling=polling,
    )


@router.post("")
def add_feed(subscriptions: CurrentSubscriptions, new: NewFeed) -> AddedFeed:
    """Find the feed at an address, and subscribe to it. One that cannot be read is refused."""
    feed, added = subscriptions.add(new.url)
    return AddedFeed(**feed_health(feed), added=added)


@router.get("/opml", response_class=Response, responses={200: {"content": _OPML_CONTENT}})
def export_feeds(engine: CurrentEngine) -> Response:
    """Export the feeds as OPML, without their passwords."""
    with engine.read() as reader:
        opml = _opml(reader.feeds.all())
    headers = {"Content-Disposition": 'attachment; filename="feeds.opml"'}
    return Response(opml, media_type=_OPML_TYPE, headers=headers)


@router.post("/opml", openapi_extra={"requestBody": {"required": True, "content": _OPML_CONTENT}})
def import_feeds(subscriptions: CurrentSubscriptions, opml: UploadedFile) -> ImportedFeeds:
    """Subscribe to every feed in the OPML file that is the body. Nothing is fetched yet."""
    added, known, skipped = subscriptions.import_opml(opml)
    warnings = [f"Skipped {each}." for each in skipped[:_SKIPPED_LISTED]]
    return ImportedFeeds(added=added, known=known, skipped=len(skipped), warnings=warnings)


@router.post("/{number}/retry", responses=_NO_FEED)
def retry_feed(subscriptions: CurrentSubscriptions, number: FeedNumber) -> FeedHealth:
    """End a feed's pause. A server that polls fetches it at once."""
    return FeedHealth(**feed_health(subscriptions.retry(number)))


@router.delete("/{number}", responses=_NO_FEED)
def remove_feed(subscriptions: CurrentSubscriptions, number: FeedNumber) -> RemovedFeeds:
    """Unsubscribe. The feed's articles and mappings stay."""
    subscriptions.remove(number)
    return RemovedFeeds(removed=1)


def _opml(feeds: list[Feed]) -> bytes:
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "twinsift feeds"
    body = ElementTree.SubElement(root, "body")
    for feed in feeds:
        title = writable(feed.title) or feed.source
        ElementTree.SubElement(body, "outline", type="rss", text=title, xmlUrl=feed.source)
    ElementTree.indent(root)
    opml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return opml
