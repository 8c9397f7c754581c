"""A job of one stage, which works out some columns for each document: keywords or fingerprints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import xxhash

from twinsift._batch.catalog import Catalog
from twinsift._batch.job import Job, batches
from twinsift._batch.prepare import prepare_method
from twinsift._batch.search import Search
from twinsift._batch.shared import Shared
from twinsift._batch.workfile import Writer
from twinsift._batch.workspace import open_workspace
from twinsift._io.bad_rows import bad_rows_table
from twinsift._io.shard import Shard
from twinsift._methods.method import Method, Statistics
from twinsift._methods.registry import library_versions
from twinsift._settings.match import KEY_VERSION, MatchSettings

Describe: TypeAlias = Callable[[Any, pa.RecordBatch], tuple[pa.RecordBatch, int]]
"""From a method and `Batch.content` to a row for each document, and how many of them are empty."""


@contextmanager
def described(
    job: Job, settings: MatchSettings, statistics: Statistics | None, describe: Describe
) -> Iterator[Search]:
    """Run `describe`, a function of a module, on every batch. The search has no matches."""
    digests = {name: xxhash.xxh3_128_hexdigest(a.data) for name, a in (statistics or {}).items()}
    description = {
        "inputs": [shard.identity for shard in job.shards],
        "options": [asdict(job.read), settings.to_dict(), describe.__name__],
        "statistics": digests,
        "versions": [KEY_VERSION, library_versions(settings)],
    }
    with open_workspace(job.resources.work_dir, description) as workspace:
        method, statistics = prepare_method(job, workspace, settings, statistics)
        tasks = (
            partial(workspace.produce, f"rows-{at}", _describe_shard, shard, method, describe)
            for at, shard in enumerate(job.shards)
        )
        files = list(job.runner.run("Reading", tasks, [shard.size for shard in job.shards]))
        yield Search(job, workspace, method, statistics, Catalog(job.shards, files, 0), [], None)


def described_rows(catalog: Catalog, schema: pa.Schema) -> Iterator[pa.Table]:
    """`id` and the columns of `schema`, in input order and in at least one table."""
    ids = catalog.labels(np.arange(catalog.documents, dtype=np.int32)).ids
    yield pa.Table.from_batches([], schema.insert(0, pa.field("id", ids.take(np.arange(0)).type)))
    start = 0
    for work in catalog.sketched:
        for rows in work.batches("described"):
            own = ids.take(np.arange(start, start + len(rows)))
            yield pa.Table.from_batches([rows.add_column(0, "id", own)])
            start += len(rows)


def _describe_shard(
    writer: Writer, shard: Shard, method: Shared[Method], describe: Describe
) -> None:
    facts = writer.facts
    facts.update(documents=0, lines=0, empty=0, bad_rows=0, integer_ids=True)
    for batch in batches(shard):
        if len(batch):
            rows, empty = describe(method.get(), batch.content)
            writer.append_batch("described", rows)
            writer.append_batch("ids", pa.RecordBatch.from_arrays([batch.ids], ["id"]))
            writer.append(rows=batch.rows)
            facts["empty"] += empty
        if batch.bad:
            bad = bad_rows_table((shard.name, row) for row in batch.bad)
            writer.append_batch("bad", bad.to_batches()[0])
        facts["documents"] += len(batch)
        facts["bad_rows"] += len(batch.bad)
        facts["lines"] += batch.lines
        facts["integer_ids"] &= batch.integer_ids or batch.ids.null_count == len(batch)
