"""`twinsift.decontaminate`."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from twinsift._api.outputs import output_request, stage_output, write_bad_rows
from twinsift._api.request import TextJobOptions, TextRequest
from twinsift._arrays import Bools
from twinsift._arrow import from_numpy
from twinsift._batch.job import open_job, refuse_overlap
from twinsift._batch.leaks import LeakRun, Leaks, search_leaks
from twinsift._batch.stages.write import write_output
from twinsift._io.benchmarks import read_benchmarks
from twinsift._io.files.locations import FilePath
from twinsift._io.write.kept_rows import KeptRows, select_rows
from twinsift._io.write.plan import plan_output
from twinsift._io.write.reports import write_tables
from twinsift._io.write.writers import check_format
from twinsift._methods.specs import NORMALISATIONS
from twinsift._progress import stage
from twinsift._settings.checks import one_of, share

_THRESHOLD = 0.7


class DecontaminateResult:
    """What one run found. Tables are Arrow's, and are built when first asked for."""

    def __init__(self, summary: dict[str, Any], run: LeakRun, readable: ExitStack) -> None:
        self.summary = summary
        """The counts and settings, as `decontaminate --json` prints them."""
        self._leaks, self._shards = run.leaks, run.job.corpus.shards
        self._firsts = run.catalog.firsts[run.catalog.cuts].tolist()
        weakref.finalize(self, readable.close)

    @cached_property
    def kept(self) -> pa.Table:
        """The kept rows with all their columns, in order. Input files are read again for this."""
        masks = (self.mask[first:end] for first, end in pairwise(self._firsts))
        return select_rows(list(map(KeptRows, self._shards, masks)))

    @cached_property
    def hits(self) -> pa.Table:
        """A row for each item in each document: where it appears, and the share of it found."""
        return pa.concat_tables(self._leaks.tables())

    @cached_property
    def mask(self) -> Bools:
        """True for each kept document, so that `frame[result.mask]` keeps a frame's own types."""
        return self._leaks.kept_among(0, self._firsts[-1])

    def __repr__(self) -> str:
        counts = "{documents:,} documents, {kept:,} kept, {removed:,} removed"
        return f"<DecontaminateResult: {counts.format(**self.summary)}>"


def decontaminate(
    data: Any,
    *,
    benchmark: Any,
    benchmark_text: str | Sequence[str] | None = None,
    output: FilePath | None = None,
    hits: FilePath | None = None,
    threshold: float | None = None,
    normalise: str | None = None,
    output_format: str | None = None,
    compression_level: int | None = None,
    **options: Unpack[TextJobOptions],
) -> DecontaminateResult:
    """Remove the documents that contain an item of a benchmark, or most of one, and no others.

    `data` and `benchmark` are paths, strings, dicts or a data frame. The options are those of the
    command, with underscores. Each benchmark file is read by those columns of `benchmark_text` that
    it has, the question first. Case, spacing and punctuation do not matter, and an item of 8 tokens
    or more that is there whole is always found. The benchmarks are held in memory, and `data` is
    searched in one pass.

    Raises `UsageError` for a wrong option, `InputError` for unreadable data and `ResourceError`
    for a lack of disk or memory. No output appears unless all do.

    >>> question = "Which gas do green plants take in by day?"
    >>> result = decontaminate(["Rain in Oslo.", f"Quiz: {question.upper()}"], benchmark=[question])
    >>> result.hits.select(["id", "start", "end", "similarity"]).to_pylist()
    [{'id': 1, 'start': 6, 'end': 46, 'similarity': 1.0}]
    """
    request = TextRequest.of(options)
    least = _THRESHOLD if threshold is None else share("threshold", threshold)
    normalise = one_of("normalise", normalise or "standard", *NORMALISATIONS)
    clean = output_request(output, output_format, compression_level)
    if hits is not None:
        check_format(hits)
    columns = [benchmark_text] if isinstance(benchmark_text, str) else benchmark_text or ()
    with stage("Reading benchmarks"):
        how = request.read.encoding, request.resources.work_dir
        benchmarks = read_benchmarks(benchmark, columns, *how)

    with ExitStack() as readable:
        with (
            open_job(data, request.read, request.resources, keep_open=readable) as job,
            request.outputs([*job.paths, *benchmarks.paths]) as outputs,
        ):
            refuse_overlap(job.paths, benchmarks.paths, "--benchmark")
            plan = plan_output(clean, job.corpus, outputs) if clean else None
            listing, bad_rows = stage_output(outputs, hits), stage_output(outputs, request.bad_rows)
            with search_leaks(job, benchmarks, least, normalise, rereads=bool(plan)) as run:
                run.catalog.warn_of_repeated_ids()
                write_bad_rows(bad_rows, run.catalog)
                if listing:
                    with stage("Writing hits"):
                        write_tables(listing, run.leaks.tables())
                if plan:
                    write_output(run, plan, run.leaks.kept_among, None, last=True)
                outputs.publish()
        return DecontaminateResult(_summary(run, least, normalise), run, readable.pop_all())


def _summary(run: LeakRun, threshold: float, normalise: str) -> dict[str, Any]:
    documents, removed = run.catalog.documents, len(run.leaks.documents)
    benchmarks = list(_benchmark_summaries(run.leaks))
    return {
        "documents": documents,
        "kept": documents - removed,
        "removed": removed,
        "bad_rows": run.catalog.total("bad_rows"),
        "hits": len(run.leaks.hits.item),
        **{key: sum(one[key] for one in benchmarks) for key in ("items", "leaked", "unchecked")},
        "threshold": threshold,
        "normalise": normalise,
        "benchmarks": benchmarks,
    }


def _benchmark_summaries(leaks: Leaks) -> Iterator[dict[str, Any]]:
    benchmarks, hits = leaks.benchmarks, leaks.hits
    leaked, whole = np.zeros((2, len(benchmarks.ids)), np.bool_)
    leaked[hits.item] = whole[hits.item[hits.similarity == 1]] = True
    for at, (first, end) in enumerate(pairwise(benchmarks.offsets.tolist())):
        unchecked = first + np.flatnonzero(~leaks.checked[first:end])
        yield {
            "file": benchmarks.names[at],
            "columns": benchmarks.columns[at],
            "items": end - first,
            "leaked": int(leaked[first:end].sum()),
            "leaked_whole": int(whole[first:end].sum()),
            "unchecked": len(unchecked),
            "unchecked_ids": benchmarks.ids.take(from_numpy(unchecked)).to_pylist(),
        }
