"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from twinsift.errors import ResourceError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that a missing one names its extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ResourceError(
            f"{purpose} needs the package {error.name!r}, which is not installed. "
            f"Install it with: pip install 'twinsift[{extra}]'"
        ) from error
