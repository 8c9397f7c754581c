"""A store's own category model: a file in its folder, trained on what moderators decided."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import twinsift
from twinsift._store.db.assignments import Suggestion
from twinsift._store.db.documents import StoredRow
from twinsift._store.engine import Engine
from twinsift.errors import InputError

if TYPE_CHECKING:
    from twinsift._categories.model.classifier import Classifier
    from twinsift._categories.model.training import Model

_READ_AT_ONCE = 1000


class Prediction(NamedTuple):
    """What the model makes of one article."""

    suggestions: list[Suggestion]
    familiar: bool


class StoreModel:
    """The model that a store has at this moment. Without one, nothing is suggested."""

    def __init__(self, engine: Engine) -> None:
        self.stamp = model_stamp(engine)
        self._model = _load(model_path(engine), self.stamp) if self.stamp else None
        self.categories = self._model.categories if self._model else []

    def read(self, articles: Sequence[StoredRow]) -> list[Prediction]:
        if not self._model or not articles:
            return [Prediction([], familiar=False) for _ in articles]
        from twinsift._categories.model.articles import open_articles

        with open_articles(list(map(_row, articles))) as opened:
            best = self._model.suggest([text for batch in opened.batches() for text in batch.texts])
        names = [[self.categories[place] for place in row] for row in best.categories.tolist()]
        automatic = best.automatic(self._model.thresholds).tolist()
        rows = zip(names, best.probabilities.tolist(), automatic, strict=True)
        return [
            Prediction(list(map(Suggestion, *row)), familiar)
            for row, familiar in zip(rows, best.familiar.tolist(), strict=True)
        ]


def model_path(engine: Engine) -> Path:
    return engine.folder / "model.npz"


def model_stamp(engine: Engine) -> int:
    """A hash of the model file, so that a copied store need not be read again; 0 without one."""
    path = model_path(engine)
    try:
        found = path.stat()
        return _hash(path, (found.st_ino, found.st_size, found.st_ctime_ns))
    except FileNotFoundError:
        return 0
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error


def model_saved(engine: Engine) -> float | None:
    """When the model was written, if there is one."""
    try:
        return model_path(engine).stat().st_mtime
    except FileNotFoundError:
        return None


def moderated_articles(engine: Engine) -> Iterator[dict[str, Any]]:
    """Rows to train on: id, title, tags, text and categories."""
    with engine.read() as reader:
        numbers = reader.assignments.choices.articles()
    if not numbers:
        raise InputError(
            f"{engine.folder} has no moderated articles yet. Set categories on the review page "
            f"of `twinsift serve`, or train on a file with --model {model_path(engine)}."
        )
    for start in range(0, len(numbers), _READ_AT_ONCE):
        with engine.read() as reader:
            articles = reader.documents(numbers[start : start + _READ_AT_ONCE])
        yield from ({**_row(a), "categories": a.categories} for a in articles if a.categories)


def train_model(engine: Engine, **options: Any) -> "Classifier":
    """Train a new model on the moderated articles. `categorise_pending` then applies it."""
    model = twinsift.Classifier.train(list(moderated_articles(engine)), **options)
    model.save(model_path(engine))
    return model


def tags_of(article: StoredRow) -> list[str]:
    tags = article.metadata.get("tags")
    return [tag for tag in (tags if isinstance(tags, list) else [tags]) if isinstance(tag, str)]


def _row(article: StoredRow) -> dict[str, Any]:
    title = article.title or ""
    return {"id": article.id, "title": title, "tags": tags_of(article), "text": article.text}


@lru_cache(maxsize=16)
def _hash(path: Path, _version: tuple[int, ...]) -> int:
    with path.open("rb") as file:
        return 1 + int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:7])


@lru_cache(maxsize=1)
def _load(path: Path, _stamp: int) -> "Model":
    from twinsift._categories.model.model_file import read_model

    return read_model(str(path))
