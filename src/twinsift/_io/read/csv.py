"""CSV and TSV. Every cell is text, so `007` stays `007`."""

import codecs
import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, I64, Bools
from twinsift._arrow import from_utf8, to_utf8
from twinsift._io.columns.cells import NOT_DECODED, RowErrors
from twinsift._io.columns.schemas import unique_names
from twinsift._io.columns.selection import (
    SEARCHED_ROWS,
    ColumnSelection,
    find_header,
    header_columns,
    likeliest_header,
)
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.scattered_rows import FetchedRows
from twinsift._io.files.text_files import PADDING, OversizedRowError, TextFile, Window, is_utf8
from twinsift._io.read.tsv_quoting import QuoteCounts
from twinsift._io.shard import SHARD_BYTES, Block, SeekableShard, Shard, WrittenRows, oversized
from twinsift._kernels.scan.csv import (
    BROKEN,
    CELLS,
    END,
    FILLED,
    FIRST_CELL,
    LINE,
    LITERAL,
    START,
    classify_quotes,
    copy_column,
    split_records,
)
from twinsift._kernels.scan.utf8 import count_valid_lines
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError

_DELIMITERS = ",;\t|"
_BLOCK_RECORDS = 1 << 16
_UNCOUNTED_BYTES = 8 << 20


@dataclass(frozen=True)
class Dialect:
    """How a file is laid out."""

    delimiter: str
    header: tuple[str, ...]
    written_header: bytes
    """With any byte order mark, without which Excel does not take a file for UTF-8."""
    padded: bool = False
    """A space follows each delimiter of the header, so it is no part of the cells either."""
    quoting: bool = True
    """False for plain TSV, in which a quote is a character like any other."""

    @property
    def layout(self) -> tuple[object, ...]:
        """Equal for files whose records can be copied under one header."""
        return self.delimiter, self.header, self.padded, self.quoting


@dataclass(frozen=True)
class CsvRows(WrittenRows):
    """Records, and the cells in them."""

    records: I64
    cells: I32
    header: tuple[str, ...]

    def where(self, chosen: Bools) -> "CsvRows":
        return replace(self, bounds=self.bounds[chosen], records=self.records[chosen])

    def dicts(self) -> list[dict[str, Any]]:
        return list(self.table().to_pylist())

    def table(self) -> pa.Table:
        columns = [self.column(place) for place in range(len(self.header))]
        return pa.Table.from_arrays(columns, unique_names(self.header))

    def column(self, place: int) -> pa.Array:
        cells = self.cells[self.records[self.records[:, CELLS] > place, FIRST_CELL] + place]
        size = int((cells[:, 1] - cells[:, 0]).sum()) + PADDING
        out = np.frombuffer(pa.allocate_buffer(size), np.uint8)
        offsets = np.zeros(len(self.records) + 1, np.int64)
        data = np.frombuffer(self.buffer, np.uint8)
        copy_column(data, self.records, self.cells, place, out, offsets)
        return from_utf8(offsets, out)

    def texts(self, row: int) -> list[str]:
        """The cells of one record."""
        first, count = self.records[row, [FIRST_CELL, CELLS]]
        texts = []
        for start, end, quoted in self.cells[first : first + count].tolist():
            text = self.buffer[start:end].decode(errors="replace")
            texts.append(text.replace('""', '"') if quoted else text)
        return texts


def _split(
    buffer: bytearray, length: int, final: bool, dialect: Dialect, most: int = _BLOCK_RECORDS
) -> tuple[CsvRows, int, int]:
    """Up to `most` whole records at the start of `buffer`, with the bytes and lines they take."""
    records = np.frombuffer(pa.allocate_buffer(most * 48), np.int64).reshape(-1, 6)
    # Room for a cell at every byte costs nothing until a very long row has grown the window.
    stops = (dialect.delimiter + "\r\n").encode()
    room = length if length <= _UNCOUNTED_BYTES else sum(buffer.count(s, 0, length) for s in stops)
    cells = np.frombuffer(pa.allocate_buffer((room + 1) * 12), np.int32).reshape(-1, 3)
    data, delimiter = np.frombuffer(buffer, np.uint8), ord(dialect.delimiter)
    count, used, lines = split_records(
        data, length, final, delimiter, dialect.padded, dialect.quoting, records, cells
    )
    records = records[:count]
    return CsvRows(buffer, records[:, START : END + 1], records, cells, dialect.header), used, lines


def _slide(window: Window, dialect: Dialect) -> Iterator[tuple[CsvRows, int, int]]:
    """`_split` at each position of the window."""
    while True:
        rows, used, lines = _split(window.buffer, window.length, window.final, dialect)
        yield rows, used, lines
        if window.final and used == window.length:
            return
        window.advance(used)


