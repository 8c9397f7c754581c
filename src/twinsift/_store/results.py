"""What a store answers, as Arrow tables."""

from collections.abc import Generator, Iterable, Sequence
from itertools import chain
from sqlite3 import Connection
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import offsets_of
from twinsift._io.columns import from_numpy, from_strings
from twinsift._progress import stage
from twinsift._store.answers import Answer
from twinsift._store.arrivals import as_json
from twinsift._store.database import scalar
from twinsift._store.details import iso_time
from twinsift._store.documents import Stored
from twinsift._store.engine import Engine

_VERDICT = ("duplicate_of", "similarity", "method", "reason")
_PLACES = ("file", "row", "duplicate_of_file", "duplicate_of_row")
VERDICT_COLUMNS = ("id", "status", *_VERDICT, *_PLACES)
DUPLICATE_COLUMNS = ("id", *_VERDICT, *_PLACES)
ANSWER_COLUMNS = Answer._fields
DOCUMENT_COLUMNS = (
    *("id", "text", "title", "url", "source", "published", "categories"),
    *(*_VERDICT, "added", "metadata"),
)
_TIMES = ("published", "added")
_NUMBERS = {"similarity": np.float64, "row": np.int64, "duplicate_of_row": np.int64}
_TYPES = {name: pa.from_numpy_dtype(kind) for name, kind in _NUMBERS.items()}


def table_of(rows: Sequence[Any], columns: Sequence[str]) -> pa.Table:
    """These fields of named tuples."""
    fields = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True)) if rows else {}
    return pa.Table.from_arrays([_array(name, fields.get(name, ())) for name in columns], columns)


def with_integers(table: pa.Table, columns: Iterable[str]) -> pa.Table:
    """Show these columns of ids as the integers that they were given as."""
    for name in columns:
        table = table.set_column(table.column_names.index(name), name, table[name].cast("int64"))
    return table


def has_integer_ids(db: Connection) -> bool:
    """Whether the store holds documents, and every id that it was ever given was an integer."""
    return bool(scalar(db, "SELECT integer_ids AND documents FROM state"))


def plain_document(stored: Stored) -> dict[str, Any]:
    """A stored document as users see it, in JSON's types."""
    values = stored._asdict() | {name: iso_time(getattr(stored, name)) for name in _TIMES}
    return {name: values[name] for name in DOCUMENT_COLUMNS}


def exported(engine: Engine, kept_only: bool) -> Generator[pa.Table, None, None]:
    """One snapshot of the documents in arrival order. The first table is empty."""
    with engine.read() as reader:
        documents, duplicates = reader.counts()
        ids = ("id", "duplicate_of") if has_integer_ids(reader.db) else ()
        yield with_integers(table_of([], DOCUMENT_COLUMNS), ids)
        with stage("Exporting", documents - duplicates * kept_only) as advance:
            for numbers in reader.steps(kept_only=kept_only):
                yield with_integers(table_of(reader.documents(numbers), DOCUMENT_COLUMNS), ids)
                advance(len(numbers))


def _array(name: str, values: Sequence[Any]) -> pa.Array:
    if name != "categories" and values.count(None) == len(values):
        return pa.nulls(len(values), _TYPES.get(name, pa.large_string()))
    if number := _NUMBERS.get(name):
        if None not in values:
            return from_numpy(np.array(values, number))
        valid = np.array([value is not None for value in values], np.bool_)
        return from_numpy(np.array([value or 0 for value in values], number), valid)
    if name == "categories":
        offsets = from_numpy(offsets_of(np.fromiter(map(len, values), np.int64)))
        return pa.LargeListArray.from_arrays(offsets, from_strings(chain.from_iterable(values)))
    if name == "metadata":
        return from_strings(map(as_json, values))
    return from_strings(map(iso_time, values) if name in _TIMES else values)
