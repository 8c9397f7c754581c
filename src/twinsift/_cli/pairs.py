"""`twinsift pairs`."""

from typing import Any

import click

from twinsift._cli import options
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.guards import kept_apart
from twinsift._cli.help import Command
from twinsift._text.strings import counted


@click.command(
    cls=Command,
    example="news.jsonl -o pairs.csv --threshold 0.5",
    most_used=("--output", "--preset", "--method", "--threshold", "--text"),
)
@options.inputs
@click.option("-o", "--output", metavar="FILE", required=True, help="Write the pairs here.")
@options.read_options
@options.match_options
@options.shared("--save-statistics")
@options.resource_options
@options.reported
def pairs(inputs: tuple[str, ...], output: str, **given: Any) -> None:
    """List every pair of documents that match, with its exact similarity."""
    options.one_use_of_stdout(output, given["bad_rows"])
    from twinsift._api.pairs import write_pairs
    from twinsift._io.files.locations import Location

    summary = write_pairs([Location(name) for name in inputs], output, **given)
    message = (
        f"{counted(summary['pairs'], 'pair')} among {counted(summary['documents'], 'document')}, "
        f"by {summary['method']} at {summary['threshold']}. "
        f"Wrote {'standard output' if output == '-' else output}."
    )
    message = "\n".join([message, *kept_apart(summary)]) + set_aside(summary, given)
    summarise(summary, message)
