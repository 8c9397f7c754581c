"""Documents as they go into a store and come out of it."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, NamedTuple

from twinsift._arrays import I64
from twinsift._store.db.assignments import AssignmentTables
from twinsift._store.db.database import AMONG, execute_values, json_array, scalar
from twinsift._store.db.texts import read_texts
from twinsift.errors import InputError


class NotFoundError(InputError):
    """The store holds nothing by that name."""


class ConflictError(InputError):
    """The store already holds something else by that name."""


@dataclass(frozen=True, kw_only=True)
class NewDocument:
    """A document to add. Without an id it gets a hash of its text."""

    text: str
    id: str | None = None
    title: str | None = None
    url: str | None = None
    source: str | None = None
    published: float | None = None
    """Seconds since 1970, UTC."""
    categories: Sequence[str] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)


class Details(NamedTuple):
    """The columns that a document brings with it, in the form that SQLite holds."""

    id: str
    title: str | None
    url: str | None
    source: str | None
    published: float | None
    categories: str | None
    metadata: str | None
    file: str | None
    row: int | None

    @property
    def characters(self) -> int:
        """Of the columns that can be long."""
        long = (self.title, self.url, self.source, self.categories, self.metadata)
        return sum(map(len, filter(None, long)))


class StoredRow(NamedTuple):
    """A stored document, with its verdict."""

    number: int
    id: str
    text: str
    title: str | None
    url: str | None
    source: str | None
    published: float | None
    categories: list[str]
    metadata: dict[str, Any]
    added: float
    duplicate_of: str | None
    similarity: float | None
    method: str | None
    reason: str | None


class AddResult(NamedTuple):
    """What became of an arriving document. The fields from `duplicate_of` are a duplicate's."""

    number: int
    id: str
    status: str
    """added, updated or unchanged."""
    file: str | None = None
    row: int | None = None
    duplicate_of: str | None = None
    similarity: float | None = None
    method: str | None = None
    reason: str | None = None
    duplicate_of_file: str | None = None
    duplicate_of_row: int | None = None


_MOST_DOCUMENTS = 2**32 - 1


def numbers_by_id(db: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The numbers of those ids that are stored."""
    sql = "SELECT id, number FROM (VALUES {}) CROSS JOIN documents ON id = column1"
    return dict(execute_values(db, sql, [(id,) for id in ids]))


def ids_by_number(db: Connection, numbers: I64 | Sequence[int]) -> dict[int, str]:
    sql = "SELECT number, documents.id FROM json_each(?) CROSS JOIN documents ON number = value"
    return dict(db.execute(sql, (json_array(numbers),)))


def shown_verdicts(
    db: Connection, numbers: Sequence[int]
) -> dict[int, tuple[str, int | None, str | None]]:
    """Each document's id, the number of the one that it duplicates, and the reason."""
    sql = """SELECT number, documents.id, duplicate_of, reason
             FROM json_each(?) CROSS JOIN documents ON number = value"""
    return {row[0]: row[1:] for row in db.execute(sql, (json_array(numbers),))}


def read_documents(db: Connection, numbers: I64 | Sequence[int]) -> list[StoredRow]:
    """In the order asked, without those that are not stored."""
    rows = db.execute(
        """SELECT d.number, d.id, d.title, d.url, d.source, d.published, d.categories, d.metadata,
                  d.added, kept.id, d.similarity, d.method, d.reason
           FROM json_each(?) CROSS JOIN documents AS d ON d.number = value
           LEFT JOIN documents AS kept ON kept.number = d.duplicate_of""",
        (json_array(numbers),),
    ).fetchall()
    texts = read_texts(db, [row[0] for row in rows]).to_pylist()
    return [
        StoredRow._make(
            (*row[:2], text, *row[2:6], _parsed(row[6], []), _parsed(row[7], {}), *row[8:])
        )
        for row, text in zip(rows, texts, strict=True)
    ]


def read_verdicts(db: Connection, numbers: Sequence[int]) -> dict[int, tuple[Any, ...]]:
    """For those that are duplicates: the fields of `AddResult` from `duplicate_of` on."""
    rows = db.execute(
        f"""SELECT d.number, kept.id, d.similarity, d.method, d.reason, files.name, kept.row
            FROM documents AS d CROSS JOIN documents AS kept ON kept.number = d.duplicate_of
            LEFT JOIN files ON files.number = kept.file WHERE d.number {AMONG}""",
        (json_array(numbers),),
    )
    return {row[0]: row[1:] for row in rows}


def insert_documents(
    db: Connection, details: Sequence[Details], sizes: Sequence[int], bodies: Sequence[bytes]
) -> range:
    """Store documents that have no verdict yet, and return their numbers."""
    first = (scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'documents'") or 0) + 1
    numbers = range(first, first + len(details))
    if numbers.stop > _MOST_DOCUMENTS:
        raise InputError(
            f"At most {_MOST_DOCUMENTS:,} documents can ever be added to a store. Make a new one."
        )
    files, now = _file_numbers(db, details), time.time()
    execute_values(
        db,
        """INSERT INTO documents
           (number, id, title, url, source, published, categories, metadata, file, row, added, size)
           VALUES {}""",
        [
            (number, *row[:7], files[row.file], row.row, now, size)
            for number, row, size in zip(numbers, details, sizes, strict=True)
        ],
    )
    execute_values(db, "INSERT INTO texts VALUES {}", list(zip(numbers, bodies, strict=True)))
    return numbers


def replace_document(db: Connection, number: int, row: Details, size: int, body: bytes) -> None:
    """Give a stored document a new text and details. It counts as added now.

    Its categories stay unless it brings others, and a moderator's stay even then.
    """
    file = _file_numbers(db, [row])[row.file]
    db.execute(
        """UPDATE documents SET title = ?, url = ?, source = ?, published = ?,
           metadata = ?, file = ?, row = ?, added = ?, size = ? WHERE number = ?""",
        (*row[1:5], row.metadata, file, row.row, time.time(), size, number),
    )
    AssignmentTables(db).give(number, _parsed(row.categories, []))
    db.execute("UPDATE texts SET body = ? WHERE number = ?", (body, number))
    db.execute("DELETE FROM near_misses WHERE other = ?", (number,))


def replace_details(db: Connection, number: int, row: Details) -> None:
    """Give a stored document another title, URL, date and metadata."""
    sql = "UPDATE documents SET title = ?, url = ?, published = ?, metadata = ? WHERE number = ?"
    db.execute(sql, (row.title, row.url, row.published, row.metadata, number))


def _file_numbers(db: Connection, details: Sequence[Details]) -> dict[str | None, int | None]:
    numbers: dict[str | None, int | None] = {None: None}
    for name in dict.fromkeys(row.file for row in details if row.file is not None):
        db.execute("INSERT OR IGNORE INTO files (name) VALUES (?)", (name,))
        numbers[name] = scalar(db, "SELECT number FROM files WHERE name = ?", name)
    return numbers


def _parsed(text: str | None, empty: Any) -> Any:
    return json.loads(text) if text else empty
