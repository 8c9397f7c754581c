"""`twinsift.stories`."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from twinsift._api.outputs import stage_output, write_bad_rows
from twinsift._api.request import TextJobOptions, TextRequest
from twinsift._batch.job import open_job
from twinsift._batch.stories.run import FoundStories, find_stories
from twinsift._io.files.locations import FilePath
from twinsift._io.write.outputs import Destination
from twinsift._io.write.reports import stage_table, write_tables
from twinsift._io.write.writers import check_format
from twinsift._methods.stories.settings import StorySettings, story_settings
from twinsift._progress import stage
from twinsift._text.strings import counted
from twinsift.errors import TwinsiftWarning, UsageError


class StoriesOptions(TextJobOptions, total=False):
    date: str | None
    within: str | timedelta | None
    threshold: float | None


def stories(data: Any, **options: Unpack[StoriesOptions]) -> pa.Table:
    """Group the separate reports of each event. Nothing is removed.

    There is a row for each document: `id`, `story`, `story_size`, the story's `headline`, the
    `first_id` by date, and the `score` and `terms` that link the document to the others. `date`
    names a column, and a story then lasts at most `within`. It raises the errors of `dedup`.

    >>> news = ["Ferry Aurora sinks off Oslo", "Bank raises rates", "Oslo: the Aurora ferry sank"]
    >>> stories(news)["story"].to_pylist()
    [1, 2, 1]
    """
    with _found(data, None, options) as (found, _):
        return pa.concat_tables(found.tables())


def write_stories(data: Any, output: FilePath, **options: Unpack[StoriesOptions]) -> dict[str, Any]:
    """Write the rows without holding them all, and return the summary."""
    check_format(output)
    with _found(data, output, options) as (found, destination):
        assert destination
        with stage("Writing stories"):
            write_tables(destination, found.tables())
        sizes = np.bincount(found.stories)
        return {
            "documents": len(found.stories),
            "stories": len(sizes),
            "alone": int(np.count_nonzero(sizes == 1)),
            "largest": int(sizes.max(initial=0)),
            "undated": int(np.isnan(found.times).sum()),
            "bad_rows": found.catalog.total("bad_rows"),
        }


@contextmanager
def _found(
    data: Any, output: FilePath | None, options: StoriesOptions
) -> Iterator[tuple[FoundStories, Destination | None]]:
    settings, request = story_request(options)
    with (
        open_job(data, settings.reading(request.read), request.resources) as job,
        request.outputs(job.paths) as outputs,
    ):
        destination = stage_output(outputs, output)
        bad_rows = stage_table(outputs, request.bad_rows)
        with find_stories(job, settings) as found:
            check_dates(found, options)
            write_bad_rows(bad_rows, found.catalog)
            yield found, destination


def story_request(options: Mapping[str, Any]) -> tuple[StorySettings, TextRequest]:
    given = dict(options)
    own = {name: given.pop(name, None) for name in ("threshold", "within", "date")}
    return story_settings(**own), TextRequest.of(given)


def check_dates(found: FoundStories, options: Mapping[str, Any]) -> None:
    wanted = options.get("date") or options.get("within")
    undated = int(np.isnan(found.times).sum())
    if undated and undated == len(found.times) and wanted:
        raise UsageError(
            "No document has a date that can be read. Name a column of dates, such as "
            "2026-03-01T09:30Z, with --date COL, or leave out --date and --within."
        )
    if undated and found.catalog.column("has_dates").any():
        warnings.warn(
            f"The date of {counted(undated, 'document')} is missing or cannot be read, so --within "
            "does not apply there.",
            TwinsiftWarning,
            stacklevel=5,
        )
