"""Reading a store's changes page by page, with a cursor that the store can vouch for."""

import hashlib
import re
from itertools import accumulate
from typing import NamedTuple

from twinsift._store.db.change_log import RETENTION_DAYS, ChangeLog
from twinsift._store.db.documents import StoredRow
from twinsift._store.read_transaction import ReadTransaction
from twinsift.errors import InputError

NOW = "now"
PAGE_BYTES = 4_000_000
_UID_CHARACTERS = 8
_CURSOR = re.compile(r"([0-9a-f]{8})((?:-[0-9a-f]{1,15}){4})-([0-9a-f]{16})")


class StaleCursorError(InputError):
    """The changes after a cursor would not bring its holder's copy up to date."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Empty your copy, and start again without `after`.")


class Change(NamedTuple):
    id: str
    kinds: list[str]
    document: StoredRow | None
    """As it is now. None if it was removed."""


class ChangePage(NamedTuple):
    changes: list[Change]
    cursor: str
    more: bool


class _Cursor(NamedTuple):
    """Sequences of the change log."""

    position: int
    """The last that was read."""
    caught_up: int
    """Where the reader last reached the end. A document's one row tells all that it had since."""
    started: int
    """The end of the log at the first request. Earlier removals are of documents it never saw."""
    seen: int
    """The end of the log at the last request. What was read depends on all commits up to it."""


def read_changes(reader: ReadTransaction, after: str | None, limit: int) -> ChangePage:
    """The documents that changed after a cursor. A page ends early once it holds `PAGE_BYTES`."""
    log = reader.change_log
    _, latest = log.bounds()
    if after and after != NOW:
        cursor = _checked(log, after)
    else:
        start = latest if after else 0
        cursor = _Cursor(start, start, latest, latest)
    found = log.after(cursor.position, cursor.caught_up, limit + 1)
    offsets = accumulate((each.size for each in found), initial=0)
    page = [each for each, at in zip(found[:limit], offsets, strict=False) if at < PAGE_BYTES]
    stored = {row.number: row for row in reader.documents([each.number for each in page])}
    changes = [
        Change(stored[each.number].id, each.kinds, stored[each.number])
        if each.removed_id is None
        else Change(each.removed_id, ["removed"], None)
        for each in page
    ]
    if more := len(page) < len(found):
        cursor = cursor._replace(position=page[-1].sequence, seen=latest)
    else:
        cursor = _Cursor(latest, latest, 0, latest)
    return ChangePage(changes, _written(log, cursor), more)


def _written(log: ChangeLog, cursor: _Cursor) -> str:
    numbers = "-".join(f"{number:x}" for number in cursor)
    check = hashlib.blake2b(f"{numbers} {log.salt(cursor.seen)}".encode(), digest_size=8)
    return f"{log.identity().uid[:_UID_CHARACTERS]}-{numbers}-{check.hexdigest()}"


def _checked(log: ChangeLog, text: str) -> _Cursor:
    if not (parts := _CURSOR.fullmatch(text)):
        raise InputError(f"`after` must be the `cursor` of an earlier answer, or `{NOW}`.")
    if not log.identity().uid.startswith(parts[1]):
        raise StaleCursorError("This cursor is from another store.")
    cursor = _Cursor._make(int(number, 16) for number in parts[2].split("-")[1:])
    if max(cursor.position, cursor.started) < log.bounds()[0]:
        raise StaleCursorError(
            f"This cursor is more than {RETENTION_DAYS} days behind, and the store no longer "
            "records what it removed then."
        )
    if log.salt(cursor.seen) is None or _written(log, cursor) != text:
        raise StaleCursorError(
            "This cursor follows changes that the store does not have: the store was restored "
            "from a backup, or the cursor was altered."
        )
    return cursor
