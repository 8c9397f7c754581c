"""What every screen is built from: who is asking, the frame around it, and the way back."""

import base64
import re
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from starlette.datastructures import URL

from twinsift._review.queue import MOST_COUNTED, count_pairs
from twinsift._store.db.history import Moderator
from twinsift._store.engine import Engine
from twinsift._text.strings import one_line
from twinsift._web.background import BackgroundWorker
from twinsift._web.page.templating import TEMPLATES, shortened
from twinsift._web.statuses import headers_for, status_of
from twinsift.errors import TwinsiftError

_COOKIE = "twinsift-browser"
_LONGEST_NAME = 100
# In the address, a notice would come back with every reload, and with Back.
_NOTICE_COOKIE = "twinsift-notice"
_NOTICE_SECONDS = 60
_LONGEST_NOTICE = 300
_OWN_ADDRESS = re.compile(r"/(?!/)[\w./?=&%+~#-]*", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    # The back button must not bring up a pair as it stood before a decision.
    "Cache-Control": "no-store",
}


class Visit:
    """One request for a screen, or from a form on one."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.engine: Engine = request.app.state.engine
        self.background: BackgroundWorker = request.app.state.background
        browser = request.cookies.get(_COOKIE, "")
        if not re.fullmatch("[0-9a-f]{32}", browser):
            browser = secrets.token_hex(16)
        self.moderator = Moderator(browser, _user_name(request))

    def show(self, template: str, *, status: int = 200, **context: Any) -> Response:
        """A screen in its frame. One that answers a form names its own address as `here`."""
        with self.engine.read() as reader:
            frame = {
                "pairs_waiting": count_pairs(reader),
                "articles_waiting": reader.assignments.count_waiting(at_most=MOST_COUNTED),
                "documents": reader.counts()[0],
                "feed_titles": reader.feeds.titles(),
                "last": reader.history.last(self.moderator.browser),
            }
        query = urlencode(self._request.query_params.multi_items())
        frame |= {
            "store": self.engine.folder.name,
            "here": self._request.scope["path"] + (query and f"?{query}"),
            "notice": _notice(self._request),
            "changing_threshold": self.background.changing_threshold,
        }
        return _html(self._request, template, status, frame | context)

    def go(self, address: str, *, notice: str = "", **query: str | int) -> Response:
        """Send the browser on to one of our own screens, which shows the `notice` once."""
        url = URL(own_address(address)).include_query_params(**query)
        response = RedirectResponse(url, 303)
        response.set_cookie(_COOKIE, self.moderator.browser, httponly=True, samesite="lax")
        if notice:
            value = quote(shortened(notice, _LONGEST_NOTICE), safe="", errors="replace")
            response.set_cookie(_NOTICE_COOKIE, value, _NOTICE_SECONDS, httponly=True)
        return response


async def _visit(request: Request) -> Visit:
    return Visit(request)


CurrentVisit = Annotated[Visit, Depends(_visit)]


def own_address(address: str) -> str:
    return address if _OWN_ADDRESS.fullmatch(address) else "/"


def screens() -> APIRouter:
    """A router whose errors are pages, and which the API's schema leaves out."""
    return APIRouter(route_class=_Screen, include_in_schema=False)


class _Screen(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def answer_or_explain(request: Request) -> Response:
            try:
                with request.app.state.background.paused(deciding=request.method == "POST"):
                    return await answer(request)
            except TwinsiftError as error:
                status, message = status_of(error), str(error)
            except RequestValidationError:
                status, message = 404, "There is no such page. Check the address."
            came_from = URL(request.headers.get("referer", ""))
            back = own_address(came_from.path + (came_from.query and f"?{came_from.query}"))
            return _html(request, "error.html", status, {"message": message, "back": back})

        return answer_or_explain


def _notice(request: Request) -> str:
    """Only the screen that a redirect leads to has one, and not the answer to a later form."""
    return unquote(request.cookies.get(_NOTICE_COOKIE, "")) if request.method == "GET" else ""


def _html(request: Request, template: str, status: int, context: dict[str, Any]) -> Response:
    page = TEMPLATES.get_template(template).render(context)
    response = HTMLResponse(page.encode(errors="replace"), status, _HEADERS | headers_for(status))
    if _NOTICE_COOKIE in request.cookies:
        response.delete_cookie(_NOTICE_COOKIE, httponly=True)
    return response


def _user_name(request: Request) -> str | None:
    """What the moderator typed beside the token when the browser asked for it."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            name = base64.b64decode(value).partition(b":")[0].decode(errors="replace")
            return one_line(name)[:_LONGEST_NAME] or None
    return None
