"""Reading a whole store to see that it is sound."""

from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinsift._arrays import U64
from twinsift._progress import stage
from twinsift._store.database import scalar
from twinsift._store.documents import kept_among
from twinsift._store.engine import Engine
from twinsift._store.matchers import key_owners, read_sketches, take_keys
from twinsift._store.reader import Reader
from twinsift._store.search import View
from twinsift._store.segments import StaleKeysError
from twinsift._store.texts import content_of, read_texts
from twinsift.errors import StoreError

# Each counts what must not be.
_RULES = {
    "rows that name a missing document": "SELECT count(*) FROM pragma_foreign_key_check",
    "duplicates of a document that is not kept": """
        SELECT count(*) FROM documents AS d JOIN documents AS kept ON kept.number = d.duplicate_of
        WHERE kept.duplicate_of IS NOT NULL""",
    "verdicts without a reason or a similarity": """
        SELECT count(*) FROM documents
        WHERE (duplicate_of IS NULL) + (reason IS NULL) + (similarity IS NULL) NOT IN (0, 3)""",
    "wrong totals": """
        SELECT (documents != (SELECT count(*) FROM documents))
             + (duplicates != (SELECT count(duplicate_of) FROM documents))
             + (duplicates != (SELECT total(duplicates) FROM clusters)) FROM state""",
    "clusters of the wrong size": """
        SELECT count(*) FROM clusters AS c
        WHERE duplicates != (SELECT count(*) FROM documents WHERE duplicate_of = c.number)""",
}


def check(engine: Engine) -> dict[str, Any]:
    """`ok`, the `problems` that only a backup can mend, and whether the keys were `rebuilt`."""
    rebuilds = engine.keeper.rebuilds
    with engine.read() as reader, stage("Checking the database"):
        documents, _ = reader.counts()
        problems = _database_problems(reader.db)
    if not problems:
        # Mapped files outlive their names, and checked blocks are remembered.
        engine.keeper.index.forget()
        try:
            engine.with_keys(lambda db: _check_texts_and_keys(engine.keeper.view(db)))
        except StoreError as error:
            problems.append(str(error))
    return {
        "ok": not problems,
        "documents": documents,
        "problems": problems,
        "rebuilt": engine.keeper.rebuilds > rebuilds,
    }


def _database_problems(db: Connection) -> list[str]:
    found = [line for (line,) in db.execute("PRAGMA integrity_check(10)") if line != "ok"]
    counts = {} if found else {name: scalar(db, sql) for name, sql in _RULES.items()}
    return found + [f"{name}: {count:,}" for name, count in counts.items() if count]


def _check_texts_and_keys(view: View | None) -> None:
    """Decompress every text, and compare the index with the keys that the kept texts give."""
    if view is None:
        return
    balance = sum(_digest(run["key"], run["number"]) for run in view.index.live_postings(view.db))
    reader = Reader(view.db)
    with stage("Checking texts and keys", reader.counts()[0]) as advance:
        for numbers in reader.steps():
            kept, texts = kept_among(view.db, numbers), read_texts(view.db, numbers)
            places = np.searchsorted(numbers, kept)
            keys = [take_keys(each, places) for each in view.matchers.keys(content_of(texts))]
            for position, each in enumerate(keys):
                balance -= _digest(each.keys, kept[key_owners(each)])
                if not np.array_equal(each.sketches, read_sketches(view.db, kept, keys, position)):
                    raise StaleKeysError("their sketches do not agree with the texts")
            advance(len(numbers))
    if balance % 2**64:
        raise StaleKeysError("they do not agree with the texts")


def _digest(keys: U64, numbers: NDArray[np.integer]) -> int:
    """A sum over postings, and so the same in any order."""
    return int((keys * (2 * numbers.astype(np.uint64) + np.uint64(1))).sum())
