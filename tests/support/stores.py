"""Short ways to fill a store and read its verdicts."""

import itertools
import sqlite3
from contextlib import closing


def rows(texts, start=0):
    return [{"id": f"d{n}", "text": text} for n, text in enumerate(texts, start)]


def removals(table):
    """{id: (duplicate_of, similarity)} for the duplicates in a table."""
    columns = (table[name].to_pylist() for name in ("id", "duplicate_of", "similarity"))
    return {id: (of, score) for id, of, score in zip(*columns, strict=True) if of is not None}


def add_in_batches(store, documents, sizes):
    """Add the documents in batches of the given sizes, over and over, and return the removals."""
    found, start, cycle = {}, 0, itertools.cycle(sizes)
    while start < len(documents):
        batch = documents[start : start + next(cycle)]
        found |= removals(store.add(batch))
        start += len(batch)
    return found


def run_sql(folder, sql):
    """Run one statement behind a store's back, and return its rows."""
    with closing(sqlite3.connect(folder / "store.sqlite", isolation_level=None)) as db:
        return db.execute(sql).fetchall()
