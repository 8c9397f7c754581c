"""Fetches pages as a well-behaved robot: by robots.txt, and sparing a site that is in trouble."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

from protego import Protego

from twinsift._feeds.http.client import (
    AGENT,
    Client,
    FetchError,
    NoAnswerError,
    PostponedError,
    RedirectError,
    Response,
    follow,
)
from twinsift._text.urls import origin

_MAX_ROBOTS_BYTES = 500 * 2**10  # as RFC 9309 allows
_MAX_STALLS = 3
_ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.1"}


@dataclass
class _Site:
    robots: asyncio.Task[Protego]
    turns: asyncio.Semaphore
    stalls: int = 0
    next_visit: float = 0


class Crawler:
    """What it learns of each site lasts for one poll."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._sites: dict[str, _Site] = {}

    async def page(self, url: str) -> Response:
        response = await follow(url, self._visit)
        response.check()
        return response

    async def _visit(self, url: str) -> Response:
        site = self._site(origin(url))
        robots = await site.robots
        if not robots.can_fetch(url, AGENT):
            raise FetchError("the site's robots.txt forbids it", lasting=True)
        await self._keep_delay(site, robots.crawl_delay(AGENT) or 0)
        async with site.turns:
            if site.stalls >= _MAX_STALLS:
                raise PostponedError("the site has stopped answering")
            return await self._request(site, url)

    def _site(self, root: str) -> _Site:
        if root not in self._sites:
            turns = asyncio.Semaphore(self._client.limits.per_host)
            self._sites[root] = _Site(asyncio.create_task(self._robots(root)), turns)
        return self._sites[root]

    async def _robots(self, root: str) -> Protego:
        """By RFC 9309, a missing file allows everything and an unreachable one nothing."""
        request = partial(self._client.request, first_bytes=_MAX_ROBOTS_BYTES)
        try:
            response = await follow(f"{root}/robots.txt", request)
        except RedirectError:  # counts as missing: 2.3.1.2
            return Protego.parse("")
        if response.status >= 500 or response.status == 429:
            cause = f"the server answered HTTP {response.status} for its robots.txt"
            raise FetchError(cause, retry_at=response.retry_at)
        rules = response.body
        if len(rules) == _MAX_ROBOTS_BYTES:  # half a rule would cover other paths
            rules = rules[: max(rules.rfind(b"\n"), rules.rfind(b"\r"), 0)]
        return Protego.parse(rules.decode("utf-8-sig", "replace"))

    async def _keep_delay(self, site: _Site, delay_seconds: float) -> None:
        now = time.time()
        wait = max(site.next_visit - now, 0)
        if wait > self._client.limits.deadline_seconds:
            raise PostponedError("the site's Crawl-delay postpones it to a later poll")
        site.next_visit = now + wait + delay_seconds
        await asyncio.sleep(wait)

    async def _request(self, site: _Site, url: str) -> Response:
        try:
            response = await self._client.request(url, _ACCEPT)
        except NoAnswerError:
            site.stalls += 1
            raise
        site.stalls = 0
        return response
