"""The outputs that batch jobs share: -o, side outputs, and the counts in a summary."""

import os
from itertools import chain
from typing import Any

from twinsift._api.request import Request
from twinsift._batch.catalog import Catalog
from twinsift._batch.kept_apart import kept_apart_summary
from twinsift._batch.pipeline import RunResult
from twinsift._io.files.compression import split_suffix
from twinsift._io.files.locations import FilePath, is_stream
from twinsift._io.shard import bad_rows_table
from twinsift._io.write.outputs import Destination, Outputs
from twinsift._io.write.plan import OutputRequest
from twinsift._io.write.reports import write_tables
from twinsift._settings.checks import flag
from twinsift.errors import UsageError


class SideOutputs:
    """--bad-rows and --save-statistics, claimed before the search and written after it."""

    def __init__(self, request: Request, outputs: Outputs) -> None:
        self._bad_rows = stage_output(outputs, request.files.get("bad_rows"))
        self._statistics = stage_output(outputs, request.files.get("save_statistics"))

    def write(self, found: RunResult) -> None:
        write_bad_rows(self._bad_rows, found.catalog)
        if self._statistics:
            from twinsift._methods.statistics import save_statistics

            save_statistics(self._statistics, found.method.settings, found.statistics)


def write_bad_rows(destination: Destination | None, catalog: Catalog) -> None:
    if destination:
        write_tables(destination, chain([bad_rows_table([])], catalog.bad_rows()))


def output_request(
    output: FilePath | None, output_format: str | None, level: int | None, **adding: bool
) -> OutputRequest | None:
    """Check -o and the options that shape it. `adding` has the switches that add columns."""
    shaping = {name: on or None for name, on in adding.items()}
    if output is None:
        options = {**shaping, "output_format": output_format, "compression_level": level}
        if given := [name for name, value in options.items() if value is not None]:
            raise UsageError(f"{flag(given[0])} changes the rows of -o, so name that output too.")
        return None
    request = OutputRequest(output, output_format, level, any(adding.values()))
    request.check()
    return request


def check_report(report: FilePath | None) -> None:
    if report is not None:
        name = os.fspath(report)
        if not is_stream(name) and not split_suffix(name)[0].lower().endswith((".html", ".htm")):
            raise UsageError(f"--report writes a web page, so it must end in .html, not {name!r}.")


def stage_output(outputs: Outputs, path: FilePath | None) -> Destination | None:
    return None if path is None else outputs.stage(path)


def counts_and_settings(found: RunResult) -> dict[str, Any]:
    """The part of a summary that every search has."""
    return {
        "documents": found.catalog.total("documents"),
        "empty": found.catalog.total("empty"),
        "bad_rows": found.catalog.total("bad_rows", with_reference=True),
        **found.method.settings.summary(),
        **kept_apart_summary(found),
    }
