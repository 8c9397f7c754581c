"""Stories as Atom: one entry for each event."""

from typing import Annotated
from xml.etree.ElementTree import Element, SubElement

from fastapi import APIRouter, Depends, Request, Response

from twinsift._service.story_pages import StorySummary
from twinsift._store.db.change_log import StoreIdentity
from twinsift._text.dates import iso_time
from twinsift._text.strings import writable
from twinsift._web.atom import AtomResponse, add_text, atom_id, atom_response, feed_element
from twinsift._web.conditional import NOT_MODIFIED
from twinsift._web.dependencies import KNOWN_PARAMETERS_ONLY, CurrentEngine
from twinsift._web.proxy import public_url
from twinsift._web.stories import StoryQuery
from twinsift._web.story_grouping import catch_up

router = APIRouter(tags=["stories"], dependencies=[KNOWN_PARAMETERS_ONLY])
_PATH = "/stories.atom"


@router.get(_PATH, response_class=AtomResponse, responses=NOT_MODIFIED)
def story_feed(
    engine: CurrentEngine, request: Request, query: Annotated[StoryQuery, Depends()]
) -> Response:
    """The stories of `/api/stories`, with their publishers as authors."""
    catch_up(engine, request.app.state.background)
    with engine.read() as reader:
        page = query.page(reader)
        store = reader.change_log.identity()
    order, hours, category = query.order, query.hours, query.category
    feed = feed_element(
        request,
        id=atom_id(store, "stories" if order == "newest" else f"stories:{order}:{hours}", category),
        title=f"Stories: {category}" if category else "Stories",
        updated=max((each.story.latest for each in page.summaries), default=0),
        next_page={"after": page.next} if page.next else None,
    )
    root = str(public_url(request).replace(query="")).removesuffix(_PATH)
    feed.extend(_entry(each, store, root) for each in page.summaries)
    return atom_response(request, feed)


def _entry(summary: StorySummary, store: StoreIdentity, root: str) -> Element:
    entry, story = Element("entry"), summary.story
    add_text(entry, "id", atom_id(store, "story", str(story.number)))
    add_text(entry, "title", summary.headline)
    add_text(entry, "published", iso_time(story.first))
    add_text(entry, "updated", iso_time(story.latest))
    SubElement(entry, "link", rel="alternate", href=writable(f"{root}/stories/{story.number}"))
    for name in story.publishers:
        add_text(SubElement(entry, "author"), "name", name)
    for category in story.categories:
        SubElement(entry, "category", term=writable(category))
    add_text(entry, "summary", summary.lead)
    return entry
