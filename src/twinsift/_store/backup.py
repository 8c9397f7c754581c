"""Copying a store while it is in use."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection

from twinsift._io.files.locations import sync_path
from twinsift._progress import stage
from twinsift._store.db.database import DATABASE_NAME, is_disk_fault
from twinsift._store.db.writer_lock import LOCK_NAMES
from twinsift._store.engine import Engine
from twinsift._store.index.key_index import KEYS_FOLDER
from twinsift._store.maintenance import disk_bytes
from twinsift.errors import ResourceError, UsageError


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

    def failed(error: Exception) -> ResourceError:
        cause = getattr(error, "strerror", None) or error
        return ResourceError(
            f"Cannot write the backup {path}: {cause}. Name a writable folder on a disk with "
            f"{disk_bytes(engine.folder) / 1e6:,.1f} MB free."
        )

    def copy(db: Connection) -> None:
        try:
            _copy(engine, db, staged)
        except (OSError, sqlite3.OperationalError) as error:
            # Passed on as it is, it would be blamed on the store's own disk.
            if is_disk_fault(error):
                raise failed(error) from error
            raise

    try:
        with stage("Copying"):
            (staged / KEYS_FOLDER).mkdir(parents=True)
            engine.with_keys(copy)
            for written in [*staged.rglob("*"), staged]:
                sync_path(written)
        staged.replace(target)
        sync_path(target.parent)
    except OSError as error:
        raise failed(error) from error
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _copy(engine: Engine, db: Connection, folder: Path) -> None:
    for segment in engine.index_manager.index.segments(db):
        if isinstance(segment.source, Path):
            segment.postings()  # Damage is fixed here rather than copied.
            (folder / KEYS_FOLDER / segment.source.name).write_bytes(segment.data.data)
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as copy:
        db.backup(copy)
    for path in engine.folder.iterdir():
        if path.is_file() and not path.name.startswith((DATABASE_NAME, *LOCK_NAMES, ".")):
            shutil.copyfile(path, folder / path.name)
