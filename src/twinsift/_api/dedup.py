"""`twinsift.dedup`."""

import warnings
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from twinsift._api.dedup_result import DedupResult
from twinsift._api.outputs import (
    SideOutputs,
    check_report,
    counts_and_settings,
    output_request,
    stage_output,
)
from twinsift._api.request import Request, SearchOptions
from twinsift._arrays import Bools
from twinsift._batch.advice import advice
from twinsift._batch.job import open_job
from twinsift._batch.keep import checked_linkage, keep_order
from twinsift._batch.pipeline import RunResult, search
from twinsift._batch.removals import Removals
from twinsift._batch.stages.write import write_output
from twinsift._io.files.locations import FilePath
from twinsift._io.write.plan import plan_output
from twinsift._io.write.reports import write_tables
from twinsift._io.write.writers import check_format
from twinsift._progress import stage
from twinsift._settings.checks import whole_number
from twinsift._settings.read import TITLE_COLUMN
from twinsift.errors import TwinsiftWarning


def dedup(
    data: Any,
    *,
    output: FilePath | None = None,
    duplicates: FilePath | None = None,
    against: Any = None,
    annotate: bool = False,
    cluster_size: bool = False,
    output_format: str | None = None,
    compression_level: int | None = None,
    keep: str | None = None,
    linkage: str = "direct",
    audit: int | None = None,
    report: FilePath | None = None,
    group_by: str | None = None,
    **options: Unpack[SearchOptions],
) -> DedupResult:
    """Remove the documents that copy another, and say for each which one and how closely.

    `data` and `against` are paths, strings, dicts or a data frame. The options are those of the
    command, with underscores. Documents are visited in `keep` order, and one is removed only when
    its exact similarity to a kept one reaches `threshold`. Time is linear in the input, texts are
    not held in memory, and the result does not depend on workers or memory.

    `output` is one file, or a new folder that gets each input file under its own path and in its
    own format, unless `output_format` names another.

    `audit` searches exhaustively for that many of the kept documents, and puts the run's measured
    recall in the summary. `report` is an HTML file to write. `group_by` names a column of sources
    or URLs, and puts a table of which copies which in both.

    Raises `UsageError` for a wrong option, `InputError` for unreadable data and `ResourceError`
    for a lack of disk or memory. No output appears unless all do.

    >>> result = dedup(["rain", "snow", "Rain!"])
    >>> result.duplicates.select(["id", "duplicate_of", "similarity"]).to_pylist()
    [{'id': 2, 'duplicate_of': 0, 'similarity': 1.0}]
    """
    request = Request.of(options)
    order, linking = keep_order(keep, request.settings), checked_linkage(linkage, request.settings)
    adding = {"annotate": annotate, "cluster_size": cluster_size}
    clean = output_request(output, output_format, compression_level, **adding)
    if duplicates is not None:
        check_format(duplicates)
    check_report(report)
    sample = None if audit is None else whole_number("audit", audit, 1)
    statistics = request.load_statistics()
    noted = _given(group_by, None if report is None else TITLE_COLUMN)
    read = replace(request.read, columns=_given(order.column, group_by), noted=noted)
    reference = None if against is None else (against, replace(request.read, noted=noted))

    with ExitStack() as readable:
        with (
            open_job(data, read, request.resources, against=reference, keep_open=readable) as job,
            request.outputs(job.paths) as outputs,
        ):
            plan = plan_output(clean, job.corpus, outputs) if clean else None
            listing, page = stage_output(outputs, duplicates), stage_output(outputs, report)
            side_outputs = SideOutputs(request, outputs)
            with search(job, request.settings, statistics, order, linking, bool(page)) as found:
                found.catalog.warn_of_repeated_ids()
                removals = Removals.of(found, transitive=linking == "transitive")
                side_outputs.write(found)
                if caution := advice(found, removals):
                    warnings.warn(caution, TwinsiftWarning, stacklevel=2)
                if listing:
                    with stage("Writing duplicates"):
                        write_tables(listing, removals.tables())
                summary = _summary(found, removals) | {"keep": str(order), "linkage": linking}
                if group_by:
                    from twinsift._batch.sources import copying_table

                    summary["group_by"] = copying_table(found.catalog, removals, group_by)
                if plan:
                    added = partial(removals.added_columns, annotate, cluster_size)
                    written = _all_documents if annotate else removals.kept_among
                    columns = added if annotate or cluster_size else None
                    last = not (sample or page)  # Only those two read the work files afterwards.
                    write_output(found, plan, written, columns, last=last, last_of_catalog=last)
                if sample:
                    from twinsift._evaluate.audit import audit as run_audit

                    summary["audit"] = run_audit(found, removals, order, sample)
                if page:
                    from twinsift._report.page import write_report

                    write_report(page, found, removals, summary, caution)
                outputs.publish()
        return DedupResult(summary, removals, job.corpus, readable.pop_all())


def _given(*names: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def _all_documents(first: int, end: int) -> Bools:
    return np.ones(end - first, np.bool_)


def _summary(found: RunResult, removals: Removals) -> dict[str, Any]:
    shared = counts_and_settings(found)
    return {
        "documents": shared["documents"],
        "kept": shared["documents"] - len(removals),
        "removed": len(removals),
        "clusters": removals.clusters,
        "reference_documents": found.catalog.references,
        "removed_by_reference": int(np.count_nonzero(removals.kept < found.catalog.references)),
        "closed_buckets": found.closed_buckets,
        **shared,
    }
