"""The write stage: a task for each output file, which encodes on as many threads as it deserves.

A finished file is noted in the workspace, so a run that resumes writes only the others.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import TypeAlias, cast

import numpy as np
import pyarrow as pa

from twinsift._arrays import Bools
from twinsift._batch.catalog import CataloguedRun
from twinsift._batch.removals import AddedColumns
from twinsift._batch.runtime.executor import Task, threads, tick
from twinsift._batch.runtime.workfile import Folder
from twinsift._batch.runtime.workspace import Workspace, digest
from twinsift._batch.stages.unpack import copy_name
from twinsift._io.files import locations
from twinsift._io.files.locations import StoredFile, is_stream
from twinsift._io.read.arrow_table import TableShard
from twinsift._io.shard import Shard, shared_schema
from twinsift._io.write.cut_rows import Deletions
from twinsift._io.write.kept_rows import KeptRows, copied_as_stored, write_rows
from twinsift._io.write.outputs import Destination
from twinsift._io.write.plan import OutputFile, OutputPlan
from twinsift._kernels.repeats.windows import DOCUMENT

Mask: TypeAlias = Callable[[int, int], Bools]
Columns: TypeAlias = Callable[[int, int], pa.Table]
"""Each is asked about the documents from one number up to another."""
ShardDeletions: TypeAlias = Callable[[range], Deletions | None]
"""It is asked about some shards of the catalog."""

_COPY_BYTES = 1 << 20
_TEXT_FORMATS = ("jsonl", "json", "lines")


def write_output(
    found: CataloguedRun,
    plan: OutputPlan,
    keep: Mask,
    added: Columns | None,
    *,
    last: bool,
    last_of_catalog: bool = False,
    deletions: ShardDeletions | None = None,
) -> None:
    """Write the documents that `keep` marks, with any `added` columns and `deletions`.

    `last` says that nothing will read the shards afterwards, and `last_of_catalog` says the same
    of the catalog's work files.
    """
    job = found.job
    discards = last and not job.resources.work_dir  # A run that may resume keeps its work files.
    stage = _Write(found, plan, keep, added, deletions, discards)
    sizes = [stage.size(file.shards) for file in plan.files]
    # The largest go first, so that no core waits for one at the end.
    order = sorted(range(len(sizes)), key=lambda at: -sizes[at])
    schema, total = stage.common_schema(), max(sum(sizes), 1)

    def tasks() -> Iterator[Task[None]]:
        for at in order:
            share = max(1, math.ceil(job.budget.workers * sizes[at] / total))
            write = stage.task(plan.files[at], schema, share)
            if discards:
                spent = stage.work_names(plan.files[at].shards, last_of_catalog)
                write = partial(_write_and_discard, write, found.workspace.folder, spent)
            yield write
        for shards, destinations in plan.documents:
            yield partial(_copy_documents, stage.unpacked(shards), destinations)

    weights = [*(sizes[at] for at in order), *(stage.size(shards) for shards, _ in plan.documents)]
    if job.runner.local or not any(is_stream(file.destination.name) for file in plan.files):
        list(job.runner.run("Writing rows", tasks(), weights))
    else:
        with threads(1) as here:
            list(here.run("Writing rows", tasks(), weights))


@dataclass(frozen=True)
class _Write:
    found: CataloguedRun
    plan: OutputPlan
    keep: Mask
    added: Columns | None
    deletions: ShardDeletions | None
    discards_copies: bool

    def size(self, shards: range) -> int:
        return sum(self.found.catalog.shards[at].size for at in self._places(shards))

    def common_schema(self) -> pa.Schema | None:
        """Files that are converted to tables get the same columns, so they read as one data set."""
        job, files = self.found.job, self.plan.files
        if not self.plan.converts or files[0].format in _TEXT_FORMATS:
            return None
        shards = job.corpus.shards
        return shared_schema(shards, job.map("Finding columns", methodcaller("schema"), shards))

    def task(self, file: OutputFile, schema: pa.Schema | None, threads: int) -> Task[None]:
        parts, destination = self.unpacked(file.shards), replace(file.destination, threads=threads)
        bad_rows = (
            self.found.catalog.sketched[at].stats["bad_rows"] for at in self._places(file.shards)
        )
        if (
            file.original
            and not any(bad_rows)
            and all(p.keep is not None and p.keep.all() and not p.deletions for p in parts)
        ):
            write = partial(_copy_file, file.original, destination)
        else:
            parts = self._as_given(file.shards, parts, file.format)
            if (
                self.plan.is_folder
                and not self.plan.converts
                and isinstance(parts[0].shard, TableShard)
            ):
                schema = parts[0].shard.schema()
            write = partial(write_rows, parts, destination, file.format, schema, tick)
        if not self.plan.is_folder or not self.found.job.resources.work_dir:
            return write
        how = [repr(file.destination), file.format, self.added and self.added(0, 0).column_names]
        return partial(_write_once, self.found.workspace, how, destination, write)

    def unpacked(self, shards: range) -> list[KeptRows]:
        catalog, parts = self.found.catalog, []
        for shard in shards:
            for at in self._places(range(shard, shard + 1)):
                work = catalog.sketched[at]
                spans = partial(work.only("spans").read, "spans") if work.parts("spans") else None
                parts.append(
                    replace(self._rows(catalog.shards[at], range(at, at + 1)), spans=spans)
                )
            if self.discards_copies:
                discard = partial(self.found.workspace.folder.discard, self._copy_name(shard))
                parts[-1] = replace(parts[-1], after_reading=discard)
        return parts

    def work_names(self, shards: range, with_catalog: bool) -> list[str]:
        """Of the copies of these shards, and perhaps of their files in the catalog."""
        names = [self._copy_name(at) for at in shards]
        places = self._places(shards) if with_catalog else ()
        return names + [self.found.catalog.sketched[at].name for at in places]

    def _copy_name(self, shard: int) -> str:
        return copy_name(len(self.found.job.reference_shards) + shard)

    def _as_given(self, shards: range, parts: list[KeptRows], kind: str) -> list[KeptRows]:
        """Text that has to be parsed is read from the input and not from a copy. Types are inferred
        block by block, and must not depend on whether there was room for a copy."""
        copied = zip(parts, copied_as_stored(parts, kind), strict=True)
        if all(as_stored or isinstance(part.shard, TableShard) for part, as_stored in copied):
            return parts
        given = self.found.job.corpus.shards
        return [self._rows(given[at], self._places(range(at, at + 1))) for at in shards]

    def _rows(self, shard: Shard, places: range) -> KeptRows:
        first, end = self.found.catalog.firsts[[places.start, places.stop]].tolist()
        if self.plan.is_folder and shard.partition:
            shard = replace(shard, partition=())  # The file's path holds those columns.
        added = AddedColumns(self.added, first, end) if self.added else None
        deletions = self.deletions(places) if self.deletions else None
        return KeptRows(shard, self.keep(first, end), added, deletions=deletions)

    def _places(self, shards: range) -> range:
        """Where in the catalog some of the corpus's shards are."""
        return range(*self.found.catalog.cuts[[shards.start, shards.stop]].tolist())


