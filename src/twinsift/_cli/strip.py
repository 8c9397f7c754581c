"""`twinsift strip`."""

import time
from typing import Any

import click

from twinsift._cli import options, outputs
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.help import Command
from twinsift._text.strings import counted


@click.command(
    cls=Command,
    example="shards/ -o clean/ --cuts cuts.csv",
    most_used=("--output", "--cuts", "--report", "--unit", "--min-words", "--text"),
)
@options.inputs
@outputs.output
@click.option("--cuts", metavar="FILE", help="List each cut, and where its text was kept.")
@click.option(
    "--unit",
    type=click.Choice(["passage", "line"]),
    help="Cut any run of words, or whole lines.  [default: passage]",
)
@click.option(
    "--min-words",
    type=int,
    metavar="N",
    help="The shortest passage or line to cut.  [default: passage 50, line 1]",
)
@click.option(
    "--min-documents",
    type=int,
    metavar="N",
    help="Cut only text that appears in at least N documents.  [default: 2]",
)
@click.option("--cut-first", is_flag=True, help="Cut the first occurrence too, for boilerplate.")
@click.option(
    "--drop-below",
    type=int,
    metavar="N",
    help="Drop a row that cuts leave with fewer than N words; 0 drops none.  [default: 5]",
)
@options.shared("--normalise")
@outputs.output_format
@outputs.compression_level
@click.option("--report", metavar="FILE.html", help="Write a page of the most repeated text.")
@options.text_options
@options.shared("--bad-rows")
@options.resource_options
@options.reported
def strip(inputs: tuple[str, ...], **given: Any) -> None:
    """Cut passages or lines that repeat an earlier document.

    INPUT is a file, folder, glob or URL, or - for standard input. An output file's extension picks
    its format.
    """
    started = time.monotonic()
    options.one_use_of_stdout(given["output"], given["cuts"], given["report"], given["bad_rows"])
    from twinsift._api.strip import strip_files
    from twinsift._io.files.locations import Location

    summary = strip_files([Location(name) for name in inputs], given)
    summarise(summary, _message(summary, given, time.monotonic() - started))


def _message(summary: dict[str, Any], given: dict[str, Any], seconds: float) -> str:
    lines = [
        f"{counted(summary['documents'], 'document')}: {summary['documents_cut']:,} shortened, "
        f"{summary['share_cut']:.1%} of all text cut, in {seconds:.1f} s."
    ]
    if summary["dropped"]:
        left = counted(summary["drop_below"], "word")
        lines.append(
            f"Documents dropped, because fewer than {left} remained: {summary['dropped']:,}."
        )
    lines += outputs.wrote(given["output"], given["cuts"], given["report"])
    if not given["output"] and not given["cuts"]:
        lines.append("No rows were written: add -o FILE for the text, --cuts FILE for the cuts.")
    return "\n".join(lines) + set_aside(summary, given)