def delimited_shards(
    file: TextFile, source: int, settings: ReadSettings, wanted: ColumnSelection, usual: str
) -> list[Shard]:
    """Parts of a plain local file, or the whole of any other. `usual` is the first delimiter."""
    name, size = file.stored.name, file.stored.size
    with file.window() as window:
        dialect, body, lines = _find_dialect(window, wanted, usual, name)
        if dialect.delimiter == "\t" and dialect.header and dialect.quoting:
            dialect = replace(dialect, quoting=_is_quoted(window, dialect, body, lines, name))
    cuts = [(0, 0), (size, 0)]
    if file.splittable and size > SHARD_BYTES:
        cuts[1:1] = _cuts(file, dialect, body, lines)
    names = dialect.header or wanted.names
    kind = SeekableDelimited if file.seekable and wanted.fetchable(settings) else Delimited
    return [
        kind(
            source=source,
            name=name,
            size=end - start,
            settings=settings,
            wanted=wanted,
            file=file,
            start=start,
            first_line=first_line,
            preamble=(0, 0) if start else (body, lines),
            dialect=dialect,
            places=header_columns(names, wanted, name),
        )
        for (start, first_line), (end, _) in itertools.pairwise(cuts)
    ]


def _find_dialect(
    window: Window, wanted: ColumnSelection, usual: str, name: str
) -> tuple[Dialect, int, int]:
    """The layout under which a header has the wanted columns, and the bytes and lines up to it."""
    trials = []
    mark = codecs.BOM_UTF8 if window.position else b""
    layouts = [Dialect(delimiter, (), b"") for delimiter in dict.fromkeys(usual + _DELIMITERS)]
    # A quote in the title of a plain TSV file can hide the header.
    for layout in (*layouts, Dialect("\t", (), b"", quoting=False)):
        delimiter = layout.delimiter
        rows, _, lines = _split(window.buffer, window.length, window.final, layout, SEARCHED_ROWS)
        texts = [rows.texts(row) for row in range(len(rows.records))]
        if (place := find_header(texts, wanted)) is not None:
            start, end = rows.bounds[place].tolist()
            written = bytes(window.buffer[start:end])
            if not is_utf8(written):
                raise InputError(f"{name}, line {rows.records[place, LINE]}: {NOT_DECODED}.")
            after = [*(rows.records[:, LINE] - 1).tolist(), lines][place + 1]
            padded = 0 < written.count(f"{delimiter} ".encode()) == len(texts[place]) - 1
            names = tuple(name.lstrip(" ") if padded else name for name in texts[place])
            dialect = replace(layout, header=names, written_header=mark + written, padded=padded)
            return dialect, window.position + end, after
        if layout.quoting:
            trials.append(likeliest_header(texts))
    header = max(trials, key=len)
    if any("\ufffd" in cell or "\0" in cell for cell in header):
        raise InputError(f"{name}, line 1: {NOT_DECODED}.")
    if window.buffer[: window.length].strip():
        wanted.require_header(name, header)
    return Dialect(usual, (), b""), window.position + window.length, 0


def _is_quoted(window: Window, dialect: Dialect, body: int, lines: int, name: str) -> bool:
    """Whether a TSV file quotes its cells. Any row may settle that, so this reads them all."""
    if any(cell.strip().startswith(b'"') for cell in _bare(dialect.written_header).split(b"\t")):
        return True
    counts, width = QuoteCounts(), len(dialect.header)
    window.advance(body - window.position)
    try:
        for rows, used, more in _slide(window, dialect):
            if rows.buffer.find(b'"', 0, used) >= 0:
                uses = np.empty(len(rows.records), np.uint8)
                data = np.frombuffer(rows.buffer, np.uint8)
                classify_quotes(data, rows.records, rows.cells, width, uses)
                counts.add(uses, lines + rows.records[:, LINE])
            lines += more
    except OversizedRowError:
        # A quote that never closes. If the line itself is too long, reading it will say so.
        counts.add(np.array([LITERAL], np.uint8), np.array([lines + 1]))
    return counts.is_quoted(name, width)


def _bare(record: bytes | bytearray) -> bytes | bytearray:
    return record.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")


def _cuts(file: TextFile, dialect: Dialect, body: int, lines: int) -> list[tuple[int, int]]:
    """Where shards begin, and the lines before each. A quoted cell hides that, so read it all."""
    cuts = [(0, 0)]
    try:
        with file.window(body) as window:
            for _, _, more in _slide(window, dialect):
                if window.position - cuts[-1][0] >= SHARD_BYTES:
                    cuts.append((window.position, lines))
                lines += more
    except OversizedRowError:
        raise oversized(file.stored.name, lines + 1) from None
    return cuts[1:]


