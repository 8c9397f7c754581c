"""twinsift categories map: give categories by feeds' tags."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from twinsift._cli.console import printable, summarise, wants_json
from twinsift._cli.help import Command
from twinsift._cli.options import reported
from twinsift._text.strings import counted
from twinsift.errors import UsageError

if TYPE_CHECKING:
    from twinsift._store.engine import Engine


@click.command("map", cls=Command, example="desk --tag football --to Sport")
@click.argument("store")
@click.option("--feed", metavar="FEED", help="A feed's URL or number.  [default: every feed]")
@click.option(
    "--tag",
    metavar="NAME",
    help="A tag, which is a feed's own category.  [default: the whole feed]",
)
@click.option(
    "--to", metavar="CATEGORY", multiple=True, help="The category. Give it up to three times."
)
@click.option("--remove", is_flag=True, help="Remove the mapping, and the categories it set.")
@click.option(
    "--top",
    type=click.IntRange(0, 10**6),
    metavar="N",
    default=50,
    show_default=True,
    help="How many unmapped tags to list.",
)
@reported
def map_(
    store: str, feed: str | None, tag: str | None, to: tuple[str, ...], remove: bool, top: int
) -> None:
    """Give a category to the articles with a tag, or to a whole feed.

    With STORE alone, lists the mappings, and then the unmapped tags by frequency.
    """
    from twinsift._categories.assign import categorise_pending
    from twinsift._categories.mappings import delete_mapping, set_mapping
    from twinsift._store.engine import Engine

    if (to and remove) or ((feed or tag) and not (to or remove)):
        raise UsageError("Give either --to CATEGORY or --remove.")
    with Engine(store) as engine:
        categorise_pending(engine)
        if not to and not remove:
            _show(engine, top)
            return
        with engine.write() as writer:
            covered = (
                delete_mapping(writer, feed, tag) if remove else set_mapping(writer, feed, tag, to)
            )
        categorise_pending(engine)
    done = "Removed the mapping, which covered" if remove else "Set the mapping, which covers"
    summarise({"articles": covered}, f"{done} {counted(covered, 'stored article')}.")


def _show(engine: "Engine", top: int) -> None:
    with engine.read() as reader:
        mapped, unmapped = reader.mappings.all(), reader.mappings.unmapped(top)
    lines = [
        *(f"{'mapped':>8}  {_named(m.source, m.tag)} -> {', '.join(m.categories)}" for m in mapped),
        *(f"{row.articles:>8,}  {_named(row.source, row.tag)}" for row in unmapped),
    ]
    if lines and not wants_json():
        click.echo(printable("\n".join(lines)))
    summarise(
        {"mappings": list(map(_fields, mapped)), "unmapped": list(map(_fields, unmapped))},
        f"{counted(len(mapped), 'mapping')}; {counted(len(unmapped), 'unmapped tag')} listed.",
    )


def _fields(row: Any) -> dict[str, Any]:
    """The store spells "every feed" and "no tag" as empty strings, and outputs as null."""
    return {name: None if value == "" else value for name, value in asdict(row).items()}


def _named(source: str, tag: str) -> str:
    return f"{repr(tag) if tag else 'all'} in {source or 'any feed'}"
