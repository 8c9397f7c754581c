"""What `keywords` and `fingerprint` share: one output row for each document."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from twinsift._api.outputs import SideOutputs, counts_and_settings, stage_output
from twinsift._api.request import FileOptions, Request
from twinsift._batch.job import open_job
from twinsift._batch.map_job import MapBatch, map_documents, mapped_rows
from twinsift._batch.pipeline import RunResult
from twinsift._io.files.locations import FilePath
from twinsift._io.write.reports import write_tables
from twinsift._io.write.writers import check_format
from twinsift._progress import stage
from twinsift._settings.read import TextOptions
from twinsift._settings.resources import ResourceOptions


class PerDocumentOptions(TextOptions, ResourceOptions, FileOptions, total=False):
    """The keyword arguments that both jobs take. They mean what they do for `dedup`."""

    normalise: str | None
    ignore_boilerplate: bool | None


@dataclass(frozen=True)
class PerDocumentJob:
    request: Request
    describe: MapBatch
    schema: pa.Schema
    """Of the rows that `describe` makes."""

    def table(self, data: Any) -> pa.Table:
        with self._run(data, None) as found:
            return pa.concat_tables(mapped_rows(found.catalog, self.schema))

    def write(self, data: Any, output: FilePath) -> dict[str, Any]:
        """Write the rows without holding them all, and return the counts and settings."""
        check_format(output)
        with self._run(data, output) as found:
            return counts_and_settings(found)

    @contextmanager
    def _run(self, data: Any, output: FilePath | None) -> Iterator[RunResult]:
        request, statistics = self.request, self.request.load_statistics()
        with (
            open_job(data, request.read, request.resources) as job,
            request.outputs(job.paths) as outputs,
        ):
            destination, side_outputs = stage_output(outputs, output), SideOutputs(request, outputs)
            with map_documents(job, request.settings, statistics, self.describe) as found:
                side_outputs.write(found)
                if destination:
                    with stage("Writing"):
                        write_tables(destination, mapped_rows(found.catalog, self.schema))
                yield found
