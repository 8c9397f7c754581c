"""`twinsift store`."""

import time
from typing import TYPE_CHECKING, Any

import click

from twinsift._cli import options
from twinsift._cli.console import set_aside, summarise, wants_json
from twinsift._cli.guards import kept_apart, preset_summary
from twinsift._cli.help import CommandGroup
from twinsift._cli.store_search import search
from twinsift._methods.settings import MatchOptions
from twinsift._methods.specs import METHODS
from twinsift._text.strings import counted
from twinsift.errors import StoreError, UsageError

if TYPE_CHECKING:
    from twinsift._review.labels import LabelKind

_store = click.argument("path", metavar="STORE")
_output = click.option("-o", "--output", metavar="FILE", required=True, help="Write them here.")
_bad_rows = options.shared("--bad-rows")
_settings = options.shared(
    "--preset",
    *("--shingle", "--normalise", "--recall", "--bands", "--rows", "--distance", "--keywords"),
    *("--confirm/--no-confirm", "--ignore-boilerplate", "--seed", "--statistics"),
    *options.GUARD_FLAGS,
)
_methods = click.option(
    "--method",
    metavar="NAME[:T]",
    multiple=True,
    help=f"{', '.join(METHODS)}. Repeat for several; T is its threshold.  [default: minhash]",
)


@click.group(cls=CommandGroup)
def store() -> None:
    """Keep documents in a folder, and check each new one against them."""


@store.command(
    example="desk monday.jsonl --duplicates duplicates.csv",
    most_used=("--duplicates", "--preset", "--method", "--threshold", "--text"),
)
@_store
@options.inputs
@click.option("--duplicates", metavar="FILE", help="List each duplicate and what it copies.")
@click.option("--update", is_flag=True, help="Let a new text replace the one under its id.")
@click.option(
    "--id-prefix",
    metavar="TEXT",
    default="",
    help="Put this before each id, if the store has the same ids from another input.",
)
@click.option(
    "--metadata",
    metavar="COL",
    multiple=True,
    help="Column to keep as metadata; repeat for several.  [default: all]",
)
@click.option("--no-metadata", is_flag=True, help="Keep no columns but the store's own.")
@options.text_options
@_bad_rows
@_methods
@options.shared("--threshold")
@_settings
@options.reported
def add(
    path: str,
    inputs: tuple[str, ...],
    duplicates: str | None,
    update: bool,
    id_prefix: str,
    metadata: tuple[str, ...],
    no_metadata: bool,
    **given: Any,
) -> None:
    """Store documents, and mark those that copy an older one.

    This makes the store if need be, and saves its match options for all later commands.
    """
    started = time.monotonic()
    options.one_use_of_stdout(duplicates, given["bad_rows"])
    if metadata and no_metadata:
        raise UsageError("--metadata and --no-metadata contradict each other. Drop one of them.")
    chosen = metadata if metadata or no_metadata else None
    from twinsift._io.files.locations import Location
    from twinsift._service.bulk import open_bulk_job
    from twinsift._store.db.documents import ConflictError
    from twinsift._store.engine import Engine

    settings = _take_settings(given)
    # A mistyped column would stay in the store's settings.
    columns = [*(settings["same"] or ()), *filter(None, [settings["date"]])]
    with open_bulk_job([Location(name) for name in inputs], columns=columns, **given) as reading:
        write = reading.report(duplicates)
        with Engine(path, create=True, **settings) as engine:
            try:
                verdicts = reading.add(
                    engine,
                    update=update,
                    metadata=chosen,
                    duplicates_only=True,
                    id_prefix=id_prefix,
                )
            except ConflictError as error:
                raise ConflictError(
                    f"{error} If two inputs use the same ids, give this one an --id-prefix."
                ) from None
            write(verdicts)
            preset = preset_summary(settings["preset"], engine.settings[0])
    counts = ("documents", "added", "updated", "unchanged", "duplicates", "empty", "closed_buckets")
    summary = {name: reading.tally[name] for name in (*counts, "unread_dates")}
    summary["bad_rows"] = len(reading.input.bad_rows)
    summary["kept"] = summary["documents"] - summary["duplicates"]
    whole = summary | reading.guard_summary | preset
    summarise(whole, _added(whole, time.monotonic() - started) + set_aside(summary, given))


