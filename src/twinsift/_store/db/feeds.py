"""Subscriptions, their health, and the items on their way from a feed into the store."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from twinsift._redact import shown_link, without_passwords
from twinsift._store.db.database import Tables, scalar
from twinsift._store.db.documents import NotFoundError

_REMEMBER_SECONDS = 90 * 86400
_WORDING_BYTES, _DETAILS_BYTES = 16, 8
_PAGE_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Feed:
    number: int
    url: str
    """May hold a password: show `source`."""
    source: str
    title: str
    etag: str | None
    modified: str | None
    polled: float | None
    succeeded: float | None
    failures: int
    error: str | None
    retry_at: float | None
    items: int
    pages_waiting: int
    page_error: str | None
    moved_to: str | None
    gone: bool
    page_failures: int
    any_page_read: bool
    guarded: bool
    """The address guard holds for it and its pages, whatever a poll allows."""
    requested: int
    """How often it was added or retried since it was last asked."""

    @property
    def fault(self) -> str | None:
        """Why the feed is failing: its own error, or that its pages cannot be read."""
        enough = _PAGE_FAILURES_IN_A_ROW if self.any_page_read else 1
        if self.error or self.page_failures < enough:
            return self.error
        pages = "page" if self.page_failures == 1 else f"{self.page_failures:,} pages"
        return f"its last {pages} could not be read: {self.page_error}"

    @property
    def status(self) -> str:
        return "failing" if self.fault else "ok" if self.polled else "new"


@dataclass(frozen=True)
class Enclosure:
    """A file that comes with an item, such as a podcast's episode."""

    url: str
    type: str | None = None
    length: int | None = None
    """In bytes."""


@dataclass(frozen=True, kw_only=True)
class Item:
    """An article as a feed or a user offers it."""

    link: str | None
    has_page: bool
    """The link leads to this article alone, and not to a page that lists several."""
    source: str | None = None
    title: str = ""
    text: str = ""
    tags: Sequence[str] = ()
    published: float | None = None
    """Or `updated`, where the feed gives only that."""
    updated: float | None = None
    guid: str | None = None
    """As the feed wrote it. Some feeds reuse their GUIDs, and some change them."""
    authors: Sequence[str] = ()
    enclosures: Sequence[Enclosure] = ()
    was_offered: bool = False
    """Only its details have changed, so it does not bring back an article that was removed."""

    def to_json(self) -> str:
        return json.dumps(vars(self), ensure_ascii=False, default=asdict)

    @classmethod
    def from_json(cls, text: str) -> "Item":
        """An item that format 1 queued has no fields after `published`."""
        fields = json.loads(text)
        fields["enclosures"] = [Enclosure(**each) for each in fields.get("enclosures", ())]
        fields.update({k: tuple(v) for k, v in fields.items() if isinstance(v, list)})
        return cls(**fields)


class SeenKey(NamedTuple):
    """Three hashes of an item, which are stored end to end."""

    wording: bytes
    """Its link, title and text. Format 1 stored only this."""
    occurrence: bytes
    """Its date and recordings."""
    details: bytes


@dataclass(frozen=True)
class Pending:
    number: int
    item: Item
    stand_in: int | None
    """The document that holds the feed's own text until the page is had."""
    attempts: int
    guarded: bool


