"""`twinsift.Store`."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from typing import Any, Literal, Self, Unpack

import pyarrow as pa

from twinsift._io.columns.cells import to_text
from twinsift._io.files.locations import FilePath
from twinsift._methods.settings import MatchOptions
from twinsift._service.bulk import open_bulk_job, query_plain
from twinsift._service.stories import story_tables
from twinsift._settings.checks import split_options
from twinsift._settings.read import TextOptions
from twinsift._store import maintenance
from twinsift._store.backup import backup
from twinsift._store.engine import Engine
from twinsift._store.integrity import check
from twinsift._store.results import exported, plain_document, plain_documents
from twinsift.errors import UsageError


class Store:
    """A folder that remembers documents, and says which older one each new one copies.

    Threads and forked processes may share a store, and processes may each open it. Readers never
    wait. A writer waits for another for up to `timeout` seconds, or for ever. A change is on disk
    when its call returns.

    The match options are those of `dedup`, and are fixed when the store is made: one that differs
    later is a `UsageError`. `method` may name several, as in `["minhash", "containment:0.95"]`.
    A store that is missing (unless `create`), damaged or of a newer format is a `StoreError`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
    ...     verdicts = store.add([{"id": "a", "text": "Rain"}, {"id": "b", "text": "rain!"}])
    ...     verdicts["duplicate_of"].to_pylist(), store.query(["RAIN"])["match"].to_pylist()
    ([None, 'a'], ['a'])
    """

    def __init__(
        self,
        path: FilePath,
        *,
        create: bool = True,
        timeout: float | None = None,
        method: str | Sequence[str] | None = None,
        statistics: FilePath | None = None,
        **options: Any,
    ) -> None:
        split_options(options, MatchOptions)
        self._engine = Engine(
            path, create=create, timeout=timeout, statistics=statistics, method=method, **options
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({str(self._engine.folder)!r})"

    def close(self) -> None:
        """Release the store's files. Nothing is lost without this."""
        self._engine.close()

    def add(
        self,
        data: Any,
        *,
        update: bool = False,
        metadata: str | Sequence[str] | None = None,
        bad_rows: FilePath | None = None,
        **options: Unpack[TextOptions],
    ) -> pa.Table:
        """Store documents in order, and return a verdict for each.

        `data` is paths, strings, dicts or a data frame. The verdicts are those of `dedup`, however
        the documents are split between calls. The same id and text again changes nothing. A new
        text under a known id is an `InputError`, unless `update` lets it replace the old one.
        The store's mappings and model, if it has any, give the documents their categories.

        Title, url, source, published and categories are always stored. `metadata` names the other
        columns to keep, by default all. A `published` value that cannot be read gives a warning.
        """
        names = [metadata] if isinstance(metadata, str) else metadata
        if names is not None and not (
            isinstance(names, Collection) and all(isinstance(name, str) for name in names)
        ):
            raise UsageError(f"metadata must list column names, or be [], not {metadata!r}.")
        with open_bulk_job(data, bad_rows, (), **options) as reading:
            return reading.add(self._engine, update=update, metadata=names)

    def query(
        self,
        data: Any,
        *,
        threshold: float | None = None,
        top: int | None = None,
        bad_rows: FilePath | None = None,
        **options: Unpack[TextOptions],
    ) -> pa.Table:
        """The kept documents that each of `data` matches, best first, with exact similarities.

        `top` gives each document's best candidates, even below the store's threshold.
        """
        simple = not options and bad_rows is None and not self._engine.guarded_columns
        if simple and (plain := plain_documents(data)):
            return query_plain(self._engine, *plain, threshold, top)
        with open_bulk_job(data, bad_rows, (), **options) as reading:
            return reading.query(self._engine, threshold, top)

    def get(self, id: str | int) -> dict[str, Any] | None:
        """A document with its details and verdict, or None."""
        with self._engine.read() as reader:
            stored = reader.get(to_text(id) or "")
        return plain_document(stored) if stored else None

    def remove(self, ids: str | int | Iterable[str | int]) -> int:
        """Delete documents, compare their duplicates again, and return how many were deleted.

        An unknown id is an `InputError`, and then nothing is deleted.
        """
        given = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        names = [to_text(id) or "" for id in given]
        with self._engine.write() as writer:
            return writer.remove(names)

    def expire(
        self, older_than: str | timedelta, *, by: Literal["added", "published"] = "added"
    ) -> int:
        """`remove` the documents past an age such as "30d", and return how many there were."""
        return maintenance.expire(self._engine, older_than, by)

    def set_threshold(self, threshold: float) -> None:
        """Change the first method's threshold, and compare every document again under it.

        Moderators' decisions stay. It is one transaction, about as slow as adding the documents.
        """
        maintenance.set_threshold(self._engine, threshold)

    def export(self, output: FilePath | None = None, *, kept_only: bool = False) -> pa.Table | None:
        """Write the documents to `output` in bounded memory, or else return them as a table."""
        if output is None:
            return pa.concat_tables(exported(self._engine, kept_only))
        maintenance.export(self._engine, output, kept_only=kept_only)
        return None

    def stories(self) -> pa.Table:
        """The columns of `twinsift.stories`, with `publisher` and `duplicate_of`.

        It first groups the articles that were added since the last time.
        """
        return pa.concat_tables(story_tables(self._engine))

    def info(self) -> dict[str, Any]:
        """The counts, size, format version and settings."""
        return maintenance.info(self._engine)

    def check(self) -> dict[str, Any]:
        """Read everything, rebuild damaged keys, and return `ok`, `problems` and `rebuilt`."""
        return check(self._engine)

    def compact(self) -> dict[str, int]:
        """Give back the space of removed documents. Returns `bytes_before` and `bytes`."""
        return maintenance.compact(self._engine)

    def backup(self, path: FilePath) -> None:
        """Copy a snapshot to a new folder, which is itself a store. Writers need not stop."""
        backup(self._engine, path)
