"""Work too slow for a request: filing new articles, and retraining the model."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from twinsift._feeds.filing import catch_up
from twinsift._feeds.model import train_model
from twinsift._store.engine import Engine
from twinsift.errors import TwinsiftError

# Filing competes with requests for the GIL, so it works in short turns between them.
_TURN_ARTICLES = 50
_QUIET_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.5


class Job:
    """One run of something slow."""

    def __init__(self, future: Future[Any]) -> None:
        self._future, self._started = future, time.monotonic()
        future.add_done_callback(_log_fault)

    def wait(self, seconds: float) -> None:
        """Wait until `seconds` after its start, so that a long job delays only one request."""
        wait([self._future], max(0, self._started + seconds - time.monotonic()))

    @property
    def running(self) -> bool:
        return not self._future.done()

    @property
    def error(self) -> str | None:
        error = None if self.running else self._future.exception()
        return None if error is None else str(error) or type(error).__name__

    @property
    def result(self) -> Any:
        return None if self.running or self.error else self._future.result()


class Clerk:
    """Runs at most one job of each kind, on threads of its own."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._threads = ThreadPoolExecutor(2, "twinsift-clerk")
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._requests, self._last_request = 0, 0.0
        self._filing: Job | None = None
        self.training: Job | None = None
        """The latest. Its result is the model's summary."""

    def file(self) -> Job:
        """Give new articles their suggestions, and renew those of an older model."""
        with self._lock:
            if not (self._filing and self._filing.running):
                self._filing = Job(self._threads.submit(self._catch_up))
            return self._filing

    def retrain(self) -> Job:
        with self._lock:
            if not (self.training and self.training.running):
                self.training = Job(self._threads.submit(self._train))
            return self.training

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Pause filing for a request, and for the one that follows a redirect. For one thread."""
        self._requests += 1
        try:
            yield
        finally:
            self._last_request = time.monotonic()
            self._requests -= 1

    def close(self) -> None:
        """Wait for any training. Filing stops, to go on from there another time."""
        self._closing.set()
        self._threads.shutdown()

    def _catch_up(self) -> None:
        while not self._closing.is_set() and not catch_up(
            self._engine, batches=1, size=_TURN_ARTICLES
        ):
            self._await_quiet()

    def _await_quiet(self) -> None:
        deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
        while (now := time.monotonic()) < deadline and (
            self._requests or now < self._last_request + _QUIET_SECONDS
        ):
            time.sleep(_QUIET_SECONDS)

    def _train(self) -> dict[str, Any]:
        summary = train_model(self._engine).summary
        if not self._closing.is_set():
            self.file()
        return summary


def _log_fault(future: Future[Any]) -> None:
    error = future.exception()
    if error and not isinstance(error, TwinsiftError):
        logging.getLogger("twinsift").error("A background job failed.", exc_info=error)
