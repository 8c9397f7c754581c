"""`twinsift.passages`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

import pyarrow as pa

from twinsift._api.outputs import stage_output, write_bad_rows
from twinsift._api.request import TextJobOptions, TextRequest
from twinsift._batch.job import open_job
from twinsift._batch.passages.listed import ListedPairs
from twinsift._batch.passages.run import FoundPassages, find_passages
from twinsift._io.files.locations import FilePath
from twinsift._io.write.outputs import Destination
from twinsift._io.write.reports import stage_table, write_tables
from twinsift._io.write.writers import check_format
from twinsift._kernels.match.grow import Growth
from twinsift._progress import stage
from twinsift._settings.checks import whole_number

_LETTERS_RANGE = 40, 1_000_000


def passages(
    data: Any,
    *,
    against: Any = None,
    pairs: Any = None,
    min_letters: int | None = None,
    with_text: bool = False,
    **options: Unpack[TextJobOptions],
) -> pa.Table:
    """List the passages that documents share, also where they were reworded here and there.

    A row has `id_a`, `start_a`, `end_a`, the same for b, and `similarity`. `text[start:end]` is
    the passage. Document b is the earlier one, or the one in `against`. With `pairs`, a path, a
    data frame or tuples of two ids, there is no search: only those pairs are aligned.

    A passage that appears in more than 16 earlier documents is listed with the first and the last
    of them, so the rows grow with the corpus and not with its square. It raises the errors of
    `dedup`.

    >>> quote = "We will build the new bridge before the winter comes, whatever it may cost"
    >>> found = passages([f"{quote}.", f"Rain all day. {quote}. No more news."], min_letters=50)
    >>> found.select(["id_a", "start_a", "end_a", "id_b", "start_b", "end_b"]).to_pylist()
    [{'id_a': 1, 'start_a': 14, 'end_a': 89, 'id_b': 0, 'start_b': 0, 'end_b': 75}]
    """
    with _found(data, None, against, pairs, min_letters, options) as (found, _):
        return pa.concat_tables(found.tables(with_text))


def write_passages(
    data: Any,
    output: FilePath,
    *,
    against: Any,
    pairs: Any,
    min_letters: int | None,
    with_text: bool,
    **options: Unpack[TextJobOptions],
) -> dict[str, Any]:
    """Write the passages without holding them all, and return the summary."""
    check_format(output)
    with _found(data, output, against, pairs, min_letters, options) as (found, destination):
        assert destination
        with stage("Writing passages"):
            write_tables(destination, found.tables(with_text))
        return {
            **{fact: found.total(fact) for fact in ("passages", "pairs", "candidates")},
            "documents": found.catalog.total("documents"),
            "reference_documents": found.catalog.references,
            "bad_rows": found.catalog.total("bad_rows", with_reference=True),
        }


@contextmanager
def _found(
    data: Any,
    output: FilePath | None,
    against: Any,
    pairs: Any,
    min_letters: int | None,
    options: TextJobOptions,
) -> Iterator[tuple[FoundPassages, Destination | None]]:
    request = TextRequest.of(options)
    if min_letters is None:
        min_letters = Growth().shortest
    min_letters = whole_number("min_letters", min_letters, *_LETTERS_RANGE)
    listed = None if pairs is None else ListedPairs.read(pairs)
    list_path = [os.fspath(pairs)] if isinstance(pairs, str | os.PathLike) else []
    reference = None if against is None else (against, request.read)
    with (
        open_job(data, request.read, request.resources, against=reference) as job,
        request.outputs([*job.paths, *list_path]) as outputs,
    ):
        destination = stage_output(outputs, output)
        bad_rows = stage_table(outputs, request.bad_rows)
        with find_passages(job, min_letters, listed) as found:
            write_bad_rows(bad_rows, found.catalog)
            yield found, destination
