"""`twinsift keywords`."""

from typing import Any

import click

from twinsift._cli import options
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.help import Command
from twinsift._text.strings import counted

_SUMMARY = ("documents", "empty", "bad_rows", "normalise", "ignore_boilerplate")


@click.command(cls=Command, example="news.jsonl -o keywords.jsonl --top 10")
@options.inputs
@click.option("-o", "--output", metavar="FILE", required=True, help="Write the keywords here.")
@click.option("--top", default=20, metavar="K", show_default=True, help="Terms for each document.")
@options.shared("--normalise")
@options.text_options
@options.shared("--bad-rows", "--ignore-boilerplate", "--statistics", "--save-statistics")
@options.resource_options
@options.reported
def keywords(inputs: tuple[str, ...], output: str, top: int, **given: Any) -> None:
    """List each document's top terms by TF-IDF, with their weights."""
    options.one_use_of_stdout(output, given["bad_rows"])
    from twinsift._api.keywords import keyword_job
    from twinsift._io.files.locations import Location

    found = keyword_job(top, **given).write([Location(name) for name in inputs], output)
    message = f"Wrote the keywords of {counted(found['documents'], 'document')} to {output}."
    message += set_aside(found, given)
    summarise({**{name: found[name] for name in _SUMMARY}, "top": top}, message)
