"""Reading articles: one text for the model from title, tags and main text, and any categories."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Unpack

import pyarrow as pa

from twinsift._io.columns.cells import items_in, names_in, to_text
from twinsift._io.columns.python_values import python_values
from twinsift._io.columns.selection import normalise_name
from twinsift._io.corpus import CorpusReader, open_corpus
from twinsift._io.shard import Batch
from twinsift._io.write.outputs import Outputs
from twinsift._io.write.reports import reporting_bad_rows
from twinsift._settings.checks import split_options
from twinsift._settings.read import BaseTextOptions, ReadSettings, read_settings
from twinsift.errors import UsageError

# A word of the title or the tags counts as this many of the main text.
_HEADING_WEIGHT = 3


class ArticleOptions(BaseTextOptions, total=False):
    title: str | None
    tags: str | None
    bad_rows: str | os.PathLike[str] | None


@dataclass(frozen=True)
class ArticleBatch:
    """One or more consecutive articles."""

    ids: list[str]
    texts: list[str]
    labels: list[list[str]]


@dataclass
class Articles:
    """An input, to be read once."""

    reader: CorpusReader
    headings: list[str]
    label: str
    outputs: Outputs
    """Where the job stages its own outputs, so that they appear together with --bad-rows."""

    def batches(self) -> Iterator[ArticleBatch]:
        for placed in self.reader.with_progress("Reading articles"):
            if len(batch := placed.batch):
                yield ArticleBatch(placed.ids.to_pylist(), self._texts(batch), self._labels(batch))

    def _texts(self, batch: Batch) -> list[str]:
        present = (batch.columns[name] for name in self.headings if name in batch.columns)
        columns = (python_values(column) for column in (batch.content["text"], *present))
        return [
            "".join(map(_line, headings)) * _HEADING_WEIGHT + (text or "")
            for text, *headings in zip(*columns, strict=True)
        ]

    def _labels(self, batch: Batch) -> list[list[str]]:
        cells = batch.columns.get(self.label, pa.nulls(len(batch))).to_pylist()
        return [names_in(cell) for cell in cells]


@contextmanager
def open_articles(
    data: object,
    label: str | None = None,
    also_read: Sequence[str] = (),
    **options: Unpack[ArticleOptions],
) -> Iterator[Articles]:
    """Open anything that `open_corpus` takes. No output may replace it, nor any of `also_read`."""
    split_options(options, ArticleOptions)
    settings, headings = _columns(label, options)
    with (
        open_corpus(data, settings, optional=headings) as corpus,
        Outputs([*corpus.paths, *also_read]) as outputs,
    ):
        reader = CorpusReader(corpus)
        with reporting_bad_rows(outputs, options.get("bad_rows") or None, reader.bad_rows):
            yield Articles(reader, headings, label or "", outputs)


def _columns(label: str | None, options: ArticleOptions) -> tuple[ReadSettings, list[str]]:
    """The read settings, and the columns of the title and the tags."""
    named = [name for name in (options.get("title"), options.get("tags")) if name]
    settings = read_settings(
        columns=[*named, label] if label else named,
        skip_bad_rows=bool(options.get("bad_rows")),
        text=options.get("text"),
        id=options.get("id"),
        html=options.get("html"),
        format=options.get("format"),
        encoding=options.get("encoding"),
    )
    answer = normalise_name(label or "")
    if answer in map(normalise_name, (*named, *(settings.text or ["text"]))):
        raise UsageError(
            f"Column {label!r} holds the categories, so the model must not read it as well. "
            "Take it out of --text, --title and --tags."
        )
    headings = [options.get("title") or "title", options.get("tags") or "tags"]
    headings = [name for name in headings if normalise_name(name) != answer]
    # `--text title --text text` is how other commands read a title, so it means the same here.
    body = tuple(
        name for name in settings.text if normalise_name(name) not in map(normalise_name, headings)
    )
    required = (*settings.columns, *(name for name in settings.text if name not in body))
    if body:
        settings = replace(settings, text=body, columns=tuple(dict.fromkeys(required)))
    return settings, headings


def _line(cell: object) -> str:
    """A title or tags as a line of words. A list written into a cell may hold escapes."""
    words = " ".join(filter(None, map(to_text, items_in(cell))))
    return words and words + "\n"
