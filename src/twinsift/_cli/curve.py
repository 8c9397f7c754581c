"""`twinsift curve`."""

from typing import Any

import click

from twinsift._cli import options
from twinsift._cli.console import summarise, wants_json
from twinsift._cli.help import Command
from twinsift._methods.banding import candidate_probability, error_rates
from twinsift._methods.settings import match_settings

_STEPS = 20
_BAR_WIDTH = 40


@click.command(
    cls=Command,
    example="--threshold 0.8",
    most_used=("--threshold", "--recall", "--bands", "--rows"),
)
@options.shared("--threshold", "--recall", "--bands", "--rows")
@click.option("--plot", metavar="FILE", help="Draw the curve in a .png, .svg or .pdf file.")
@options.reported
def curve(plot: str | None, **given: Any) -> None:
    """Show the chance that a pair becomes a candidate, by its similarity.

    The S-curve is 1-(1-s^r)^b for b bands of r rows.
    """
    settings = match_settings(**given)
    threshold, bands, rows = settings.threshold, settings.bands, settings.rows
    assert bands is not None
    assert rows is not None
    false_negatives, false_positives = error_rates(threshold, bands, rows)
    summary = {
        "threshold": threshold,
        "bands": bands,
        "rows": rows,
        "recall": candidate_probability(threshold, bands, rows),
        "false_negative_rate": false_negatives,
        "false_positive_rate": false_positives,
        "curve": [
            {
                "similarity": at / _STEPS,
                "probability": candidate_probability(at / _STEPS, bands, rows),
            }
            for at in range(_STEPS + 1)
        ],
    }
    if plot:
        _plot(plot, threshold, bands, rows)
    if wants_json():
        summarise(summary, "")
    else:
        click.echo(_text(summary))


def _text(summary: dict[str, Any]) -> str:
    points = ((point["similarity"], point["probability"]) for point in summary["curve"])
    return "\n".join(
        [
            "{bands} bands of {rows} rows, at threshold {threshold}".format(**summary),
            "",
            "similarity  candidate   missed",
            *(
                f"{s:10.2f}  {p:9.5f}  {1 - p:7.5f}  {'#' * round(p * _BAR_WIDTH)}".rstrip()
                for s, p in points
            ),
            "",
            f"A pair at the threshold is missed with probability {1 - summary['recall']:.5f}.",
            "With similarities spread evenly:",
            f"  false negatives  {summary['false_negative_rate']:.5f}  (pairs above it, missed)",
            f"  false positives  {summary['false_positive_rate']:.5f}  (pairs below it, checked "
            "and rejected)",
        ]
    )


def _plot(path: str, threshold: float, bands: int, rows: int) -> None:
    from twinsift._io.write.outputs import Outputs
    from twinsift._io.write.plots import plotted

    points = [at / 500 for at in range(501)]
    chances = [candidate_probability(point, bands, rows) for point in points]
    below = [point < threshold for point in points]
    with Outputs() as outputs, plotted(outputs.stage(path)) as axes:
        axes.plot(points, chances, color="black")
        axes.fill_between(points, chances, where=below, alpha=0.3, label="checked and rejected")
        axes.fill_between(points, chances, 1, where=[not b for b in below], label="missed")
        axes.axvline(threshold, color="grey", linestyle="--", label=f"threshold {threshold}")
        axes.set(
            title=f"{bands} bands of {rows} rows",
            xlabel="Jaccard similarity",
            ylabel="Chance of becoming a candidate",
        )
