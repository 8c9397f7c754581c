"""A limit on parsing time. Some small documents cost lenient parsers minutes or more."""

import itertools
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from twinsift._feeds.http.client import FetchError

MAX_PARSE_SECONDS: float = 30
# Reading a thread's clock is a system call.
_CALLS_PER_LOOK = 16


class _ParseTimeout(BaseException):
    """Not an Exception, which the parsers would catch and carry on."""


@contextmanager
def parse_timeout() -> Iterator[None]:
    """Raise FetchError in place of finishing, once the block has used up its processor time."""
    # Python handles signals on the main thread alone.
    timer = _by_signal if threading.current_thread() is threading.main_thread() else _by_hook
    try:
        with timer(MAX_PARSE_SECONDS):
            yield
    except _ParseTimeout:
        raise FetchError(f"it takes over {MAX_PARSE_SECONDS:g} s to parse", lasting=True) from None


@contextmanager
def _by_signal(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _ParseTimeout

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@contextmanager
def _by_hook(seconds: float) -> Iterator[None]:
    """A hook on every call slows parsing, but nothing else can stop a thread in Python."""
    deadline, calls = time.thread_time() + seconds, itertools.count()

    def check(*_: object) -> None:
        if not next(calls) % _CALLS_PER_LOOK and time.thread_time() > deadline:
            raise _ParseTimeout

    previous = sys.getprofile()
    sys.setprofile(check)
    try:
        yield
    finally:
        sys.setprofile(previous)
