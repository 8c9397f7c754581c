"""Output files and folders, which appear whole or not at all."""

import hashlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from types import TracebackType
from typing import BinaryIO, Self

from twinsift._io.files import locations
from twinsift._io.files.compression import split_suffix
from twinsift._io.files.locations import (
    STANDARD_STREAM,
    FilePath,
    absolute,
    input_path,
    is_stream,
    is_url,
    open_location,
    translate_os_errors,
)
from twinsift._io.files.page_cache import BackgroundWriteBehindFile, WriteBehindFile
from twinsift._io.formats import format_of
from twinsift._io.write.codecs import packing
from twinsift._io.write.staging import Staging, holds_results
from twinsift.errors import ResourceError, UsageError

_BUFFER_BYTES = 1 << 18


@dataclass(frozen=True)
class Destination:
    """Where to write one file, and how to compress it."""

    name: str
    """As the user knows it."""
    staged: str
    """Where the bytes go until the job has succeeded."""
    codec: str | None = None
    page_codec: str = "zstd"
    """For Parquet, which compresses its pages and not the file."""
    level: int | None = None
    threads: int = 1

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with (
            translate_os_errors("write", self.name, ResourceError),
            self._file() as file,
            packing(file, self.codec, self.level, self.threads) as stream,
        ):
            yield stream

    @contextmanager
    def _file(self) -> Iterator[BinaryIO]:
        if self.staged == STANDARD_STREAM:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_url(self.staged) or is_stream(self.staged):
            with open_location(self.staged, "wb") as file:
                yield file
        else:
            # A cluster may run a task twice, and each run must write a file of its own.
            own = f"{os.path.dirname(self.staged)}/.{os.urandom(6).hex()}"
            compressed = self.codec or format_of(self.name) == "parquet"
            raw = (BackgroundWriteBehindFile if compressed else WriteBehindFile)(own)
            with io.BufferedWriter(raw, _BUFFER_BYTES) as file:
                yield file
            os.replace(own, self.staged)


@dataclass(frozen=True)
class OutputFolder:
    name: str
    staged: str
    _claimed: set[str] = field(default_factory=set)

    def claim(self, relative: str) -> Destination:
        """Claim one of its files, by its path in the folder."""
        name, staged = os.path.join(self.name, relative), f"{self.staged}/{relative}"
        if relative in self._claimed:
            raise UsageError(
                f"Two outputs would be written to {name}. Give each file its own name."
            )
        self._claimed.add(relative)
        if not is_url(staged):
            with translate_os_errors("write", name, ResourceError):
                os.makedirs(os.path.dirname(staged), exist_ok=True)
        return Destination(name, staged, split_suffix(name)[1])

    def drop_unclaimed(self) -> None:
        """Remove what an earlier attempt left that is no part of this result."""
        for relative in set(locations.all_files_under(self.staged)) - self._claimed:
            locations.remove(f"{self.staged}/{relative}")
        if not is_url(self.staged):
            for folder, _, _ in os.walk(self.staged, topdown=False):
                if folder != self.staged and not os.listdir(folder):
                    os.rmdir(folder)


