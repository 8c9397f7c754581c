"""Decoded copies of compressed shards: how they are written, and read in the shard's place."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import pyarrow as pa

from twinsift._batch.runtime.executor import tick
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.runtime.workspace import Workspace
from twinsift._batch.stages.table_copy import append_table, table_parts, tables_in
from twinsift._io.files.text_files import TextFile, Window, streamed_window
from twinsift._io.read.arrow_files import ParquetPart
from twinsift._io.read.csv import Delimited, delimited_shards
from twinsift._io.read.jsonl import JsonLines, jsonl_shards
from twinsift._io.read.lines import LineShard
from twinsift._io.read.text_lines import text_shards
from twinsift._io.shard import BATCH_BYTES, Shard, fields_of
from twinsift.errors import ResourceError

T = TypeVar("T")

_WORST_ESTIMATE = 2
"""A copy that grows this many times past its estimate is given up."""
_TRIAL_BYTES, _TRIAL_STEP_BYTES = 512 << 20, 32 << 20
_MOST_WAITING = 1 / 2
"""Beyond this share of the time at work, waiting for the disk costs more than decoding again."""


class DiskTrial:
    """Learns from a run's first copies whether its disk keeps up with the workers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bytes, self._working_seconds, self._waiting_seconds = 0, 0.0, 0.0

    @property
    def over(self) -> bool:
        return self._bytes >= _TRIAL_BYTES

    @property
    def failed(self) -> bool:
        return self.over and self._waiting_seconds > _MOST_WAITING * self._working_seconds

    def sync(self, writer: WorkFileWriter, size: int, since: float) -> None:
        """Time how long the disk needs for the `size` bytes that were written from `since` on."""
        start = time.monotonic()
        writer.sync()
        with self._lock:
            if not self.over:
                self._bytes += size
                self._working_seconds += start - since
                self._waiting_seconds += time.monotonic() - start


@dataclass
class ShardCopy:
    """The copy of one shard. It is given up if it turns out not to fit, or not to pay."""

    workspace: Workspace
    name: str
    estimated_bytes: int
    trial: DiskTrial | None = None
    work: WorkFile | None = None
    """The finished copy."""
    _begun: bool = False

    def made_now(self, shard: Any) -> list[Shard]:
        """The parts of the copy, or the shard itself if there is none."""
        if self.begin():
            with closing(self._progress(shard)) as steps:
                for stored_bytes in steps:
                    tick(stored_bytes)
        if not self.work:
            return [shard]
        if isinstance(shard, ParquetPart):
            return table_parts(shard, self.work)
        return _text_parts(shard, self.work)

    def made_when_read(self, shard: Any) -> Shard:
        """`shard`, such that its first reading makes the copy. It cannot leave this process."""
        if isinstance(shard, ParquetPart):
            return _CopiedParquetPart(**fields_of(shard, ParquetPart), copy=self)
        file = _CopiedTextFile(**fields_of(shard.file, TextFile), copy=self)
        return cast(Shard, replace(shard, file=file))

    def begin(self) -> bool:
        """True at most once, for the reader that should make the copy."""
        if self._begun:
            return False
        self._begun, self.work = True, self.workspace.finished(self.name)
        return not self.work and not (self.trial and self.trial.failed)

    def passing(
        self, pieces: Iterator[T], append: Callable[[WorkFileWriter, T], None]
    ) -> Generator[T, None, None]:
        """Append each piece to the copy, and pass it on even if the copy is given up."""
        with closing(self._appending(append)) as appending:
            next(appending, None)
            for piece in pieces:
                with suppress(StopIteration):
                    appending.send(piece)
                yield piece
            next(appending, None)

    def _appending(
        self, append: Callable[[WorkFileWriter, T], None]
    ) -> Generator[None, T | None, None]:
        """Takes each piece, and then None. Ends early if the copy is given up."""
        synced, since = 0, time.monotonic()
        with suppress(ResourceError):
            with self.workspace.writing(self.name) as writer:
                while (piece := (yield)) is not None:
                    append(writer, piece)
                    if writer.size > _WORST_ESTIMATE * self.estimated_bytes + BATCH_BYTES:
                        raise ResourceError("The shard is far larger than its start suggested.")
                    step = min(_TRIAL_STEP_BYTES, self.estimated_bytes // 2)
                    if self.trial and not self.trial.over and writer.size - synced >= step:
                        self.trial.sync(writer, writer.size - synced, since)
                        synced, since = writer.size, time.monotonic()
                    if self.trial and self.trial.failed:
                        raise ResourceError("The disk is slower than decoding again.")
            self.work = WorkFile(self.workspace.folder, self.name, writer.index, writer.stats)

    def _progress(self, shard: Any) -> Generator[int, None, None]:
        """Make the copy, giving the stored bytes of each step."""
        if isinstance(shard, ParquetPart):
            for table in self.passing(shard.tables(None), append_table):
                yield shard.size * len(table) // shard.count
        else:
            reported = 0
            for _, stored in self.passing(shard.file.utf8_chunks(), _append_text):
                yield stored - reported
                reported = stored


def _append_text(writer: WorkFileWriter, chunk: tuple[bytes, int]) -> None:
    """The work file then starts with the text, so it can be read as a text file of that size."""
    writer.append_bytes(chunk[0])
    writer.stats["bytes"] = writer.size


def _text_in(work: WorkFile, name: str) -> TextFile:
    size, cached = work.stats.get("bytes", 0), work.folder.cached
    return TextFile(replace(work.stored(), name=name, size=size, cached=cached), None, None)


@dataclass(frozen=True)
class _CopiedTextFile(TextFile):
    copy: ShardCopy

    def window(self, start: int = 0, end: int | None = None) -> AbstractContextManager[Window]:
        if self.copy.begin():
            chunks = self.copy.passing(self.utf8_chunks(), _append_text)
            return streamed_window(chunks, self.stored.size)
        if self.copy.work:
            return _text_in(self.copy.work, self.stored.name).window()
        return super().window()


@dataclass(frozen=True, kw_only=True)
class _CopiedParquetPart(ParquetPart):
    copy: ShardCopy

    def tables(self, columns: list[str] | None) -> Iterator[pa.Table]:
        if self.copy.begin():
            return self.copy.passing(super().tables(None), append_table)
        return tables_in(self.copy.work) if self.copy.work else super().tables(columns)


def _text_parts(shard: LineShard | Delimited, work: WorkFile) -> list[Shard]:
    how = _text_in(work, shard.name), shard.source, shard.settings, shard.wanted
    if isinstance(shard, Delimited):
        parts = delimited_shards(*how, shard.dialect.delimiter)
    else:
        parts = (jsonl_shards if isinstance(shard, JsonLines) else text_shards)(*how)
    own = {"partition": shard.partition, "fingerprint_base": shard.fingerprint_base}
    return [replace(part, **own) for part in parts]  # type: ignore[arg-type]
