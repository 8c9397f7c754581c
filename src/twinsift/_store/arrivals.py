"""Arriving documents, made ready for the writer. This is the work that needs no lock."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import xxhash

from twinsift._io.columns import from_strings
from twinsift._io.values import json_default
from twinsift._methods.method import Keys
from twinsift._store.documents import Details, Document
from twinsift._store.matchers import Matchers
from twinsift._store.texts import compress, content_of, encoded_texts
from twinsift.errors import InputError

_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=json_default
)
_SURROGATE = re.compile("[\ud800-\udfff]")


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
    """Compress and sketch the texts. An empty id stands for none."""
    content, encoded = content_of(texts), encoded_texts(texts)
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
    texts = from_strings(each.text for each in documents)
    return prepare(details, texts, False, matchers)


def text_id(text: bytes) -> str:
    """The id of a document that came without one."""
    return xxhash.xxh3_128_hexdigest(text)


def as_json(value: Mapping[str, Any] | Sequence[str]) -> str | None:
    """None for an empty value."""
    if not value:
        return None
    with suppress(TypeError, ValueError, RecursionError):
        return storable(_ENCODER.encode(value))
    try:
        # JSON has no NaN or infinity, and SQLite would refuse to look inside a value with one.
        finite = json.loads(json.dumps(value, default=json_default), parse_constant=_null)
        return storable(_ENCODER.encode(finite))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"A document's metadata cannot be stored as JSON: {error}. Drop or convert that field."
        ) from None


def storable(text: str) -> str:
    """`text` with U+FFFD for half a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _null(_constant: str) -> None:
    return None
