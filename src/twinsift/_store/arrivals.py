"""Arriving documents, made ready for the writer. This is the work that needs no lock."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any

import pyarrow as pa
import xxhash

from twinsift._methods.method import Keys
from twinsift._store.documents import Details, Document
from twinsift._store.matchers import Matchers
from twinsift._store.texts import compress, content_of


@dataclass(frozen=True)
class Arrivals:
    """Consecutive documents. `keys` is what `matchers` make of them, if there were any yet."""

    details: Sequence[Details]
    content: pa.RecordBatch
    texts: Sequence[bytes]
    bodies: Sequence[bytes]
    integer_ids: bool
    matchers: Matchers | None
    keys: Sequence[Keys]


def prepare(
    details: Sequence[Details], texts: pa.Array, integer_ids: bool, matchers: Matchers | None
) -> Arrivals:
    """Compress and sketch the texts, which hold no null. An empty id stands for none."""
    content, encoded = content_of(texts), texts.view(pa.large_binary()).to_pylist()
    named = [
        row if row.id else row._replace(id=text_id(text))
        for row, text in zip(details, encoded, strict=True)
    ]
    integer_ids = integer_ids and all(row.id for row in details)
    keys = matchers.keys(content) if matchers else []
    return Arrivals(named, content, encoded, compress(encoded), integer_ids, matchers, keys)


def prepare_documents(documents: Sequence[Document], matchers: Matchers | None) -> Arrivals:
    details = [
        Details(
            id=each.id or "",
            title=each.title,
            url=each.url,
            source=each.source,
            published=each.published,
            categories=as_json(list(each.categories)),
            metadata=as_json(dict(each.metadata)),
            file=None,
            row=None,
        )
        for each in documents
    ]
    texts = pa.array([each.text for each in documents], pa.large_string())
    return prepare(details, texts, False, matchers)


def text_id(text: bytes) -> str:
    """The id of a document that came without one."""
    return xxhash.xxh3_128_hexdigest(text)


def _plain(value: Any) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain)


def as_json(value: Mapping[str, Any] | Sequence[str]) -> str | None:
    """None for an empty value. Dates become ISO 8601, bytes Base64, and other types text."""
    return _ENCODER.encode(value) if value else None
