"""Warnings about a result that looks wrong, each with its remedy.

A warning must be sure, so copies are never suspect for being many. No check reads more than a
fixed amount of text again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, Bools, offsets_of
from twinsift._batch.kept_apart import guarded_pairs
from twinsift._batch.pipeline import RunResult
from twinsift._batch.removals import Removals
from twinsift._methods.registry import build_method
from twinsift._settings.read import guarded_name
from twinsift._text.dates import parse_time
from twinsift._text.numbers import number_sets
from twinsift._text.shingles import shingle_hashes

T = TypeVar("T")

_ROWS_FOR_EACH_LABEL, _LABEL_BYTES = 20, 48
_LEAST_CLUSTER = 15
_SUSPECT_SHARE = 1 / 5
_EXAMINED_CLUSTERS = 3
_SAMPLED_DOCUMENTS = 40
_LONGEST_BYTES = 200_000
_OWN_PASSAGE_WORDS = 5
_OWN_NUMBERS = 2


def advice(found: RunResult, removals: Removals) -> str | None:
    """The first cause that fits, since fixing it changes all that follows."""
    return (
        _mostly_empty(found)
        or _labels(found, removals)
        or _markup(found)
        or _unread_dates(found, removals)
        or _template(found, removals)
    )


def _mostly_empty(found: RunResult) -> str | None:
    empty, documents = found.catalog.total("empty"), found.catalog.total("documents")
    if 2 * empty <= documents or found.job.read.content != "text":
        return None
    columns = " or ".join(map(repr, found.job.read.text or ["text"]))
    return (
        f"{empty:,} of {documents:,} documents have no words in {columns}, so they were kept "
        "without being compared. If their text is in another column, name it with --text."
    )


def _labels(found: RunResult, removals: Removals) -> str | None:
    """--text names a column of a few short values, such as a section."""
    named, documents = found.job.read.text, found.catalog.total("documents")
    kept = documents - len(removals)
    if named in ((), ("text",)) or not 1 < kept <= documents // _ROWS_FOR_EACH_LABEL:
        return None
    if found.job.read.content != "text" or found.catalog.column("sizes").max() > _LABEL_BYTES:
        return None
    return (
        f"Only {kept:,} of {documents:,} documents were kept, because "
        f"{' with '.join(map(repr, named))} holds a few short values, like labels. "
        "If the text is in another column, name it with --text."
    )


def _markup(found: RunResult) -> str | None:
    catalog = found.catalog
    shards = (work.stats for work in catalog.sketched[catalog.reference_shards :])
    pages = sum(stats["documents"] for stats in shards if stats.get("web_pages"))
    settings = found.method.settings
    # Exact copies of pages, and pages as source code, are compared whole on purpose.
    deliberate = settings.method == "exact" or settings.normalise == "symbols"
    if 2 * pages <= catalog.total("documents") or found.job.read.html or deliberate:
        return None
    return (
        "The texts are web pages, so their tags, scripts and menus were compared too. "
        "Add --html to compare the main text of each page."
    )


def _unread_dates(found: RunResult, removals: Removals) -> str | None:
    """--same-article does without a date that it cannot read. --within has its own warning."""
    settings = found.method.settings
    if not settings.same_article or settings.within:
        return None
    judged = np.sort(np.concatenate([removals.document, guarded_pairs(found).document]))
    judged = judged[found.catalog.column("sizes")[judged] <= _LONGEST_BYTES]
    if not len(judged):
        return None
    content, names = found.contents(np.unique(_sample(judged))), settings.date_columns
    for values in zip(*(content[guarded_name(name)].to_pylist() for name in names), strict=True):
        given = [
            (n, value) for n, value in zip(names, values, strict=True) if (value or "").strip()
        ]
        if given and all(parse_time(value) is None for _, value in given):
            return (
                f"A date in {given[0][0]!r} cannot be read, as with {given[0][1][:40]!r}, so "
                "--same-article took such documents as undated. Give the year, month and day in "
                "full, as in 2024-03-04, or name another column with --date."
            )
    return None


def _template(found: RunResult, removals: Removals) -> str | None:
    """Large clusters whose members each say something that the others do not."""
    if found.job.read.content != "text" or not found.method.settings.confirm:
        return None
    inexact = removals.similarity < 1
    kept, counts = np.unique(removals.kept[inexact], return_counts=True)
    large = np.flatnonzero(counts >= _LEAST_CLUSTER)
    documents = found.catalog.total("documents")
    if counts[large].sum() <= _SUSPECT_SHARE * documents:
        return None
    sizes = found.catalog.column("sizes")
    for cluster in kept[large[(-counts[large]).argsort(kind="stable")][:_EXAMINED_CLUSTERS]]:
        members = removals.kept == cluster
        readable = removals.document[members & inexact]
        readable = readable[sizes[readable] <= _LONGEST_BYTES]
        if len(readable) >= _LEAST_CLUSTER and (cause := _cause(found, _sample(readable))):
            name = removals.labels.of(np.array([cluster], np.int32))[0][0].as_py()
            return (
                f"{np.count_nonzero(members):,} of {documents:,} documents were removed as "
                f"duplicates of one, {str(name)[:60]!r}, but {cause}"
            )
    return None


def _sample(documents: I32) -> I32:
    """A fixed random sample, since evenly spaced rows could all be of one kind."""
    chosen = np.random.RandomState(0).randint(len(documents), size=_SAMPLED_DOCUMENTS)
    return documents if len(documents) <= _SAMPLED_DOCUMENTS else documents[np.unique(chosen)]


def _cause(found: RunResult, documents: I32) -> str | None:
    content = found.contents(documents)
    texts = content.column("text").unique()
    if len(texts) < _LEAST_CLUSTER // 2:
        return None
    if _most(_has_own_passage(texts, found.method.settings.normalise)):
        cause = "each has a passage of its own inside a shared template. If they are different"
        if _apart_without_boilerplate(found, texts):
            return f"{cause} documents, add --ignore-boilerplate."
        if found.method.rule.directional:
            # Papers add lines of their own to agency copy, and such a method is meant to allow it.
            return None
        return f"{cause} documents, raise --threshold, or first run `twinsift strip` on them."
    if not found.method.settings.same_numbers and _most(_has_own_numbers(texts)):
        return (
            "they give different figures in a shared template. "
            "If they are different reports, add --same-numbers."
        )
    return None


def _most(flags: Bools) -> bool:
    return 2 * int(flags.sum()) > len(flags)


def _has_own_passage(texts: pa.Array, normalise: str) -> Bools:
    """Edits to a copy are scattered words. A passage is a run of word pairs that no other has."""
    offsets, pairs = shingle_hashes(texts, "word", 2, normalise)
    owners = np.arange(len(texts)).repeat(np.diff(offsets))
    _, firsts, kinds = np.unique(pairs, return_index=True, return_inverse=True)
    shared = np.bincount(kinds, owners != owners[firsts][kinds])[kinds] > 0
    before, run = offsets_of(~shared), _OWN_PASSAGE_WORDS + 1
    ends = np.flatnonzero(before[run:] - before[:-run] == run) + run - 1
    holders = owners[ends][owners[ends] == owners[ends - run + 1]]
    return np.isin(np.arange(len(texts)), holders)


def _has_own_numbers(texts: pa.Array) -> Bools:
    """Whether each text and the one before it both have numbers that the other lacks."""
    offsets, hashes = number_sets(texts)
    numbers = [set(own.tolist()) for own in np.split(hashes, offsets[1:-1])]
    own = [min(len(a - b), len(b - a)) for a, b in zip(numbers[1:], numbers, strict=False)]
    return np.array(own) >= _OWN_NUMBERS


def _apart_without_boilerplate(found: RunResult, texts: pa.Array) -> bool:
    """Try the remedy on the sample, since it does nothing for a template with short passages."""
    from twinsift._methods.boilerplate import learn_boilerplate

    settings, content = found.method.settings, pa.RecordBatch.from_arrays([texts], ["text"])
    if settings.ignore_boilerplate:
        return False

    def scan(name: str, task: Callable[[Iterator[pa.RecordBatch]], T]) -> Iterator[T]:
        yield task(iter([content]))

    statistics = found.statistics | {"boilerplate": learn_boilerplate(scan, settings.normalise)}
    method = build_method(replace(settings, ignore_boilerplate=True), statistics)
    later = np.arange(1, len(texts))
    scores = method.score(method.features(content), later - 1, later)
    return _most(scores.similarity < settings.threshold)
