"""Train, suggest and evaluate over an opened input. `Classifier` and the commands share these."""

import itertools
import logging
import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import Bools, offsets_of
from twinsift._categories.model.articles import Articles
from twinsift._categories.model.decisions import SUGGESTIONS, Suggestions
from twinsift._categories.model.features import Topics
from twinsift._categories.model.labels import (
    categories_of,
    refuse_too_many,
    truth_of,
    warn_of_duplicate_categories,
)
from twinsift._categories.model.metrics import measure
from twinsift._categories.model.settings import TOPIC_WORDS, TrainSettings
from twinsift._categories.model.training import Model, train_model
from twinsift._settings.checks import whole_number
from twinsift.errors import InputError, TwinsiftWarning, UsageError

_log = logging.getLogger("twinsift")


def train(articles: Articles, settings: TrainSettings) -> Model:
    rows = [
        (text, frozenset(names))
        for batch in articles.batches()
        for text, names in zip(batch.texts, batch.labels, strict=True)
    ]
    labelled = [(text, names) for text, names in rows if names]
    # A duplicate would test a classifier that had seen the same text, and make it look too good.
    distinct = list(dict.fromkeys(labelled))
    _note_left_out(len(rows) - len(labelled), "they have no category")
    _note_left_out(len(labelled) - len(distinct), "they are duplicates")
    labels = [list(names) for _, names in distinct]
    categories = categories_of(labels, articles.label)
    truth = truth_of(labels, categories)
    warn_of_duplicate_categories(truth, categories)
    return train_model([text for text, _ in distinct], truth, categories, settings)


def suggest(model: Model, articles: Articles) -> pa.Table:
    ids: list[str] = []
    parts = []
    for batch in articles.batches():
        parts.append(model.suggest(batch.texts))
        ids += batch.ids
    best = _joined(parts, model)
    shown = pa.array(ids, pa.string())
    names = pa.array(model.categories).take(best.categories.ravel())
    every = np.ones(best.categories.shape, np.bool_)
    return pa.table(
        {
            "id": shown.cast(pa.int64()) if articles.reader.integer_ids else shown,
            "categories": _lists(names, every),
            "probabilities": _lists(pa.array(best.probabilities.ravel()), every),
            "automatic": _lists(names, best.automatic(model.thresholds)),
        }
    )


def evaluate(model: Model, articles: Articles) -> dict[str, Any]:
    labels: list[list[str]] = []
    parts, unlabelled = [], 0
    for batch in articles.batches():
        if texts := list(itertools.compress(batch.texts, batch.labels)):
            parts.append(model.suggest(texts))
            labels += filter(None, batch.labels)
        unlabelled += len(batch.texts) - len(texts)
    if not labels:
        raise InputError(f"No article has a category in {articles.label!r}. Check --label.")
    _note_left_out(unlabelled, "they have no category")
    unknown = sorted({name for names in labels for name in names}.difference(model.categories))
    if unknown:
        listed = ", ".join(map(repr, unknown[:5])) + (", ..." if len(unknown) > 5 else "")
        message = f"The model was not trained on {listed}, so their articles count as missed."
        warnings.warn(message, TwinsiftWarning, stacklevel=3)
    refuse_too_many(len(unknown), articles.label)
    names = [*model.categories, *unknown]
    return measure(_joined(parts, model), truth_of(labels, names), names, model.thresholds)


def topics(model: Model, top: int) -> pa.Table:
    top = whole_number("top", top, 1, TOPIC_WORDS)
    if not isinstance(model.features, Topics):
        raise UsageError("This model has no topics. Train one with --features lda.")
    sizes = model.features.components.sum(axis=1)
    order = np.argsort(-sizes, kind="stable")
    return pa.table(
        {
            "topic": np.arange(1, len(order) + 1),
            "share": sizes[order] / sizes.sum(),
            "category": pa.array(model.categories).take(model.linear.weights.argmax(axis=1)[order]),
            "words": model.features.words[order, :top].tolist(),
        }
    )


def summary(model: Model) -> dict[str, Any]:
    """The settings, and how the model did on held-out training articles."""
    found = len(model.features.components) if isinstance(model.features, Topics) else None
    return asdict(model.settings) | {"topics": found} | model.held_out


def _joined(parts: list[Suggestions], model: Model) -> Suggestions:
    shape = 0, min(SUGGESTIONS, len(model.categories))
    parts = parts or [Suggestions(np.empty(shape, np.int64), np.empty(shape), np.empty(0, bool))]
    return Suggestions(
        np.concatenate([part.categories for part in parts]),
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate([part.familiar for part in parts]),
    )


def _lists(values: pa.Array, chosen: Bools) -> pa.Array:
    """A list for each row of `chosen`, which has a cell for each of `values`."""
    offsets = offsets_of(chosen.sum(axis=1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values.filter(chosen.ravel()))


def _note_left_out(count: int, reason: str) -> None:
    if count:
        _log.info(f"Articles left out because {reason}: {count:,}")
