"""Everything twinsift raises on purpose. Each message names the input, the cause and the remedy."""

from twinsift import _redact


def _redacted(args: tuple[object, ...]) -> list[object]:
    """Messages name their input, and its URL may be signed or hold a password."""
    return [_redact.without_secrets(arg) if isinstance(arg, str) else arg for arg in args]


class TwinsiftError(Exception):
    """The base of every error below."""

    def __init__(self, *args: object) -> None:
        super().__init__(*_redacted(args))


class UsageError(TwinsiftError, ValueError):
    """The call is wrong: an option is out of range or conflicts with another. Exit status 2."""


class InputError(TwinsiftError):
    """The data cannot be read as asked, or is past a stated limit. Exit status 1."""


class ResourceError(TwinsiftError):
    """The environment is at fault: disk, memory, a cluster or a missing extra. Exit status 1."""


class StoreError(TwinsiftError):
    """A store is missing, damaged, busy or written in a newer format. Exit status 1."""


class TwinsiftWarning(UserWarning):
    """The job finished, but something in the data should be checked."""

    def __init__(self, *args: object) -> None:
        super().__init__(*_redacted(args))
