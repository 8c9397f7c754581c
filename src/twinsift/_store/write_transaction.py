"""Every change to a store's documents and verdicts."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from sqlite3 import Connection
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np
import pyarrow as pa

from twinsift._methods.method import Keys, Statistics
from twinsift._methods.registry import learn
from twinsift._store import verdicts
from twinsift._store.db.decisions import Decision
from twinsift._store.db.documents import (
    AddResult,
    ConflictError,
    NewDocument,
    insert_documents,
    numbers_by_id,
    read_verdicts,
    replace_details,
    replace_document,
)
from twinsift._store.db.matches import heads_of
from twinsift._store.db.story_changes import StoryChanges
from twinsift._store.db.texts import encoded_texts, read_texts
from twinsift._store.db.versions import article_of, insert_version, keep_version
from twinsift._store.index.index_manager import IndexManager, serial_scan
from twinsift._store.index.methods import (
    append_method,
    freeze_statistics,
    replace_settings,
    shared_statistics,
    take_keys,
    unfitted_methods,
)
from twinsift._store.index.segments import StaleKeysError
from twinsift._store.matching.prepare import PreparedBatch, prepare_documents
from twinsift._store.matching.search import View, score_documents
from twinsift._store.moderation.apply import apply_decisions
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.settings import teaser_method, with_threshold
from twinsift._store.stories import StoryUpdate
from twinsift.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


class ContradictionError(ConflictError):
    """A new decision cannot hold together with these earlier ones on other pairs."""

    def __init__(self, decisions: Sequence[Decision]) -> None:
        super().__init__("That contradicts an earlier decision.")
        self.decisions = decisions


def _atomic(
    change: Callable[Concatenate["WriteTransaction", P], T],
) -> Callable[Concatenate["WriteTransaction", P], T]:
    """Make a change whole or not at all. One that meets damaged keys rebuilds them and reruns."""

    def attempt(writer: "WriteTransaction", /, *arguments: P.args, **options: P.kwargs) -> T:
        writer._db.execute("SAVEPOINT change")
        try:
            return change(writer, *arguments, **options)
        except BaseException:
            # SQLite answers some disk errors by rolling the whole transaction back.
            if writer._db.in_transaction:
                writer._db.execute("ROLLBACK TO change")
            raise
        finally:
            if writer._db.in_transaction:
                writer._db.execute("RELEASE change")

    @functools.wraps(change)
    def run(writer: "WriteTransaction", /, *arguments: P.args, **options: P.kwargs) -> T:
        try:
            return attempt(writer, *arguments, **options)
        except StaleKeysError as cause:
            writer.index_manager.rebuild(writer._db, cause)
        return attempt(writer, *arguments, **options)

    return run


class WriteTransaction(ReadTransaction):
    """One write transaction."""

    def __init__(self, db: Connection, index_manager: IndexManager) -> None:
        super().__init__(db, index_manager.methods)
        self.index_manager = index_manager
        self.story_changes, self.story_update = StoryChanges(db), StoryUpdate(db)
        self.tally: Counter[str] = Counter()
        """`empty` arrivals, and `closed_buckets`."""
        self.kept_apart: Counter[str] = Counter()
        """For each guard, the arrivals that would have matched but for it."""
        self.arrived: list[int] = []
        """The documents that were added or updated."""

    def add(self, documents: Sequence[NewDocument], *, update: bool = False) -> list[AddResult]:
        """Store documents and decide them in order. `update` lets a known id take a new text."""
        arrivals = prepare_documents(documents, self.method_set())
        return self.add_prepared(arrivals, update=update)

    @_atomic
    def add_prepared(
        self, arrivals: PreparedBatch, *, update: bool = False, update_as: str = "--update"
    ) -> list[AddResult]:
        """`add`, for documents that were prepared beforehand."""
        if not arrivals.details:
            return []
        self.fit(lambda: [arrivals.content])
        method_set = self._view().method_set
        keys = (
            arrivals.keys
            if arrivals.method_set is method_set
            else method_set.keys(arrivals.content)
        )
        numbers = numbers_by_id(self._db, [row.id for row in arrivals.details])
        statuses = self._statuses(arrivals, numbers, update, update_as)
        fresh: list[int] = []
        for place, status in enumerate(statuses):
            if status == "added":
                fresh.append(place)
            elif status == "updated":
                numbers |= self._insert(arrivals, keys, fresh)
                fresh = []
                self._replace(numbers[arrivals.details[place].id], arrivals, place)
        numbers |= self._insert(arrivals, keys, fresh)
        self.tally["empty"] += int(np.count_nonzero(sum(np.diff(k.offsets) for k in keys) == 0))
        found = read_verdicts(self._db, list(numbers.values()))
        ordered = [numbers[row.id] for row in arrivals.details]
        self.arrived += (
            n for n, each in zip(ordered, statuses, strict=True) if each != "unchanged"
        )
        return [
            AddResult(number, row.id, status, row.file, row.row, *found.get(number, ()))
            for number, row, status in zip(ordered, arrivals.details, statuses, strict=True)
        ]

    @_atomic
    def revise(self, document: NewDocument) -> AddResult:
        """Give the article `document.id` a new version. The present one stays, as superseded."""
        number = article_of(self._db, self.number_of(document.id or ""))
        keep_version(self._db, number)
        self._replace(number, prepare_documents([document], None), 0)
        self.arrived.append(number)
        return self._result(number, document.id or "", "updated")

    @_atomic
    def add_superseded(self, document: NewDocument) -> None:
        """Store an earlier version of the article `document.id`, which itself stays as it is."""
        number, new = self.number_of(document.id or ""), prepare_documents([document], None)
        insert_version(self._db, number, new.details[0], len(new.texts[0]), new.bodies[0])
        verdicts.mark_superseded(self._view(), number)

    @_atomic
    def set_details(self, document: NewDocument) -> None:
        """Replace the title, URL, date and metadata of `document.id`, and keep its text."""
        number = self.number_of(document.id or "")
        replace_details(self._db, number, prepare_documents([document], None).details[0])
        verdicts.match_again(self._view(), [number], [number])
        self.arrived.append(number)

    @_atomic
    def link(self, id: str, same_url_as: str | None) -> AddResult:
        """Put a document in another's cluster whatever their texts, since they have one URL.

        None takes its link away.
        """
        number, other = self._pair(id, same_url_as) if same_url_as else (self.number_of(id), None)
        self._db.execute("UPDATE documents SET same_url_as = ? WHERE number = ?", (other, number))
        verdicts.match_again(self._view(), [number])
        return self._result(number, id, "unchanged")

    @_atomic
    def prefer_originals(self, ids: Sequence[str]) -> None:
        """Mark these documents' teasers as their duplicates. For feeds' items, `add` does that."""
        if numbers := list(numbers_by_id(self._db, ids).values()):
            verdicts.prefer_originals(self._view(), numbers)

    @_atomic
    def match_again(self, numbers: Sequence[int]) -> None:
        verdicts.match_again(self._view(), numbers)

    @_atomic
    def set_threshold(self, threshold: float) -> None:
        """Change the first method's threshold, and give every document its verdict under it."""
        replace_settings(self._db, 0, with_threshold(self.settings()[0], threshold))
        self._db.execute("UPDATE state SET key_version = ''")
        if view := self.index_manager.view(self._db):
            verdicts.match_all_again(view)

    def remove(self, ids: Sequence[str]) -> int:
        """Delete documents, all of which must be stored, and compare their duplicates again."""
        return self._delete(sorted({self.number_of(id) for id in ids}))

    def expire(self, before: float, *, by_published: bool = False) -> int:
        """Remove what was added before a time, or else published before it, where that is known."""
        time = "coalesce(published, added)" if by_published else "added"
        rows = self._db.execute(f"SELECT number FROM documents WHERE {time} < ?", (before,))
        return self._delete([number for (number,) in rows])

    @_atomic
    def decide(
        self,
        id: str,
        other_id: str,
        *,
        same: bool,
        moderator: str | None = None,
        may_overrule: Collection[int] | None = None,
    ) -> int:
        """Record a moderator's decision, and return its number.

        Raises ContradictionError if it would overrule a decision on another pair that is not in
        `may_overrule`. None allows any.
        """
        pair = self._pair(id, other_id)
        [decision] = self._record(id, [other_id], same=same, moderator=moderator, series=False)
        overruled = apply_decisions(self._view(), pair)
        if may_overrule is not None and not set(overruled) <= set(may_overrule):
            raise ContradictionError(self.decisions.get(overruled))
        return decision

    @_atomic
    def decide_series(self, id: str, other_ids: Sequence[str], moderator: str | None) -> list[int]:
        """Record that the documents are instalments of a series, and return the decisions."""
        decisions = self._record(id, other_ids, same=False, moderator=moderator, series=True)
        apply_decisions(self._view(), [self.number_of(each) for each in (id, *other_ids)])
        return decisions

    @_atomic
    def undo(self, *decisions: int) -> None:
        """Withdraw decisions. The verdicts are then as if those had never been made."""
        if named := self.decisions.delete(decisions):
            apply_decisions(self._view(), named)

    def fit(self, contents: Callable[[], Iterable[pa.RecordBatch]]) -> None:
        """Let the methods that have no statistics learn them from `contents`, once and for all."""
        for position, settings in unfitted_methods(self._db).items():
            self.freeze_statistics(position, learn(settings, serial_scan(contents)))

    def freeze_statistics(self, position: int, statistics: Statistics) -> bool:
        return freeze_statistics(self._db, position, statistics)

    @_atomic
    def prefer_full_articles(self) -> None:
        """From now on, mark no article as a duplicate of its teaser. Earlier verdicts stand."""
        self._db.execute("UPDATE state SET prefers_full_articles = 1")
        if added := teaser_method(self.settings()):
            append_method(self._db, added, shared_statistics(self._db, added))
            if self.counts()[0]:
                self.index_manager.rebuild(self._db, f"it now has the method {added.method}")

    @_atomic
    def with_index_repair(self, job: Callable[[Connection], T]) -> T:
        """Run a job that uses the keys, and rebuild them if it finds them damaged."""
        return job(self._db)

    def _statuses(
        self, arrivals: PreparedBatch, known: dict[str, int], update: bool, update_as: str
    ) -> list[str]:
        """`update_as` is how the caller would spell `update`, for the refusal to name."""
        stored = encoded_texts(read_texts(self._db, list(known.values()))) if known else []
        texts = dict(zip(known, stored, strict=True))
        statuses = []
        for row, text in zip(arrivals.details, arrivals.texts, strict=True):
            before = texts.get(row.id)
            if before is not None and before != text and not update:
                place = f"{row.file}, row {row.row}: " if row.file else ""
                raise ConflictError(
                    f"{place}The id {row.id!r} already belongs to another text. "
                    f"Give this one an id of its own, or replace the other with {update_as}."
                )
            texts[row.id] = text
            statuses.append(
                "added" if before is None else "unchanged" if before == text else "updated"
            )
        return statuses

    def _insert(
        self, arrivals: PreparedBatch, keys: Sequence[Keys], places: list[int]
    ) -> dict[str, int]:
        if not places:
            return {}
        details = [arrivals.details[place] for place in places]
        sizes = [len(arrivals.texts[place]) for place in places]
        given = insert_documents(self._db, details, sizes, [arrivals.bodies[at] for at in places])
        if not arrivals.integer_ids:
            self._db.execute("UPDATE state SET integer_ids = 0")
        numbers = np.arange(given.start, given.stop)
        own = [take_keys(each, np.array(places)) for each in keys]
        resolver = verdicts.match_arrivals(self._view(), numbers, own)
        self.tally["closed_buckets"] += resolver.closed_buckets
        self.kept_apart += resolver.kept_apart
        return {row.id: number for row, number in zip(details, given, strict=True)}

    @_atomic
    def _delete(self, numbers: list[int]) -> int:
        if numbers:
            verdicts.delete_documents(self._view(), numbers)
        return len(numbers)

    def _replace(self, number: int, arrivals: PreparedBatch, place: int) -> None:
        size, body = len(arrivals.texts[place]), arrivals.bodies[place]
        replace_document(self._db, number, arrivals.details[place], size, body)
        verdicts.match_again(self._view(), [number], [number])
        verdicts.mark_superseded(self._view(), article_of(self._db, number))

    def _record(
        self, id: str, other_ids: Sequence[str], *, same: bool, moderator: str | None, series: bool
    ) -> list[int]:
        own, others = np.array([self._pair(id, other) for other in other_ids]).T
        heads, view = heads_of(self._db, [own[0], *others]), self._view()
        if len(heads) <= len(others):
            raise InputError("That is an earlier version of an article. Decide on the latest one.")
        scores = score_documents(self._db, view.method_set.methods[0], own, others).similarity
        return [
            self.decisions.record(
                (id, other_id),
                same=same,
                similarity=score,
                matched=heads[own[0]] == heads[other],
                moderator=moderator,
                series=series,
            )
            for other_id, other, score in zip(other_ids, others, scores.tolist(), strict=True)
        ]

    def _result(self, number: int, id: str, status: str) -> AddResult:
        found = read_verdicts(self._db, [number]).get(number, ())
        return AddResult(number, id, status, None, None, *found)

    def _view(self) -> View:
        view = self.index_manager.view(self._db)
        assert view, "a store that holds documents has learned its statistics"
        return view

    def _pair(self, id: str, other_id: str) -> tuple[int, int]:
        if id == other_id:
            raise InputError(f"A pair needs two different documents, but both are {id!r}.")
        return self.number_of(id), self.number_of(other_id)