@store.command(example="desk new.jsonl -o matches.csv --top 3")
@_store
@options.inputs
@_output
@click.option("--top", type=int, metavar="K", help="Each document's best K, even if not matches.")
@click.option("--threshold", type=float, help="Least similarity to list.  [default: the store's]")
@options.text_options
@_bad_rows
@_methods
@_settings
@options.reported
def query(
    path: str,
    inputs: tuple[str, ...],
    output: str,
    top: int | None,
    threshold: float | None,
    **given: Any,
) -> None:
    """List the kept documents that each input document matches. Changes nothing.

    Match options other than --threshold only confirm the store's own.
    """
    options.one_use_of_stdout(output, given["bad_rows"])
    from twinsift._io.files.locations import Location
    from twinsift._service.bulk import open_bulk_job
    from twinsift._store.engine import Engine

    with (
        Engine(path, **_take_settings(given)) as engine,
        open_bulk_job([Location(name) for name in inputs], **given) as reading,
    ):
        write = reading.report(output)
        write(reading.query(engine, threshold, top))
    summary = {name: reading.tally[name] for name in ("documents", "matched", "matches")}
    summary["bad_rows"] = len(reading.input.bad_rows)
    found = (
        f"{counted(summary['documents'], 'document')}: {summary['matched']:,} found in the store. "
        f"Wrote {counted(summary['matches'], 'row')} to {output}."
    )
    summarise(summary, found + set_aside(summary, given))


@store.command(example="desk article-17")
@_store
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@options.reported
def remove(path: str, ids: tuple[str, ...]) -> None:
    """Delete documents, and compare their duplicates again."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        _say_removed(opened.remove(ids))


@store.command(example="desk --older-than 30d")
@_store
@click.option("--older-than", metavar="AGE", required=True, help="Such as 12h, 30d or 2w.")
@click.option(
    "--by",
    type=click.Choice(["added", "published"]),
    default="added",
    help="What the age counts from. Without a published date, from added.  [default: added]",
)
@options.reported
def expire(path: str, older_than: str, by: Any) -> None:
    """Delete old documents, and compare their duplicates again."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        _say_removed(opened.expire(older_than, by=by))


@store.command("set-threshold", example="desk 0.8")
@_store
@click.argument("threshold", type=float)
@options.reported
def set_threshold(path: str, threshold: float) -> None:
    """Change the threshold, and compare every document again. Moderators' decisions stay."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        before = opened.info()["duplicates"]
        opened.set_threshold(threshold)
        summary = opened.info()
    found = counted(summary["duplicates"], "duplicate")
    summarise(summary, f"At {threshold:g} the store has {found}. It had {before:,}.")


@store.command(example="desk")
@_store
@options.reported
def info(path: str) -> None:
    """Show the counts, size and settings."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        summary = opened.info()
    if wants_json():
        return summarise(summary, "")
    click.echo(
        f"{counted(summary['documents'], 'document')}: {summary['kept']:,} kept, "
        f"{counted(summary['duplicates'], 'duplicate')}. "
        f"{_megabytes(summary['bytes'])}, format version {summary['format_version']}."
    )
    names = [name for name in MatchOptions.__annotations__ if name != "method"]
    for method in summary["methods"]:
        used = filter(METHODS[method["method"]].takes, names)
        values = ", ".join(
            f"{name} {method[name]}" for name in used if method.get(name) is not None
        )
        click.echo(f"{method['method']}: {values}")
    return None


