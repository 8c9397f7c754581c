"""Lengths of time, as users type them."""

import re
from datetime import timedelta

from twinsift.errors import UsageError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def seconds(option: str, value: str | timedelta) -> float:
    """The seconds in a duration such as `30d`, or a usage error that names the option."""
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value.total_seconds()
    # A capital M is refused: it is as likely to mean months as minutes.
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?) ?([smhdwSHDW])", str(value).strip())
    if not found:
        raise UsageError(
            f"{option} must be a number and a unit, such as 45s, 15m, 12h, 30d or 2w, "
            f"not {value!r}."
        )
    return float(found[1]) * _UNIT_SECONDS[found[2].lower()]
