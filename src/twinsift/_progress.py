"""How long jobs report progress without knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
Display: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def stage(name: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a stage of `total` units of work. Any thread may call the `advance` that it yields."""
    display = _display.get()
    return display(name, total) if display else nullcontext(lambda _: None)


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    """Send the stages that this thread opens to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
