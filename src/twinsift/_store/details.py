"""Sorting the fields of a user's row into a document's details."""

import functools
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from twinsift._io.fields import Wanted, loosely, record_fields
from twinsift._io.names import names_in
from twinsift._settings.read import ReadSettings
from twinsift._store.arrivals import as_json, storable
from twinsift._store.documents import Details

_TEXT_FIELDS = ("title", "url", "source")
_NAMED_FIELDS = (*_TEXT_FIELDS, "published", "categories", "metadata")
_CONSUMED = "consumed"


class DetailSorter:
    """A field with a known name and a fitting value gets its own column. The rest is metadata."""

    def __init__(self, settings: ReadSettings) -> None:
        self._wanted = Wanted.of(settings)
        self._roles = functools.lru_cache(256)(self._find_roles)

    def details(
        self, record: Mapping[str, Any], id: str | None, file: str | None, row: int | None
    ) -> Details:
        own: dict[str, Any] = {}
        metadata: dict[str, Any] = {}
        for (name, value), role in zip(record.items(), self._roles(tuple(record)), strict=True):
            if role == _CONSUMED or value is None:
                continue
            if role and role not in own and (fitted := _fitted(role, value)) is not None:
                own[role] = fitted
                # A time also stays as it was written, with its zone.
                if role != "published":
                    continue
            metadata[str(name)] = value
        if "metadata" in own:
            clash = not metadata.keys().isdisjoint(own["metadata"].keys() - {"published"})
            metadata |= {"metadata": own["metadata"]} if clash else own["metadata"]
        return Details(
            id or "",
            own.get("title"),
            own.get("url"),
            own.get("source"),
            own.get("published"),
            own.get("categories") or None,
            as_json(metadata),
            file,
            row,
        )

    def _find_roles(self, names: tuple[str, ...]) -> list[str | None]:
        paths = self._wanted.find(dict.fromkeys(names), record_fields)
        consumed = {path[0] for path in paths.values()}
        return [
            role
            if (role := loosely(str(name))) in _NAMED_FIELDS
            else _CONSUMED
            if name in consumed
            else None
            for name in names
        ]


def iso_time(seconds: float | None) -> str | None:
    """A stored time as outputs show it."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _fitted(role: str, value: Any) -> Any:
    """The value for a column, or None where it does not fit."""
    if role in _TEXT_FIELDS:
        return storable(value) if isinstance(value, str) else None
    if role == "published":
        return _seconds(value)
    with suppress(ValueError, RecursionError):
        if role == "categories":
            return as_json(names_in(value)) or ""
        # An export holds its metadata as JSON text.
        value = json.loads(value) if isinstance(value, str) else value
        return value if isinstance(value, dict) else None
    return None


def _seconds(value: Any) -> float | None:
    """A date or time, in ISO 8601 or as feeds write it. One without a zone is UTC."""
    if isinstance(value, str | date):
        for parse in (datetime.fromisoformat, parsedate_to_datetime):
            with suppress(ValueError, OverflowError):
                moment = parse(str(value).strip())
                return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    return None
