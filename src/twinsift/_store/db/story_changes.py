"""The statements that group a store's documents into stories, and move them between stories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twinsift._arrays import I64, U64
from twinsift._store.db.database import (
    AMONG,
    Tables,
    execute_values,
    json_array,
    numbers_of,
    scalar,
)
from twinsift._store.db.stories import StoryTables

_MOST_PROFILES = 100_000
_SCORED_AGAIN = 100
"""When a story changes, its newest members get new scores, and make its profile."""


class Due(NamedTuple):
    """A kept document that is to be grouped."""

    number: int
    time: float
    title: str | None
    uncounted: bool
    former: int | None
    chosen: int | None
    """The story that a moderator put it in."""


class Nearby(NamedTuple):
    story: int
    first: float
    last: float
    pinned: bool
    profile: bytes | None


class ScoredMember(NamedTuple):
    story: int
    number: int
    title: str | None


class Totals(NamedTuple):
    story: int
    first: float
    last: float
    latest: float
    central: int
    reports: int
    articles: int
    sources: int
    reach: int
    earliest: int
    publishers: str
    categories: str
    """Both are JSON."""


class StoryChanges(Tables):
    def newest_due(self, limit: int) -> list[Due]:
        """Oldest first."""
        rows = self._db.execute(
            """SELECT q.number, time, title, uncounted, m.story,
                      (SELECT story FROM story_moves
                       WHERE article = q.number
                       OR article IN (SELECT number FROM documents WHERE duplicate_of = q.number)
                       ORDER BY number DESC LIMIT 1)
               FROM story_queue AS q CROSS JOIN documents USING (number)
               LEFT JOIN story_members AS m USING (number)
               ORDER BY time DESC, q.number DESC LIMIT ?""",
            (limit,),
        )
        return list(map(Due._make, rows))[::-1]

    def take_due(self, documents: Sequence[int]) -> None:
        """Take them out of the queue, and out of their stories."""
        for table in ("story_queue", "story_members"):
            self._db.execute(f"DELETE FROM {table} WHERE number {AMONG}", (json_array(documents),))

    def count_terms(self, documents: int, terms: U64, holders: I64) -> None:
        self._db.execute("UPDATE counted_documents SET documents = documents + ?", (documents,))
        execute_values(
            self._db,
            """INSERT INTO term_frequencies VALUES {}
               ON CONFLICT (term) DO UPDATE SET documents = documents + excluded.documents""",
            sorted(zip(terms.view(np.int64).tolist(), holders.tolist(), strict=True)),
        )

    def starting_between(self, start: float, end: float, limit: int, *, rising: bool) -> list[int]:
        sql = f"""SELECT number FROM stories WHERE first BETWEEN ? AND ?
                  ORDER BY first {"ASC" if rising else "DESC"} LIMIT ?"""
        return numbers_of(self._db, sql, start, end, limit)

    def nearby(self, stories: Sequence[int]) -> list[Nearby]:
        """Those that have members."""
        rows = self._db.execute(
            f"""SELECT number, first, last,
                       EXISTS (SELECT 1 FROM story_moves WHERE story = s.number)
                       OR EXISTS (SELECT 1 FROM story_moves WHERE former = s.number), body
                FROM stories AS s LEFT JOIN story_profiles ON story = number
                WHERE number {AMONG} AND first IS NOT NULL
                AND (body NOTNULL OR s.number IN (SELECT story FROM story_members))""",
            (json_array(stories),),
        )
        return list(map(Nearby._make, rows))

    def is_empty(self, story: int) -> bool:
        return not scalar(self._db, "SELECT 1 FROM story_members WHERE story = ?", story)

    def next_number(self) -> int:
        return StoryTables(self._db).last_number() + 1

    def place(self, members: Sequence[tuple[int, int]]) -> None:
        """Put documents that have no story in stories, which are made if need be."""
        stories = [(story,) for story in sorted({story for _, story in members})]
        execute_values(self._db, "INSERT OR IGNORE INTO stories (number) VALUES {}", stories)
        execute_values(self._db, "INSERT INTO story_members (number, story) VALUES {}", members)

    def merge(self, story: int, into: int) -> None:
        sql = "SELECT number FROM story_members WHERE story = ?"
        members = numbers_of(self._db, sql, story)
        self._db.execute("DELETE FROM story_members WHERE story = ?", (story,))
        self.place([(number, into) for number in members])
        self.redirect(story, into)

    def redirect(self, story: int, to: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO merged_stories VALUES (?, ?)", (story, to))

    def newest_stale(self, limit: int) -> list[int]:
        sql = "SELECT number FROM stale_stories ORDER BY number DESC LIMIT ?"
        return numbers_of(self._db, sql, limit)

    def take_stale(self, stories: Sequence[int]) -> dict[int, bool]:
        """Those of them that are stale, and whether each needs new scores."""
        sql = f"SELECT number, rescore FROM stale_stories WHERE number {AMONG}"
        stale = dict(self._db.execute(sql, (json_array(stories),)))
        self._db.execute(f"DELETE FROM stale_stories WHERE number {AMONG}", (json_array([*stale]),))
        return stale

    def members_to_score(self, stories: Sequence[int]) -> list[ScoredMember]:
        """Each story's newest members and those without a score, in a run for each story."""
        rows = self._db.execute(
            f"""SELECT story, number, title FROM (
                    SELECT *, row_number() OVER (PARTITION BY story ORDER BY number DESC) AS age
                    FROM story_members WHERE story {AMONG}
                ) CROSS JOIN documents USING (number)
                WHERE age <= {_SCORED_AGAIN} OR score IS NULL ORDER BY story, number""",
            (json_array(stories),),
        )
        return list(map(ScoredMember._make, rows))

    def save_scores(self, scores: Sequence[tuple[int, float | None, str | None]]) -> None:
        execute_values(
            self._db,
            """UPDATE story_members SET score = column2, terms = column3 FROM (VALUES {})
               WHERE number = column1""",
            scores,
        )

    def save_profiles(self, profiles: Sequence[tuple[int, bytes]]) -> None:
        sql = "INSERT OR REPLACE INTO story_profiles (story, body) VALUES {}"
        execute_values(self._db, sql, profiles)
        # A backlog is grouped from new to old, and must not push out what the next arrival needs.
        self._db.execute(
            """DELETE FROM story_profiles
               WHERE sequence <= (SELECT max(sequence) FROM story_profiles) - ?
               AND (SELECT first FROM stories WHERE number = story)
                   <= (SELECT first FROM stories ORDER BY first DESC LIMIT 1 OFFSET ?)""",
            (_MOST_PROFILES, _MOST_PROFILES // 2),
        )

    def save_totals(self, totals: Sequence[Totals]) -> None:
        execute_values(
            self._db,
            """UPDATE stories SET first = column2, last = column3, latest = column4,
                   central = column5, reports = column6, articles = column7, sources = column8,
                   reach = column9, earliest = column10, publishers = column11,
                   categories = column12
               FROM (VALUES {}) WHERE number = column1""",
            totals,
        )
        stories = (json_array([each.story for each in totals]),)
        self._db.execute(f"DELETE FROM story_categories WHERE story {AMONG}", stories)
        self._db.execute(
            f"""INSERT INTO story_categories SELECT name.value, latest, number, reach
                FROM stories CROSS JOIN json_each(categories) AS name WHERE number {AMONG}""",
            stories,
        )

    def delete(self, stories: Sequence[int]) -> None:
        self._db.execute(f"DELETE FROM stories WHERE number {AMONG}", (json_array(stories),))

    def move(self, documents: Sequence[int], story: int | None) -> list[int]:
        """Record that a moderator put these grouped, kept documents in a story, or in a new one.

        Returns the numbers that `undo` takes.
        """
        story = self.next_number() if story is None else story
        before = scalar(self._db, "SELECT coalesce(max(number), 0) FROM story_moves")
        self._db.execute(
            f"""INSERT INTO story_moves (article, story, former)
                SELECT number, ?, story FROM story_members WHERE number {AMONG}""",
            (story, json_array(documents)),
        )
        self._db.execute(
            f"DELETE FROM story_members WHERE number {AMONG}", (json_array(documents),)
        )
        self.place([(number, story) for number in documents])
        return numbers_of(self._db, "SELECT number FROM story_moves WHERE number > ?", before)

    def undo(self, moves: Sequence[int]) -> list[int]:
        """Put their documents back, unless moved again since. Returns the stories concerned."""
        rows = self._db.execute(
            f"""SELECT m.number, article, coalesce(duplicate_of, article), story, former
                FROM story_moves AS m JOIN documents AS d ON d.number = article
                WHERE m.number {AMONG}""",
            (json_array(moves),),
        ).fetchall()
        self._db.execute(f"DELETE FROM story_moves WHERE number {AMONG}", (json_array(moves),))
        back, doubtful, returns = {}, [], set()
        for move, article, kept, story, former in rows:
            if self._relink_next_move(move, article, former):
                continue
            back[kept] = former
            returns.add((story, former))
            merged = scalar(self._db, "SELECT story FROM merged_stories WHERE number = ?", former)
            if kept != article or (merged not in (None, story) and self.is_empty(former)):
                doubtful.append(kept)
        self._db.execute(f"DELETE FROM story_members WHERE number {AMONG}", (json_array([*back]),))
        self.place(list(back.items()))
        # The place that these had is gone, so they are grouped again.
        sql = "INSERT INTO regroup SELECT value FROM json_each(?)"
        self._db.execute(sql, (json_array(doubtful),))
        for story, former in returns:
            sql = "DELETE FROM merged_stories WHERE number = ? AND story = ?"
            self._db.execute(sql, (former, story))
            if self.is_empty(story):
                self.redirect(story, former)
        return sorted({story for pair in returns for story in pair})

    def _relink_next_move(self, move: int, article: int, former: int) -> bool:
        """Let the article's next move, if it has one, lead back to where this one started."""
        sql = """UPDATE story_moves SET former = ? WHERE number = (
                     SELECT min(number) FROM story_moves WHERE article = ? AND number > ?
                 )"""
        return self._db.execute(sql, (former, article, move)).rowcount > 0
