"""Everything twinsift raises on purpose. Each message names the input, the cause and the remedy."""


class TwinsiftError(Exception):
    """The base of every error below."""


class UsageError(TwinsiftError, ValueError):
    """The call is wrong: an option is out of range or conflicts with another. Exit status 2."""


class InputError(TwinsiftError):
    """The data cannot be read as asked, or is past a stated limit. Exit status 1."""


class ResourceError(TwinsiftError):
    """The environment is at fault: disk, memory, a cluster or a missing extra. Exit status 1."""


class StoreError(TwinsiftError):
    """A store is missing, damaged, busy or written in a newer format. Exit status 1."""


class TwinsiftWarning(UserWarning):
    """The job finished, but something in the data deserves a look."""
