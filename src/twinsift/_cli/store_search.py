"""`twinsift store search`."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import click

from twinsift._cli import options
from twinsift._cli.console import printable, say, summarise, wants_json
from twinsift._cli.help import Command
from twinsift._text.strings import counted, one_line

if TYPE_CHECKING:
    import pyarrow as pa

    from twinsift._service.search import SearchPage
    from twinsift._store.db.search import SearchQuery
    from twinsift._store.engine import Engine

_SHOWN = 20
_PAGE = 1000
_HEADLINE_CHARACTERS = 100


@click.command(cls=Command, example="desk interest rates --since 2024-03-01")
@click.argument("path", metavar="STORE")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--source", metavar="NAME", default="", help="A source, a site or a feed's title.")
@click.option("--category", metavar="NAME", default="", help="Only this category.")
@click.option(
    "--categorised",
    metavar="HOW",
    default="",
    help="automatic, mapped, moderated, given or waiting.",
)
@click.option("--since", metavar="DATE", default="", help="The first day or time, in UTC.")
@click.option("--until", metavar="DATE", default="", help="The last day or time, in UTC.")
@click.option(
    "--limit",
    type=click.IntRange(1, 2**31),
    metavar="N",
    help=f"The most results.  [default: {_SHOWN}, or all with -o]",
)
@click.option("-o", "--output", metavar="FILE", help="Write them here, as `store export` does.")
@options.reported
def search(
    path: str, words: tuple[str, ...], limit: int | None, output: str | None, **filters: str
) -> None:
    """Find documents by words, headline, link or id, after indexing those that are new."""
    options.one_use_of_stdout(output)
    from twinsift._service.search import index_waiting, search_page, search_query
    from twinsift._store.engine import Engine
    from twinsift._store.maintenance import write_snapshot

    query = search_query(" ".join(words), **filters)
    with Engine(path) as engine:
        if query.needs_index:
            index_waiting(engine)
        if not output:
            with engine.read() as reader:
                return _show(search_page(reader, query, "", limit or _SHOWN))
        count = write_snapshot(engine, output, _tables(engine, query, limit or 2**32))
    return summarise({"documents": count}, f"Wrote {counted(count, 'document')} to {output}.")


def _show(page: "SearchPage") -> None:
    from twinsift._store.results import plain_document

    documents = list(map(plain_document, page.results))
    for each in () if wants_json() else documents:
        headline = one_line(each["title"] or each["text"][:_HEADLINE_CHARACTERS])
        fields = each["id"], (each["published"] or each["added"])[:10], each["source"], headline
        click.echo("\t".join(printable(one_line(field or "")) for field in fields))
    message = f"Found {counted(len(documents), 'document')}."
    if page.next:
        message = f"These are the first {len(documents):,}. For more, give --limit or -o."
    summary = {"results": documents, "more": bool(page.next), "unindexed": page.unindexed}
    _warn_if_incomplete(page.unindexed)
    summarise(summary, message)


def _tables(
    engine: "Engine", query: "SearchQuery", limit: int
) -> Generator["pa.Table", None, None]:
    """One snapshot of the results. The first table is empty."""
    from twinsift._service.search import search_page
    from twinsift._store.results import DOCUMENT_COLUMNS, table_of, with_integers

    with engine.read() as reader:
        ids = ("id", "duplicate_of") if reader.has_integer_ids() else ()
        yield with_integers(table_of([], DOCUMENT_COLUMNS), ids)
        after: str | None = ""
        while limit and after is not None:
            results, after, unindexed = search_page(reader, query, after, min(limit, _PAGE))
            limit -= len(results)
            yield with_integers(table_of(results, DOCUMENT_COLUMNS), ids)
    _warn_if_incomplete(unindexed)


def _warn_if_incomplete(unindexed: int) -> None:
    if unindexed:
        say(f"Not searched, as they came meanwhile: {counted(unindexed, 'document')}.", always=True)
