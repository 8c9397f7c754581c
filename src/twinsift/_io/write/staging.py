"""Where an output waits until its job has succeeded, and how it then gets its name.

It waits in a hidden folder beside its target. The job holds a lock on that folder, so a later job
can tell what a killed one left, and clear it.
"""

import fcntl
import json
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from twinsift._io.files import locations
from twinsift._io.files.locations import is_url, open_location, sync_path
from twinsift._io.layout import INCOMPLETE
from twinsift.errors import UsageError

_STAGED = re.compile(r"\.(.*)\.[0-9a-f]{12}\.partial", re.DOTALL)
_NAME_CHARACTERS = 50
_WAITING_THREADS = 16


class Staging:
    """`path` is where the file or folder `target` is written."""

    def __init__(self, target: str, token: str, *, inside: bool = False) -> None:
        """`token` is 12 hexadecimal digits. The same one finds the same files again."""
        parent, name = os.path.split(target)
        parent, name = target if inside else parent, name[:_NAME_CHARACTERS]
        self.target, self._renames = target, not inside and not is_url(target)
        self._folder = os.path.join(parent, f".{name}.{token}.partial")
        self.path = f"{self._folder}/output"
        self._lock: BinaryIO | None = None
        if is_url(target):
            open_location(f"{self._folder}/probe", "wb").close()
            locations.remove(f"{self._folder}/probe")
            return
        with suppress(FileExistsError):
            os.mkdir(self._folder)
        try:
            self._lock = _locked(self._folder)
        except BlockingIOError:
            raise UsageError(f"Another run is writing {target}. Wait for it, or stop it.") from None
        _clear_abandoned(parent, name, self._folder)

    def sync(self) -> None:
        if not is_url(self.path) and os.path.exists(self.path):
            tree = os.walk(self.path)
            inner = [
                os.path.join(at, name) for at, folders, files in tree for name in folders + files
            ]
            _for_each(sync_path, [self.path, *inner])

    def publish_file(self) -> None:
        if locations.exists(self.path):
            self._rename()

    def publish_folder(self) -> None:
        if self._renames:
            self._rename()
            return
        names, marker = locations.all_files_under(self.path), f"{self.target}/{INCOMPLETE}"
        _roll_back(self.target)
        with open_location(marker, "wb") as file:
            file.write(json.dumps(names).encode())
        try:
            _for_each(self._move_to_target, names)
        except BaseException:
            _roll_back(self.target)
            raise
        locations.remove(marker)

    def close(self, *, keep: bool = False) -> None:
        try:
            if not keep:
                locations.remove_tree(self._folder)
        finally:
            if self._lock:
                self._lock.close()

    def _rename(self) -> None:
        if os.path.exists(self.target):
            os.chmod(self.path, stat.S_IMODE(os.stat(self.target).st_mode))
        locations.move(self.path, self.target)
        if not is_url(self.target):
            with suppress(PermissionError):  # A folder may be writable and not readable.
                sync_path(os.path.dirname(self.target))

    def _move_to_target(self, name: str) -> None:
        source, target = f"{self.path}/{name}", f"{self.target}/{name}"
        if is_url(target):
            locations.copy(source, target)
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(source, target)
            sync_path(os.path.dirname(target))


def holds_results(folder: str) -> bool:
    """Whether a folder has any file besides those that an unfinished job of ours left."""
    names = set(locations.all_files_under(folder)) - {INCOMPLETE, *_incomplete_files(folder)}
    return any(not _STAGED.fullmatch(name.partition("/")[0]) for name in names)


def _incomplete_files(folder: str) -> list[str]:
    if not locations.exists(f"{folder}/{INCOMPLETE}"):
        return []
    with open_location(f"{folder}/{INCOMPLETE}") as file, suppress(ValueError):
        return sorted(set(json.load(file)).intersection(locations.all_files_under(folder)))
    return []


def _roll_back(folder: str) -> None:
    _for_each(locations.remove, [f"{folder}/{name}" for name in _incomplete_files(folder)])
    locations.remove(f"{folder}/{INCOMPLETE}")


def _locked(folder: str) -> BinaryIO | None:
    """Raises BlockingIOError if a job holds the lock. None where the file system has no locks."""
    file = open(f"{folder}/lock", "ab")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        file.close()
        if isinstance(error, BlockingIOError):
            raise
        return None
    return file


def _clear_abandoned(parent: str, name: str, own: str) -> None:
    for entry in os.listdir(parent) if os.access(parent, os.R_OK) else ():
        folder, found = os.path.join(parent, entry), _STAGED.fullmatch(entry)
        if found and found[1] == name and folder != own:
            with suppress(OSError):
                if lock := _locked(folder):
                    with lock:
                        shutil.rmtree(folder)


def _for_each(action: Callable[[str], None], names: Iterable[str]) -> None:
    """These actions wait for a disk or a server, which serves many at a time."""
    pool = ThreadPoolExecutor(_WAITING_THREADS, "twinsift-publish")
    try:
        list(pool.map(action, names))
    finally:
        pool.shutdown(cancel_futures=True)
