"""Checking a store: its database, its texts, its bucket keys and its search index."""

from contextlib import suppress
from functools import partial
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinsift._arrays import U64
from twinsift._progress import stage
from twinsift._store.db.database import scalar
from twinsift._store.db.matches import detached_among, heads_among
from twinsift._store.db.texts import content_of, read_texts
from twinsift._store.engine import Engine
from twinsift._store.index.index_manager import IndexManager
from twinsift._store.index.methods import as_detached, key_owners, read_sketches, take_keys
from twinsift._store.index.segments import StaleKeysError
from twinsift._store.read_transaction import ReadTransaction
from twinsift.errors import StoreError

# Each counts what must not be.
_RULES = {
    "rows that name a missing document": "SELECT count(*) FROM pragma_foreign_key_check",
    "duplicates of a document that is not kept": """
        SELECT count(*) FROM documents AS d JOIN documents AS kept ON kept.number = d.duplicate_of
        WHERE kept.duplicate_of IS NOT NULL""",
    "matches with a document that has one itself": """
        SELECT count(*) FROM matches AS m JOIN matches AS head ON head.number = m.head""",
    "verdicts without a reason or a similarity": """
        SELECT count(*) FROM documents
        WHERE (duplicate_of IS NULL) + (reason IS NULL) + (similarity IS NULL) NOT IN (0, 3)""",
    "wrong totals": """
        SELECT (documents != (SELECT count(*) FROM documents))
             + (duplicates != (SELECT count(duplicate_of) FROM documents))
             + (duplicates != (SELECT total(duplicates) FROM clusters)) FROM state""",
    "documents that the change log has wrong": """
        SELECT abs((SELECT count(*) FROM documents) - count(*)) + count(*) - count(d.number)
        FROM change_log LEFT JOIN documents AS d USING (number) WHERE removed_id IS NULL""",
    "clusters of the wrong size": """
        SELECT count(*) FROM clusters AS c
        WHERE duplicates != (SELECT count(*) FROM documents WHERE duplicate_of = c.number)""",
}


def check(engine: Engine) -> dict[str, Any]:
    """`ok`, the `problems` that only a backup can fix, and whether the keys were `rebuilt`."""
    rebuilds, cleared = engine.index_manager.rebuilds, _clear_damaged_search_index(engine)
    with engine.database.transaction() as db, stage("Checking the database"):
        documents, problems = scalar(db, "SELECT documents FROM state"), _database_problems(db)
    if not problems:
        # Mapped files outlive their names, and checked blocks are remembered.
        engine.index_manager.index.forget()
        try:
            engine.with_keys(partial(_check_texts_and_keys, engine.index_manager))
        except StoreError as error:
            problems.append(str(error))
    return {
        "ok": not problems,
        "documents": documents,
        "problems": problems,
        "rebuilt": cleared or engine.index_manager.rebuilds > rebuilds,
    }


def _clear_damaged_search_index(engine: Engine) -> bool:
    """The next search, poll or server fills it again."""
    # Damage to the file itself is for the database's own check to report.
    with suppress(StoreError), stage("Checking the search index"):
        with engine.read() as reader:
            if reader.search_index.is_sound():
                return False
        with engine.write() as writer:
            writer.search_index.clear()
        return True
    return False


def _database_problems(db: Connection) -> list[str]:
    found = [line for (line,) in db.execute("PRAGMA integrity_check(10)") if line != "ok"]
    counts = {} if found else {name: scalar(db, sql) for name, sql in _RULES.items()}
    return found + [f"{name}: {count:,}" for name, count in counts.items() if count]


def _check_texts_and_keys(manager: IndexManager, db: Connection) -> None:
    """Decompress every text, and compare the index with the keys that the kept texts give."""
    if (view := manager.view(db)) is None:
        return
    runs = view.index.live_postings(db)
    if view.method_set.guarded:
        # Which sub-buckets exist depends on the past, so only their checksums vouch for them.
        runs = (run[run["key"] % 2 == 0] for run in runs)
    balance = sum(_digest(run["key"], run["number"]) for run in runs)
    reader = ReadTransaction(db, manager.methods)
    with stage("Checking texts and keys", reader.counts()[0]) as advance:
        for numbers in reader.steps():
            every = view.method_set.keys(content_of(read_texts(db, numbers)))
            kept, detached = heads_among(db, numbers), detached_among(db, numbers)
            for own in (take_keys(each, numbers.searchsorted(detached)) for each in every):
                balance -= _digest(as_detached(own).keys, detached[key_owners(own)])
            keys = [take_keys(each, numbers.searchsorted(kept)) for each in every]
            for position, each in enumerate(keys):
                balance -= _digest(each.keys, kept[key_owners(each)])
                if not np.array_equal(each.sketches, read_sketches(db, kept, keys, position)):
                    raise StaleKeysError("their sketches do not agree with the texts")
            advance(len(numbers))
    if balance % 2**64:
        raise StaleKeysError("they do not agree with the texts")


def _digest(keys: U64, numbers: NDArray[np.integer]) -> int:
    """A sum over postings, and so the same in any order."""
    return int((keys * (2 * numbers.astype(np.uint64) + np.uint64(1))).sum())
