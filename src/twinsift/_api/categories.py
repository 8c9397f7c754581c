"""The category commands' view of a store: as articles to read, and as a place for a model."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

from twinsift._categories.model import jobs
from twinsift._categories.model.articles import ArticleOptions, Articles, open_articles
from twinsift._categories.model.model_file import read_model, write_model
from twinsift._categories.model.settings import TrainSettings
from twinsift._categories.model.training import Model
from twinsift._io.files.locations import Location, absolute
from twinsift._store.db.database import DATABASE_NAME
from twinsift.errors import InputError, UsageError

# A job on files alone has no use for the store's engine, which is slow to import.


def is_store(name: str) -> bool:
    return os.path.isfile(os.path.join(absolute(name), DATABASE_NAME))


def has_model(name: str) -> bool:
    """Whether `name` is a store with a model."""
    return is_store(name) and os.path.exists(_model_file(name))


@contextmanager
def open_inputs(
    inputs: Sequence[str],
    label: str | None,
    also_read: Sequence[str] = (),
    **options: Unpack[ArticleOptions],
) -> Iterator[Articles]:
    """Open files. Where categories are wanted, a store gives its moderated articles."""
    data: list[Any] = [Location(name) for name in inputs]
    if store := next(filter(is_store, inputs), None):
        data = _moderated(store, len(inputs), label)
    with open_articles(data, label, also_read, **options) as articles:
        yield articles


def train_into(
    target: str,
    inputs: Sequence[str],
    label: str,
    settings: TrainSettings,
    **options: Unpack[ArticleOptions],
) -> dict[str, Any]:
    """Train and save a model, and return its summary. A store applies its new model at once."""
    with open_inputs(inputs, label, **options) as articles:
        destination = articles.outputs.stage(_model_file(target))
        model = jobs.train(articles, settings)
        write_model(model, destination)
    if is_store(target):
        from twinsift._categories.assign import categorise_pending
        from twinsift._store.engine import Engine

        with Engine(target) as engine:
            categorise_pending(engine)
    return jobs.summary(model) | {"bad_rows": len(articles.reader.bad_rows)}


def load_model(name: str) -> Model:
    """The model in a file, or in a store."""
    file = _model_file(name)
    if file != name and not os.path.exists(file):
        raise InputError(f"{name} has no model yet. Train one: twinsift categories train {name}")
    return read_model(file)


def _model_file(name: str) -> str:
    if not is_store(name):
        return name
    from twinsift._categories.store_model import model_path
    from twinsift._store.engine import Engine

    with Engine(name) as engine:
        return os.fspath(model_path(engine))


def _moderated(store: str, inputs: int, label: str | None) -> list[dict[str, Any]]:
    from twinsift._categories.store_model import moderated_articles
    from twinsift._store.engine import Engine

    if inputs > 1 or label is None:
        raise UsageError(
            f"{store} is a store, which only train and evaluate read, and as their one input. "
            f"Make a file of it with: twinsift store export {store} -o FILE"
        )
    with Engine(store) as engine:
        return list(moderated_articles(engine))
