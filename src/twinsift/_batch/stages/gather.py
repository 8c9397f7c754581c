"""Reading candidates again. Shingles are as large as the text, so the first pass kept none.

A seekable input gives up each candidate where it lies. Any other is read once more by the gather
stage, which copies its candidates to a work file, sorted by group.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, I64, split_by
from twinsift._arrow import concat_batches, from_numpy
from twinsift._batch.catalog import Catalog
from twinsift._batch.job import batches
from twinsift._batch.runtime.executor import Runner, tick
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.stages.group import Groups
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.scattered_rows import ScatteredRows, scattered_rows
from twinsift._io.read.arrow_table import TableShard
from twinsift._io.read.jsonl import JsonLines
from twinsift._io.shard import SeekableShard, Shard

GATHERED = -1
"""The origin of a candidate that the gather stage copied."""

_FLUSH_BYTES = 16 << 20
Part = TypeVar("Part", bound=Sized)


def gather_shard(
    writer: WorkFileWriter, shard: Shard, sketched: WorkFile, wanted: I64, groups: I32, places: I32
) -> None:
    """Copy the shard's documents `wanted`, ascending, each with its place in its group."""
    held: list[pa.RecordBatch] = []
    written = taken = size = 0
    for content in picked_contents(shard, sketched, wanted):
        held.append(content)
        taken, size = taken + len(content), size + content.get_total_buffer_size()
        if size >= _FLUSH_BYTES or taken == len(wanted):
            _write_by_group(
                writer, concat_batches(held), groups[written:taken], places[written:taken]
            )
            held, written, size = [], taken, 0


