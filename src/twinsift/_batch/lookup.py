"""The content of a few documents after a search, from wherever it is cheapest to read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, I64
from twinsift._batch.catalog import Catalog
from twinsift._batch.executor import Runner
from twinsift._batch.gather import joined
from twinsift._batch.groups import Groups
from twinsift._batch.job import batches
from twinsift._batch.workfile import WorkFile
from twinsift._io.columns import from_numpy
from twinsift._io.shard import SeekableShard, Shard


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
        if catalog.sketched[at].parts("spans"):
            spans = catalog.sketched[at].read("spans")[local]
            tasks.append(partial(cast(SeekableShard, shard).fetch, spans))
        elif at in copies and all(document in places for document in wanted):
            tasks.append(partial(_copied, copies[at], [places[document] for document in wanted]))
        else:
            tasks.append(partial(_read_again, shard, local))
        weights.append(shard.size)
    return joined(list(runner.run("Fetching texts", tasks, weights)))


def _copied(work: WorkFile, places: list[tuple[int, int]]) -> pa.RecordBatch:
    rows = []
    with work.open() as reader:
        for group, place in places:
            for part in work.parts(f"places {group}"):
                row = np.flatnonzero(reader.read(f"places {group}", part) == place)
                if len(row):
                    stream = pa.py_buffer(reader.read(f"content {group}", part))
                    rows.append(pa.ipc.open_stream(stream).read_next_batch().take(from_numpy(row)))
    return joined(rows)


def _read_again(shard: Shard, wanted: I64) -> pa.RecordBatch:
    parts, first = [], 0
    for batch in batches(shard):
        start, stop = wanted.searchsorted([first, first + len(batch)])
        if start < stop:
            parts.append(batch.content.take(from_numpy(wanted[start:stop] - first)))
        if stop == len(wanted):
            break
        first += len(batch)
    return joined(parts)
