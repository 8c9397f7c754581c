"""The SQLite file: connections, transactions and format versions."""

import errno
import functools
import secrets
import shlex
import sqlite3
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from twinsift._arrays import I64
from twinsift._io.files.locations import sync_path
from twinsift._store.db.pool import ConnectionPool
from twinsift._store.db.writer_lock import WriterLock
from twinsift.errors import ResourceError, StoreError

FORMAT_VERSION = 2
OLDEST_SQLITE = (3, 33, 0)
"""The first with UPDATE ... FROM, which writes a batch's verdicts in one statement."""
DATABASE_NAME = "store.sqlite"
AMONG = "IN (SELECT value FROM json_each(?))"
"""SQL that takes `json_array(numbers)` as its parameter."""

_SCHEMA = Path(__file__).with_name("schema")
_APPLICATION_ID = int.from_bytes(b"twsf")
_MOST_PARAMETERS = 30_000
_PRAGMAS = (
    # A page holds about ten compressed articles; smaller pages waste up to a quarter.
    "page_size = 16384",
    "synchronous = FULL",
    "fullfsync = ON",
    "foreign_keys = ON",
    "temp_store = MEMORY",
    "journal_size_limit = 67108864",
)
_DISK_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_BUSY_SECONDS = 60
_CHECKPOINT_WAIT_MS = 1000
_WRITER_CACHE_KIB = 32 << 10
# Queries seldom read one page twice, and filling fresh memory costs more than the read does.
_READER_CACHE_KIB = 2 << 10


class Database:
    """Hands each thread a connection of its own for the length of a transaction."""

    def __init__(self, folder: Path, timeout: float | None) -> None:
        _check_sqlite()
        self.folder = folder
        self._lock, self._pool = WriterLock(folder, timeout), ConnectionPool(folder)
        self._outdated = False
        weakref.finalize(self, self._pool.close)

    def version(self) -> int:
        """The format on disk, or 0 where no store has been made. A newer one is refused."""
        if not (self.folder / DATABASE_NAME).is_file():
            return 0
        with self.transaction() as db:
            application, version = (
                scalar(db, "PRAGMA application_id"),
                scalar(db, "PRAGMA user_version"),
            )
            empty = not scalar(db, "SELECT count(*) FROM sqlite_master")
        if application != _APPLICATION_ID and not empty:
            raise StoreError(f"{self.folder} is not a store: another program made {DATABASE_NAME}.")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store {self.folder} has format version {version}, and this twinsift reads "
                f"up to version {FORMAT_VERSION}. Upgrade twinsift to open it."
            )
        self._outdated = version < FORMAT_VERSION
        return int(version)

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """Create the store or bring it to the current format, in one transaction.

        Version 1 is the scripts in schema/, and each later version N is those in schema/N/.
        """
        with self.locked():
            versions = range(self.version() + 1, FORMAT_VERSION + 1)
            with self.connection(writing=True) as db:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(
                    f"BEGIN IMMEDIATE; {''.join(map(_script, versions))}"
                    f"PRAGMA application_id = {_APPLICATION_ID};"
                    f"PRAGMA user_version = {FORMAT_VERSION};"
                )
                yield db
                db.execute("COMMIT")
            self._outdated = False
            sync_path(self.folder)
            sync_path(self.folder.parent)

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[Connection]:
        """One snapshot. A caller that is `writing` holds `locked`."""
        with self.connection(writing=writing) as db:
            db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def connection(self, *, writing: bool = False) -> Iterator[Connection]:
        """A connection outside any transaction. Whatever it leaves uncommitted is rolled back."""
        try:
            with self._pool.borrow(writing, lambda: self._connect(writing)) as db:
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            if explained := self._explain(error):
                raise explained from error
            raise

    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer, among threads and processes."""
        self._pool.check_usable()
        return self._lock.held()

    def vacuum(self) -> int:
        """Rewrite the file without its free pages. Readers go on meanwhile.

        Returns the bytes that stay on disk until a reader of the old pages has finished.
        """
        with self.locked(), self.connection(writing=True) as db:
            # The copy that VACUUM works on is as large as the store.
            db.execute("PRAGMA temp_store = FILE")
            try:
                db.execute("VACUUM")
            finally:
                db.execute("PRAGMA temp_store = MEMORY")
            # Writers wait for as long as this does, so it outwaits queries but not an export.
            db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
            try:
                if not scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
                    return 0
            finally:
                db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
            used = sum(path.stat().st_size for path in self.folder.glob(f"{DATABASE_NAME}*"))
            return used - int(scalar(db, "PRAGMA page_count") * scalar(db, "PRAGMA page_size"))

    def close(self) -> None:
        self._pool.close()

    def _connect(self, writing: bool) -> Connection:
        cache = f"cache_size = -{_WRITER_CACHE_KIB if writing else _READER_CACHE_KIB}"
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                return self._open([*_PRAGMAS, cache], _BUSY_SECONDS)
            except sqlite3.OperationalError as error:
                if writing or _primary_code(error) not in _DISK_FAULTS:
                    raise
            # A full disk has no room for the -shm file, which a connection with the database to
            # itself does without. Two that waited for that would each hold the other up.
            try:
                db = self._open(["locking_mode = EXCLUSIVE", *_PRAGMAS, cache], 0)
            except sqlite3.OperationalError as error:
                if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(secrets.randbelow(50) / 1000)
            else:
                self._pool.discard(db)
                return db

    def _open(self, pragmas: Sequence[str], busy_seconds: float) -> Connection:
        path = self.folder / DATABASE_NAME
        db = sqlite3.connect(
            path, timeout=busy_seconds, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in pragmas:
                db.execute(f"PRAGMA {pragma}")
        except BaseException:
            db.close()
            raise
        return db

    def _explain(self, error: Exception) -> Exception | None:
        code = _primary_code(error)
        if is_disk_fault(error):
            # A backup opens the store, and so would have to migrate it.
            move = (
                "move the folder to another disk while nothing has it open"
                if self._outdated
                else "copy the store to another disk with `twinsift store backup "
                f"{shlex.quote(str(self.folder))} FOLDER`, and expire and compact the copy"
            )
            return ResourceError(
                f"Disk error in the store {self.folder} ({error}). Everything acknowledged is "
                f"safe. Free some space, and run this again. Or {move}."
            )
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(f"{self.folder / DATABASE_NAME} is damaged ({error}). Use a backup.")
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return StoreError(f"Another program has locked {self.folder}. Close it and try again.")
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            return StoreError(f"Cannot open {self.folder} ({error}). Its folder must be writable.")
        return None


class Tables:
    """The base of the classes that each read and write some tables, within one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db