def picked_contents(shard: Shard, sketched: WorkFile, wanted: I64) -> Iterator[pa.RecordBatch]:
    """The content of `wanted`, ascending. The other rows are not parsed, if that can be helped."""
    alone = shard.wanted.fetchable(shard.settings)
    if alone and isinstance(shard, JsonLines) and sketched.parts("spans"):
        for content, size in shard.contents_at(sketched.read("spans")[wanted]):
            tick(size)
            yield content
    elif alone and isinstance(shard, TableShard) and shard.count == sketched.stats["documents"]:
        for table, rows in _parts_with_rows(shard.wanted_tables(), wanted):
            tick(shard.size * len(table) // shard.count)
            if len(rows):
                yield shard.content_at(table, rows)
    else:
        for batch, rows in _parts_with_rows(batches(shard), wanted):
            if len(rows):
                yield batch.content.take(from_numpy(rows))


def _parts_with_rows(parts: Iterator[Part], wanted: I64) -> Iterator[tuple[Part, I64]]:
    """Each part up to the last that is needed, and where in it any of `wanted` are."""
    first = 0
    for part in parts:
        start, stop = wanted.searchsorted([first, first + len(part)])
        yield part, wanted[start:stop] - first
        if stop == len(wanted):
            return
        first += len(part)


def _write_by_group(
    writer: WorkFileWriter, content: pa.RecordBatch, groups: I32, places: I32
) -> None:
    for group, members in split_by(groups):
        writer.append_batch(f"content {group}", content.take(from_numpy(members)))
        writer.append(**{f"places {group}": places[members]})


@dataclass(frozen=True)
class ContentLocations:
    """Where the content of one group's documents is."""

    group: int
    origins: I32
    """For each document, its key in `inputs`, or GATHERED."""
    inputs: Mapping[int, SeekableShard]
    """A shard for each layout of rows."""
    files: Sequence[StoredFile]
    file_numbers: I64
    spans: I64
    """For each document that was not gathered: which of `files` holds it, and where."""
    gathered: Sequence[WorkFile]

    @contextmanager
    def open(self, memory_bytes: int, scratch: str | None) -> Iterator["Contents"]:
        """Gathered content beyond `memory_bytes` waits on local disk, under `scratch`."""
        with ExitStack() as cleanup:
            # Made only when needed: on a busy disk, removing even an empty folder takes seconds.
            @cache
            def folder() -> Path:
                made = tempfile.TemporaryDirectory(prefix="twinsift-", dir=scratch)
                return Path(cleanup.enter_context(made))

            rows = cleanup.enter_context(scattered_rows(self.files, self.file_numbers, self.spans))
            yield Contents(self, rows, memory_bytes, folder)


class Contents:
    """Random access to one group's content."""

    def __init__(
        self,
        where: ContentLocations,
        scattered: ScatteredRows,
        memory_bytes: int,
        folder: Callable[[], Path],
    ) -> None:
        self._where, self._scattered = where, scattered
        # A fetch has a fixed cost. So with several layouts, all is fetched at once if it fits.
        stored = int(np.diff(where.spans[where.origins >= 0]).sum())
        at_once = len(where.inputs) > 1 and stored <= memory_bytes
        self._blocks: list[pa.RecordBatch | Path] = []
        # Gathered documents get origins below zero, one for each block, and a row in their block.
        self._origins, self._rows = where.origins.copy(), np.empty(len(where.origins), np.int64)
        held: list[pa.RecordBatch] = []
        size = rows = 0
        for places, content in chain(self._gathered(), self._fetched() if at_once else ()):
            if size > memory_bytes:
                path = folder() / str(len(self._blocks))
                self._blocks.append(_spilled(concat_batches(held), path))
                held, size, rows = [], 0, 0
            self._origins[places] = ~len(self._blocks)
            self._rows[places] = np.arange(rows, rows + len(places))
            held.append(content)
            size, rows = size + content.get_total_buffer_size(), rows + len(places)
        if held:
            self._blocks.append(concat_batches(held))

    def read(self, places: I64) -> pa.RecordBatch:
        """The content of the group's documents at `places`, in that order."""
        split = list(split_by(self._origins[places]))
        parts = [self._read_from(origin, places[members]) for origin, members in split]
        if len(parts) == 1:
            return parts[0]
        order = np.concatenate([members for _, members in split])
        return concat_batches(parts).take(from_numpy(order.argsort()))

    def _gathered(self) -> Iterator[tuple[I32 | I64, pa.RecordBatch]]:
        for work in self._where.gathered:
            tick()
            places = work.read(f"places {self._where.group}")
            for content in work.batches(f"content {self._where.group}"):
                yield places[: len(content)], content
                places = places[len(content) :]

    def _fetched(self) -> Iterator[tuple[I32 | I64, pa.RecordBatch]]:
        for origin, places in split_by(self._where.origins):
            if origin >= 0:
                yield places, self._read_from(origin, places)

    def _read_from(self, origin: int, places: I64) -> pa.RecordBatch:
        if origin >= 0:
            content = self._where.inputs[origin].content_of(self._scattered.read(places))
            if len(content) != len(places):
                raise self._where.inputs[origin].fetched_file.changed()
            return content
        block, rows = self._blocks[~origin], from_numpy(self._rows[places])
        if not isinstance(block, Path):
            return block.take(rows)
        # Mapped again each time, so that the pages read do not stay in this process's memory.
        with pa.memory_map(str(block)) as mapped:
            return pa.ipc.open_stream(mapped).read_next_batch().take(rows)


def _spilled(content: pa.RecordBatch, path: Path) -> Path:
    with path.open("wb") as file, pa.ipc.new_stream(file, content.schema) as stream:
        stream.write_batch(content)
    return path


@dataclass(frozen=True)
class Gathered:
    """The candidates that the gather stage copied."""

    groups: Groups
    files: Mapping[int, WorkFile]
    """For each shard that it read."""

    def places(self, documents: I32) -> dict[int, tuple[int, int]]:
        """For those that are candidates: the group, and the place in it."""
        found = np.flatnonzero(np.isin(self.groups.documents, documents))
        groups = self.groups.bounds.searchsorted(found, "right") - 1
        places = zip(groups.tolist(), (found - self.groups.bounds[groups]).tolist(), strict=True)
        return dict(zip(self.groups.documents[found].tolist(), places, strict=True))


def read_contents(
    runner: Runner, catalog: Catalog, gathered: Gathered | None, documents: I32
) -> pa.RecordBatch:
    """Seek in the input, or take the gathered copies, or else read the shard again."""
    copies = gathered.files if gathered else {}
    places = gathered.places(documents) if gathered and copies else {}
    tasks, weights = [], []
    for at, part, local in catalog.by_shard(documents):
        shard, wanted = catalog.shards[at], documents[part].tolist()
        if isinstance(shard, SeekableShard):
            spans = catalog.sketched[at].read("spans")[local]
            tasks.append(partial(shard.fetch, spans))
        elif at in copies and all(document in places for document in wanted):
            tasks.append(partial(_copied, copies[at], [places[document] for document in wanted]))
        else:
            tasks.append(partial(_read_again, shard, catalog.sketched[at].only("spans"), local))
        weights.append(shard.size)
    return concat_batches(list(runner.run("Fetching texts", tasks, weights)))


def _copied(work: WorkFile, places: list[tuple[int, int]]) -> pa.RecordBatch:
    rows = []
    with work.open() as reader:
        for group, place in places:
            for part in work.parts(f"places {group}"):
                row = np.flatnonzero(reader.read(f"places {group}", part) == place)
                if len(row):
                    stream = pa.py_buffer(reader.read(f"content {group}", part))
                    rows.append(pa.ipc.open_stream(stream).read_next_batch().take(from_numpy(row)))
    return concat_batches(rows)


def _read_again(shard: Shard, sketched: WorkFile, wanted: I64) -> pa.RecordBatch:
    return concat_batches(list(picked_contents(shard, sketched, wanted)))
