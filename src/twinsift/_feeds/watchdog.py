"""A limit on parsing time. Some small documents cost lenient parsers minutes or more."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from twinsift._feeds.fetch import FetchError

MAX_PARSE_SECONDS: float = 30


class _Overtime(BaseException):
    """Not an Exception, which the parsers would catch and carry on."""


@contextmanager
def watchdog() -> Iterator[None]:
    """Raise FetchError in place of finishing, once the block has used up its processor time.

    Python handles signals on the main thread alone, so other threads go unwatched.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_PARSE_SECONDS)
    try:
        yield
    except _Overtime:
        raise FetchError(f"it takes over {MAX_PARSE_SECONDS:g} s to parse", lasting=True) from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _interrupt(*_: object) -> None:
    raise _Overtime
