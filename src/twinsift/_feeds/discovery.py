"""Finding the feed that an address stands for: the feed itself, or a page of its site."""

import time
from collections.abc import Container
from dataclasses import replace
from functools import partial

from twinsift._feeds.feed_state import FEED_HEADERS, fetch_feed, read_answer
from twinsift._feeds.http.client import Client, FetchError, Response, follow
from twinsift._feeds.http.event_loop import Network
from twinsift._feeds.parse.feed import NOT_A_FEED, NotAFeedError, parse_feed
from twinsift._feeds.parse.feed_links import feed_links
from twinsift._redact import shown_link
from twinsift._store.db.feeds import Feed, Item, SeenKey
from twinsift._text.urls import address, web_url, without_credentials, without_tracking
from twinsift.errors import InputError

_USUAL_PATHS = ("/feed", "/rss", "/feed.xml", "/rss.xml", "/atom.xml", "/index.xml", "/feed.json")
_LINKS_TRIED = 3
"""Of the declared ones, and of the ordinary ones."""


def find_feed(network: Network, url: str) -> tuple[str, str]:
    """The URL and title of a feed that could be read just now. Raises InputError without one."""
    try:
        answer = _fetch(network, network.client, url)
        try:
            return url, parse_feed(answer).title
        except NotAFeedError:
            return _feed_of_page(network, network.client, url, answer)
    except FetchError as error:
        raise InputError(f"Cannot add {shown_link(without_tracking(url))}: {error}.") from None


def read_or_discover(
    network: Network, feed: Feed, answer: Response | FetchError, known: Container[str | None]
) -> tuple[Feed, dict[SeenKey, Item]]:
    """As `read_answer`, but an address that has only ever given a page moves to the page's feed.

    `known` holds the addresses of the store's feeds, so that none is read twice.
    """
    read, items = read_answer(feed, answer)
    if read.error != NOT_A_FEED or feed.succeeded or isinstance(answer, FetchError):
        return read, items
    # A site may send every dead address to its home page.
    if address(feed.url) and not address(answer.url):
        return read, items
    client = network.client.guarded() if feed.guarded else network.client
    try:
        link, _ = _feed_of_page(network, client, feed.url, answer)
    except FetchError as error:
        return read_answer(feed, error)
    if (source := without_tracking(link)) in known:
        return read_answer(feed, FetchError(f"its feed is {source}, which the store has already"))
    moved = replace(feed, moved_to=without_credentials(link))
    [(_, found)] = network.fetch_all([moved], partial(fetch_feed, network.client))
    return read_answer(moved, found)


def _feed_of_page(network: Network, client: Client, url: str, page: Response) -> tuple[str, str]:
    declared, linked = (links[:_LINKS_TRIED] for links in feed_links(page))
    # For a section's page, the feed of the whole site would be the wrong one.
    paths = () if address(url) else _USUAL_PATHS
    usual = filter(None, (web_url(path, page.url) for path in paths))
    last_start = time.monotonic() + client.limits.deadline_seconds
    causes = []
    for link in dict.fromkeys([*declared, *linked, *usual]):
        try:
            return link, parse_feed(_fetch(network, client, link)).title
        except FetchError as error:
            if link in declared:
                causes.append(f"it names the feed {without_tracking(link)}, which failed: {error}")
        if time.monotonic() > last_start:
            break
    none = "it is not a feed, and none was found from it. Look for an RSS link on the site"
    raise FetchError(next(iter(causes), none))


def _fetch(network: Network, client: Client, url: str) -> Response:
    request = partial(client.request, headers=FEED_HEADERS)
    [(_, answer)] = network.fetch_all([url], partial(follow, request=request))
    if isinstance(answer, FetchError):
        raise answer
    answer.check()
    return answer
