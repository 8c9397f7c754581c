"""`twinsift dedup`."""

import time
from typing import Any

import click

from twinsift._cli import options, outputs
from twinsift._cli.console import set_aside, summarise
from twinsift._cli.guards import kept_apart
from twinsift._cli.help import Command
from twinsift._text.strings import counted

_SHOWN_PAIRS = 5
_LONGEST_SOURCE = 60


@click.command(
    cls=Command,
    example="shards/ -o clean/ --duplicates duplicates.csv --report run.html",
    most_used=(
        "--output",
        "--duplicates",
        "--report",
        "--preset",
        "--threshold",
        "--text",
        "--keep",
    ),
)
@options.inputs
@outputs.output
@click.option("--duplicates", metavar="FILE", help="List each removed document and what it copies.")
@click.option(
    "--against",
    metavar="REFERENCE",
    multiple=True,
    help="Also remove what matches this corpus, which is only read. Repeatable.",
)
@click.option("--annotate", is_flag=True, help="Write every row to -o, with cluster and verdict.")
@click.option("--cluster-size", is_flag=True, help="Add to each row of -o the size of its cluster.")
@outputs.output_format
@outputs.compression_level
@click.option(
    "--keep",
    metavar="ORDER",
    help="Which copy stays: first, last, longest, min:COL or max:COL.  "
    "[default: first; for containment and reprint, longest]",
)
@click.option(
    "--linkage",
    type=click.Choice(["direct", "transitive"]),
    default="direct",
    help="direct removes what matches a kept document; transitive follows chains of matches.  "
    "[default: direct]",
)
@click.option(
    "--audit",
    type=int,
    metavar="N",
    help="Measure this run's recall, by an exhaustive search for N of the kept documents.",
)
@click.option(
    "--report", metavar="FILE.html", help="Write a page that shows what was removed, and why."
)
@click.option(
    "--group-by", metavar="COL", help="Count which source copies which. A URL counts as its site."
)
@options.read_options
@options.match_options
@options.shared("--save-statistics")
@options.resource_options
@options.reported
def dedup(inputs: tuple[str, ...], against: tuple[str, ...], **given: Any) -> None:
    """Remove copies and near-copies, and say what each one copies.

    INPUT is a file, folder, glob or URL, or - for standard input. An output file's extension picks
    its format.
    """
    started = time.monotonic()
    options.one_use_of_stdout(
        given["output"], given["duplicates"], given["report"], given["bad_rows"]
    )
    from twinsift._api.dedup import dedup as run
    from twinsift._io.files.locations import Location

    reference = [Location(name) for name in against] or None
    summary = run([Location(name) for name in inputs], against=reference, **given).summary
    summarise(summary, _message(summary, given, time.monotonic() - started))


def _message(summary: dict[str, Any], given: dict[str, Any], seconds: float) -> str:
    share = summary["removed"] / max(summary["documents"], 1)
    lines = [
        f"{counted(summary['documents'], 'document')}: {summary['kept']:,} kept, "
        f"{summary['removed']:,} {'marked as duplicates' if given['annotate'] else 'removed'} "
        f"({share:.1%}), by {summary['method']} at {summary['threshold']}, in {seconds:.1f} s."
    ]
    if summary["reference_documents"]:
        own = summary["removed"] - summary["removed_by_reference"]
        lines.append(
            f"Duplicates of the reference: {summary['removed_by_reference']:,}. "
            f"Duplicates within the input: {own:,}."
        )
    if summary["empty"]:
        lines.append(f"Documents without text, which are kept: {summary['empty']:,}.")
    lines += kept_apart(summary)
    if summary["closed_buckets"]:
        lines.append(
            f"{counted(summary['closed_buckets'], 'crowded bucket')} closed: many different "
            "documents share text, such as a template. --recall does not cover those buckets; "
            "--audit measures what was missed."
        )
    if "audit" in summary:
        lines.append(_audited(summary["audit"]))
    if "group_by" in summary and summary["removed"]:
        lines += _copying(summary["group_by"])
    lines += outputs.wrote(given["output"], given["duplicates"], given["report"])
    if not given["output"] and not given["duplicates"]:
        lines.append(
            "No rows were written: add -o FILE for the kept ones, --duplicates FILE for the rest."
        )
    return "\n".join(lines) + set_aside(summary, given)


def _copying(table: dict[str, Any]) -> list[str]:
    pairs = table["pairs"][:_SHOWN_PAIRS]
    width = len(f"{pairs[0]['removed']:,}")
    lines = [f"Most removals by {table['column']}:"]
    for pair in pairs:
        source, copied = (_source(pair[side]) for side in ("source", "copy_of"))
        where = " in the reference" if pair["in_reference"] else ""
        lines.append(
            f"  {pair['removed']:>{width},} from {source}, as duplicates of {copied}{where}"
        )
    if more := len(table["pairs"]) - len(pairs) + table["other_pairs"]:
        lines.append(f"  and {counted(more, 'more pair')}: --report and --json show more.")
    return lines


def _source(name: str | None) -> str:
    return "(no value)" if name is None else " ".join(name.split())[:_LONGEST_SOURCE]


def _audited(audit: dict[str, Any]) -> str:
    line = (
        "Audit: {missed_in_sample:,} of {sampled:,} checked documents were duplicates that this "
        "run missed. The estimated share of duplicates found (recall) is {recall:.2%}."
    )
    if audit["missed_low"] < audit["missed_high"]:
        line += (
            " With {confidence:.0%} confidence, recall is {low:.2%} to {high:.2%}: "
            "{missed_low:,} to {missed_high:,} missed in all."
        )
    if "at_any_distance" in audit:
        line += " Counting pairs beyond --distance, it is {at_any_distance[recall]:.2%}."
    return line.format(**audit)
