"""Files with a row on each line: how they are cut into shards, and read in blocks."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from twinsift._io.columns.selection import ColumnSelection
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.scattered_rows import FetchedRows
from twinsift._io.files.text_files import TextFile, Window
from twinsift._io.limits import MAX_DOCUMENT_BYTES
from twinsift._io.shard import SHARD_BYTES, Block, SeekableShard, Shard
from twinsift._settings.read import ReadSettings

_SEARCH_BYTES = 1 << 14


def whole_lines(window: Window) -> Iterator[int]:
    """Slide through a file, giving how much of the window is whole lines. The last is ended."""
    while not window.final:
        length = window.buffer.rfind(b"\n", 0, window.length) + 1
        if length:
            yield length
        window.advance(length)
    length = window.length
    if length and window.buffer[length - 1] != ord("\n"):
        window.buffer[length] = ord("\n")
        length += 1
    yield length


@dataclass(frozen=True, kw_only=True)
class LineShard(Shard):
    """The lines that begin within `size` bytes of `start`. A format supplies `read`."""

    file: TextFile
    start: int

    @abstractmethod
    def read(self, buffer: bytearray, length: int) -> Block:
        """The rows of some whole lines, with their `spans` in `buffer`."""

    def origin(self) -> str:
        return f"{self.file.stored.identity} {self.start}"

    def blocks(self, whole: bool) -> Iterator[Block]:
        start, end = self._line_from(self.start), self._line_from(self.start + self.size)
        unreported = self.size
        with self.file.window(start, max(start, end)) as window:
            for length in whole_lines(window):
                block = self.read(window.buffer, length)
                block.size = unreported if window.final else min(window.progress(), unreported)
                unreported -= block.size
                window.fit(block.lines)
                if block.spans is not None:
                    block.spans = block.spans + window.position
                    if self.file.plain:  # The last line may have been given its line feed.
                        block.spans = np.minimum(block.spans, end)
                yield block

    def lines_before(self) -> int:
        if not self.start:
            return 0
        with self.file.window(0, self._line_from(self.start)) as window:
            return sum(window.buffer.count(b"\n", 0, length) for length in whole_lines(window))

    def _line_from(self, position: int) -> int:
        """The start of the first line at or after `position`."""
        if position in (0, self.file.stored.size):
            return position
        end = position - 1
        with self.file.stored.open() as file:
            file.seek(end)
            # A line past the limit is refused by the shard in which it begins.
            while end <= position + MAX_DOCUMENT_BYTES and (chunk := file.read(_SEARCH_BYTES)):
                before, feed, _ = chunk.partition(b"\n")
                end += len(before + feed)
                if feed:
                    break
        return min(end, self.file.stored.size)


class SeekableLines(LineShard, SeekableShard):
    """A part of a plain local file."""

    @property
    def fetched_file(self) -> StoredFile:
        return self.file.stored

    def content_of(self, rows: FetchedRows) -> pa.RecordBatch:
        return self.content(self.read(*rows.as_lines()))


def line_shards(
    make: Callable[..., LineShard],
    file: TextFile,
    source: int,
    settings: ReadSettings,
    wanted: ColumnSelection,
) -> list[Shard]:
    """Parts of a plain file, or the whole of any other."""
    size = file.stored.size
    cuts = [0, *range(SHARD_BYTES, size, SHARD_BYTES), size] if file.plain else [0, size]
    return [
        make(
            source=source,
            name=file.stored.name,
            size=end - start,
            settings=settings,
            wanted=wanted,
            file=file,
            start=start,
        )
        for start, end in itertools.pairwise(cuts)
    ]
