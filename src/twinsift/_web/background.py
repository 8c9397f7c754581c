"""Work too slow for a request: categorising, retraining the model, and changing the threshold."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from twinsift._categories.assign import categorise_pending
from twinsift._categories.store_model import train_model
from twinsift._service.search import index_waiting
from twinsift._service.stories import group_waiting
from twinsift._store.db.documents import ConflictError
from twinsift._store.engine import Engine
from twinsift.errors import TwinsiftError

# Categorising competes with requests for the GIL, so it works in short steps between them.
_STEP_ARTICLES = 50
_STEP_STORIES = 1000
_INDEXED_AT_ONCE = 30_000
"""A search waits for this many articles to be indexed, but for no longer than the next."""
_INDEXING_SECONDS = 15
_THREADS = 6
"""One for each kind of job."""
_QUIET_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.5
_DECIDING_SECONDS = 30
"""A moderator is taken to be at work for this long after a decision."""
_LONGEST_BACKLOG_PAUSE_SECONDS = 60
_WRITING_SECONDS = 0.5
"""A program is taken to be sending documents for this long after a write."""
_LONGEST_PAUSE_FOR_WRITES_SECONDS = 10
"""Programs may never stop, and stories must keep up with what they send."""


class ThresholdChange(NamedTuple):
    before: float
    after: float
    duplicates_before: int
    duplicates: int
    made: float


class BackgroundJob:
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


class BackgroundWorker:
    """Runs at most one job of each kind, on threads of its own."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._threads = ThreadPoolExecutor(_THREADS, "twinsift-background")
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._requests, self._last_request = 0, 0.0
        self._deciding_until = 0.0
        self._writes, self._writing_until = 0, 0.0
        self._stepwise: dict[str, BackgroundJob] = {}
        self.training: BackgroundJob | None = None
        """The latest. Its result is the model's summary."""
        self.threshold_change: BackgroundJob | None = None
        """The latest. Its result is a `ThresholdChange`."""

    def categorise(self) -> BackgroundJob:
        """Give new articles their suggestions, and renew those of an older model."""
        step = partial(categorise_pending, self._engine, batches=1, size=_STEP_ARTICLES)
        return self._in_steps("categories", step)

    def group_stories(self) -> BackgroundJob:
        step = partial(group_waiting, self._engine, 0, _STEP_STORIES)
        return self._in_steps("stories", step, is_backlog=lambda: True)

    def index_for_search(self) -> BackgroundJob:
        def step() -> bool:
            return index_waiting(self._engine, _INDEXING_SECONDS * self._searches_wait())

        return self._in_steps("search", step, is_backlog=lambda: not self._searches_wait())

    def await_search_index(self) -> None:
        """Index what is new, and wait for that unless it is much or the store is busy."""
        # A job that was just ending may not have seen the newest articles.
        for _ in range(2):
            waits, job = self._searches_wait(), self.index_for_search()
            if not waits:
                return
            job.wait(_INDEXING_SECONDS)

    def retrain(self) -> BackgroundJob:
        with self._lock:
            if not (self.training and self.training.running):
                self.training = BackgroundJob(self._threads.submit(self._train))
            return self.training

    @property
    def changing_threshold(self) -> bool:
        return bool(self.threshold_change and self.threshold_change.running)

    def change_threshold(self, threshold: float) -> BackgroundJob:
        """Raises ConflictError while another change is under way."""
        with self._lock:
            if self.changing_threshold:
                raise ConflictError("The threshold is being changed already.")
            job = BackgroundJob(self._threads.submit(self._set_threshold, threshold))
            self.threshold_change = job
            return job

    @contextmanager
    def paused(self, *, deciding: bool = False) -> Iterator[None]:
        """Pause stepwise jobs for a request, and for the one after a redirect. For one thread."""
        self._requests += 1
        if deciding:
            self._deciding_until = time.monotonic() + _DECIDING_SECONDS
        try:
            yield
        finally:
            self._last_request = time.monotonic()
            self._requests -= 1

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Pause backlogs for a write through the API, and for those that follow it closely."""
        with self._lock:
            self._writes += 1
        try:
            yield
        finally:
            with self._lock:
                self._writing_until = time.monotonic() + _WRITING_SECONDS
                self._writes -= 1

    def close(self) -> None:
        """Wait for the jobs. Only stepwise ones stop, to go on from there another time."""
        self._closing.set()
        self._threads.shutdown()

    def _in_steps(
        self, kind: str, step: Callable[[], bool], is_backlog: Callable[[], bool] = lambda: False
    ) -> BackgroundJob:
        """Call `step` between requests until it says that all is done.

        While what is left `is_backlog`, the next step waits for moderators and API writes too.
        """

        def run() -> None:
            while not self._closing.is_set() and not step():
                if is_backlog():
                    self._wait_while(self._moderators_decide, _LONGEST_BACKLOG_PAUSE_SECONDS)
                    self._wait_while(self._programs_write, _LONGEST_PAUSE_FOR_WRITES_SECONDS)
                self._wait_while(self._requests_arrive, _LONGEST_PAUSE_SECONDS)

        with self._lock:
            if not ((job := self._stepwise.get(kind)) and job.running):
                job = self._stepwise[kind] = BackgroundJob(self._threads.submit(run))
            return job

    def _searches_wait(self) -> bool:
        """Whether some articles are not indexed, and few enough for a search to wait for."""
        with self._engine.read() as reader:
            return 0 < reader.search_index.unindexed() <= _INDEXED_AT_ONCE

    def _wait_while(self, busy: Callable[[], bool], longest_seconds: float) -> None:
        deadline = time.monotonic() + longest_seconds
        while busy() and time.monotonic() < deadline:
            if self._closing.wait(_QUIET_SECONDS):
                return

    def _requests_arrive(self) -> bool:
        return self._requests > 0 or time.monotonic() < self._last_request + _QUIET_SECONDS

    def _moderators_decide(self) -> bool:
        """A step of a backlog holds the store for about a second, and a decision would wait."""
        return time.monotonic() < self._deciding_until

    def _programs_write(self) -> bool:
        return self._writes > 0 or time.monotonic() < self._writing_until

    def _train(self) -> dict[str, Any]:
        summary = train_model(self._engine).summary
        if not self._closing.is_set():
            self.categorise()
        return summary

    def _set_threshold(self, threshold: float) -> ThresholdChange:
        with self._engine.write() as writer:
            before, duplicates_before = writer.settings()[0].threshold, writer.counts()[1]
            writer.set_threshold(threshold)
            duplicates = writer.counts()[1]
        return ThresholdChange(before, threshold, duplicates_before, duplicates, time.time())


def _log_fault(future: Future[Any]) -> None:
    error = future.exception()
    if error and not isinstance(error, TwinsiftError):
        logging.getLogger("twinsift").error("A background job failed.", exc_info=error)
