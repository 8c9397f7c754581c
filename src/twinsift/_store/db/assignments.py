"""How each document came by its categories, and the queue of those that wait for a moderator."""

import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from sqlite3 import Connection
from typing import Literal, NamedTuple, TypeAlias

from twinsift._store.db.choices import ChoiceTable, categories_json
from twinsift._store.db.database import Tables, json_array, scalar

UnmoderatedState: TypeAlias = Literal["given", "mapped", "automatic", "waiting"]

_LAST = 2**63 - 1
_QUEUE = """
    FROM filings INDEXED BY filings_queued WHERE state = 'waiting' AND choice IS NULL AND kept
"""
_ASKED = """
    FROM json_each(?) AS asked CROSS JOIN documents AS d ON d.number = asked.value
    LEFT JOIN filings AS f ON f.number = d.number
"""
_STATE = "coalesce(f.state, iif(d.categories IS NULL, 'waiting', 'given'))"
# A new model does not read the articles that do not need it, and the old one's word is void.
_SUGGESTIONS = """
    iif(f.state IN ('waiting', 'automatic') OR f.model = (SELECT model FROM filing_progress),
        f.suggestions, '[]')
"""
# Articles that arrive with categories of their own can bring any number of names.
_MOST_KNOWN = 2000


class Suggestion(NamedTuple):
    category: str
    probability: float
    automatic: bool


@dataclass(frozen=True)
class UnmoderatedAssignment:
    """The categories that a document has without a moderator."""

    number: int
    state: UnmoderatedState
    categories: list[str]
    suggestions: list[Suggestion]
    familiar: bool
    """The model knows enough of the document's words to be trusted on it."""
    model: int
    edits: int
    """How often the document's text, title, source or metadata has been replaced."""


@dataclass(frozen=True)
class CategoryAssignment:
    """The categories that a moderator sees on a document: its cluster's choice, or its own."""

    number: int
    state: UnmoderatedState | Literal["moderated"]
    categories: list[str]
    suggestions: list[Suggestion]
    familiar: bool
    moderator: str | None
    inherited: bool
    """The moderator's choice was made on another member of its cluster."""
    kept: bool

    @property
    def revision(self) -> int:
        """Identifies what a moderator or a mapping has set. It is 0 if neither has."""
        if self.state not in ("moderated", "mapped"):
            return 0
        return 1 + zlib.crc32(json.dumps([self.state, self.categories]).encode())


