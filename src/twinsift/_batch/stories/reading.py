"""Two passes over a corpus: one counts terms, and one saves each article's vector and date."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from twinsift._arrays import I64
from twinsift._arrow import from_numpy, to_numpy
from twinsift._batch.catalog import Catalog, build_catalog, note_documents, noted_batches
from twinsift._batch.job import Job
from twinsift._batch.runtime.broadcast import Broadcast
from twinsift._batch.runtime.spilled import SpilledColumn
from twinsift._batch.runtime.workfile import WorkFile, WorkFileWriter
from twinsift._batch.runtime.workspace import Workspace
from twinsift._batch.stages.unpack import unpack
from twinsift._io.columns.times import have_dates, times_in
from twinsift._io.shard import Shard
from twinsift._methods.frequencies import Frequencies, learn_frequencies
from twinsift._methods.method import Scan
from twinsift._methods.stories.vectors import (
    ARTICLE_TERMS,
    NORMALISE,
    Vectors,
    headlines,
    openings,
    weigh_articles,
)
from twinsift._settings.read import TITLE_COLUMN, guarded_name

_ROW = pa.struct(
    {
        "terms": pa.list_(pa.uint32(), ARTICLE_TERMS),
        "weights": pa.list_(pa.float32(), ARTICLE_TERMS),
        "names": pa.large_string(),
    }
)


def read_articles(job: Job, workspace: Workspace, date_columns: Sequence[str]) -> Catalog:
    """Its files have `times`, `has_dates`, `vectors` and `headlines`."""
    parts = unpack(job, workspace)
    scan = partial(job.scan, shards=[shard for own in parts for shard in own])
    counted = workspace.produce("frequencies", _count_terms, scan)
    shared = Broadcast(f"{workspace.stamp} frequencies", partial(_frequencies, counted))
    return build_catalog(
        job, workspace, "Weighing terms", parts, _weigh_shard, shared, date_columns
    )


class SavedArticles:
    """What `read_articles` saved, in any order and without holding it in memory."""

    def __init__(self, catalog: Catalog) -> None:
        def column(name: str) -> Iterator[pa.Array]:
            for work in catalog.sketched:
                yield from (batch.column(0) for batch in work.batches(name))

        self.folder = catalog.sketched[0].folder.on_disk
        self._vectors = SpilledColumn(column("vectors"), _ROW, self.folder)
        self.headlines = SpilledColumn(column("headlines"), pa.large_string(), self.folder)

    def vectors(self, documents: I64) -> Vectors:
        *lists, names = self._vectors.take(documents).flatten()
        terms, weights = (to_numpy(each.flatten()).reshape(-1, ARTICLE_TERMS) for each in lists)
        return Vectors(terms, weights, names)


def _openings(content: pa.RecordBatch) -> pa.Array:
    return openings(content[guarded_name(TITLE_COLUMN)], content["text"])


def _count_terms(writer: WorkFileWriter, scan: Scan) -> None:
    writer.append(**learn_frequencies(scan, _openings, NORMALISE))


def _frequencies(counted: WorkFile) -> Frequencies:
    return Frequencies({name: counted.read(name) for name in counted.index})


def _weigh_shard(
    writer: WorkFileWriter,
    shard: Shard,
    shared: Broadcast[Frequencies],
    date_columns: Sequence[str],
) -> None:
    frequencies = shared.get()
    for batch in filter(len, noted_batches(writer, shard)):
        note_documents(writer, batch)
        starts = _openings(batch.content)
        *rows, names = weigh_articles(starts, frequencies.documents, frequencies.of)
        lists = (
            pa.FixedSizeListArray.from_arrays(from_numpy(np.ravel(each)), ARTICLE_TERMS)
            for each in rows
        )
        vectors = pa.StructArray.from_arrays([*lists, names], fields=list(_ROW))
        writer.append(times=times_in(batch.content, date_columns))
        writer.append(has_dates=have_dates(batch.content, date_columns))
        writer.append_batch("vectors", pa.RecordBatch.from_arrays([vectors], ["value"]))
        writer.append_batch("headlines", pa.RecordBatch.from_arrays([headlines(starts)], ["value"]))