def scalar(db: Connection, sql: str, *parameters: Any) -> Any:
    """The first value of the first row, or None."""
    row = db.execute(sql, parameters).fetchone()
    return row and row[0]


def numbers_of(db: Connection, sql: str, *parameters: Any) -> list[int]:
    """The only value of each row."""
    return [number for (number,) in db.execute(sql, parameters)]


def random_revision() -> int:
    """From the operating system, since forked processes can share the state of SQLite's own."""
    return secrets.randbits(63)


def json_array(numbers: I64 | Sequence[int]) -> str:
    """The parameter for `AMONG`."""
    return str(numbers.tolist() if isinstance(numbers, np.ndarray) else list(map(int, numbers)))


def execute_values(db: Connection, sql: str, rows: Sequence[Sequence[Any]]) -> list[Any]:
    """Run `sql` with its `{}` standing for `(?, ?), (?, ?), ...`, and return all that it selects.

    `executemany` would give up the GIL for every row, and wait each time to get it back.
    """
    selected: list[Any] = []
    done = 0
    while done < len(rows):
        width = len(rows[0])
        # Powers of two keep the number of different statements small enough to stay prepared.
        count = 1 << (min(len(rows) - done, _MOST_PARAMETERS // width, 512).bit_length() - 1)
        marks = ",".join([f"({','.join('?' * width)})"] * count)
        values = [value for row in rows[done : done + count] for value in row]
        selected += db.execute(sql.format(marks), values)
        done += count
    return selected


def is_disk_fault(error: Exception) -> bool:
    """Whether a disk is full, or has failed under SQLite."""
    full = getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return full or _primary_code(error) in _DISK_FAULTS


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found = f"has version {'.'.join(map(str, sqlite3.sqlite_version_info))}"
    elif not _has_extensions():
        found = "has one that was built without them"
    else:
        return
    raise ResourceError(
        f"A store needs SQLite {OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or later with FTS5 and JSON "
        f"functions, but this Python {found}. Upgrade the system's SQLite, or use a Python that "
        "brings its own, such as one from uv or conda-forge."
    )


@functools.cache
def _has_extensions() -> bool:
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("SELECT * FROM json_each('[]')")
            db.execute("CREATE VIRTUAL TABLE words USING fts5 (text)")
        except sqlite3.OperationalError:
            return False
    return True


def _script(version: int) -> str:
    folder = _SCHEMA if version == 1 else _SCHEMA / str(version)
    files = sorted(folder.glob("*.sql"), key=lambda file: (file.stem != "core", file.stem))
    return "".join(file.read_text(encoding="utf-8") + "\n" for file in files)
