"""The cleaned feed: kept articles, newest first, as Atom."""

from collections.abc import Mapping
from typing import Annotated
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import APIRouter, Query, Request, Response

from twinsift._categories.spelling import spellings_of
from twinsift._feeds.metadata import enclosures_of, names_under
from twinsift._store.db.change_log import StoreIdentity
from twinsift._store.db.documents import StoredRow
from twinsift._store.db.publishers import publisher_name
from twinsift._text.dates import LAST_TIME, iso_time
from twinsift._text.strings import one_line, writable
from twinsift._web.conditional import NOT_MODIFIED, conditional
from twinsift._web.dependencies import CurrentEngine
from twinsift._web.proxy import public_url

router = APIRouter(tags=["feeds"])
_TITLE_CHARACTERS = 80


class AtomResponse(Response):
    media_type = "application/atom+xml"


@router.get("/feed.atom", response_class=AtomResponse, responses=NOT_MODIFIED)
def cleaned_feed(
    engine: CurrentEngine,
    request: Request,
    category: Annotated[str | None, Query(description="By default, all articles.")] = None,
    limit: Annotated[int, Query(ge=1, le=200, description="The maximum number of entries.")] = 50,
    before: Annotated[int | None, Query(ge=1, lt=2**53, description="Set by `next` links.")] = None,
) -> Response:
    """Kept articles, of one category or of all, newest first. A corrected one counts as new."""
    with engine.read() as reader:
        names = spellings_of(reader, category) if category else [None]
        pages = [reader.feed_articles.newest_kept(name, before, limit + 1) for name in names]
        placed = sorted(set().union(*pages), reverse=True)
        articles = reader.documents([each.number for each in placed[:limit]])
        store, titles = reader.change_log.identity(), reader.feeds.titles()
    feed = feed_element(
        request,
        id=atom_id(store, "feed", category),
        title=category or "All articles",
        updated=max((article.added for article in articles), default=0),
        next_page={"before": placed[limit - 1].position} if len(placed) > limit else None,
    )
    feed.extend(_entry(article, store, titles.get(article.source or "")) for article in articles)
    return atom_response(request, feed)


def atom_id(store: StoreIdentity, kind: str, name: str | None = None) -> str:
    """An id that no other store gives."""
    return f"urn:twinsift:{store.uid}:{kind}" + (f":{quote(name, safe='')}" if name else "")


def feed_element(
    request: Request, *, id: str, title: str, updated: float, next_page: Mapping[str, object] | None
) -> Element:
    """A feed without its entries. `next_page` holds the query parameters that lead on."""
    feed, url = Element("feed", xmlns="http://www.w3.org/2005/Atom"), public_url(request)
    add_text(feed, "id", id)
    add_text(feed, "title", title)
    add_text(feed, "updated", iso_time(updated))
    add_text(SubElement(feed, "author"), "name", "twinsift")
    SubElement(feed, "link", rel="self", href=writable(str(url)))
    if next_page:
        following = url.include_query_params(**next_page)
        SubElement(feed, "link", rel="next", href=writable(str(following)))
    return feed


def atom_response(request: Request, feed: Element) -> Response:
    """The feed, or 304 if the reader has it."""
    body = tostring(feed, encoding="utf-8", xml_declaration=True)
    return conditional(request, AtomResponse(body))


def add_text(parent: Element, name: str, text: str | None) -> None:
    """Atom's default type is plain text, so readers show any markup in it as text."""
    SubElement(parent, name).text = writable(text or "")


def _entry(article: StoredRow, store: StoreIdentity, feed_title: str | None) -> Element:
    entry = Element("entry")
    add_text(entry, "id", _entry_id(article, store))
    add_text(entry, "title", article.title or one_line(article.text[:_TITLE_CHARACTERS]))
    add_text(entry, "updated", iso_time(article.added))
    if article.published is not None and 0 <= article.published <= LAST_TIME:
        add_text(entry, "published", iso_time(article.published))
    if article.url and article.url.lower().startswith(("http://", "https://")):
        SubElement(entry, "link", rel="alternate", href=writable(article.url))
    publisher = publisher_name(article.source, article.url, feed_title)
    # Most readers show an entry's author, and few its source.
    for name in names_under(article, "authors") or filter(None, [publisher]):
        add_text(SubElement(entry, "author"), "name", name)
    if publisher:
        add_text(SubElement(entry, "source"), "title", publisher)
    for each in enclosures_of(article):
        given = {"href": each.url, "type": each.type, "length": each.length}
        attributes = {name: writable(str(value)) for name, value in given.items() if value}
        SubElement(entry, "link", attributes, rel="enclosure")
    for category in article.categories:
        SubElement(entry, "category", term=writable(category))
    add_text(entry, "content", article.text)
    return entry


def _entry_id(article: StoredRow, store: StoreIdentity) -> str:
    """Under another id, readers would show an article that they have had as a new one."""
    if article.number <= store.last_format_1_document:
        return f"urn:twinsift:article:{quote(article.id, safe='')}"
    return atom_id(store, "article", article.id)
