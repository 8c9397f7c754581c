"""`twinsift compare`."""

import os
import re
from collections.abc import Iterator
from typing import Any

import click

from twinsift._cli import options
from twinsift._cli.console import printable, summarise, wants_json
from twinsift._cli.help import Command
from twinsift._methods.specs import METHODS
from twinsift.errors import InputError

_SHOWN_CHARACTERS = 3000
_SHINGLES_LEGEND = (
    "Shingles ({shingle}): {shingles_a:,} in A, {shingles_b:,} in B, {shingles_shared:,} in both. "
    "[-Only in A-], {{+only in B+}}."
)
_ALIGNED_LEGEND = (
    "[-Only in A-], {{+only in B+}}, [~changed~] inside a shared passage. "
    "<1> begins the same passage in both."
)
_LIKE_A_FILE = re.compile(r"(?i)(\.{0,2}/|~/|[a-z0-9]+://)\S+|\S+\.(txt|md|html?|xml|jsonl?|csv)")


@click.command(cls=Command, example="first.txt second.txt")
@click.argument("a")
@click.argument("b")
@click.option("--literal", is_flag=True, help="A and B are the texts, even if they name files.")
@click.option("--full", is_flag=True, help="Do not shorten long passages.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    help="reprint marks the aligned passages. The others mark shingles.  [default: minhash]",
)
@options.shared(
    "--html",
    "--encoding",
    "--shingle",
    "--normalise",
    "--keywords",
    "--ignore-boilerplate",
    "--seed",
    "--statistics",
)
@click.option("--same-numbers", is_flag=True, default=None, help="List the numbers that differ.")
@options.reported
def compare(a: str, b: str, literal: bool, full: bool, **given: Any) -> None:
    """Score two texts by every method, and show where they differ.

    A and B are each a file, - for standard input, or the text itself.
    """
    if a == b == "-" and not literal:
        raise click.UsageError("Only one of A and B can be standard input.")
    from twinsift._api.compare import compare as run

    sources = (a, b) if literal else (_source(a), _source(b))
    summary = run(*sources, **given).summary
    if wants_json():
        summarise(summary, "")
        return
    click.echo("\n".join(_measures(summary)))
    legend = _ALIGNED_LEGEND if given["method"] == "reprint" else _SHINGLES_LEGEND
    click.echo("\n" + legend.format(**summary))
    for side, source in zip("ab", sources, strict=True):
        name = "" if isinstance(source, str) else f" ({printable(os.fspath(source))})"
        click.echo("\n" + click.style(f"{side.upper()}{name}", bold=True))
        click.echo(_marked(summary["passages"][side], side, full).rstrip())


def _source(argument: str) -> Any:
    """A mistyped file name must not be compared as if it were a text."""
    from twinsift._io.files.locations import Location, is_url

    url = is_url(argument) and _LIKE_A_FILE.fullmatch(argument)
    if argument == "-" or url or (os.path.exists(argument) and not os.path.isdir(argument)):
        return Location(argument)
    if _LIKE_A_FILE.fullmatch(argument) or os.path.isdir(argument):
        raise InputError(f"There is no file {argument}. If that is the text itself, add --literal.")
    return argument


def _measures(summary: dict[str, Any]) -> Iterator[str]:
    distance = summary["simhash_distance"]
    rows = {
        "minhash": "Jaccard {jaccard:.3f}, which MinHash estimates as {minhash_estimate:.3f}",
        "containment": "{a_in_b:.3f} of A is in B, and {b_in_a:.3f} of B in A",
        "reprint": "{reprint:.3f} of the shorter is in shared passages",
        "tfidf": "cosine {cosine:.3f}",
        "simhash": "no fingerprint" if distance is None else f"{distance} of 64 bits differ",
        "exact": "the same tokens" if summary["exact"] else "not the same tokens",
    }
    yield f"{'method':13}{'default':13}{'match':7}measure"
    for method, row in rows.items():
        default = f"{METHODS[method].threshold:g}{', 3 bits' if method == 'simhash' else ''}"
        verdict = "yes" if summary["matches"][method] else "no"
        yield f"{method:13}{default:13}{verdict:7}{row.format(**summary)}"
    for side, numbers in summary.get("own_numbers", {}).items():
        yield f"Numbers only in {side.upper()}: {printable('; '.join(numbers)) or 'none'}"


def _marked(found: list[dict[str, Any]], side: str, full: bool) -> str:
    from twinsift._text.passages import Passage, abridged

    own = ("[-", "-]", "red") if side == "a" else ("{+", "+}", "green")
    marked, parts = [Passage(**passage) for passage in found], []
    for passage in marked if full else abridged(marked, _SHOWN_CHARACTERS):
        text = printable(passage.text.replace("\r\n", "\n"))
        if passage.kind == "omitted":
            text = click.style(f"[… {passage.length:,} characters …]", dim=True)
        elif passage.kind != "shared":
            opening, closing, colour = ("[~", "~]", "yellow") if passage.kind == "changed" else own
            text = (
                click.style(opening + text.rstrip() + closing, colour) + text[len(text.rstrip()) :]
            )
        parts += [*(click.style(f"<{number}>", "cyan") for number in passage.numbers), text]
    return "".join(parts)
