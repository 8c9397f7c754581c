"""The one way in: whatever users pass, as shards of documents."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from twinsift._io.fields import Wanted
from twinsift._io.inputs import shards_of
from twinsift._io.locations import Location
from twinsift._io.reader import Reader, Rows
from twinsift._io.rows import select_rows
from twinsift._io.shard import Batch
from twinsift._io.spool import Spool
from twinsift._settings.read import ReadSettings
from twinsift._settings.resources import resources

__all__ = ["Corpus", "Location", "open_corpus"]


@dataclass(frozen=True)
class Corpus:
    """Input that can be read any number of times."""

    shards: Sequence[Reader]
    """At least one. They are cut by the input alone, never by workers or memory."""
    paths: Sequence[str]
    """The input files, which no output may overwrite."""

    def batches(self) -> Iterator[Batch]:
        """All documents in order. Rows and bad lines count from the start of their input."""
        return (batch for _, batch, _ in self._placed(whole=False))

    def named_batches(self) -> Iterator[tuple[str, Batch]]:
        """`batches`, each with the name of its input."""
        return ((name, batch) for name, batch, _ in self._placed(whole=False))

    def documents(self) -> Iterator[tuple[str, Batch, list[dict[str, Any]]]]:
        """`named_batches`, each with the whole rows of its documents."""
        return ((name, batch, rows.dicts()) for name, batch, rows in self._placed(whole=True))

    def table(self) -> pa.Table:
        """Every good row with all its columns."""
        return select_rows(self.shards, [None] * len(self.shards))

    def _placed(self, whole: bool) -> Iterator[tuple[str, Batch, Rows]]:
        for _, shards in itertools.groupby(self.shards, lambda shard: shard.source):
            rows_seen = lines_seen = 0
            for shard in shards:
                first_row, first_line = rows_seen, lines_seen
                for batch, rows in shard.documents(whole):
                    bad = [replace(row, line=first_line + row.line) for row in batch.bad]
                    yield shard.name, replace(batch, rows=first_row + batch.rows, bad=bad), rows
                    rows_seen += len(batch) + len(bad)
                    lines_seen += batch.lines


@contextmanager
def open_corpus(
    data: Any,
    settings: ReadSettings,
    *,
    scratch: str | None = None,
    workers: int | None = None,
    optional: Sequence[str] = (),
) -> Iterator[Corpus]:
    """Open paths, globs, URLs, "-", strings, dicts, iterators or a data frame.

    A bare string is a path, a list of strings is texts, and a list of path objects is paths.
    What cannot be read twice or is dear to read is spooled under `scratch`, a folder or URL.
    `optional` names columns for `Batch.columns` that an input may lack. `workers` processes
    extract main text; the default is one for each core.
    """
    cores = resources(workers=workers).workers
    with closing(Spool(scratch)) as spool:
        yield Corpus(*shards_of(data, settings, Wanted.of(settings, optional), spool, cores))
