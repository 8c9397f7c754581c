"""Shards: the parts of an input that one task reads, as batches of documents."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import xxhash

from twinsift._arrays import I64, Bools
from twinsift._arrow import from_numpy, from_strings, whole
from twinsift._io.columns.cells import (
    Cells,
    RowErrors,
    as_fingerprints,
    as_ids,
    as_sets,
    as_texts,
    check_flat,
    join_columns,
)
from twinsift._io.columns.schemas import common_schema, typed_column
from twinsift._io.columns.selection import ColumnSelection, record_fields
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.scattered_rows import FetchedRows, scattered_rows
from twinsift._io.files.text_files import OversizedRowError
from twinsift._io.limits import TOO_LARGE
from twinsift._settings.read import ReadSettings, guarded_name
from twinsift.errors import InputError

SHARD_BYTES = 32 << 20
BATCH_BYTES = 1 << 20


@dataclass(frozen=True)
class BadRow:
    """A row that was set aside."""

    file: str
    line: int
    """From 1, counted from the start of its shard."""
    reason: str
    raw: str


def bad_rows_table(bad: Sequence[BadRow]) -> pa.Table:
    """The report of --bad-rows."""
    columns = {
        name: from_strings(getattr(row, name) for row in bad) for name in ("file", "reason", "raw")
    }
    return pa.table(columns).add_column(
        1, "line", from_numpy(np.array([r.line for r in bad], np.int64))
    )


def ids_or_positions(ids: pa.Array, positions: I64) -> pa.Array:
    """A row without an id is known by its position in the corpus, from 0. Bad rows take one too."""
    return ids.fill_null(from_numpy(positions).cast(ids.type)) if ids.null_count else ids


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Consecutive documents of one shard: a few megabytes of text at most, and perhaps none."""

    content: pa.RecordBatch
    """What methods compare: `text` (large_string), `items` (large_list of large_string), or
    `fingerprint` (uint64) with `text` beside it where the input has one. Then come the columns
    `ReadSettings.guarded` (large_string). Any value may be null."""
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
    """Shape (documents, 2): where each row starts and ends in the UTF-8 of a text file, or each
    text in the decoded copy of a table."""

    def __len__(self) -> int:
        return len(self.rows)


class Rows(Protocol):
    """Whole rows as the input has them. They are valid until the reader moves on."""

    def where(self, chosen: Bools) -> "Rows":
        """Some of the rows."""

    def table(self) -> pa.Table:
        """The rows with all their columns."""

    def dicts(self) -> list[dict[str, Any]]:
        """The rows as Python values."""

    def raw(self, row: int) -> str:
        """One row as written, even if it is a bad one."""


@dataclass(frozen=True)
class WrittenRows:
    """Rows that can be copied byte for byte."""

    buffer: bytes | bytearray
    bounds: I64
    """Shape (rows, 2): each row's start, and its end after any line ending."""

    def raw(self, row: int) -> str:
        start, end = self.bounds[row]
        return self.buffer[start:end].decode(errors="backslashreplace").rstrip("\r\n")

    def each(self) -> Iterator[bytes | bytearray]:
        return (self.buffer[start:end] for start, end in self.bounds.tolist())

    def joined(self, ending: bytes = b"\n") -> bytes:
        """The bytes of `each`, with `ending` after the last row of a file that has none there."""
        if not len(self.bounds):
            return b""
        breaks = (self.bounds[1:, 0] != self.bounds[:-1, 1]).nonzero()[0]
        starts = [self.bounds[0, 0], *self.bounds[breaks + 1, 0].tolist()]
        ends = [*self.bounds[breaks, 1].tolist(), self.bounds[-1, 1]]
        view = memoryview(self.buffer)
        runs = [view[start:end] for start, end in zip(starts, ends, strict=True)]
        return b"".join(runs if runs[-1][-1] in b"\r\n" else [*runs, ending])


@dataclass(kw_only=True)
class Block:
    """Consecutive rows of a shard, bad ones included."""

    cells: dict[str, Cells]
    """The wanted columns that the input has, by the names asked for."""
    rows: Rows
    line_numbers: I64
    """Where each row starts, from 1 at the start of the block."""
    lines: int
    size: int = 0
    faults: RowErrors = field(default_factory=dict)
    spans: I64 | None = None
    integer_ids: bool = False
    """The ids, though held as text, were typed as integers."""


