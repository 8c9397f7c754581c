"""Answers to queries, and a short way to them for a few plain documents."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from twinsift._io.limits import MAX_DOCUMENT_BYTES
from twinsift._store.arrivals import text_id
from twinsift._store.search import Hit
from twinsift._store.texts import encoded_texts

_FEW = 64
_LONGEST_PATH = 1024


class Answer(NamedTuple):
    """A queried document and one kept document that it matches."""

    id: str
    match: str
    similarity: float
    method: str
    reason: str
    file: str | None
    row: int


def answers(
    hits: Sequence[Hit],
    ids: Sequence[str | None],
    texts: pa.Array,
    rows: Sequence[int],
    file: str | None = None,
) -> list[Answer]:
    """Name each hit's query. `rows` count from 0."""
    if hits and not all(ids):
        ids = [id or text_id(text) for id, text in zip(ids, encoded_texts(texts), strict=True)]
    return [
        Answer(ids[query] or "", id, similarity, method, reason, file, rows[query] + 1)
        for query, _, id, similarity, method, reason in hits
    ]


def plain_documents(data: Any) -> tuple[list[Any], list[str]] | None:
    """The ids and texts of a short list that needs none of the readers' care, or else None.

    Setting a reader up takes longer than a whole query does.
    """
    if type(data) is not list or not 0 < len(data) <= _FEW:
        return None
    ids, texts = [], []
    for item in data:
        if type(item) is dict and type(item.get("id")) in (str, int):
            id, text = item["id"], item.get("text")
        elif type(item) is dict and len(item) == 1:
            id, text = None, item.get("text")
        elif type(item) is str and not (len(item) < _LONGEST_PATH and os.path.isfile(item)):
            id, text = None, item
        else:
            return None
        if type(text) is not str or 4 * len(text) > MAX_DOCUMENT_BYTES:
            return None
        ids.append(id)
        texts.append(text)
    return ids, texts
