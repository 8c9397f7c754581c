"""Jobs on a whole store: describing, expiring, exporting and compacting it."""

import os
import time
import warnings
from collections.abc import Generator
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa

from twinsift._io.write.outputs import Outputs
from twinsift._io.write.reports import table_writer
from twinsift._io.write.writers import check_format
from twinsift._progress import stage
from twinsift._settings.checks import one_of, seconds
from twinsift._store.db import database
from twinsift._store.db.database import DATABASE_NAME
from twinsift._store.engine import Engine
from twinsift._store.results import exported
from twinsift.errors import TwinsiftWarning


def info(engine: Engine) -> dict[str, Any]:
    """Counts and settings. The first method's settings are at the top, and all are in `methods`."""
    with engine.read() as reader:
        documents, duplicates = reader.counts()
        methods = [settings.summary() for settings in reader.settings()]
    return {
        "documents": documents,
        "kept": documents - duplicates,
        "duplicates": duplicates,
        "format_version": database.FORMAT_VERSION,
        "bytes": disk_bytes(engine.folder),
        **methods[0],
        "methods": methods,
    }


def expire(engine: Engine, older_than: str | timedelta, by: str) -> int:
    """Remove the documents past an age, counted from when they were `added` or `published`."""
    one_of("by", by, "added", "published")
    before = time.time() - seconds("--older-than", older_than)
    with engine.write() as writer, stage("Expiring"):
        writer.change_log.prune()
        return writer.expire(before, by_published=by == "published")


def set_threshold(engine: Engine, threshold: float) -> None:
    with engine.write() as writer, stage("Comparing again"):
        writer.set_threshold(threshold)


def export(engine: Engine, path: str | os.PathLike[str], *, kept_only: bool) -> int:
    """Write one snapshot of the documents to a file, and return how many there were."""
    return write_snapshot(engine, path, exported(engine, kept_only))


def write_snapshot(
    engine: Engine, path: str | os.PathLike[str], tables: Generator[pa.Table, None, None]
) -> int:
    """The first of `tables` is empty, and gives the schema. Returns the number of rows."""
    check_format(path)
    count, own_files = 0, [engine.folder / DATABASE_NAME]
    with (
        Outputs(own_files) as outputs,
        closing(tables),
        table_writer(outputs.stage(path), next(tables).schema) as write,
    ):
        for table in tables:
            write(table)
            count += len(table)
    return count


def compact(engine: Engine) -> dict[str, int]:
    """Give the space of removed documents back to the file system."""
    before = disk_bytes(engine.folder)
    with stage("Compacting"):
        with engine.write() as writer:
            writer.with_index_repair(engine.index_manager.index.compact)
            writer.search_index.compact()
            writer.change_log.prune()
        engine.index_manager.index.forget()
        held = engine.database.vacuum()
    if held:
        warnings.warn(
            f"{engine.folder} is compacted, but a reader such as an export or a backup still uses "
            f"its old pages. It takes {held / 1e6:,.1f} MB more than reported until that reader "
            "has finished, and the store has been written to or closed.",
            TwinsiftWarning,
            stacklevel=3,
        )
    return {"bytes_before": before, "bytes": disk_bytes(engine.folder) - held}


def disk_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        # A writer may delete a segment meanwhile.
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total
