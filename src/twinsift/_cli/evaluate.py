"""`twinsift evaluate`."""

from collections.abc import Iterator
from typing import Any

import click

from twinsift._cli import options
from twinsift._cli.console import printable, set_aside, summarise, wants_json
from twinsift._cli.help import Command
from twinsift._text.strings import counted

_MISTAKES_PRINTED = 5


@click.command(
    cls=Command,
    example="news.jsonl --labels labels.csv --sweep",
    most_used=("--labels", "--cluster", "--sweep", "--method", "--threshold"),
)
@options.inputs
@click.option("--labels", metavar="PAIRS", help="A table of id_a, id_b and duplicate (1 or 0).")
@click.option("--cluster", metavar="COL", help="Column in which duplicates share a value.")
@click.option(
    "--unlisted",
    type=click.Choice(["ignore", "different"]),
    default="ignore",
    help="What to make of pairs that the labels do not mention.  [default: ignore]",
)
@click.option("--sweep", is_flag=True, help="Try every threshold, and name the best.")
@click.option("--plot", metavar="FILE", help="Sweep, and draw it in a .png, .svg or .pdf file.")
@click.option("--stories", is_flag=True, help="Score what `twinsift stories` finds instead.")
@options.read_options
@options.match_options
@options.shared("--workers")
@options.reported
def evaluate(inputs: tuple[str, ...], **given: Any) -> None:
    """Measure precision, recall and F1 against labelled pairs or clusters."""
    options.one_use_of_stdout(given["bad_rows"])
    from twinsift._api.evaluate import evaluate as run
    from twinsift._io.files.locations import Location

    summary = run([Location(name) for name in inputs], **given).summary
    if wants_json():
        summarise(summary, "")
    else:
        lines = _story_lines if given["stories"] else _lines
        click.echo(printable("\n".join(lines(summary, given))))


def _story_lines(summary: dict[str, Any], given: dict[str, Any]) -> Iterator[str]:
    documents = counted(summary["documents"], "document")
    yield f"{documents}, in stories scored by {summary['measure']}.{set_aside(summary, given)}"
    yield "\nthreshold  precision  recall     F1"
    for point in summary.get("curve", [summary]):
        marks = {"current": summary, "best": summary.get("best", {})}
        notes = [name for name in marks if marks[name].get("threshold") == point["threshold"]]
        figures = "{threshold:9.3f}  {precision:9.3f}  {recall:6.3f}  {f1:5.3f}".format(**point)
        yield f"{figures}  {' and '.join(notes)}".rstrip()


def _lines(summary: dict[str, Any], given: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{counted(summary['documents'], 'document')}, with "
        f"{counted(summary['duplicate_pairs'], 'duplicate pair')} and "
        f"{counted(summary['different_pairs'], 'different pair')}, by {summary['method']}."
        + set_aside(summary, given)
    )
    if summary["skipped_labels"]:
        yield f"Labels skipped, as blank or about one document: {summary['skipped_labels']:,}."
    yield "\nthreshold  precision  recall     F1  wrongly matched   missed"
    notes = {point["threshold"]: (point, "") for point in summary.get("curve", [])[10::10]}
    notes[summary["threshold"]] = summary, "current"
    if best := summary.get("best"):
        note = "current and best" if best["threshold"] == summary["threshold"] else "best"
        distance = f" (--distance {best['distance']})" if "distance" in best else ""
        notes[best["threshold"]] = best, note + distance
    for _, (point, note) in sorted(notes.items()):
        yield (
            "{threshold:9.3f}  {precision:9.3f}  {recall:6.3f}  {f1:5.3f}  {false_positives:15,}  "
            "{false_negatives:7,}  ".format(**point)
            + note
        ).rstrip()
    if "adjusted_rand_index" in summary:
        yield f"\nAdjusted Rand index of dedup's clusters: {summary['adjusted_rand_index']:.3f}"
    yield from _mistakes("Matched, but labelled different", summary["worst_false_positives"])
    yield from _mistakes("Labelled duplicates, but not matched", summary["worst_false_negatives"])


def _mistakes(title: str, pairs: list[dict[str, Any]]) -> Iterator[str]:
    if pairs:
        yield f"\n{title}, worst first:"
    for pair in pairs[:_MISTAKES_PRINTED]:
        yield "  {similarity:.3f}  {id_a}  {start_a:.70}".format(**pair).rstrip()
        yield "         {id_b}  {start_b:.70}".format(**pair).rstrip()
