"""`twinsift fingerprint`."""

from typing import Any

import click

from twinsift._cli import options
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.help import Command
from twinsift._text.strings import counted

_SUMMARY = ("documents", "empty", "bad_rows", "method", "normalise", "ignore_boilerplate", "seed")
_SETTINGS = {"simhash": ("keywords",), "minhash": ("shingle", "bands", "rows")}


@click.command(cls=Command, example="news.jsonl -o fingerprints.csv")
@options.inputs
@click.option("-o", "--output", metavar="FILE", required=True, help="Write the fingerprints here.")
@click.option(
    "--method",
    type=click.Choice(list(_SETTINGS)),
    help="64 bits in hex, or a signature of bands x rows integers.  [default: simhash]",
)
@options.shared("--keywords", "--shingle", "--normalise", "--bands", "--rows", "--seed")
@options.text_options
@options.shared("--sets", "--bad-rows", "--ignore-boilerplate", "--statistics", "--save-statistics")
@options.resource_options
@options.reported
def fingerprint(inputs: tuple[str, ...], output: str, **given: Any) -> None:
    """Write each document's SimHash fingerprint or MinHash signature."""
    options.one_use_of_stdout(output, given["bad_rows"])
    from twinsift._api.fingerprint import fingerprint_job
    from twinsift._io.files.locations import Location

    found = fingerprint_job(**given).write([Location(name) for name in inputs], output)
    message = f"Wrote the fingerprints of {counted(found['documents'], 'document')} to {output}."
    message += set_aside(found, given)
    summarise({name: found[name] for name in _SUMMARY + _SETTINGS[found["method"]]}, message)
