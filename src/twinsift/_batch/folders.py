"""A folder of work files, on a disk or behind a URL."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, cast

from twinsift._io import locations
from twinsift.errors import ResourceError

_REMOVERS = 4


@dataclass(frozen=True)
class Folder:
    location: str

    def __str__(self) -> str:
        return self.location

    @property
    def on_disk(self) -> str | None:
        """Where scratch files go: here, or for a URL, None for the temporary folder."""
        return None if locations.is_url(self.location) else self.location

    def has(self, name: str) -> bool:
        return locations.exists(f"{self}/{name}")

    def open(self, name: str) -> BinaryIO:
        """Open a file for reads of scattered slices, which reading ahead would only slow."""
        if not locations.is_url(self.location):
            return open(f"{self}/{name}", "rb")
        system, path = locations.filesystem(f"{self}/{name}")
        return cast(BinaryIO, system.open(path, "rb", cache_type="none"))

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """Write a file that gets its name when it is whole. Two writers of one name do no harm."""
        partial = f"{self}/{name}.{os.urandom(6).hex()}.partial"
        try:
            with locations.open_location(partial, "wb") as file:
                yield file
            locations.move(partial, f"{self}/{name}")
        except BaseException:
            with suppress(OSError):
                locations.remove(partial)
            raise

    def room(self) -> int | None:
        """Free bytes, where that is known."""
        return None if locations.is_url(self.location) else shutil.disk_usage(self.location).free

    def remove(self) -> None:
        if locations.is_url(self.location):
            system, path = locations.filesystem(self.location)
            system.rm(path, recursive=True)
        else:
            # Freeing the pages of a large file is real work, which threads can share.
            with suppress(OSError), ThreadPoolExecutor(_REMOVERS) as pool:
                for name in os.listdir(self.location):
                    pool.submit(os.unlink, f"{self}/{name}")
            shutil.rmtree(self.location, ignore_errors=True)


def folder_at(location: str) -> Folder:
    """The folder at `location`, made if need be."""
    location = locations.absolute(location)
    with locations.explained("make the work folder", location, ResourceError):
        locations.make_folder(location)
    return Folder(location)