def _write_and_discard(write: Task[None], folder: Folder, names: list[str]) -> None:
    """Work files that go early are freed beside other work, and may never reach the disk."""
    write()
    for name in names:
        folder.discard(name)


def _write_once(
    workspace: Workspace, how: object, destination: Destination, write: Task[None]
) -> None:
    def note() -> str:
        return f"written-{digest([how, StoredFile.at(destination.staged).version])}"

    if not (locations.exists(destination.staged) and workspace.folder.has(note())):
        write()
        with workspace.folder.create(note()):
            pass


def _copy_file(original: StoredFile, destination: Destination) -> None:
    with original.open() as source, replace(destination, codec=None).open() as target:
        while chunk := source.read(_COPY_BYTES):
            target.write(chunk)
            tick(len(chunk))


def _copy_documents(parts: Sequence[KeptRows], destinations: dict[str, Destination]) -> None:
    left = dict(destinations)
    for part in parts:
        cut = set(part.deletions()[:, DOCUMENT].tolist()) if part.deletions else set()
        places = iter(np.flatnonzero(cast(Bools, part.keep)).tolist())
        for rows, _, _ in part.pieces(False, lambda _: None):
            table = rows.table()
            for row, name in enumerate(table["id"].to_pylist()):
                if next(places) in cut:
                    encoding = part.shard.settings.encoding or "utf-8"
                    with left.pop(name).open() as file:
                        file.write(table["text"][row].as_py().encode(encoding))
                else:
                    _copy_file(StoredFile.at(name), left.pop(name))
    for destination in left.values():
        locations.remove(destination.staged)  # An earlier attempt may have kept it.
