"""Copies of input that cannot be read twice, or is slow to read."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

import pyarrow as pa
import xxhash

from twinsift._io.files import locations
from twinsift._io.files.locations import StoredFile, translate_os_errors
from twinsift._io.write.staging import Staging
from twinsift.errors import ResourceError


@dataclass(frozen=True)
class SpooledFile(StoredFile):
    """A copy. It has a new name in every run, so it is known by its content."""

    digest: str

    @property
    def identity(self) -> str:
        return self.digest


class Spool:
    """Files under `folder`, or under a temporary one, that last until `close`."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder and locations.absolute(folder)
        self._cleanup = ExitStack()

    def save(self, name: str, chunks: Iterable[bytes | pa.Buffer]) -> StoredFile:
        """Store `chunks` as a file that messages call `name`."""
        folder = self._own_folder
        location = f"{folder}/spool-{os.urandom(8).hex()}"
        digest = xxhash.xxh3_128()
        # Only the writes are guarded, so that a failure of the source is not blamed on the disk.
        writing = partial(translate_os_errors, "write a work file in", folder, ResourceError)
        with writing():
            file = locations.open_location(location, "wb")
        try:
            for chunk in chunks:
                digest.update(chunk)
                with writing():
                    file.write(chunk)
        finally:
            with writing():
                file.close()
        stored = StoredFile.at(location)
        return SpooledFile(name, location, stored.size, stored.version, digest.hexdigest())

    def save_table(self, name: str, table: pa.Table) -> StoredFile:
        """Store `table` as an Arrow file."""
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table.unify_dictionaries())
        return self.save(name, [sink.getvalue()])

    @cached_property
    def _own_folder(self) -> str:
        if not self._folder:
            return self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="twinsift-"))
        with translate_os_errors("write a work file in", self._folder, ResourceError):
            locations.make_folder(self._folder)
            # Held as an output is, so that the next job clears what a killed one left.
            staging = Staging(os.path.join(self._folder, "spool"), os.urandom(6).hex())
            self._cleanup.callback(staging.close)
            locations.make_folder(staging.path)
        return staging.path

    def close(self) -> None:
        self._cleanup.close()
