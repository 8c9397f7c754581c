"""From a feed's entries to the items that are queued."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from twinsift._feeds.keys import seen_key
from twinsift._feeds.parse.feed import MAX_LISTED, Entry
from twinsift._feeds.same_article import are_listed_versions
from twinsift._feeds.version import article_link, recordings
from twinsift._store.db.feeds import Item, SeenKey


def items_of(entries: Sequence[Entry], source: str) -> dict[SeenKey, Item]:
    """The items by key, oldest first as far as the order of the feed tells."""
    items = _distinct([_item(entry, source) for entry in reversed(entries)])
    listings = _listing_pages(items)
    items = [replace(each, has_page=False) if _page(each) in listings else each for each in items]
    # Some feeds give every item the time of the request.
    dated = len({(each.published, each.updated) for each in items}) > 1 or len(items) < 3
    return {seen_key(each, dated=dated): each for each in _with_unique_guids(items)}


def _item(entry: Entry, source: str) -> Item:
    return Item(
        link=entry.link,
        has_page=entry.link is not None,
        source=source,
        title=entry.title,
        text=entry.text,
        tags=entry.tags,
        published=entry.published,
        updated=entry.updated,
        guid=entry.guid,
        authors=entry.authors,
        enclosures=entry.enclosures,
    )


def _distinct(items: Sequence[Item]) -> list[Item]:
    """An item that is listed once for each of its tags is one item."""
    found: dict[tuple[bytes, bytes], Item] = {}
    for item in items:
        key = seen_key(item)[:2]
        tags = dict.fromkeys((*found.get(key, item).tags, *item.tags))
        found[key] = replace(item, tags=tuple(tags)[:MAX_LISTED])
    return list(found.values())


def _page(item: Item) -> str | None:
    return item.link and item.link.partition("#")[0]


def _listing_pages(items: Sequence[Item]) -> set[str | None]:
    """Pages that stand for several articles, such as a day's archive with an anchor for each."""
    groups = defaultdict[tuple[str | None, bool], list[Item]](list)
    for item in items:
        if item.link:
            groups[_page(item), "#" in item.link].append(item)
    return {
        page
        for (page, _), (first, *rest) in groups.items()
        if not all(are_listed_versions(other, first) for other in rest)
    }


def _with_unique_guids(items: Sequence[Item]) -> list[Item]:
    """Drop GUIDs that several articles share. One with no GUID or page gets a made-up one."""
    named = [
        replace(each, guid=f"{each.link} {each.published or sorted(recordings(each))} {each.title}")
        if each.title and not (each.guid or article_link(each))
        else each
        for each in items
    ]
    articles = {(each.guid, article_link(each) or place) for place, each in enumerate(named)}
    uses = Counter(guid for guid, _ in articles)
    return [each if uses[each.guid] == 1 else replace(each, guid=None) for each in named]
