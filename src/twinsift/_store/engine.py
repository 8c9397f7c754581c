"""An open store: the transactions that everything else is built from."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Self, TypeVar

import pyarrow as pa

from twinsift._arrow import from_strings
from twinsift._methods.method import Statistics
from twinsift._methods.settings import MatchSettings
from twinsift._settings.checks import share, whole_number
from twinsift._store.db import database
from twinsift._store.db.database import DATABASE_NAME, Database, scalar
from twinsift._store.db.documents import Details
from twinsift._store.db.guarded_columns import guarded_content
from twinsift._store.db.writer_lock import LOCK_NAME
from twinsift._store.index.index_manager import IndexManager
from twinsift._store.index.key_index import KEYS_FOLDER
from twinsift._store.index.methods import append_method, statistics_for
from twinsift._store.index.segments import StaleKeysError
from twinsift._store.matching.search import Hit, search
from twinsift._store.read_transaction import ReadTransaction
from twinsift._store.settings import (
    FittedMethod,
    chosen_settings,
    refuse_conflicts,
    with_statistics,
)
from twinsift._store.write_transaction import WriteTransaction
from twinsift.errors import StoreError, TwinsiftError, UsageError

T = TypeVar("T")


class Engine:
    """Threads and forked processes may share one, and processes may each open the same folder."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        create: bool = False,
        timeout: float | None = None,
        statistics: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        """`options` are a new store's match options; those given must equal an old one's."""
        self.folder = Path(path).expanduser().absolute()
        self.database = Database(self.folder, timeout)
        self.index_manager = IndexManager(self.folder)
        try:
            version = self.database.version()
            if version < database.FORMAT_VERSION:
                self._migrate([] if version else self._new_methods(create, statistics, options))
            with self.read() as reader:
                refuse_conflicts(
                    self.folder, reader.settings(), reader.prefers_full_articles(), options
                )
                self.guarded_columns = reader.settings()[0].guarded_columns
            if version and statistics is not None:
                self._accept_statistics(statistics)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()
        self.index_manager.index.forget()

    @property
    def settings(self) -> tuple[MatchSettings, ...]:
        """One for each method."""
        with self.read() as reader:
            return reader.settings()

    def statistics(self, settings: MatchSettings) -> Statistics:
        """What the store has learned, for these settings to use outside it."""
        with self.database.transaction() as db:
            found = statistics_for(db, settings)
        if found is None:
            raise UsageError(
                f"The store {self.folder} has no statistics for these options. Give the --method, "
                "--normalise and --ignore-boilerplate that `twinsift store info` shows."
            )
        return found

    @contextmanager
    def read(self) -> Iterator[ReadTransaction]:
        """A snapshot. It neither waits for a writer nor holds one up."""
        with self.database.transaction() as db:
            yield ReadTransaction(db, self.index_manager.methods)

    @contextmanager
    def write(self) -> Iterator[WriteTransaction]:
        """One transaction, after any other writer's. It is on disk when the block ends."""
        with self.database.locked():
            try:
                with self.database.transaction(writing=True) as db:
                    writer = WriteTransaction(db, self.index_manager)
                    yield writer
                    writer.change_log.record()
            except BaseException:
                # Unlisted files may be what filled the disk.
                with suppress(TwinsiftError):
                    self._sweep()
                raise
            self._sweep()

    def search(
        self,
        texts: Sequence[str] | pa.Array,
        *,
        threshold: float | None = None,
        top: int | None = None,
        details: Sequence[Details] | None = None,
    ) -> list[Hit]:
        """The kept documents that match each text, best first.

        `threshold` stands in for every method's own. `top` keeps each text's best candidates, and
        without `threshold` it keeps them however low they score. Guards on columns need each
        text's `details`; without those, such a store applies no guard.
        """
        check_search(threshold, top)
        array = texts if isinstance(texts, pa.Array) else from_strings(texts)
        content = guarded_content(array, details or (), self.guarded_columns if details else ())

        def job(db: Connection) -> list[Hit]:
            view = self.index_manager.view(db)
            return search(view, content, threshold, top) if view else []

        return self.with_keys(job)

    def with_keys(self, job: Callable[[Connection], T]) -> T:
        """Run a job on a snapshot. If it finds the keys damaged, rebuild them and run it again."""
        # A writer may have merged a snapshot's segments away, so one failure proves no damage.
        for _ in range(2):
            with suppress(StaleKeysError), self.database.transaction() as db:
                return job(db)
            self.index_manager.index.forget()
        with self.write() as writer:
            return writer.with_index_repair(job)

    def _sweep(self) -> None:
        with self.database.transaction() as db:
            self.index_manager.index.sweep(db)

    def _new_methods(
        self, create: bool, statistics: str | os.PathLike[str] | None, options: dict[str, Any]
    ) -> list[FittedMethod]:
        """Check that a store may be made here, and make its folder."""
        if not create:
            raise StoreError(
                f"There is no store at {self.folder}. Make one with: twinsift store add STORE INPUT"
            )
        methods = with_statistics(chosen_settings(options), statistics)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            names = [name for name in os.listdir(self.folder) if not name.startswith(".")]
        except OSError as error:
            cause = "It is a file" if self.folder.is_file() else error.strerror
            raise StoreError(
                f"Cannot make a store at {self.folder}. {cause}. A store is a folder, and its "
                "name comes before the inputs."
            ) from error
        if set(names) - {"lost+found"} and not {LOCK_NAME, DATABASE_NAME} & set(names):
            raise StoreError(f"{self.folder} holds other files. Name a new or empty folder.")
        if KEYS_FOLDER in names and not self.database.version():
            raise StoreError(f"The store {self.folder} has lost its {DATABASE_NAME}. Use a backup.")
        return methods

    def _migrate(self, methods: Sequence[FittedMethod]) -> None:
        with self.database.migrating() as db:
            # Another process may have made the store while this one waited for the lock.
            if not scalar(db, "SELECT count(*) FROM methods"):
                for settings, statistics in methods:
                    append_method(db, settings, statistics)
            writer = WriteTransaction(db, self.index_manager)
            if numbers := writer.decisions.take_formerly_decided():
                writer.match_again(numbers)
            writer.change_log.start()
            writer.change_log.record()

    def _accept_statistics(self, path: str | os.PathLike[str]) -> None:
        """Statistics given to a store that exists must be its own, unless it has none yet."""
        with self.write() as writer:
            for position, (_, statistics) in enumerate(with_statistics(self.settings, path)):
                if statistics is not None and not writer.freeze_statistics(position, statistics):
                    raise UsageError(
                        f"The store {self.folder} was made with other --statistics than {path}. "
                        "Drop the option to use the stored ones, or make a new store."
                    )


def check_search(threshold: float | None, top: int | None) -> None:
    if threshold is not None:
        share("threshold", threshold)
    if top is not None:
        whole_number("top", top, 1, 2**31)
