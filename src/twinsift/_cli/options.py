"""Options that commands share. One that is not given arrives as None: the library has defaults."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import click

from twinsift._cli.console import reporting, wants_json
from twinsift._cli.help import SharedOption
from twinsift._methods.presets import PRESETS
from twinsift._methods.specs import METHODS, NORMALISATIONS

Callback: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Callback], Callback]

GUARD_FLAGS = (
    *("--same-numbers/--no-same-numbers", "--same-article/--no-same-article"),
    *("--same", "--within", "--date", "--min-words"),
)
_THRESHOLDS = ", ".join(f"{name} {spec.threshold:g}" for name, spec in METHODS.items())
_OWN_NORMALISATIONS = "".join(
    f", {name} {spec.normalise}" for name, spec in METHODS.items() if spec.normalise != "standard"
)
_ALIASES = {"--normalise": ("--normalize",)}
_Options: TypeAlias = dict[str, dict[str, Any]]
_INPUT: _Options = {
    "--text": {
        "metavar": "COL",
        "multiple": True,
        "callback": lambda _context, _parameter, value: value or None,
        "help": "Column with the text; repeat to join several.  [default: text]",
    },
    "--roles": {
        "metavar": "NAMES",
        "help": "Whose turns count in a conversation, such as user,assistant.  "
        "[default: all but system]",
    },
    "--id": {"metavar": "COL", "help": "Column with each document's id.  [default: id]"},
    "--sets": {"metavar": "COL", "help": "Compare this column's lists instead of text."},
    "--fingerprint": {"metavar": "COL", "help": "Column with 64-bit SimHash fingerprints."},
    "--html": {"is_flag": True, "help": "The text is HTML: compare each page's main text."},
    "--format": {"metavar": "NAME", "help": "The input's format.  [default: by extension]"},
    "--encoding": {"metavar": "NAME", "help": "The input's text encoding.  [default: utf-8]"},
    "--bad-rows": {"metavar": "FILE", "help": "Set unreadable rows aside here, and go on."},
}
_MATCHING: _Options = {
    "--preset": {
        "type": click.Choice(list(PRESETS)),
        "help": "A set of options for this kind of text. Any other option overrides it.",
    },
    "--method": {
        "type": click.Choice(list(METHODS)),
        "help": "How to compare.  [default: minhash]",
    },
    "--threshold": {
        "type": float,
        "help": f"Least similarity that counts as a match.  [default: {_THRESHOLDS}]",
    },
    "--shingle": {"metavar": "UNIT:N", "help": "word:N or char:N.  [default: word:5]"},
    "--normalise": {
        "type": click.Choice(NORMALISATIONS),
        "help": "loose ignores spelling variants, such as accents; symbols keeps signs "
        f"and operators.  [default: standard{_OWN_NORMALISATIONS}]",
    },
    "--recall": {
        "type": float,
        "help": "Chance of finding a pair exactly at the threshold.  [default: 0.99]",
    },
    "--bands": {"type": int, "help": "LSH bands.  [default: from --threshold and --recall]"},
    "--rows": {"type": int, "help": "Signature values in each band.  [default: as for --bands]"},
    "--distance": {"type": int, "help": "SimHash: most bits that may differ.  [default: 3]"},
    "--keywords": {
        "type": int,
        "metavar": "K",
        "help": "SimHash and TF-IDF: use each document's top K terms.  [default: all]",
    },
    "--confirm/--no-confirm": {"help": "SimHash: check each pair by Jaccard.  [default: confirm]"},
    "--ignore-boilerplate": {
        "is_flag": True,
        "help": "Ignore text that many different documents share, such as menus and footers.",
    },
    "--seed": {"type": int, "help": "Seed of the hash functions.  [default: 0]"},
    "--statistics": {
        "metavar": "FILE",
        "help": "Use the IDF and boilerplate saved in this file instead of learning them.",
    },
    "--save-statistics": {
        "metavar": "FILE",
        "help": "Save the IDF and boilerplate learned from this corpus.",
    },
}
_GUARDS: _Options = {
    "--same-article/--no-same-article": {
        "help": "Match only versions of one news article, by headlines, names, numbers and dates.",
    },
    "--same-numbers/--no-same-numbers": {
        "help": "No match when each text has a number that the other lacks.",
    },
    "--same": {
        "metavar": "COL",
        "multiple": True,
        "callback": lambda _context, _parameter, value: value or None,
        "help": "No match unless this column agrees. Repeatable.",
    },
    "--within": {
        "metavar": "TIME",
        "help": "No match unless the dates are at most this far apart, such as 48h.",
    },
    "--date": {"metavar": "COL", "help": "Column with the dates for --within or --same-article."},
    "--min-words": {"type": int, "metavar": "N", "help": "Shorter texts match nothing."},
}
_RESOURCES: _Options = {
    "--workers": {"type": int, "metavar": "N", "help": "Threads to use.  [default: all cores]"},
    "--memory": {"metavar": "SIZE", "help": "Memory budget for the process, such as 4GB."},
    "--work-dir": {
        "metavar": "DIR",
        "help": "Keep work files here, so that a stopped run resumes.  [default: a temporary one]",
    },
    "--scheduler": {"metavar": "ADDRESS", "help": "Run on this Dask cluster; needs --work-dir."},
}
_SECTIONS = {"Input": _INPUT, "Matching": _MATCHING, "Guards": _GUARDS, "Resources": _RESOURCES}
_OPTIONS = {
    flag: {"cls": SharedOption, "section": section, **settings}
    for section, options in _SECTIONS.items()
    for flag, settings in options.items()
}


def shared(*flags: str) -> Decorator:
    """Add these shared options to a command."""

    def add(command: Callback) -> Callback:
        for flag in reversed(flags):
            unset = {} if _OPTIONS[flag].get("multiple") else {"default": None}
            names = flag, *_ALIASES.get(flag, ())
            command = click.option(*names, **unset, **_OPTIONS[flag])(command)
        return command

    return add


inputs: Decorator = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
text_options = shared("--text", "--roles", "--id", "--html", "--format", "--encoding")
read_options = shared(
    *("--text", "--roles", "--id", "--sets", "--fingerprint"),
    *("--html", "--format", "--encoding", "--bad-rows"),
)
match_options = shared(
    "--preset",
    "--method",
    "--threshold",
    "--shingle",
    "--normalise",
    "--recall",
    "--bands",
    "--rows",
    "--distance",
    "--keywords",
    "--confirm/--no-confirm",
    "--ignore-boilerplate",
    "--seed",
    "--statistics",
    *GUARD_FLAGS,
)
resource_options = shared("--workers", "--memory", "--work-dir", "--scheduler")


def one_use_of_stdout(*outputs: str | None) -> None:
    """Refuse --json beside an output that goes to standard output too."""
    if wants_json() and "-" in outputs:
        raise click.UsageError("--json prints on standard output, so no output can go there too.")


def reported(command: Callback) -> Callback:
    """Add --json and --quiet, which `console` obeys. This goes directly above the function."""

    flag = functools.partial(click.option, cls=SharedOption, section="Messages", is_flag=True)

    @flag("--json", "as_json", help="Print one summary object on stdout.")
    @flag("--quiet", "-q", help="Print only warnings and errors.")
    @functools.wraps(command)
    def run(*arguments: Any, as_json: bool, quiet: bool, **options: Any) -> Any:
        click.get_current_context().meta.update(json=as_json, quiet=quiet)
        with reporting(quiet):
            return command(*arguments, **options)

    return run
