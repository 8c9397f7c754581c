"""Answering 304 to a reader that already has the answer."""

import hashlib
import threading
import time
from email.utils import formatdate, mktime_tz, parsedate_tz
from typing import Any

from fastapi import Request, Response
from starlette.datastructures import Headers

NOT_MODIFIED: dict[int | str, dict[str, Any]] = {
    304: {"description": "Not changed, according to If-None-Match or If-Modified-Since."}
}
"""For a route's `responses`."""
_MOST_ADDRESSES = 1024


class ModificationTimes:
    """The second at which this process first gave each address its present answer.

    No time in the store would do: an answer also changes when an article leaves it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[int, tuple[str, int]] = {}

    def of(self, address: str, etag: str, now: int) -> int:
        """The next second, if another answer may have gone out under the present one."""
        with self._lock:
            known, second = self._answers.pop(hash(address), (None, 0))
            if known != etag:
                second = now + (second >= now)
            self._answers[hash(address)] = etag, second
            if len(self._answers) > _MOST_ADDRESSES:
                del self._answers[next(iter(self._answers))]
            return second


def conditional(request: Request, response: Response) -> Response:
    """The response with an ETag and a Last-Modified, or 304 if the request shows that it has it."""
    etag, now = f'"{hashlib.blake2b(response.body, digest_size=16).hexdigest()}"', int(time.time())
    modified = request.app.state.modification_times.of(str(request.url), etag, now)
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    if modified <= now:
        headers["Last-Modified"] = formatdate(modified, usegmt=True)
    if _is_current(request.headers, etag, modified, now):
        return Response(status_code=304, headers=headers)
    response.headers.update(headers)
    return response


def _is_current(headers: Headers, etag: str, modified: int, now: int) -> bool:
    if given := headers.getlist("if-none-match"):
        # A proxy that compresses the answer makes its tag weak.
        tags = {tag.strip().removeprefix("W/") for tag in ",".join(given).split(",")}
        return bool(tags & {etag, "*"})
    try:
        since = parsedate_tz(headers.get("if-modified-since", ""))
        return since is not None and modified <= mktime_tz(since) <= now
    except (ValueError, OverflowError):
        return False
