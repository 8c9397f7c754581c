"""Moderators' decisions on pairs, and the rows that applying them needs."""

import json
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from twinsift._store.db.database import (
    AMONG,
    Tables,
    execute_values,
    json_array,
    numbers_of,
    scalar,
)
from twinsift._store.db.documents import NotFoundError
from twinsift._store.db.matches import StoredVerdict

_COLUMNS = "c.number, id_a, id_b, same, c.similarity, matched, moderator, decided, series"
_DECIDED = """(EXISTS (SELECT 1 FROM decisions WHERE id_a = d.id)
    OR EXISTS (SELECT 1 FROM decisions WHERE id_b = d.id)
    OR EXISTS (SELECT 1 FROM heirs WHERE number = d.number))"""


class Decision(NamedTuple):
    """A moderator's word on a pair. `id_a` sorts before `id_b`."""

    number: int
    id_a: str
    id_b: str
    same: bool
    similarity: float
    matched: bool
    moderator: str | None
    decided: float
    series: bool


class Member(NamedTuple):
    """A document in the cluster that texts and URLs gave it."""

    number: int
    id: str
    match: StoredVerdict
    shown: StoredVerdict
    same_url_as: int | None
    time: float
    """Orders the claims to be kept: when it was published if the store takes feeds, or else 0."""
    decided: bool
    """A decision names it, or it is a successor in one."""

    @property
    def head(self) -> int:
        return self.match.kept or self.number


