"""What every reader gives the engines: shards, which yield batches of documents."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import pyarrow as pa

from twinsift._arrays import I64


@dataclass(frozen=True)
class BadRow:
    """A row that was set aside."""

    line: int
    """From 1, counted from the start of its shard."""
    reason: str
    raw: str


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Consecutive documents of one shard: a few megabytes of text at most, and perhaps none."""

    content: pa.RecordBatch
    """What methods compare: `text` (large_string), `items` (large_list of large_string), or
    `fingerprint` (uint64) with `text` beside it where the input has one. Any value may be null."""
    ids: pa.Array
    """large_string, exactly as written; null where a row has none."""
    integer_ids: bool
    """Every id that is there was typed as an integer in the input, and fits int64."""
    rows: I64
    """Each document's place among the data rows of its shard, from 0. Bad rows take a place;
    headers and blank lines do not."""
    lines: int
    """How many lines of the shard this batch used up, so that callers can place `bad`."""
    size: int
    """This batch's share of `Shard.size`."""
    columns: dict[str, pa.Array] = field(default_factory=dict)
    """`ReadSettings.columns`, by the names asked for."""
    bad: list[BadRow] = field(default_factory=list)
    spans: I64 | None = None
    """From a `SeekableShard`: shape (documents, 2), the start and end that `fetch` takes."""

    def __len__(self) -> int:
        return len(self.rows)


class Shard(Protocol):
    """A part of one input that a single task reads. It pickles small, and can be read again."""

    @property
    def source(self) -> int:
        """Which of the corpus's inputs this is part of. An input's shards are consecutive."""

    @property
    def name(self) -> str:
        """The input's name, for messages and the `file` columns."""

    @property
    def size(self) -> int:
        """Bytes as stored."""

    @property
    def identity(self) -> str:
        """Changes whenever the documents might, so that stale work files are never used."""

    def batches(self) -> Iterator[Batch]:
        """The documents, in order."""


@runtime_checkable
class SeekableShard(Shard, Protocol):
    """A shard whose input gives up single documents cheaply."""

    def fetch(self, spans: I64) -> pa.RecordBatch:
        """`Batch.content` of the documents at `spans`, in order, from any shard of `source`."""
