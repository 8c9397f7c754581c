"""twinsift categories: train a model, suggest categories with it, and measure it."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import click

from twinsift._cli.category_map import map_
from twinsift._cli.console import printable, set_aside, summarise, wants_json
from twinsift._cli.help import CommandGroup
from twinsift._cli.options import (
    Callback,
    inputs,
    one_use_of_stdout,
    reported,
    shared,
)
from twinsift._text.strings import counted
from twinsift.errors import UsageError

_HEADINGS = {
    "precision": "precision",
    "recall": "recall",
    "false_positive_rate": "false pos.",
    "false_negative_rate": "false neg.",
    "automatic_share": "automatic",
    "automatic_precision": "auto right",
}

_model = click.option(
    "--model", metavar="FILE", required=True, help="A trained model, or a store that has one."
)
_label = click.option(
    "--label",
    metavar="COL",
    default="categories",
    show_default=True,
    help="Column with each article's categories.",
)


def _article_options(command: Callback) -> Callback:
    command = shared("--bad-rows")(command)
    for name in ("tags", "title"):
        described = f"Column with the {name}.  [default: {name}, where there is one]"
        command = click.option(f"--{name}", metavar="COL", help=described)(command)
    return shared("--text", "--id", "--html", "--format", "--encoding")(command)


@click.group(cls=CommandGroup)
def categories() -> None:
    """Train a category model, apply it, and map feeds' tags to categories."""


@categories.command(
    example="labelled.csv --model model.npz", most_used=("--model", "--label", "--precision")
)
@inputs
@click.option(
    "--model",
    metavar="FILE",
    help="Save the model as this file, or into this store.  [default: the store given as INPUT]",
)
@_label
@click.option(
    "--features", type=click.Choice(["tfidf", "lda"]), help="What to learn from.  [default: tfidf]"
)
@click.option(
    "--classifier",
    type=click.Choice(["logistic", "bayes"]),
    help="Logistic regression or naive Bayes.  [default: logistic]",
)
@click.option(
    "--topics", type=int, metavar="N", help="LDA topics.  [default: one for 16 articles, 8 to 100]"
)
@click.option(
    "--precision", type=float, help="How often automatic categories must be right.  [default: 0.95]"
)
@click.option("--seed", type=int, help="Seed of the folds and the topics.  [default: 0]")
@_article_options
@reported
def train(inputs: tuple[str, ...], model: str | None, label: str, **options: Any) -> None:
    """Train a model on labelled articles, or on a store's moderated ones."""
    from twinsift._api.categories import has_model, is_store, train_into
    from twinsift._categories.model.settings import train_settings

    one_use_of_stdout(model, options["bad_rows"])
    names = ("features", "classifier", "topics", "precision", "seed")
    settings = train_settings(**{name: options.pop(name) for name in names})
    if not model and not is_store(inputs[0]):
        raise UsageError(f"{inputs[0]} is not a store, so say where the model goes: --model FILE.")
    target = model or inputs[0]
    replaced = has_model(target)
    summary = train_into(target, inputs, label, settings, **options)
    automatic = sum(row["threshold"] is not None for row in summary["categories"])
    lines = [
        f"Trained on {counted(summary['articles'], 'article')}. The model can set {automatic} of "
        f"{len(summary['categories'])} categories without a moderator.",
        f"On articles left out of training, {_figures(summary)}",
        *([f"It replaces the earlier model of {target}."] if replaced else []),
    ]
    summarise(summary, "\n".join(lines) + set_aside(summary, options))


@categories.command(example="new.csv --model model.npz -o suggestions.csv")
@inputs
@_model
@click.option("--output", "-o", metavar="FILE", required=True, help="Write the suggestions here.")
@_article_options
@reported
def suggest(inputs: tuple[str, ...], model: str, output: str, **options: Any) -> None:
    """Give each article its best three categories, and say which need no moderator."""
    from twinsift._api.categories import load_model, open_inputs
    from twinsift._categories.model import jobs
    from twinsift._io.write.reports import write_table
    from twinsift._io.write.writers import check_format

    one_use_of_stdout(output, options["bad_rows"])
    check_format(output)
    trained = load_model(model)
    with open_inputs(inputs, None, [model], **options) as articles:
        destination = articles.outputs.stage(output)
        table = jobs.suggest(trained, articles)
        write_table(destination, table)
    waiting = int((table["automatic"].combine_chunks().value_lengths().to_numpy() == 0).sum())
    counts = {"articles": len(table), "automatic": len(table) - waiting, "waiting": waiting}
    counts["bad_rows"] = len(articles.reader.bad_rows)
    summarise(
        counts,
        f"{counted(len(table), 'article')}: {counts['automatic']:,} automatic, "
        f"{waiting:,} for a moderator.{set_aside(counts, options)}",
    )