@store.command(example="desk")
@_store
@options.reported
def check(path: str) -> None:
    """Read everything and report damage. Damaged keys are rebuilt."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        summary = opened.check()
    if summary["ok"] or wants_json():
        rebuilt = " Its keys were rebuilt." if summary["rebuilt"] else ""
        summarise(
            summary, f"{path} has no damage: {counted(summary['documents'], 'document')}.{rebuilt}"
        )
    if not summary["ok"]:
        raise StoreError("\n".join([f"{path} is damaged. Restore a backup.", *summary["problems"]]))


@store.command(example="desk")
@_store
@options.reported
def compact(path: str) -> None:
    """Give back the space of deleted documents."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        sizes = opened.compact()
    summarise(sizes, f"{_megabytes(sizes['bytes_before'])} became {_megabytes(sizes['bytes'])}.")


@store.command(example="desk desk-monday")
@_store
@click.argument("target", metavar="FOLDER")
@options.reported
def backup(path: str, target: str) -> None:
    """Copy the store to a new folder, even while it is in use."""
    from twinsift._api.store import Store

    with Store(path, create=False) as opened:
        opened.backup(target)
    with Store(target, create=False) as copy:
        summary = copy.info()
    summarise(summary, f"Copied {counted(summary['documents'], 'document')} to {target}.")


@store.command(example="desk -o clean.parquet --kept-only")
@_store
@_output
@click.option("--kept-only", is_flag=True, help="Leave out the duplicates.")
@click.option(
    "--labels",
    type=click.Choice(["pairs", "categories", "threshold", "articles"]),
    help="Write moderators' decisions instead, for `evaluate` or for `categories train`.",
)
@options.reported
def export(path: str, output: str, kept_only: bool, labels: "LabelKind | None") -> None:
    """Write the documents, with their details and verdicts."""
    options.one_use_of_stdout(output)
    if labels and kept_only:
        raise UsageError("--kept-only has no effect with --labels. Drop one of them.")
    from twinsift._review.labels import export_labels
    from twinsift._store import maintenance
    from twinsift._store.engine import Engine

    with Engine(path) as engine:
        if labels:
            count = export_labels(engine, labels, output)
        else:
            count = maintenance.export(engine, output, kept_only=kept_only)
    noun = "document" if labels in (None, "articles") else "label"
    summarise({f"{noun}s": count}, f"Wrote {counted(count, noun)} to {output}.")


@store.command(example="desk -o stories.csv")
@_store
@_output
@options.reported
def stories(path: str, output: str) -> None:
    """Write each article's story, after grouping those that are new."""
    options.one_use_of_stdout(output)
    from twinsift._service.stories import story_tables
    from twinsift._store.engine import Engine
    from twinsift._store.maintenance import write_snapshot

    with Engine(path) as engine:
        count = write_snapshot(engine, output, story_tables(engine))
    summarise(
        {"documents": count}, f"Wrote the stories of {counted(count, 'article')} to {output}."
    )


store.add_command(search)


def _take_settings(given: dict[str, Any]) -> dict[str, Any]:
    """Move the options that belong to the store out of those that describe the input."""
    names = [*MatchOptions.__annotations__, "statistics"]
    return {name: given.pop(name) for name in names if name in given}


def _added(summary: dict[str, Any], seconds: float) -> str:
    changes = [f"{summary[name]:,} {name}" for name in ("updated", "unchanged") if summary[name]]
    lines = [
        f"{counted(summary['documents'], 'document')}: "
        + ", ".join([f"{summary['added']:,} added", *changes])
        + f"; {counted(summary['duplicates'], 'duplicate')} among them, in {seconds:.1f} s."
    ]
    if summary["empty"]:
        lines.append(f"Documents without text, which are kept: {summary['empty']:,}.")
    if summary["unread_dates"]:
        lines.append(f"Stored without a readable published date: {summary['unread_dates']:,}.")
    lines += kept_apart(summary)
    if summary["closed_buckets"]:
        lines.append(
            f"{counted(summary['closed_buckets'], 'crowded bucket')} closed, as happens when pages "
            "share a template. --recall does not cover those buckets."
        )
    return "\n".join(lines)


def _say_removed(count: int) -> None:
    summarise({"removed": count}, f"Removed {counted(count, 'document')}.")


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
