"""Jobs on a whole store: describing, expiring, exporting, compacting and copying it."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from twinsift._io.outputs import Outputs
from twinsift._io.tables import check_format, table_writer
from twinsift._progress import stage
from twinsift._settings.duration import seconds
from twinsift._store.database import DATABASE_NAME, LOCK_NAME, format_version, sync_path
from twinsift._store.engine import Engine
from twinsift._store.index import KEYS_FOLDER
from twinsift._store.matchers import stored_settings
from twinsift._store.results import exported
from twinsift.errors import ResourceError, UsageError


def info(engine: Engine) -> dict[str, Any]:
    """Counts and settings. The first method's settings are at the top, and all are in `methods`."""
    with engine.read() as reader:
        (documents, duplicates), version = reader.counts(), format_version(reader.db)
        methods = [settings.summary() for settings in stored_settings(reader.db)]
    return {
        "documents": documents,
        "kept": documents - duplicates,
        "duplicates": duplicates,
        "format_version": version,
        "bytes": disk_bytes(engine.folder),
        **methods[0],
        "methods": methods,
    }


def expire(engine: Engine, older_than: str | timedelta, by: str) -> int:
    """Remove the documents past an age, counted from when they were `added` or `published`."""
    if by not in ("added", "published"):
        raise UsageError(f"--by must be added or published, not {by!r}.")
    before = time.time() - seconds("--older-than", older_than)
    with engine.write() as writer, stage("Expiring"):
        return writer.expire(before, by_published=by == "published")


def export(engine: Engine, path: str | os.PathLike[str], *, kept_only: bool) -> int:
    """Write one snapshot of the documents to a file, and return how many there were."""
    check_format(path)
    count, own_files = 0, [engine.folder / DATABASE_NAME]
    with (
        Outputs(own_files) as outputs,
        closing(exported(engine, kept_only)) as tables,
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
            writer.mending(engine.keeper.index.compact)
        engine.keeper.index.forget()
        engine.database.vacuum()
    return {"bytes_before": before, "bytes": disk_bytes(engine.folder)}


def backup(engine: Engine, path: str | os.PathLike[str]) -> None:
    """Copy one snapshot to a new folder, which appears whole or not at all."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise UsageError(
            f"{path} already exists, and a backup replaces nothing. Name a new folder."
        )
    if target.is_relative_to(engine.folder.resolve()):
        raise UsageError(f"{path} is inside the store. Put the backup somewhere else.")
    staged = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.partial")
    try:
        with stage("Copying"):
            (staged / KEYS_FOLDER).mkdir(parents=True)
            engine.with_keys(lambda db: _copy(engine, db, staged))
            for written in [*staged.rglob("*"), staged]:
                sync_path(written)
        staged.replace(target)
        sync_path(target.parent)
    except OSError as error:
        raise ResourceError(f"Cannot write the backup {path}: {error.strerror}.") from error
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def disk_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        # A writer may delete a segment meanwhile.
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total


def _copy(engine: Engine, db: sqlite3.Connection, folder: Path) -> None:
    for segment in engine.keeper.index.segments(db):
        if isinstance(segment.source, Path):
            segment.postings()  # Damage is mended here rather than copied.
            (folder / KEYS_FOLDER / segment.source.name).write_bytes(segment.data.data)
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as copy:
        db.backup(copy)
    for path in engine.folder.iterdir():
        if path.is_file() and not path.name.startswith((DATABASE_NAME, LOCK_NAME, ".")):
            shutil.copyfile(path, folder / path.name)