class AssignmentTables(Tables):
    def __init__(self, db: Connection) -> None:
        super().__init__(db)
        self.choices = ChoiceTable(db)

    def get(self, numbers: Sequence[int]) -> list[CategoryAssignment]:
        """In the order asked, less unknown documents."""
        rows = self._db.execute(
            f"""
            SELECT d.number, iif(c.number IS NULL, {_STATE}, 'moderated'),
                   iif(c.number IS NULL, d.categories, c.categories),
                   {_SUGGESTIONS}, f.familiar IS 1, c.moderator, (c.article != d.number) IS 1,
                   d.duplicate_of IS NULL
            {_ASKED} LEFT JOIN filings AS k ON k.number = coalesce(d.duplicate_of, d.number)
            LEFT JOIN choices AS c ON c.number = k.choice ORDER BY asked.key
            """,
            (json_array(numbers),),
        )
        return [
            CategoryAssignment(number, state, json.loads(names or "[]"), _suggestions(best), *rest)
            for number, state, names, best, *rest in rows
        ]

    def unmoderated(self, numbers: Sequence[int]) -> list[UnmoderatedAssignment]:
        """In the order asked, less unknown documents."""
        rows = self._db.execute(
            f"""
            SELECT d.number, {_STATE}, iif(f.number IS NULL, d.categories, f.categories),
                   {_SUGGESTIONS}, f.familiar IS 1, coalesce(f.model, -1), coalesce(f.edits, 0)
            {_ASKED} ORDER BY asked.key
            """,
            (json_array(numbers),),
        )
        return [
            UnmoderatedAssignment(
                number, state, json.loads(names or "[]"), _suggestions(best), *rest
            )
            for number, state, names, best, *rest in rows
        ]

    def put(self, assignment: UnmoderatedAssignment) -> None:
        self._db.execute(
            """
            INSERT INTO filings (number, state, categories, suggestions, familiar, model, kept)
            SELECT number, :state, :names, :best, :familiar, :model, duplicate_of IS NULL
            FROM documents WHERE number = :number
            ON CONFLICT (number) DO UPDATE SET state = :state, categories = :names,
                suggestions = :best, familiar = :familiar, model = :model
            """,
            {
                "number": assignment.number,
                "state": assignment.state,
                "names": categories_json(assignment.categories),
                "best": json.dumps(assignment.suggestions, ensure_ascii=False),
                "familiar": assignment.familiar,
                "model": assignment.model,
            },
        )
        self._db.execute("INSERT INTO refile VALUES (?)", (assignment.number,))

    def give(self, number: int, categories: Sequence[str]) -> None:
        """Set a document's own categories, if there are any. A moderator's still come first."""
        for assignment in self.unmoderated([number] if categories else []):
            self.put(replace(assignment, state="given", categories=list(categories)))

    def model(self) -> int:
        """The stamp of the model that was last seen in the store's folder."""
        return int(scalar(self._db, "SELECT model FROM filing_progress"))

    def set_model(self, stamp: int, categories: Sequence[str]) -> None:
        self._db.execute(
            "UPDATE filing_progress SET model = ?, model_categories = ?",
            (stamp, json.dumps(list(categories))),
        )

    def waiting(self, *, before: int | None = None, limit: int = 50) -> list[CategoryAssignment]:
        """A page of the moderators' queue, newest first, from below the number `before`."""
        query = f"SELECT number {_QUEUE} AND number < ? ORDER BY number DESC LIMIT ?"
        return self.get(self._numbers(query, _LAST if before is None else before, limit))

    def count_waiting(self, *, at_most: int = 10_000) -> int:
        return self._numbers(f"SELECT count(*) FROM (SELECT 1 {_QUEUE} LIMIT ?)", at_most)[0]

    def count_moderated(self) -> int:
        return self.choices.count_articles()

    def pending(self, limit: int) -> list[int]:
        """The next documents that `mark_done` has not passed, oldest first."""
        query = """
            SELECT number FROM documents WHERE number > (SELECT filed_through FROM filing_progress)
            ORDER BY number LIMIT ?
        """
        return self._numbers(query, limit)

    def mark_done(self, numbers: Collection[int]) -> None:
        """Take these documents off `pending`, as far as no other comes before them."""
        if done := list(takewhile(numbers.__contains__, self.pending(len(numbers)))):
            self._db.execute("UPDATE filing_progress SET filed_through = ?", (done[-1],))

    def outdated(self, model: int, limit: int) -> list[int]:
        """Documents that have changed, and those that another model read and did not file."""
        query = """
            SELECT number FROM filings INDEXED BY filings_by_model
            WHERE (state = 'waiting' OR (state = 'automatic' AND choice IS NOT NULL) OR model = -1)
            AND model {} ?
            ORDER BY model DESC, number DESC LIMIT ?
        """
        older, newer = (self._numbers(query.format(side), model, limit) for side in "<>")
        return older or newer

    def known_categories(self) -> list[str]:
        """Those of documents, mappings and the model, sorted. Only the first of very many."""
        # Hops from each name to the next, where DISTINCT would read a row for every document.
        rows = self._db.execute(
            """
            WITH RECURSIVE used (name) AS (
                SELECT min(category) FROM category_members
                UNION ALL
                SELECT (SELECT min(category) FROM category_members WHERE category > name)
                FROM used WHERE name IS NOT NULL LIMIT ?
            )
            SELECT name FROM used WHERE name IS NOT NULL
            UNION SELECT value FROM mappings, json_each(categories)
            UNION SELECT value FROM filing_progress, json_each(model_categories) ORDER BY 1
            """,
            (_MOST_KNOWN,),
        )
        return [name for (name,) in rows]

    def _numbers(self, query: str, *values: int | str) -> list[int]:
        return [number for (number,) in self._db.execute(query, values)]


def _suggestions(stored: str) -> list[Suggestion]:
    return [Suggestion(*each) for each in json.loads(stored)]