class Outputs:
    """The outputs of one job. All appear when the `with` block ends cleanly, and otherwise none."""

    def __init__(self, inputs: Sequence[FilePath] = (), work_dir: str | None = None) -> None:
        """With `work_dir`, the finished files of a folder outlive a failure, for the next try."""
        self._inputs, self._work_dir = inputs, work_dir and _resolved(work_dir)
        self._taken: set[str] = set()
        self._pending: list[tuple[Staging, Destination | OutputFolder]] = []
        self._published = False

    def stage(self, path: FilePath) -> Destination:
        """Claim an output, so that one which cannot be written is refused before the work."""
        name = os.fspath(path)
        target, codec = self._take(name), split_suffix(name)[1]
        if is_stream(name):
            behind = "/dev/stdout" if name == STANDARD_STREAM else target
            if os.path.isfile(behind):
                self._refuse_input(f"The file behind {name}", behind)
            return Destination(name, name if name == STANDARD_STREAM else absolute(name), codec)
        for staging, output in self._pending:
            if isinstance(output, OutputFolder) and target.startswith(f"{staging.target}/"):
                return output.claim(target.removeprefix(f"{staging.target}/"))
        with translate_os_errors("write", name, ResourceError):
            self._check(name, target)
            staging = Staging(target, self._token())
        self._pending.append((staging, destination := Destination(name, staging.path, codec)))
        return destination

    def stage_folder(self, path: FilePath) -> OutputFolder:
        """Claim a new or empty folder. Outputs that are claimed later may be inside it."""
        name = os.fspath(path)
        target = self._take(name)
        if self._work_dir and f"{self._work_dir}/".startswith(f"{target}/"):
            raise UsageError(f"--work-dir is inside the output {name}. Put it somewhere else.")
        with translate_os_errors("write", name, ResourceError):
            if os.path.isfile(target) or holds_results(target):
                raise UsageError(
                    f"{name} exists and is not an empty folder. Nothing is overwritten, so name "
                    "a new one, or remove it first."
                )
            if not is_url(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
            staging = Staging(target, self._token(), inside=_cannot_be_replaced(target))
            self._pending.append((staging, folder := OutputFolder(name, staging.path)))
            if not is_url(target):
                os.makedirs(staging.path, exist_ok=True)
        return folder

    def publish(self) -> None:
        """Give every output its name now, once all of them are on the disk."""
        for staging, output in self._pending:
            with translate_os_errors("write", output.name, ResourceError):
                if isinstance(output, OutputFolder):
                    output.drop_unclaimed()
                staging.sync()
        for staging, output in self._pending:
            with translate_os_errors("write", output.name, ResourceError):
                if isinstance(output, OutputFolder):
                    staging.publish_folder()
                else:
                    staging.publish_file()
        self._published = True

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with ExitStack() as cleanup:
            for staging, output in self._pending:
                cleanup.callback(self._close, staging, isinstance(output, OutputFolder))
            if kind is None and not self._published:
                self.publish()

    def _close(self, staging: Staging, is_folder: bool) -> None:
        # A failure to tidy up must not hide the error that made it necessary.
        with suppress(ResourceError), translate_os_errors("remove", staging.path, ResourceError):
            resumable = is_folder and bool(self._work_dir) and not self._published
            staging.close(keep=resumable and bool(locations.all_files_under(staging.path)))

    def _take(self, name: str) -> str:
        target = name if name == STANDARD_STREAM else _resolved(name)
        if target in self._taken:
            raise UsageError(f"Two outputs would be written to {name}. Give each its own name.")
        self._taken.add(target)
        return target

    def _token(self) -> str:
        if self._work_dir:
            return hashlib.sha256(os.fsencode(self._work_dir)).hexdigest()[:12]
        return os.urandom(6).hex()

    def _check(self, name: str, target: str) -> None:
        if name.endswith("/") or locations.is_folder(target):
            raise UsageError(f"{name} is a folder. Name a file to write.")
        if not locations.exists(target):
            return
        self._refuse_input(name, target)
        if not is_url(target) and not os.access(target, os.W_OK):
            raise ResourceError(f"Cannot write {name}: it is read-only. Choose another name.")

    def _refuse_input(self, name: str, target: str) -> None:
        if any(_same_file(target, input_path(source)) for source in self._inputs):
            raise UsageError(f"{name} is an input, so it cannot be an output. Choose another name.")


def names_folder(path: FilePath) -> bool:
    """Whether an output is meant as a folder. `pathlib` drops a final slash, so none is needed."""
    name = os.fspath(path)
    if is_stream(name) or not name:
        return False
    return not os.path.splitext(name)[1] or os.path.isdir(absolute(name))


def _cannot_be_replaced(folder: str) -> bool:
    """Whether a folder can only be filled, and not replaced by another of its name."""
    if not os.path.isdir(folder):
        return False
    movable = os.access(os.path.dirname(folder), os.W_OK) and not _is_mounted(folder)
    return not movable or bool(os.listdir(folder)) or folder == os.getcwd()


def _is_mounted(folder: str) -> bool:
    """`ismount` misses a folder that is bound to another on the same disk, as in containers."""
    with suppress(OSError), open("/proc/self/mounts", errors="surrogateescape") as mounts:
        if any(line.split()[1] == folder.replace(" ", r"\040") for line in mounts):
            return True
    return os.path.ismount(folder)


def _resolved(name: str) -> str:
    location = absolute(name)
    return location.rstrip("/") if is_url(location) else os.path.realpath(location)


def _same_file(first: str, second: str) -> bool:
    local = os.path.exists(first) and os.path.exists(second)
    return os.path.samefile(first, second) if local else first == second
