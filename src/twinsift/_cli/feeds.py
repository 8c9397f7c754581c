"""twinsift feeds: subscriptions, polling and single links."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import click

from twinsift._cli.console import printable, say, summarise, wants_json
from twinsift._cli.guards import kept_apart, preset_summary
from twinsift._cli.help import CommandGroup
from twinsift._cli.options import reported, shared
from twinsift._extras import needs_extra
from twinsift._settings.checks import positive_seconds
from twinsift._text.strings import counted

if TYPE_CHECKING:
    from twinsift._feeds.poll import PollReport
    from twinsift._store.db.feeds import Feed


def _not_a_url(_context: click.Context, _parameter: click.Parameter, store: str) -> str:
    if store.lower().startswith(("http://", "https://")):
        raise click.BadParameter("it is a URL. Name the store's folder first.")
    return store


_store = click.argument("store", callback=_not_a_url)
_allow_private = click.option(
    "--allow-private", is_flag=True, help="Also fetch from private and loopback addresses."
)
_deadline = click.option(
    "--deadline", metavar="TIME", default="30s", show_default=True, help="For each request."
)


@click.group(cls=CommandGroup)
def feeds() -> None:
    """Bring articles from RSS, Atom and JSON feeds into a store."""


@feeds.command(example="desk https://coast.example/atom.xml --preset news", most_used=("--preset",))
@_store
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@shared("--preset")
@reported
def add(store: str, urls: tuple[str, ...], preset: str | None) -> None:
    """Subscribe to feeds or sites. Makes the store if need be, and fetches nothing."""
    with needs_extra("feeds", "Reading feeds"):
        from twinsift._text.urls import typed_url

    _subscribe(store, [(typed_url(url), "") for url in urls], preset)


@feeds.command("import", example="desk feeds.opml --preset news", most_used=("--preset",))
@_store
@click.argument("opml")
@shared("--preset")
@reported
def import_(store: str, opml: str, preset: str | None) -> None:
    """Subscribe to every feed in an OPML file."""
    with needs_extra("feeds", "Reading feeds"):
        from twinsift._feeds.parse.opml import read_opml

    _subscribe(store, read_opml(opml), preset)


@feeds.command("list", example="desk")
@_store
@reported
def list_(store: str) -> None:
    """Show each feed and its health."""
    from twinsift._feeds.health import feed_health
    from twinsift._store.engine import Engine

    with Engine(store) as engine, engine.read() as reader:
        known = reader.feeds.all()
    if not wants_json():
        for feed in known:
            click.echo(printable(_described(feed)))
    failing = sum(feed.status == "failing" for feed in known)
    message = f"{counted(len(known), 'feed')}, {failing:,} failing."
    summarise({"feeds": list(map(feed_health, known))}, message)


@feeds.command(example="desk 3")
@_store
@click.argument("names", metavar="FEED...", nargs=-1, required=True)
@reported
def remove(store: str, names: tuple[str, ...]) -> None:
    """Unsubscribe, by URL or by the number that `list` shows. Articles stay."""
    with needs_extra("feeds", "Reading feeds"):
        from twinsift._feeds.subscriptions import unsubscribe
    from twinsift._store.engine import Engine

    with Engine(store) as engine:
        removed = unsubscribe(engine, names)
    summarise({"removed": removed}, f"Removed {counted(removed, 'feed')}.")


@feeds.command(example="desk --every 15m")
@_store
@click.option("--every", metavar="TIME", help="Keep running, and poll this often, such as 15m.")
@click.option("--no-pages", is_flag=True, help="Use the feeds' own text, and follow no links.")
@click.option(
    "--per-host",
    type=click.IntRange(min=1),
    metavar="N",
    default=2,
    show_default=True,
    help="Requests to one host at a time.",
)
@_deadline
@_allow_private
@reported
def poll(
    store: str, every: str | None, no_pages: bool, per_host: int, deadline: str, allow_private: bool
) -> None:
    """Fetch new articles, mark duplicates, and set categories."""
    with needs_extra("feeds", "Reading feeds"):
        from twinsift._feeds.http.limits import Limits
        from twinsift._feeds.poll import poll, poll_every
    from twinsift._store.engine import Engine

    interval = None if every is None else positive_seconds("--every", every)
    limits = Limits(
        allow_private=allow_private,
        per_host=per_host,
        deadline_seconds=positive_seconds("--deadline", deadline),
    )
    with Engine(store) as engine:
        once = partial(poll, engine, limits, pages=not no_pages)
        for report in [once()] if interval is None else poll_every(interval, once):
            summarise(asdict(report), _reported(report))


@feeds.command(example="desk https://harbour.example/ferry --category Transport")
@_store
@click.argument("url")
@click.option(
    "--category", "categories", metavar="NAME", multiple=True, help="Give it up to three times."
)
@_deadline
@_allow_private
@reported
def submit(
    store: str, url: str, categories: tuple[str, ...], deadline: str, allow_private: bool
) -> None:
    """Fetch one article, and store it as a feed's item would be."""
    with needs_extra("feeds", "Fetching a link"):
        from twinsift._feeds.http.limits import Limits
        from twinsift._feeds.submit import checked_link, submit
    from twinsift._store.engine import Engine

    limits = Limits(
        allow_private=allow_private, deadline_seconds=positive_seconds("--deadline", deadline)
    )
    checked_link(url, categories)  # before a store is made for it
    with Engine(store, create=True) as engine:
        result = submit(engine, url, categories, limits)
    article = result.article
    if result.page_error:
        say(f"Warning: {result.page_error}. `feeds poll` will ask for the page again.", always=True)
    stored = "Already stored" if result.status == "unchanged" else "Stored"
    original = (
        article.duplicate_of and f", a duplicate of {article.duplicate_of} ({article.reason})"
    )
    summarise(result.summary(), f"{stored} as {article.id}{original or ''}.")


