"""What the sketch stage noted about each document, by its number in the job."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twinsift._arrays import I32, I64, offsets_of
from twinsift._arrow import from_numpy, from_strings, to_numpy, to_utf8
from twinsift._batch.job import Job, batches
from twinsift._batch.runtime.spilled import SpilledColumn
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter, read_slices
from twinsift._batch.runtime.workspace import Workspace
from twinsift._batch.stages.unpack import work_names
from twinsift._io.shard import Batch, Shard, bad_rows_table, ids_or_positions
from twinsift._kernels.text.hash_strings import hash_strings
from twinsift.errors import InputError, TwinsiftWarning

MAX_DOCUMENTS = 2**31 - 1


@dataclass(frozen=True)
class DocumentRefs:
    """How outputs name some documents. It outlives the work files."""

    documents: I32
    """Ascending."""
    ids: SpilledColumn
    files: I32
    rows: I64
    file_names: pa.Array

    def of(self, documents: I32) -> tuple[pa.Array, pa.Array, pa.Array]:
        """The id, file and row of each of these, which must be among `documents`."""
        at = self.documents.searchsorted(documents)
        files = self.file_names.take(from_numpy(self.files[at]))
        return self.ids.take(at), files, from_numpy(self.rows[at])


def noted_batches(writer: WorkFileWriter, shard: Shard) -> Iterator[Batch]:
    """Read a shard for a stage whose files make a `Catalog`, noting its counts and bad rows."""
    stats = writer.stats
    stats.update(documents=0, lines=0, empty=0, keys=0, bad_rows=0, integer_ids=True)
    for batch in batches(shard):
        yield batch
        if batch.bad:
            writer.append_batch("bad", bad_rows_table(batch.bad).to_batches()[0])
        stats["documents"] += len(batch)
        stats["bad_rows"] += len(batch.bad)
        stats["lines"] += batch.lines
        stats["integer_ids"] &= batch.integer_ids


def note_documents(writer: WorkFileWriter, batch: Batch) -> None:
    """Note what a `Catalog` needs to name a batch's documents, and the write stage to copy them."""
    id_hashes = np.empty(len(batch), np.uint64)
    hash_strings(*to_utf8(batch.ids), id_hashes)
    writer.append(rows=batch.rows, id_hashes=id_hashes)
    writer.append_batch("ids", pa.RecordBatch.from_arrays([batch.ids], ["id"]))
    if batch.spans is not None:
        writer.append(spans=batch.spans)


