"""`twinsift.pairs`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

import pyarrow as pa

from twinsift._api.outputs import SideOutputs, counts_and_settings, stage_output
from twinsift._api.request import Request, SearchOptions
from twinsift._batch.job import open_job
from twinsift._batch.keep import Keep
from twinsift._batch.pair_list import PairList
from twinsift._batch.pipeline import search
from twinsift._io.files.locations import FilePath
from twinsift._io.write.reports import write_tables
from twinsift._io.write.writers import check_format
from twinsift._progress import stage


def pairs(data: Any, **options: Unpack[SearchOptions]) -> pa.Table:
    """List the pairs of documents that match: `id_a`, `id_b`, `similarity`, and where both are.

    It takes the data and options of `dedup`, and raises the same errors. Every similarity is
    exact. A cluster of n copies has n(n-1)/2 pairs, and costs as much.

    >>> pairs(["rain", "snow", "Rain!"]).select(["id_a", "id_b", "similarity"]).to_pylist()
    [{'id_a': 0, 'id_b': 2, 'similarity': 1.0}]
    """
    with _listed(data, None, options) as (listed, _):
        return pa.concat_tables(listed.tables())


def write_pairs(data: Any, output: FilePath, **options: Unpack[SearchOptions]) -> dict[str, Any]:
    """Write the pairs without holding them all, and return the summary."""
    check_format(output)
    with _listed(data, output, options) as (_, summary):
        return summary


@contextmanager
def _listed(
    data: Any, output: FilePath | None, options: SearchOptions
) -> Iterator[tuple[PairList, dict[str, Any]]]:
    request = Request.of(options)
    statistics = request.load_statistics()
    with (
        open_job(data, request.read, request.resources) as job,
        request.outputs(job.paths) as outputs,
    ):
        destination, side_outputs = stage_output(outputs, output), SideOutputs(request, outputs)
        with search(job, request.settings, statistics, Keep(), "all") as found:
            found.catalog.warn_of_repeated_ids()
            side_outputs.write(found)
            listed = PairList(found)
            if destination:
                with stage("Writing pairs"):
                    write_tables(destination, listed.tables())
            yield listed, {"pairs": len(listed), **counts_and_settings(found)}