@dataclass(frozen=True, kw_only=True)
class Shard(ABC):
    """A part of one input that a single task reads. It pickles small, and can be read again.

    A format supplies `blocks` and `origin`.
    """

    source: int
    """Which of the corpus's inputs this is part of. An input's shards are consecutive."""
    name: str
    """The input's name, for messages and the `file` columns."""
    size: int
    """Bytes as stored."""
    settings: ReadSettings
    wanted: ColumnSelection
    main_texts: StoredFile | None = None
    """With --html: an Arrow stream of the texts that replace the cells, and then their faults."""
    made_here: bool = False
    """The rows were put together by us, from files or a crawl, not saved by the user."""
    partition: tuple[tuple[str, Any], ...] = ()
    """Columns that the names of its folders give, as in `year=2024/`. The file's own come first."""
    fingerprint_base: int = 10
    """Of the fingerprints that are written as text."""

    @property
    def unit(self) -> str:
        """What `BadRow.line` counts."""
        return "line"

    @abstractmethod
    def blocks(self, whole: bool) -> Iterator[Block]:
        """The rows in order. Unless `whole`, `Block.rows` may lack the unwanted columns."""

    @abstractmethod
    def origin(self) -> str:
        """Text that changes whenever the stored rows might."""

    def lines_before(self) -> int:
        """How many lines of the input precede this shard. Only an error asks."""
        return 0

    @property
    def identity(self) -> str:
        """Changes whenever the documents might, so that stale work files are never used."""
        described = f"{type(self).__name__} {self.origin()} {self.settings} {self.partition}"
        return xxhash.xxh3_128_hexdigest(described.encode(errors="backslashreplace"))

    def schema(self) -> pa.Schema:
        """The columns of the whole rows. This reads them, unless the format states them."""
        return common_schema((table.schema for table in self.whole_tables()), self.whole_tables)

    def whole_tables(self) -> Iterator[pa.Table]:
        return (rows.table() for batch, rows in self.documents() if len(batch))

    def batches(self) -> Iterator[Batch]:
        return (batch for batch, _ in self.documents(whole=False))

    def documents(self, whole: bool = True) -> Iterator[tuple[Batch, Rows]]:
        """Each batch, with the rows of its documents."""
        first_row = lines = 0
        blocks = self.checked_blocks(whole)
        for block in _with_texts(blocks, self.main_texts) if self.main_texts else blocks:
            yield self._assemble(block, first_row, lines)
            first_row += len(block.line_numbers)
            lines += block.lines

    def checked_blocks(self, whole: bool) -> Iterator[Block]:
        """`blocks`, refusing a row that never ends by its line."""
        lines = 0
        try:
            for block in self.blocks(whole):
                yield self._with_partition(block)
                lines += block.lines
        except OversizedRowError:
            raise oversized(self.name, self.lines_before() + lines + 1) from None

    def _with_partition(self, block: Block) -> Block:
        """`block`, with any wanted columns that only the file's path holds."""
        for name, value in self._wanted_partition():
            block.cells.setdefault(name, [value] * len(block.line_numbers))
        return block

    def content(self, block: Block) -> pa.RecordBatch:
        """What is compared of each row. Rows that lack a usable value join `block.faults`."""
        wanted, cells, faults = self.wanted, self._with_partition(block).cells, block.faults
        columns = {}
        if name := wanted.sets:
            columns["items"] = as_sets(cells[name], name, faults)
        if name := wanted.fingerprint:
            columns["fingerprint"] = as_fingerprints(
                cells[name], self.fingerprint_base, name, faults
            )
        if names := [name for name in wanted.texts if name in cells]:
            texts = [as_texts(cells[name], name, faults, self.settings.roles) for name in names]
            columns["text"] = join_columns(texts)
        columns = columns or {"text": pa.nulls(len(block.line_numbers), pa.large_string())}
        for name in self.settings.guarded:
            given = cells.get(name, pa.nulls(len(block.line_numbers), pa.large_string()))
            # `check_flat` finds the bad rows, with a remedy that is not about --text.
            columns[guarded_name(name)] = _as_written(given, name, {})
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def partition_table(self, rows: int) -> pa.Table:
        """`partition`, for this many rows."""
        return pa.table(
            {name: _array([value] * max(rows, 1))[:rows] for name, value in self.partition}
        )

    def _wanted_partition(self) -> list[tuple[str, Any]]:
        values = dict(self.partition)
        paths = self.wanted.find(values, record_fields) if values else {}
        return [(name, values[key]) for name, (key, *_) in paths.items()]

    def _assemble(self, block: Block, first_row: int, lines: int) -> tuple[Batch, Rows]:
        count = len(block.line_numbers)
        content = self.content(block)
        given = block.cells.get(self.wanted.id or "")
        ids, integers = as_ids(pa.nulls(count, pa.large_string()) if given is None else given)
        present = [name for name in self.wanted.columns if name in block.cells]
        for name in present:
            if name not in self.wanted.optional:
                check_flat(block.cells[name], name, block.faults)
        columns = {name: _array(block.cells[name]) for name in present}
        rows, places, spans = block.rows, np.arange(first_row, first_row + count), block.spans
        bad = self._bad_rows(block, lines)
        if bad:
            good = np.ones(count, np.bool_)
            good[list(block.faults)] = False
            mask = from_numpy(good)
            content, ids = content.filter(mask), ids.filter(mask)
            columns = {name: column.filter(mask) for name, column in columns.items()}
            rows, places = rows.where(good), places[good]
            spans = None if spans is None else spans[good]
        batch = Batch(
            content=content,
            ids=ids,
            integer_ids=integers or block.integer_ids or ids.null_count == len(ids),
            rows=places,
            lines=block.lines,
            size=block.size,
            columns=columns,
            bad=bad,
            spans=spans,
        )
        return batch, rows

    def _bad_rows(self, block: Block, lines: int) -> list[BadRow]:
        bad = []
        for row, reason in sorted(block.faults.items()):
            line = lines + int(block.line_numbers[row])
            if not self.settings.skip_bad_rows:
                raise InputError(
                    f"{self.name}, {self.unit} {self.lines_before() + line}: {reason}. "
                    "Fix it, or set such rows aside with --bad-rows FILE."
                )
            bad.append(BadRow(self.name, line, reason, block.rows.raw(row)))
        return bad