class Catalog:
    def __init__(
        self, parts: Sequence[Sequence[Shard]], sketched: Sequence[WorkFile], reference: int
    ) -> None:
        """`parts` has the shards that were read for each of the job's, of which the first
        `reference` are the reference corpus."""
        shards = [shard for own in parts for shard in own]
        self.cuts = offsets_of(np.array([len(own) for own in parts]))[reference:]
        """Where in `shards` each of the corpus's own shards starts, and where the last one ends."""
        reference = int(self.cuts[0])
        self.shards, self.sketched, self.reference_shards = shards, sketched, reference
        self.firsts = offsets_of(self._stats("documents"))
        """Each shard's first document, and then the count of all."""
        self.documents, self.references = int(self.firsts[-1]), int(self.firsts[reference])
        if self.documents > MAX_DOCUMENTS:
            raise InputError(f"One run takes up to {MAX_DOCUMENTS:,} documents. Split the corpus.")
        inputs = [(at < reference, shard.source) for at, shard in enumerate(shards)]
        starts_file = np.array([True, *(a != b for a, b in pairwise(inputs))])
        self.files = starts_file.cumsum(dtype=np.int32) - 1
        """Each shard's input, numbered across the reference and the corpus."""
        self.first_shards = starts_file.nonzero()[0]
        """Each input's first shard."""

    def total(self, fact: str, with_reference: bool = False) -> int:
        return int(self._stats(fact)[0 if with_reference else self.reference_shards :].sum())

    def column(self, name: str) -> NDArray[Any]:
        """`sizes` or `sketches` of all documents; there must be some."""
        return read_column(self.sketched, name)

    def by_shard(self, documents: I32) -> Iterator[tuple[int, slice, I64]]:
        """Cut ascending documents up: a shard, its slice of them, and their numbers within it."""
        for shard, (start, stop) in enumerate(pairwise(documents.searchsorted(self.firsts))):
            if start < stop:
                yield shard, slice(start, stop), documents[start:stop] - self.firsts[shard]

    def labels(self, *mentions: I32) -> DocumentRefs:
        """The labels of every document that is mentioned."""
        wanted = np.zeros(self.documents, np.bool_)
        for mentioned in mentions:
            wanted[mentioned] = True
        documents = wanted.nonzero()[0].astype(np.int32)
        files, rows = np.empty(len(documents), np.int32), np.empty(len(documents), np.int64)
        rows_before = offsets_of(self._stats("documents") + self._stats("bad_rows"))
        kind = pa.int64() if self._stats("integer_ids").all() else pa.large_string()

        def named() -> Iterator[pa.Array]:
            for shard, part, local in self.by_shard(documents):
                places = rows_before[shard] + self.sketched[shard].read("rows")[local]
                files[part] = self.files[shard]
                rows[part] = places - rows_before[self.first_shards[self.files[shard]]] + 1
                if shard >= self.reference_shards:
                    places -= rows_before[self.reference_shards]
                for piece, written in self._ids(shard, local):
                    yield ids_or_positions(written.cast(kind), places[piece])

        ids = SpilledColumn(named(), kind, self.sketched[0].folder.on_disk)
        names = from_strings(self.shards[shard].name for shard in self.first_shards.tolist())
        return DocumentRefs(documents, ids, files, rows, names)

    def bad_rows(self) -> Iterator[pa.RecordBatch]:
        """The rows that were set aside, with lines counted from the start of their input."""
        lines_before = offsets_of(self._stats("lines"))
        for shard, work in enumerate(self.sketched):
            shift = lines_before[shard] - lines_before[self.first_shards[self.files[shard]]]
            for batch in work.batches("bad") if work.parts("bad") else ():
                lines = from_numpy(to_numpy(batch.column("line")) + shift)
                yield batch.set_column(batch.schema.get_field_index("line"), "line", lines)

    def warn_of_repeated_ids(self) -> None:
        if not self.total("documents"):
            return
        own = self.sketched[self.reference_shards :]
        hashes = read_column(own, "id_hashes")
        hashes.sort()
        repeated = hashes[1:][(hashes[1:] == hashes[:-1]) & (hashes[1:] != 0)]
        if len(repeated):
            del hashes
            both = (read_column(own, "id_hashes") == repeated[0]).nonzero()[0][:2] + self.references
            documents = both.astype(np.int32)
            ids, files, rows = (part.to_pylist() for part in self.labels(documents).of(documents))
            warnings.warn(
                f"Ids are not unique: {len(repeated):,} of the rows repeat an earlier row's id, "
                f"such as {ids[0]!r} in {files[0]} row {rows[0]} and {files[1]} row {rows[1]}. "
                "Each is compared by its own content. Use the file and row to identify them.",
                TwinsiftWarning,
                stacklevel=2,
            )

    def _stats(self, name: str) -> I64:
        return np.array([work.stats[name] for work in self.sketched], np.int64)

    def _ids(self, shard: int, local: I64) -> Iterator[tuple[slice, pa.Array]]:
        return take_rows((batch.column(0) for batch in self.sketched[shard].batches("ids")), local)


class CataloguedRun(Protocol):
    """Any job that has read its input once, whatever it was looking for."""

    @property
    def job(self) -> Job: ...

    @property
    def workspace(self) -> Workspace: ...

    @property
    def catalog(self) -> Catalog: ...


def build_catalog(
    job: Job,
    workspace: Workspace,
    title: str,
    parts: Sequence[Sequence[Shard]],
    fill: Callable[..., None],
    *arguments: Any,
) -> Catalog:
    """A stage that calls `fill(writer, shard, *arguments)` for each shard that `unpack` gave.

    `fill` reads through `noted_batches`, and passes each batch to `note_documents`.
    """
    shards = [shard for own in parts for shard in own]
    tasks = (
        partial(workspace.produce, name, fill, shard, *arguments)
        for name, shard in zip(work_names("read", job, parts), shards, strict=True)
    )
    files = list(job.runner.run(title, tasks, [shard.size for shard in shards]))
    return Catalog(parts, files, len(job.reference_shards))


def take_rows(parts: Iterable[pa.Array], wanted: I64) -> Iterator[tuple[slice, pa.Array]]:
    """For each part of a column: its slice of ascending `wanted`, and the values there."""
    first = 0
    for part in parts:
        start, stop = wanted.searchsorted([first, first + len(part)])
        yield slice(start, stop), part.take(from_numpy(wanted[start:stop] - first))
        first += len(part)


def read_column(sketched: Sequence[WorkFile], name: str) -> NDArray[Any]:
    """An array with a row for each document of these shards, read without a second copy."""
    counts = np.array([shape[0] for work in sketched for _, _, shape in work.index.get(name, ())])
    return read_slices(sketched, name, np.zeros_like(counts), counts)