class FeedTables(Tables):
    def subscribe(self, url: str, source: str, title: str, *, guarded: bool = False) -> bool:
        """Whether the feed is new. For a known one, this ends any back-off.

        A new password replaces the old, but the URL as it is shown, without one, takes none away.
        A failing feed is asked at its own URL again, in case it was redirected by mistake.
        A feed stays `guarded` only while nobody has added it without that.
        """
        known = self._db.execute(
            """
            UPDATE feeds SET url = iif(:url = source, url, :url), retry_at = NULL, gone = 0,
                moved_to = iif(error IS NULL, moved_to, NULL), guarded = guarded AND :guarded,
                requested = requested + 1
            WHERE source = :source
            """,
            {"url": url, "source": source, "guarded": guarded},
        )
        if known.rowcount:
            return False
        self._db.execute(
            "INSERT INTO feeds (url, source, title, guarded, requested) VALUES (?, ?, ?, ?, 1)",
            (url, source, title, guarded),
        )
        return True

    def unsubscribe(self, feed: Feed) -> None:
        self._db.execute("DELETE FROM feeds WHERE number = ?", (feed.number,))

    def all(self) -> list[Feed]:
        rows = self._db.execute(
            """
            SELECT f.number, url, source, title, etag, modified, polled, succeeded, failures,
                   f.error, f.retry_at, items, count(p.stand_in),
                   coalesce(page_error, max(p.error)), moved_to, gone, page_failures,
                   any_page_read, f.guarded, requested
            FROM feeds AS f LEFT JOIN pending_items AS p ON p.feed = f.number
            GROUP BY f.number ORDER BY f.number
            """
        )
        # Feed readers export a feed that has no title under its URL.
        return [
            Feed(number, url, source, without_passwords(title), *rest)
            for number, url, source, title, *rest in rows
        ]

    def any_requested(self) -> bool:
        return bool(scalar(self._db, "SELECT EXISTS (SELECT 1 FROM feeds WHERE requested)"))

    def titles(self) -> dict[str, str]:
        """By the source that the feeds' articles show."""
        rows = self._db.execute("SELECT source, title FROM feeds")
        return {source: without_passwords(title) for source, title in rows}

    def numbered(self, number: int) -> Feed:
        if found := [feed for feed in self.all() if feed.number == number]:
            return found[0]
        raise NotFoundError(f"The store has no feed {number}. It may have been removed.")

    def find(self, name: str) -> Feed:
        """The feed with this URL or number."""
        for feed in self.all():
            if name in (feed.url, feed.source, str(feed.number)):
                return feed
        shown = shown_link(name)
        raise NotFoundError(f"The store has no feed {shown!r}. See: twinsift feeds list STORE")

    def record_poll(self, feed: Feed, items: Mapping[SeenKey, Item], now: float) -> int:
        """Save the feed's state and queue its new items, unless it has been removed meanwhile.

        Returns how many were new.
        """
        cursor = self._db.execute(
            """
            UPDATE feeds SET title = :title, etag = :etag, modified = :modified, polled = :polled,
                succeeded = :succeeded, failures = :failures, error = :error, retry_at = :retry_at,
                moved_to = :moved_to, gone = :gone, requested = max(requested - :requested, 0)
            WHERE number = :number
            """,
            vars(feed),
        )
        return self._offer_items(feed, items, now) if cursor.rowcount and items else 0

    def record_pages(self, errors: Iterable[tuple[int, str | None]]) -> None:
        """Count pages toward their feeds' health: each pending item's number, and its error."""
        self._db.executemany(
            """
            UPDATE feeds SET page_error = :error, any_page_read = any_page_read OR :error IS NULL,
                page_failures = iif(:error IS NULL, 0, page_failures + 1)
            WHERE number = (SELECT feed FROM pending_items WHERE number = :item)
            """,
            ({"item": number, "error": error} for number, error in errors),
        )

    def pauses(self) -> dict[str, float]:
        """For each host that asked for a pause, when it ends."""
        return dict(self._db.execute("SELECT host, until FROM host_pauses").fetchall())

    def record_pauses(self, pauses: Mapping[str, float], now: float) -> None:
        self._db.executemany(
            """
            INSERT INTO host_pauses VALUES (?, ?)
            ON CONFLICT (host) DO UPDATE SET until = max(until, excluded.until)
            """,
            pauses.items(),
        )
        self._db.execute("DELETE FROM host_pauses WHERE until <= ?", (now,))

    def end_pause(self, host: str) -> None:
        self._db.execute("DELETE FROM host_pauses WHERE host = ?", (host,))

    def _offer_items(self, feed: Feed, items: Mapping[SeenKey, Item], now: float) -> int:
        """Queue the items whose key this feed has not offered lately, and count them."""
        seen = {
            key
            for (key,) in self._db.execute(
                "SELECT key FROM seen_items WHERE feed = ?", (feed.number,)
            )
        }
        listed = {b"".join(key) for key in items}
        new = [key for key in items if seen.isdisjoint((b"".join(key), key.wording))]
        occurrences = {key[:-_DETAILS_BYTES] for key in seen}
        for key in new:
            offered = key.wording + key.occurrence in occurrences
            self.queue_item(feed.number, replace(items[key], was_offered=offered), now)
        # So that details which change back are taken up too.
        wordings = {key.wording for key in items}
        self._db.executemany(
            "DELETE FROM seen_items WHERE feed = ? AND key = ?",
            ((feed.number, k) for k in seen - listed if k[:_WORDING_BYTES] in wordings),
        )
        self._db.executemany(
            "REPLACE INTO seen_items VALUES (?, ?, ?)", ((feed.number, k, now) for k in listed)
        )
        self._db.execute(
            "DELETE FROM seen_items WHERE feed = ? AND last_seen < ?",
            (feed.number, now - _REMEMBER_SECONDS),
        )
        self._db.execute(
            "UPDATE feeds SET items = items + ? WHERE number = ?", (len(new), feed.number)
        )
        return len(new)

    def queue_item(
        self, feed: int | None, item: Item, now: float, *, guarded: bool = False
    ) -> Pending:
        """`guarded` is for an item without a feed. The others follow their feed."""
        self._db.execute(
            "INSERT INTO pending_items (feed, item, published, guarded) VALUES (?, ?, ?, ?)",
            (feed, item.to_json(), item.published or now, guarded),
        )
        return Pending(scalar(self._db, "SELECT last_insert_rowid()"), item, None, 0, guarded)

    def due_items(self, now: float, *, retries: bool) -> list[int]:
        """Oldest first, so that the first copy to be published is the one that is kept."""
        rows = self._db.execute(
            """
            SELECT number FROM pending_items WHERE stand_in IS NULL OR (? AND retry_at <= ?)
            ORDER BY published, feed, number
            """,
            (retries, now),
        )
        return [number for (number,) in rows]

    def pending_items(self, numbers: Sequence[int]) -> list[Pending]:
        """In the order asked, less those that are no longer pending."""
        rows = self._db.execute(
            """
            SELECT p.number, item, stand_in, attempts, coalesce(f.guarded, p.guarded)
            FROM json_each(?) AS asked JOIN pending_items AS p ON p.number = asked.value
            LEFT JOIN feeds AS f ON f.number = p.feed ORDER BY asked.key
            """,
            (json.dumps(numbers),),
        )
        return [Pending(number, Item.from_json(item), *rest) for number, item, *rest in rows]

    def finish_item(self, number: int) -> None:
        self._db.execute("DELETE FROM pending_items WHERE number = ?", (number,))

    def postpone_item(self, pending: Pending, error: str, retry_at: float) -> None:
        # REPLACE: two items that gave the same document need only one retry.
        self._db.execute(
            """
            UPDATE OR REPLACE pending_items SET stand_in = ?, attempts = ?, error = ?, retry_at = ?
            WHERE number = ?
            """,
            (pending.stand_in, pending.attempts, error, retry_at, pending.number),
        )

    def count_duplicates(self, numbers: Collection[int]) -> int:
        [(count,)] = self._db.execute(
            "SELECT count(duplicate_of) FROM json_each(?) CROSS JOIN documents ON number = value",
            (json.dumps(list(numbers)),),
        )
        return int(count)
