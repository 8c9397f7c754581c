"""`twinsift stories`."""

from typing import Any

import click

from twinsift._cli import options, outputs
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.help import Command
from twinsift._methods.stories.settings import THRESHOLD, WITHIN
from twinsift._text.strings import counted


@click.command(cls=Command, example="news.jsonl -o stories.csv --date published")
@options.inputs
@click.option("-o", "--output", metavar="FILE", required=True, help="Write each one's story here.")
@click.option(
    "--date", metavar="COL", help="Column of dates.  [default: published, published_at or date]"
)
@click.option("--within", metavar="TIME", help=f"The longest a story lasts.  [default: {WITHIN}]")
@click.option(
    "--threshold", type=float, help=f"Higher makes smaller stories.  [default: {THRESHOLD}]"
)
@options.text_options
@options.shared("--bad-rows")
@options.resource_options
@options.reported
def stories(inputs: tuple[str, ...], output: str, **given: Any) -> None:
    """Group the separate reports of each event."""
    options.one_use_of_stdout(output, given["bad_rows"])
    from twinsift._api.stories import write_stories
    from twinsift._io.files.locations import Location

    summary = write_stories([Location(name) for name in inputs], output, **given)
    count, undated = summary["stories"], summary["undated"] == summary["documents"] > 0
    message = (
        f"{counted(summary['documents'], 'document')} in {count:,} "
        f"{'story' if count == 1 else 'stories'}: {summary['alone']:,} alone, and "
        f"{summary['largest']:,} in the largest. "
        + ("They have no dates, so time played no part. " if undated else "")
        + outputs.wrote(output)[0]
    )
    summarise(summary, message + set_aside(summary, given))
