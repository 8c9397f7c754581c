"""The application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import metadata
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from twinsift._io.limits import TOO_DEEP
from twinsift._store.engine import Engine
from twinsift._store.matching.prepare import storable
from twinsift._web import (
    api,
    atom,
    changes,
    feeds,
    links,
    metrics,
    reference,
    search,
    stories,
    story_feed,
)
from twinsift._web.admission import MAX_REQUEST_BYTES, AdmissionMiddleware, request_queues
from twinsift._web.background import BackgroundWorker
from twinsift._web.conditional import ModificationTimes
from twinsift._web.head import HeadMiddleware
from twinsift._web.models import MAX_DOCUMENTS, Refusal
from twinsift._web.page import routes
from twinsift._web.page.check import PastedTexts
from twinsift._web.page.templating import TEMPLATES
from twinsift._web.poller import Poller
from twinsift._web.proxy import ProxyMiddleware
from twinsift._web.refusals import refusal
from twinsift._web.security import SecurityMiddleware
from twinsift._web.statuses import headers_for, status_of
from twinsift._web.story_grouping import keeping_stories_current
from twinsift.errors import TwinsiftError

ROUTERS = [
    api.router,
    search.router,
    changes.router,
    links.router,
    feeds.router,
    stories.router,
    atom.router,
    story_feed.router,
    metrics.router,
    reference.router,
    routes.router,
]

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The token is missing or wrong.",
    403: "The Host or Origin is not this service's.",
    408: "The body arrived too slowly.",
    413: "The request is too large.",
    422: "A parameter or a field is missing or not valid.",
    503: "The service or the store is busy, or its disk has failed. See Retry-After.",
}
# The routes that answer 404 or 409 put this model among the components.
_REFUSAL = {"$ref": f"#/components/schemas/{Refusal.__name__}"}
_FAULTS_SHOWN = 5


def create_app(
    engine: Engine,
    *,
    token: str | None = None,
    allow_private: bool = False,
    poll_seconds: float | None = None,
) -> FastAPI:
    """The service for an open store. Without a token it answers to loopback names only."""
    app = FastAPI(
        title="twinsift",
        version=metadata.version("twinsift"),
        description=(
            "Check each arriving document against a store. A request may hold "
            f"{MAX_DOCUMENTS:,} documents and {MAX_REQUEST_BYTES // 10**6} MB."
        ),
        # FastAPI's own pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        openapi_url=None,  # `reference` serves it, with the proxy's prefix
        lifespan=_lifespan,
        responses={
            # Given as a "model", it would take the media type of each route's own answer.
            status: {"content": {"application/json": {"schema": _REFUSAL}}, "description": meaning}
            for status, meaning in _REFUSALS.items()
        },
        # This only declares the token in the schema. The guard checks it.
        dependencies=[Security(HTTPBearer(auto_error=False))] if token else [],
    )
    app.state.engine, app.state.metrics = engine, metrics.Metrics()
    app.state.allow_private, app.state.queues = allow_private, request_queues()
    app.state.background = BackgroundWorker(engine)
    app.state.poller = Poller(
        engine,
        app.state.background,
        every_seconds=poll_seconds,
        allow_private=allow_private,
        has_readers=lambda: app.state.queues["reads"].requests > 0,
    )
    app.state.pasted_texts = PastedTexts()
    app.state.modification_times = ModificationTimes()
    for router in ROUTERS:
        app.include_router(router)
    app.exception_handler(TwinsiftError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse_invalid)
    app.exception_handler(HTTPException)(_refuse_route)
    app.exception_handler(400)(_refuse_unreadable)
    app.add_middleware(AdmissionMiddleware, queues=app.state.queues)
    app.add_middleware(SecurityMiddleware, token=token)
    app.add_middleware(metrics.Timing, metrics=app.state.metrics)
    app.add_middleware(ProxyMiddleware)
    app.add_middleware(HeadMiddleware)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # Compiled now, rather than while a moderator waits.
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)
    app.state.background.index_for_search()
    app.state.poller.start()
    async with keeping_stories_current(app):
        yield
    await run_in_threadpool(app.state.poller.stop)
    await run_in_threadpool(app.state.background.close)


async def _refuse(request: Request, error: TwinsiftError) -> Response:
    status = status_of(error)
    return refusal(request.scope, status, storable(str(error)), headers_for(status))


async def _refuse_route(request: Request, error: HTTPException) -> Response:
    return refusal(request.scope, error.status_code, error.detail, error.headers)


async def _refuse_unreadable(request: Request, error: HTTPException) -> Response:
    causes = {
        UnicodeDecodeError: "The body is not UTF-8. Encode it as UTF-8, and send it again.",
        RecursionError: f"The body cannot be read: {TOO_DEEP}.",
    }
    named = (said for kind, said in causes.items() if isinstance(error.__cause__, kind))
    return refusal(request.scope, 400, next(named, error.detail))


async def _refuse_invalid(request: Request, error: RequestValidationError) -> Response:
    """One sentence for each fault. FastAPI's own answer would echo the whole input."""
    faults = " ".join(map(_fault, error.errors()[:_FAULTS_SHOWN]))
    return refusal(request.scope, 422, storable(faults))


def _fault(error: dict[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']} at character {error['loc'][1] + 1}."
    if isinstance(error.get("input"), bytes):
        return "Send the body as JSON, with 'Content-Type: application/json'."
    return f"{'.'.join(map(str, error['loc']))}: {error['msg']}."
