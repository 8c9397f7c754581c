"""The work files of one run, and how a stopped run finds them again."""

import errno
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from twinsift._batch.runtime.workfile import Folder, WorkFile, WorkFileWriter, folder_at, verified
from twinsift.errors import ResourceError

# Raise this when the layout or the meaning of a work file changes.
_WORK_VERSION = 2


@dataclass(frozen=True)
class Workspace:
    folder: Folder
    stamp: str
    """A digest of the inputs and settings. Every file carries it."""
    resumable: bool

    def produce(self, name: str, fill: Callable[..., None], *arguments: Any) -> WorkFile:
        """The file `name`: as an earlier run left it, or made by `fill(writer, *arguments)`."""
        if finished := self.finished(name):
            return finished
        with self.writing(name) as writer:
            fill(writer, *arguments)
        return WorkFile(self.folder, name, writer.index, writer.stats)

    def finished(self, name: str) -> WorkFile | None:
        """The file `name`, if an earlier run left it whole."""
        return verified(self.folder, name, f"{self.stamp} {name}")

    @contextmanager
    def writing(self, name: str) -> Iterator[WorkFileWriter]:
        try:
            with self.folder.create(name) as file:
                writer = WorkFileWriter(file, self.resumable)
                yield writer
                writer.seal(f"{self.stamp} {name}")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise ResourceError(
                    f"There is no room left for work files in {self.folder} ({error.strerror}). "
                    "Free some space, or point --work-dir at a larger disk."
                ) from error
            raise

    def uncached(self) -> "Workspace":
        """The same, for files that are too large to stay in the page cache."""
        return replace(self, folder=replace(self.folder, cached=False))

    def require_room(self, size: int) -> None:
        """Refuse to start work that is known to need `size` bytes where they are not to be had."""
        room = self.folder.room()
        if room is not None and room < size:
            raise ResourceError(
                f"This run needs about {size / 1e9:.2f} GB for work files, but the disk of "
                f"{self.folder} has room for {room / 1e9:.2f} GB. "
                "Free some space, or point --work-dir at a larger disk."
            )


def digest(description: Any) -> str:
    """A short name for any JSON value."""
    return hashlib.sha256(json.dumps([_WORK_VERSION, description]).encode()).hexdigest()[:24]


@contextmanager
def open_workspace(work_dir: str | None, description: Any) -> Iterator[Workspace]:
    """A folder for the run that `description` tells from all others.

    Inside `work_dir` it outlives a failure, for the next attempt. It never outlives a success.
    """
    stamp = digest(description)
    if work_dir is None:
        folder = Folder(os.path.abspath(tempfile.mkdtemp(prefix="twinsift-")))
        try:
            yield Workspace(folder, stamp, resumable=False)
        finally:
            folder.remove()
    else:
        folder = folder_at(f"{work_dir.rstrip('/')}/twinsift-{stamp}")
        yield Workspace(folder, stamp, resumable=True)
        folder.remove()
