"""`twinsift passages`."""

from typing import Any

import click

from twinsift._cli import options, outputs
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.help import Command
from twinsift._text.strings import counted


@click.command(cls=Command, example="news.jsonl -o passages.csv --with-text")
@options.inputs
@click.option("-o", "--output", metavar="FILE", required=True, help="Write the passages here.")
@click.option(
    "--against",
    metavar="REFERENCE",
    multiple=True,
    help="List only what the input shares with this corpus. Repeatable.",
)
@click.option(
    "--pairs",
    metavar="LIST",
    help="Compare only these pairs: a table of id_a and id_b, or a --duplicates file.",
)
@click.option(
    "--min-letters",
    type=int,
    metavar="N",
    help="The shortest passage. A Han character or Hangul syllable counts as 2.  [default: 120]",
)
@click.option("--with-text", is_flag=True, help="Add both sides' text to each row.")
@options.text_options
@options.shared("--bad-rows")
@options.resource_options
@options.reported
def passages(
    inputs: tuple[str, ...], output: str, against: tuple[str, ...], pairs: str | None, **given: Any
) -> None:
    """List who shares which passage with whom, even if reworded."""
    options.one_use_of_stdout(output, given["bad_rows"])
    if pairs == "-" and "-" in (*inputs, *against):
        raise click.UsageError("Standard input can hold the texts or --pairs, but not both.")
    from twinsift._api.passages import write_passages
    from twinsift._io.files.locations import Location

    summary = write_passages(
        [Location(name) for name in inputs],
        output,
        against=[Location(name) for name in against] or None,
        pairs=None if pairs is None else Location(pairs),
        **given,
    )
    message = (
        f"{counted(summary['passages'], 'passage')} in {counted(summary['pairs'], 'pair')}, "
        f"among {counted(summary['documents'], 'document')}. {outputs.wrote(output)[0]}"
    )
    if pairs is not None and (without := summary["candidates"] - summary["pairs"]):
        message += (
            f"\nListed pairs with no passage that is long enough: {without:,}. "
            "A lower --min-letters finds shorter ones."
        )
    summarise(summary, message + set_aside(summary, given))
