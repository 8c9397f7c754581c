"""Links between documents at one URL, which share a cluster whatever their texts."""

from collections import deque
from collections.abc import Container, Iterable, Sequence
from sqlite3 import Connection

import numpy as np

from twinsift._arrays import I64
from twinsift._store.db.database import AMONG, json_array, numbers_of, scalar
from twinsift._store.db.matches import matched_to

_PARTNERS = """
    SELECT number, coalesce(head, number), matches.reason
    FROM documents LEFT JOIN matches USING (number)
    WHERE same_url_as = ?1 OR number = (SELECT same_url_as FROM documents WHERE number = ?1)
    ORDER BY number
"""


def linked_among(db: Connection, numbers: I64 | Sequence[int]) -> list[int]:
    """Those of the documents that have a link, in either direction, ascending."""
    if not scalar(db, "SELECT EXISTS (SELECT 1 FROM documents WHERE same_url_as IS NOT NULL)"):
        return []
    sql = f"""SELECT number FROM documents AS d WHERE number {AMONG} AND (same_url_as IS NOT NULL
              OR EXISTS (SELECT 1 FROM documents WHERE same_url_as = d.number)) ORDER BY number"""
    return numbers_of(db, sql, json_array(numbers))


def linked_head(db: Connection, number: int, pending: Container[int]) -> int | None:
    """Follow a document's links, through those that await a verdict too, to a settled cluster."""
    waiting, seen = deque([number]), {number}
    while waiting:
        for other, head, _ in db.execute(_PARTNERS, (waiting.popleft(),)).fetchall():
            if other not in pending:
                return int(head)
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    return None


def with_dependants(db: Connection, numbers: Iterable[int]) -> I64:
    """The documents and all whose matches rest on them, ascending."""
    found = set(numbers)
    latest = list(found)
    while latest:
        partners = (
            other
            for each in linked_among(db, latest)
            for other, _, reason in db.execute(_PARTNERS, (each,))
            if reason == "same_url"
        )
        latest = list({*matched_to(db, latest), *partners} - found)
        found.update(latest)
    return np.array(sorted(found), np.int64)


def linked_within(db: Connection, numbers: I64) -> I64:
    """Those of the documents that are linked to another of them."""
    sql = f"SELECT number FROM documents WHERE number {AMONG} AND +same_url_as {AMONG}"
    return np.array(db.execute(sql, (json_array(numbers),) * 2).fetchall(), np.int64).ravel()


def pass_on_links(db: Connection, leaving: I64) -> None:
    """Keep documents with one URL linked to each other when the one that they name is removed."""
    db.execute(
        f"""WITH successors AS (
                SELECT same_url_as AS leaving, min(number) AS successor FROM documents
                WHERE same_url_as {AMONG} AND number NOT {AMONG} GROUP BY same_url_as)
            UPDATE documents SET same_url_as = nullif(successor, number)
            FROM successors WHERE same_url_as = leaving""",
        (json_array(leaving),) * 2,
    )