class DecisionTables(Tables):
    def exist(self) -> bool:
        return bool(scalar(self._db, "SELECT EXISTS (SELECT 1 FROM decisions)"))

    def current(self, id_a: str, id_b: str) -> Decision | None:
        """The newest decision on a pair."""
        sql = "current_decisions AS c WHERE id_a = ? AND id_b = ?"
        return next(iter(self._select(sql, *sorted((id_a, id_b)))), None)

    def get(self, numbers: Sequence[int]) -> list[Decision]:
        return self._select(f"decisions AS c WHERE number {AMONG}", json_array(numbers))

    def naming(self, ids: Iterable[str], *, current: bool = True) -> list[Decision]:
        """The decisions that name any of these ids: each pair's newest, or all."""
        table = "current_decisions" if current else "decisions"
        given = "IN (SELECT value FROM json_each(?1))"
        sql = f"{table} AS c WHERE id_a {given} OR id_b {given}"
        return self._select(sql, json.dumps(list(ids)))

    def is_overruled(self, number: int) -> bool:
        """Whether newer decisions, on its pair or on others, say the opposite."""
        sql = """SELECT c.overruled OR c.same != d.same
                 FROM decisions AS d JOIN current_decisions AS c USING (id_a, id_b)
                 WHERE d.number = ?"""
        return bool(scalar(self._db, sql, number))

    def set_overruled(self, numbers: Iterable[int], overruled: Iterable[int]) -> list[int]:
        """Note which of the decisions are overruled, and return those that were not before."""
        parameters = json_array(list(overruled))
        sql = f"SELECT number FROM decisions WHERE number {AMONG} AND NOT overruled"
        newly = numbers_of(self._db, sql, parameters)
        self._db.execute(
            f"UPDATE decisions SET overruled = number {AMONG} WHERE number {AMONG}",
            (parameters, json_array(list(numbers))),
        )
        return newly

    def record(
        self,
        ids: tuple[str, str],
        *,
        same: bool,
        similarity: float,
        matched: bool,
        moderator: str | None,
        series: bool,
    ) -> int:
        values = (*sorted(ids), same, similarity, matched, moderator, time.time(), series)
        sql = "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)"
        return int(self._db.execute(sql, values).lastrowid or 0)

    def delete(self, numbers: Sequence[int]) -> list[int]:
        """Returns the stored documents that the decisions named, and their successors."""
        if missing := set(numbers) - {each.number for each in self.get(numbers)}:
            raise NotFoundError(
                f"There is no decision {min(missing)}. It may have been undone already."
            )
        parameters = json_array(numbers)
        sql = f"""SELECT d.number FROM decisions AS c JOIN documents AS d ON d.id IN (id_a, id_b)
                  WHERE c.number {AMONG} UNION SELECT number FROM heirs WHERE decision {AMONG}"""
        named = numbers_of(self._db, sql, parameters, parameters)
        self._db.execute(f"DELETE FROM decisions WHERE number {AMONG}", (parameters,))
        return named

    def decided_among(self, numbers: Iterable[int]) -> list[int]:
        """Those of the documents that a decision names, or that are successors in one."""
        sql = f"SELECT number FROM documents AS d WHERE number {AMONG} AND {_DECIDED}"
        return numbers_of(self._db, sql, json_array(list(numbers)))

    def members(self, heads: Iterable[int], plain: Collection[int] | None = None) -> list[Member]:
        """The heads and their matches, ascending.

        `plain` limits the duplicates that no decision or link names to those given.
        """
        parameters = [json_array(list(heads))] * 2
        chosen = ""
        if plain is not None:
            parameters.append(json_array(list(plain)))
            chosen = f"""AND (number {AMONG} OR duplicate_of IS NULL OR same_url_as IS NOT NULL
                OR EXISTS (SELECT 1 FROM documents WHERE same_url_as = d.number) OR {_DECIDED})"""
        rows = self._db.execute(
            f"""SELECT number, id, head, m.similarity, m.method, m.reason,
                       duplicate_of, d.similarity, d.method, d.reason, same_url_as,
                       prefers_full_articles * coalesce(published, added), {_DECIDED}
                FROM state CROSS JOIN documents AS d LEFT JOIN matches AS m USING (number)
                WHERE number IN (SELECT number FROM matches WHERE head {AMONG}
                                 UNION SELECT value FROM json_each(?)) {chosen} ORDER BY number""",
            parameters,
        )
        return [
            Member(n, id, StoredVerdict(n, *row[:4]), StoredVerdict(n, *row[4:8]), *row[8:])
            for n, id, *row in rows
        ]

    def successors(self, decisions: Iterable[int]) -> list[tuple[int, str, int]]:
        """The rows of the table `heirs`: a decision, a removed id, and a successor of that id."""
        sql = f"SELECT * FROM heirs WHERE decision {AMONG}"
        return self._db.execute(sql, (json_array(list(decisions)),)).fetchall()

    def inherited_by(self, numbers: Iterable[int]) -> list[tuple[int, str, int]]:
        """`successors`, for the decisions in which these documents are successors."""
        sql = f"SELECT * FROM heirs WHERE number {AMONG}"
        return self._db.execute(sql, (json_array(list(numbers)),)).fetchall()

    def add_successors(
        self, decision: int, id: str, numbers: Iterable[int], *, replace: bool
    ) -> None:
        if replace:
            self._db.execute("DELETE FROM heirs WHERE decision = ? AND id = ?", (decision, id))
        rows = [(decision, id, number) for number in numbers]
        execute_values(self._db, "INSERT OR IGNORE INTO heirs VALUES {}", rows)

    def components(self, heads: Iterable[int]) -> list[int]:
        """All the heads in the components of these."""
        sql = f"""SELECT number FROM moderated_heads WHERE component IN (
                      SELECT component FROM moderated_heads WHERE number {AMONG})"""
        return numbers_of(self._db, sql, json_array(list(heads)))

    def set_components(self, former: Iterable[int], components: Mapping[int, int]) -> None:
        sql = f"DELETE FROM moderated_heads WHERE number {AMONG}"
        self._db.execute(sql, (json_array(list(former)),))
        execute_values(self._db, "REPLACE INTO moderated_heads VALUES {}", [*components.items()])

    def take_formerly_decided(self) -> list[int]:
        """The documents that a migration from format 1 has just left to be matched again."""
        if not scalar(self._db, "SELECT 1 FROM sqlite_temp_master WHERE name = 'formerly_decided'"):
            return []
        numbers = numbers_of(self._db, "SELECT number FROM formerly_decided")
        self._db.execute("DROP TABLE formerly_decided")
        return numbers

    def _select(self, source: str, *parameters: Any) -> list[Decision]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM {source} ORDER BY c.number", parameters)
        return [
            Decision._make((*row[:3], bool(row[3]), row[4], bool(row[5]), *row[6:8], bool(row[8])))
            for row in rows
        ]
