"""Moderators' choices of categories. Triggers make the documents show the ones in force."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from twinsift._store.db.database import AMONG, Tables, json_array, numbers_of, scalar


class RecordedChoice(NamedTuple):
    article: int
    kept: int
    categories: list[str]
    later: list[str] | None
    """Those of the newest choice in the article's cluster, unless this is it."""


class ChoiceTable(Tables):
    def add(self, article: int, categories: Sequence[str], moderator: str | None) -> int:
        """Returns the choice's number."""
        cursor = self._db.execute(
            """INSERT INTO choices (article, kept, categories, moderator)
               SELECT number, coalesce(duplicate_of, number), ?, ?
               FROM documents WHERE number = ?""",
            (categories_json(categories), moderator, article),
        )
        assert cursor.rowcount, "the article is stored"
        return int(cursor.lastrowid or 0)

    def get(self, numbers: Sequence[int]) -> list[RecordedChoice]:
        """Without those whose articles have been removed."""
        rows = self._db.execute(
            f"""
            SELECT article, kept, coalesce(categories, '[]'), (
                SELECT coalesce(categories, '[]') FROM choices
                WHERE kept = c.kept AND number > c.number AND NOT void ORDER BY number DESC LIMIT 1
            ) FROM choices AS c WHERE number {AMONG} AND NOT void
            """,
            (json_array(numbers),),
        )
        return [
            RecordedChoice(article, kept, json.loads(names), later and json.loads(later))
            for article, kept, names, later in rows
        ]

    def delete(self, numbers: Sequence[int]) -> None:
        self._db.execute(f"DELETE FROM choices WHERE number {AMONG}", (json_array(numbers),))

    def chosen_among(self, articles: Collection[int]) -> list[int]:
        """Those that hold a choice, even a void one."""
        query = f"SELECT DISTINCT article FROM choices WHERE article {AMONG}"
        return numbers_of(self._db, query, json_array(list(articles)))

    def transfer(self, article: int, successor: int) -> None:
        """Give the choices of an article that is about to be removed to a copy of it."""
        numbers = {"article": article, "successor": successor}
        self._db.execute(
            """INSERT OR IGNORE INTO choice_transfers
               SELECT c.number, min(a.id, b.id), max(a.id, b.id)
               FROM choices AS c, documents AS a, documents AS b
               WHERE c.article = :article AND a.number = :article AND b.number = :successor""",
            numbers,
        )
        self._db.execute(
            """UPDATE choices SET article = :successor,
               kept = (SELECT coalesce(duplicate_of, number) FROM documents
                       WHERE number = :successor)
               WHERE article = :article""",
            numbers,
        )

    def articles(self) -> list[int]:
        """Those that have a choice of their own, ascending."""
        return numbers_of(
            self._db, "SELECT DISTINCT article FROM choices WHERE NOT void ORDER BY 1"
        )

    def count_articles(self) -> int:
        return int(scalar(self._db, "SELECT count(DISTINCT article) FROM choices WHERE NOT void"))


def categories_json(names: Sequence[str]) -> str | None:
    """As a column holds them."""
    return json.dumps(list(names), ensure_ascii=False, separators=(",", ":")) if names else None