def _subscribe(store: str, titled_urls: Sequence[tuple[str, str]], preset: str | None) -> None:
    from twinsift._feeds.subscriptions import subscribe
    from twinsift._store.engine import Engine

    with Engine(store, create=True, preset=preset) as engine:
        added = subscribe(engine, titled_urls)
        options = preset_summary(preset, engine.settings[0])
    known = len(titled_urls) - added
    message = f"Added {counted(added, 'feed')}" + (f"; {known:,} known already." if known else ".")
    summary = {"added": added, "known": known} | options
    summarise(summary, "\n".join([message, *kept_apart(summary)]))


def _described(feed: "Feed") -> str:
    notes = [
        feed.polled and f"{counted(feed.items, 'item')}, polled {_date(feed.polled)}",
        f"{feed.failures} failures in a row: {feed.error}" if feed.failures > 1 else feed.fault,
        feed.moved_to and f"moved to {feed.moved_to}",
        feed.error and feed.succeeded and f"last read {_date(feed.succeeded)}",
        feed.retry_at and f"paused until {_date(feed.retry_at)}",
        feed.pages_waiting and f"{counted(feed.pages_waiting, 'page')} to retry: {feed.page_error}",
    ]
    heading = f"{feed.number:>4}  {feed.status:<7}  {feed.source}  {feed.title}".rstrip()
    return "\n".join([heading, *(f"{'':15}{note}" for note in notes if note)])


def _date(moment: float | None) -> str | None:
    from twinsift._text.dates import iso_time

    return iso_time(moment or None)


def _reported(report: "PollReport") -> str:
    sentences = [
        f"Polled {counted(report.feeds, 'feed')}: "
        f"{report.unchanged:,} had nothing new, {report.failed:,} failed.",
        report.resting and f"Skipped {counted(report.resting, 'paused feed')}; see `feeds list`.",
        f"Added {counted(report.added, 'article')}, {report.duplicates:,} of them duplicates.",
        report.updated and f"Updated {counted(report.updated, 'earlier article')}.",
        report.pages_failed
        and f"Used the feed's own text for {counted(report.pages_failed, 'page')} that failed.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)
