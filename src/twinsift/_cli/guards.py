"""What a command says about its preset and guards."""

from collections.abc import Mapping
from typing import Any

from twinsift._methods.presets import PRESETS
from twinsift._methods.settings import MatchSettings
from twinsift._methods.specs import METHODS
from twinsift._settings.checks import flag


def kept_apart(summary: Mapping[str, Any]) -> list[str]:
    """Lines for the command's message, if it had a preset or guards."""
    counts = [
        f"{count:,} for lack of a date" if name == "date" else f"{count:,} by {flag(name)}"
        for name, count in summary.get("kept_apart", {}).items()
        if count or name != "date"
    ]
    lines = [f"Similar documents that a guard kept: {', '.join(counts)}."] if counts else []
    return [*_spelled_out(summary), *lines]


def preset_summary(preset: str | None, settings: MatchSettings) -> dict[str, Any]:
    """What a summary needs to spell out the preset that a store was given."""
    values = settings.to_dict()
    return {"preset": preset, **{n: values.get(n) for n in PRESETS[preset]}} if preset else {}


def _spelled_out(summary: Mapping[str, Any]) -> list[str]:
    """The preset's options, with the values that this run had."""
    if "preset" not in summary:
        return []
    names = [name for name in PRESETS[summary["preset"]] if METHODS[summary["method"]].takes(name)]
    values = {name: summary.get(name) for name in (*names, "keep")}
    options = [flag(n) if v is True else f"{flag(n)} {v}" for n, v in values.items() if v]
    return [f"--preset {summary['preset']} ran as: {' '.join(options)}"]
