"""Running a stage's tasks on a `concurrent.futures.Executor`."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeAlias, TypeVar

from twinsift._progress import Advance, stage

T = TypeVar("T")
Task: TypeAlias = Callable[[], T]

_GRACE_SECONDS = 1.0
_WAKE_SECONDS = 0.1
_current = threading.local()


class Runner(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at once."""

    @property
    def local(self) -> bool:
        """Tasks share this process's memory."""

    def run(self, name: str, tasks: Iterable[Task[T]], weights: list[int]) -> Iterator[T]:
        """The results in order. Each task's weight is its share of the stage's progress."""


class _StoppedError(Exception):
    """Ends a task whose run has failed or was interrupted."""


def tick(amount: int = 0) -> None:
    """Tasks call this between batches, to report progress and to be stopped promptly."""
    heartbeat: Advance | None = getattr(_current, "heartbeat", None)
    if heartbeat:
        heartbeat(amount)


def in_order(
    executor: Executor,
    tasks: Iterable[Task[T]],
    ahead: Callable[[], int],
    pending: deque[Future[T]],
) -> Iterator[T]:
    """Results in order. Tasks are submitted until `ahead()` of them are not yet handed over."""
    waiting = iter(tasks)

    def submit() -> None:
        room = max(0, ahead() - len(pending))
        pending.extend(executor.submit(task) for task in itertools.islice(waiting, room))

    submit()
    while pending:
        result = _result(pending[0])
        pending.popleft()
        submit()
        yield result


def _result(future: Future[T]) -> T:
    """A wait with no timeout would sleep through a Ctrl-C that came just before it began."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(_WAKE_SECONDS)
    return future.result()


class _Threads:
    local = True

    def __init__(self, pool: Executor, workers: int) -> None:
        self._pool, self.workers = pool, workers

    def run(self, name: str, tasks: Iterable[Task[T]], weights: list[int]) -> Iterator[T]:
        stopped = threading.Event()
        pending: deque[Future[T]] = deque()
        with stage(name, sum(weights)) as advance:
            watched = (
                _watched(*pair, advance, stopped) for pair in zip(tasks, weights, strict=True)
            )
            try:
                yield from in_order(self._pool, watched, lambda: 4 * self.workers, pending)
            finally:
                stopped.set()
                # A task that is compiling a kernel cannot stop, and is not worth waiting for.
                wait([future for future in pending if not future.cancel()], _GRACE_SECONDS)


def _watched(task: Task[T], weight: int, advance: Advance, stopped: threading.Event) -> Task[T]:
    def heartbeat(amount: int) -> None:
        nonlocal weight
        if stopped.is_set():
            raise _StoppedError
        amount = min(amount, weight)
        weight -= amount
        advance(amount)

    def run() -> Any:
        _current.heartbeat = heartbeat
        result = task()
        heartbeat(weight)
        return result

    return run


@contextmanager
def threads(workers: int) -> Iterator[Runner]:
    pool = ThreadPoolExecutor(workers, thread_name_prefix="twinsift")
    try:
        yield _Threads(pool, workers)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
