"""`twinsift.strip`."""

import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, fields, replace
from typing import Any, Unpack

from twinsift._api.outputs import check_report, output_request, stage_output, write_bad_rows
from twinsift._api.request import TextJobOptions, TextRequest
from twinsift._api.strip_result import StripResult
from twinsift._batch.job import open_job
from twinsift._batch.stages.write import write_output
from twinsift._batch.strip.listing import CutList
from twinsift._batch.strip.pipeline import StripRun, find_cuts
from twinsift._io.files.locations import FilePath
from twinsift._io.write.plan import plan_output
from twinsift._io.write.reports import write_tables
from twinsift._io.write.writers import check_format
from twinsift._methods.repeats import StripSettings, strip_settings
from twinsift._progress import stage
from twinsift.errors import UsageError


def strip(
    data: Any,
    *,
    output: FilePath | None = None,
    cuts: FilePath | None = None,
    unit: str | None = None,
    min_words: int | None = None,
    min_documents: int | None = None,
    cut_first: bool = False,
    drop_below: int | None = None,
    normalise: str | None = None,
    output_format: str | None = None,
    compression_level: int | None = None,
    report: FilePath | None = None,
    **options: Unpack[TextJobOptions],
) -> StripResult:
    """Cut the text that already appears in an earlier document, and say where it appears.

    `data` is paths, strings, dicts or a data frame. The options are those of the command, with
    underscores. Every run of `min_words` tokens (50) is compared, or with `unit="line"` every
    line. Time is linear in the input, texts are not held in memory, and the result does not depend
    on workers or memory.

    Raises `UsageError` for a wrong option, `InputError` for unreadable data and `ResourceError`
    for a lack of disk or memory. No output appears unless all do.

    >>> texts = ["We use cookies. Rain.", "Snow. We use cookies."]
    >>> result = strip(texts, min_words=3, drop_below=1)
    >>> result.kept["text"].to_pylist()
    ['We use cookies. Rain.', 'Snow.']
    >>> result.cuts.select(["id", "start", "end", "source_id"]).to_pylist()
    [{'id': 1, 'start': 5, 'end': 21, 'source_id': 0}]
    """
    named = {
        "output": output,
        "cuts": cuts,
        "unit": unit,
        "min_words": min_words,
        "min_documents": min_documents,
        "cut_first": cut_first,
        "drop_below": drop_below,
        "normalise": normalise,
        "output_format": output_format,
        "compression_level": compression_level,
        "report": report,
    }
    with ExitStack() as readable:
        with _stripped(data, {**named, **options}, readable) as (run, listed):
            assert listed
            result = StripResult(_summary(run), run, listed)
        weakref.finalize(result, readable.pop_all().close)  # `kept` reads the input again.
        return result


def strip_files(data: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """`strip` for the command, which needs only the summary, and lists cuts only if asked to."""
    with _stripped(data, options, None) as (run, _):
        return _summary(run)


@contextmanager
def _stripped(
    data: Any, options: Mapping[str, Any], readable: ExitStack | None
) -> Iterator[tuple[StripRun, CutList | None]]:
    given = dict(options)
    settings = strip_settings(
        **{field.name: given.pop(field.name) for field in fields(StripSettings)}
    )
    shape = [given.pop(name) for name in ("output", "output_format", "compression_level")]
    cuts, report = given.pop("cuts"), given.pop("report")
    request, clean = TextRequest.of(given), output_request(*shape)
    if cuts is not None:
        check_format(cuts)
    check_report(report)
    if request.read.html and len(request.read.text) > 1:
        raise UsageError("With --html, strip puts the main text in one column. Name only that one.")

    with (
        open_job(data, request.read, request.resources, keep_open=readable) as job,
        request.outputs(job.paths) as outputs,
    ):
        plan = clean and plan_output(replace(clean, cuts_text=True), job.corpus, outputs)
        listing, page, bad_rows = (
            stage_output(outputs, p) for p in (cuts, report, request.bad_rows)
        )
        with find_cuts(job, settings) as run:
            run.catalog.warn_of_repeated_ids()
            write_bad_rows(bad_rows, run.catalog)
            listed = CutList.of(run) if readable or listing or page else None
            if listed and listing:
                with stage("Writing cuts"):
                    write_tables(listing, listed.tables())
            if listed and page:
                from twinsift._report.repeats import write_strip_report

                write_strip_report(page, run, listed, _summary(run))
            if plan:
                write_output(run, plan, run.kept_among, None, last=True, deletions=run.deletions)
            yield run, listed
            outputs.publish()


def _summary(run: StripRun) -> dict[str, Any]:
    documents, characters = run.catalog.documents, run.catalog.total("characters")
    return {
        "documents": documents,
        "kept": documents - run.total("dropped"),
        "dropped": run.total("dropped"),
        "documents_cut": run.total("documents_cut"),
        "characters": characters,
        "characters_cut": run.total("characters_cut"),
        "share_cut": run.total("characters_cut") / max(characters, 1),
        "bad_rows": run.catalog.total("bad_rows"),
        **asdict(run.settings),
    }