@categories.command(example="test.csv --model model.npz")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@_model
@_label
@click.option("--output", "-o", metavar="FILE", help="Write the table of categories here.")
@_article_options
@reported
def evaluate(
    inputs: tuple[str, ...], model: str, label: str, output: str | None, **options: Any
) -> None:
    """Give each category's error rates and automatic share.

    INPUT is labelled articles that the model was not trained on. Without it, the figures are
    those of the articles held out in training.
    """
    import pyarrow as pa

    from twinsift._api.categories import load_model, open_inputs
    from twinsift._categories.model import jobs
    from twinsift._io.write.outputs import Outputs
    from twinsift._io.write.reports import write_table
    from twinsift._io.write.writers import check_format

    one_use_of_stdout(output, options["bad_rows"])
    if options["bad_rows"] and not inputs:
        raise UsageError("--bad-rows needs an INPUT to read. Name one, or drop the option.")
    if output:
        check_format(output)
    trained = load_model(model)
    with ExitStack() as stack:
        opened = open_inputs(inputs, label, [model], **options)
        articles = stack.enter_context(opened) if inputs else None
        outputs = articles.outputs if articles else stack.enter_context(Outputs([model]))
        destination = outputs.stage(output) if output else None
        figures = jobs.evaluate(trained, articles) if articles else trained.held_out
        if destination:
            write_table(destination, pa.Table.from_pylist(figures["categories"]))
    if not output and not wants_json():
        click.echo(_error_table(figures["categories"]))
    tested = counted(figures["articles"], "article" if inputs else "held-out article")
    figures = figures | {"bad_rows": len(articles.reader.bad_rows) if articles else 0}
    summarise(figures, f"{tested}: {_figures(figures)}{set_aside(figures, options)}")


@categories.command(example="--model topics.npz")
@_model
@click.option(
    "--top", type=int, metavar="N", default=10, show_default=True, help="Words for each topic."
)
@reported
def topics(model: str, top: int) -> None:
    """Show the topics of a model trained with --features lda."""
    from twinsift._api.categories import load_model
    from twinsift._categories.model import jobs

    rows = jobs.topics(load_model(model), top).to_pylist()
    if not wants_json():
        for row in rows:
            line = f"{row['topic']:>3} {row['share']:>6.1%}  {row['category']}: "
            click.echo(printable(line + " ".join(row["words"])))
    summarise({"topics": rows}, f"{counted(len(rows), 'topic')}.")


categories.add_command(map_)


def _figures(figures: dict[str, Any]) -> str:
    top = f"the first suggestion is right for {figures['accuracy']:.1%}."
    if figures["automatic_precision"] is None:
        return f"{top} None gets a category automatically."
    share, right = figures["automatic_share"], figures["automatic_precision"]
    return f"{top}\n{share:.1%} get a category automatically, and {right:.1%} of those are right."


def _error_table(rows: Sequence[dict[str, Any]]) -> str:
    """The name comes last, where neither its length nor its script can upset the columns."""
    lines = [["articles", *_HEADINGS.values(), "threshold", "category"]]
    for row in rows:
        shares = ("-" if row[name] is None else f"{row[name]:.1%}" for name in _HEADINGS)
        threshold = "never" if row["threshold"] is None else f"{row['threshold']:.3f}"
        lines.append([f"{row['articles']:,}", *shares, threshold, printable(row["category"])])
    return "\n".join(
        "  ".join(cell.rjust(len(heading)) for cell, heading in zip(cells, lines[0], strict=False))
        + f"  {name}"
        for *cells, name in lines
    )