class SeekableShard(Shard):
    """A shard whose input gives up single documents cheaply."""

    @property
    @abstractmethod
    def fetched_file(self) -> StoredFile:
        """The local file that `Batch.spans` are in."""

    @property
    def row_layout(self) -> Hashable:
        """Shards that agree in this can give the content of each other's rows."""
        return type(self), self.settings, self.wanted, tuple(self._wanted_partition())

    @abstractmethod
    def content_of(self, rows: FetchedRows) -> pa.RecordBatch:
        """`Batch.content` of these documents."""

    def fetch(self, spans: I64) -> pa.RecordBatch:
        """`Batch.content` of the documents at `spans`, in order."""
        with scattered_rows([self.fetched_file], np.zeros(len(spans), np.int64), spans) as rows:
            return self.content_of(rows.read(np.arange(len(spans))))


def fields_of(instance: Any, kind: Any) -> dict[str, Any]:
    """The values of those fields that the dataclass `kind` has, to make one of its subclasses."""
    return {member.name: getattr(instance, member.name) for member in fields(kind)}


def shared_schema(shards: Sequence[Shard], schemas: Iterable[pa.Schema] | None = None) -> pa.Schema:
    """The columns of all the shards' rows. `schemas` are their own, if those are known."""
    own = (shard.schema() for shard in shards) if schemas is None else schemas
    return common_schema(own, lambda: (t for shard in shards for t in shard.whole_tables()))


def oversized(name: str, line: int) -> InputError:
    """The error for a row whose end was not found, so that it cannot be set aside either."""
    return InputError(
        f"{name}, line {line}: {TOO_LARGE}. Split or remove it, or check --format and its quotes."
    )


def _with_texts(blocks: Iterator[Block], texts: StoredFile) -> Iterator[Block]:
    with texts.open() as file:
        stream = pa.ipc.open_stream(file)
        held = pa.Table.from_batches([], stream.schema)
        for block in blocks:
            count = len(block.line_numbers)
            while len(held) < count:
                held = pa.Table.from_batches([*held.to_batches(), stream.read_next_batch()])
            *columns, faults = held.slice(0, count).columns
            block.cells.update(zip(held.column_names, map(whole, columns), strict=False))
            block.faults |= {row: fault for row, fault in enumerate(faults.to_pylist()) if fault}
            held = held.slice(count)
            yield block


def _as_written(cells: Cells, name: str, faults: RowErrors) -> pa.Array:
    """As `as_texts`, with no Python object for each integer or date."""
    if isinstance(cells, list):
        return as_texts(cells, name, faults)
    kind = cells.type
    if pa.types.is_timestamp(kind):
        return cells.view(pa.timestamp(kind.unit)).cast(pa.large_string())
    if pa.types.is_integer(kind) or pa.types.is_date(kind):
        return cells.cast(pa.large_string())
    return as_texts(cells, name, faults)


def _array(cells: Cells) -> pa.Array:
    return typed_column(cells) if isinstance(cells, list) else cells
