"""Polling the feeds on a thread of the server."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from twinsift._extras import needs_extra
from twinsift._feeds.http.limits import Limits
from twinsift._store.engine import Engine
from twinsift._web.background import BackgroundWorker
from twinsift.errors import ResourceError, TwinsiftError

_LOOK_SECONDS = 2
"""How often it looks for feeds that another process has added."""
_AFTER_FAILURE_SECONDS = 60
_STOP_SECONDS = 3
_YIELD_SECONDS = 0.1
_YIELD_STEP_SECONDS = 0.005

_log = logging.getLogger("twinsift")


class StoppingError(ResourceError):
    """The server is stopping, so the work in hand is left."""


@dataclass(frozen=True)
class PollState:
    every_seconds: float | None
    """None if this server does not poll."""
    running: bool = False
    last: float | None = None
    """When the latest poll of all feeds ended."""
    next: float | None = None
    error: str | None = None
    """Why the latest poll broke off."""


class Poller:
    """Polls all feeds at its start and at each interval, and added or retried ones at once."""

    def __init__(
        self,
        engine: Engine,
        background: BackgroundWorker,
        *,
        every_seconds: float | None,
        allow_private: bool,
        has_readers: Callable[[], bool],
    ) -> None:
        self._engine, self._background, self._has_readers = engine, background, has_readers
        self._limits = Limits(allow_private=allow_private)
        self._woken, self._stopping = threading.Event(), threading.Event()
        # A daemon, since a page can take long to parse, and a poll that is cut off loses nothing.
        self._thread = threading.Thread(target=self._run, name="twinsift-poller", daemon=True)
        self.state = PollState(every_seconds, running=bool(every_seconds))

    def start(self) -> None:
        if self.state.every_seconds:
            self._thread.start()

    def wake(self) -> None:
        """Say that a feed was added or retried."""
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(_STOP_SECONDS)

    def raise_if_stopping(self) -> None:
        if self._stopping.is_set():
            raise StoppingError("The service is stopping. Send this again when it is back.")

    def _run(self) -> None:
        every = self.state.every_seconds
        assert every
        due = time.monotonic()
        while not self._stopping.is_set():
            self._woken.clear()
            if is_due := time.monotonic() >= due:
                due = time.monotonic() + every
                self.state = replace(self.state, next=time.time() + every)
            if self._attempt(all_feeds=is_due):
                self._woken.wait(min(due - time.monotonic(), _LOOK_SECONDS))
            else:
                wait = max(min(due - time.monotonic(), _AFTER_FAILURE_SECONDS), 0)
                due, self.state = 0, replace(self.state, next=time.time() + wait)
                self._woken.wait(wait)

    def _attempt(self, *, all_feeds: bool) -> bool:
        """Whether it went through. No failure ends the polling."""
        try:
            if all_feeds or self._any_requested():
                self._poll(all_feeds)
        except Exception as error:
            known = isinstance(error, TwinsiftError)
            if not self._stopping.is_set():
                _log.warning("This poll failed: %s", error, exc_info=not known)
            # The words of an unforeseen error could quote a URL with its password.
            cause = str(error) if known else f"{type(error).__name__}. See the server's log."
            self.state = replace(self.state, running=False, error=cause)
            return False
        return True

    def _any_requested(self) -> bool:
        with self._engine.read() as reader:
            return reader.feeds.any_requested()

    def _poll(self, all_feeds: bool) -> None:
        with needs_extra("feeds", "Polling feeds"):
            from twinsift._feeds.poll import fetch_articles

        self.state = replace(self.state, running=True)
        fetch_articles(
            self._engine,
            self._limits,
            requested_only=not all_feeds,
            checkpoint=self._yield_to_requests,
        )
        self.raise_if_stopping()
        self._background.categorise()
        self._background.group_stories()
        self._background.index_for_search()
        done = replace(self.state, running=False, error=None)
        self.state = replace(done, last=time.time()) if all_feeds else done

    def _yield_to_requests(self) -> None:
        """Parsing holds the GIL, so requests go first, but they cannot hold up a poll for long."""
        deadline = time.monotonic() + _YIELD_SECONDS
        while self._has_readers() and time.monotonic() < deadline:
            time.sleep(_YIELD_STEP_SECONDS)
        self.raise_if_stopping()