@dataclass(frozen=True, kw_only=True)
class Delimited(Shard):
    """The records in `size` bytes from `start`."""

    file: TextFile
    start: int
    first_line: int
    preamble: tuple[int, int]
    """The bytes and lines of this shard that its title and header take."""
    dialect: Dialect
    places: dict[str, int]

    def origin(self) -> str:
        return f"{self.file.stored.identity} {self.start}"

    def lines_before(self) -> int:
        return self.first_line

    def schema(self) -> pa.Schema:
        return pa.schema(dict.fromkeys(unique_names(self.dialect.header), pa.large_string()))

    def blocks(self, whole: bool) -> Iterator[Block]:
        body, skipped = self.preamble
        with self.file.window(self.start, self.start + self.size) as window:
            if body > window.position:
                window.advance(body - window.position)
            for rows, used, lines in _slide(window, self.dialect):
                rows = rows.where((rows.records[:, FILLED] != 0) & ~self._headers(rows))
                block = self._block(rows, self._faults(rows, used))
                block.line_numbers += skipped
                block.lines, block.size, skipped = lines + skipped, window.progress(), 0
                block.spans = rows.bounds + window.position
                yield block

    def split(self, records: Sequence[bytes | bytearray]) -> CsvRows:
        """Find the cells of whole records."""
        buffer = bytearray().join([*records, bytes(PADDING)])
        return _split(buffer, len(buffer) - PADDING, True, self.dialect, len(records))[0]

    def _headers(self, rows: CsvRows) -> Bools:
        """Which records repeat the header, as in files that were joined end to end."""
        if len(self.dialect.header) < 2:  # A lone name may well be a text.
            return np.zeros(len(rows.bounds), np.bool_)
        header = _bare(self.dialect.written_header)
        starts, ends = rows.bounds.T
        firsts = np.frombuffer(rows.buffer, np.uint8)[starts]
        found: Bools = (firsts == header[0]) | (firsts == codecs.BOM_UTF8[0])
        found &= ends - starts <= len(codecs.BOM_UTF8 + header + b"\r\n")
        found[found] = [_bare(written) == header for written in rows.where(found).each()]
        return found

    def _block(self, rows: CsvRows, faults: RowErrors) -> Block:
        cells = {}
        readable = np.ones(len(rows.records), np.bool_)
        readable[list(faults)] = False
        for name, place in self.places.items():
            offsets, data = to_utf8(rows.column(place))
            cells[name] = from_utf8(offsets, data, readable & (np.diff(offsets) > 0))
        numbers = rows.records[:, LINE].copy()
        return Block(cells=cells, rows=rows, line_numbers=numbers, lines=0, faults=faults)

    def _faults(self, rows: CsvRows, length: int) -> RowErrors:
        filled, cells = rows.records[:, FILLED], rows.records[:, CELLS]
        width = len(self.dialect.header)
        # Some programs leave off empty cells at the end, which matters only if they are wanted.
        ragged = (filled > width) | (cells <= max(self.places.values(), default=0))
        remedy = (
            f"A cell that holds {self.dialect.delimiter!r} or a line break needs double quotes"
            if self.dialect.quoting
            else "The quotes in this file show plain TSV, whose cells hold no tab or line break"
        )
        faults = {
            row: f"it has {cells[row]} cell{'s' * int(cells[row] > 1)} and the header has {width}. "
            + remedy
            for row in np.flatnonzero(ragged).tolist()
        }
        for row in np.flatnonzero(filled == BROKEN).tolist():
            faults[row] = 'a quoted cell does not close. Inside one, a quote is written as ""'
        if count_valid_lines(np.frombuffer(rows.buffer, np.uint8), length) < 0:
            undecoded = (row for row, written in enumerate(rows.each()) if not is_utf8(written))
            faults |= dict.fromkeys(undecoded, NOT_DECODED)
        return faults


class SeekableDelimited(Delimited, SeekableShard):
    """A part of a plain local file."""

    @property
    def fetched_file(self) -> StoredFile:
        return self.file.stored

    @property
    def row_layout(self) -> Hashable:
        return super().row_layout, self.dialect.layout, tuple(self.places.items())

    def content_of(self, rows: FetchedRows) -> pa.RecordBatch:
        records, _, _ = _split(*rows.as_lines(), True, self.dialect, len(rows.spans))
        return self.content(self._block(records, {}))
