"""Running the same tasks on a Dask cluster."""

import functools
import hashlib
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import twinsift
from twinsift._batch.runtime.executor import Runner, Task, in_order
from twinsift._extras import needs_extra
from twinsift._progress import stage
from twinsift._text.tokens import unicode_version
from twinsift.errors import ResourceError, TwinsiftError

T = TypeVar("T")


@functools.cache
def environment() -> dict[str, str]:
    """Everything in which a worker must equal the driver for the results to be the same."""
    source = hashlib.sha256()
    for path in sorted(Path(twinsift.__file__).parent.rglob("*.py")):
        source.update(path.read_bytes())
    return {
        "twinsift": f"{metadata.version('twinsift')} (source {source.hexdigest()[:8]})",
        "Unicode": unicode_version(),
        **{name: metadata.version(name) for name in ("pystemmer", "rjieba")},
    }


def _checked(expected: dict[str, str], task: Task[T]) -> T:
    """Each task checks, since workers may join at any time."""
    for name, version in environment().items():
        if version != expected.get(name):
            raise ResourceError(
                f"A Dask worker has {name} {version}, but this machine has {expected.get(name)}. "
                "Install the same versions everywhere, and restart the workers."
            )
    return task()


def _worker_threads(client: Any) -> int:
    """Asked on another thread: Dask logs a traceback if Ctrl-C comes just as a call begins."""
    with ThreadPoolExecutor(1, "twinsift-dask") as thread:
        return int(sum(thread.submit(client.nthreads).result().values()))


class _DaskRunner:
    local = False

    def __init__(self, client: Any) -> None:
        self._client = client
        # Tasks write files, so equal calls must not share one result.
        self._executor = client.get_executor(pure=False)

    @property
    def workers(self) -> int:
        return max(1, _worker_threads(self._client))

    def run(self, name: str, tasks: Iterable[Task[T]], weights: list[int]) -> Iterator[T]:
        pending: deque[Future[T]] = deque()
        checked = (functools.partial(_checked, environment(), task) for task in tasks)
        with stage(name, sum(weights)) as advance:
            try:
                # An adaptive cluster starts workers only once it has tasks, so submit them anyway.
                if weights and not _worker_threads(self._client):
                    logging.getLogger("twinsift").warning(
                        "The Dask cluster at %s has no worker yet. Waiting for one; Ctrl-C stops.",
                        self._client.scheduler.address,
                    )
                results = in_order(self._executor, checked, lambda: 8 * self.workers, pending)
                for weight, result in zip(weights, results, strict=True):
                    advance(weight)
                    yield result
            except TwinsiftError:
                raise
            except Exception as error:
                raise ResourceError(
                    f"A task of the stage {name!r} failed on the Dask cluster with "
                    f"{type(error).__name__}: {error}\nEvery worker needs this twinsift version, "
                    "and the inputs, the outputs and --work-dir under the same names as here. "
                    "Run the same command again to continue from the finished work."
                ) from error
            finally:
                for future in pending:
                    future.cancel()


@contextmanager
def dask_runner(scheduler: Any) -> Iterator[Runner]:
    """`scheduler` is an address, or a client, which is left open."""
    with needs_extra("dask", "--scheduler"):
        from distributed import Client

    with ExitStack() as stack:
        try:
            client = scheduler
            if isinstance(scheduler, str):
                client = stack.enter_context(Client(scheduler, set_as_default=False))
            _worker_threads(client)
        except (OSError, ValueError) as error:
            raise ResourceError(
                f"There is no Dask cluster at {scheduler}: {error}\n"
                "Start one with `dask scheduler` and `dask worker ADDRESS`."
            ) from error
        yield _DaskRunner(client)
