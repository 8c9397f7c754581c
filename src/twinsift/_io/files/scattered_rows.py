"""Reading single rows where they lie, from any number of local files at once."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from twinsift._arrays import I64, U8, offsets_of
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.text_files import PADDING

_FEED = ord("\n")


@dataclass(frozen=True)
class FetchedRows:
    """Rows end to end, and then `PADDING` bytes."""

    buffer: bytearray
    offsets: I64
    spans: I64
    """Where each lies in its file."""

    def as_lines(self) -> tuple[bytearray, int]:
        """A buffer in which each row ends in a line feed, and its length without the padding."""
        data, ends = np.frombuffer(self.buffer, np.uint8), self.offsets[1:]
        unended = ends[data[ends - 1] != _FEED]
        buffer = bytearray(np.insert(data, unended, _FEED).data) if len(unended) else self.buffer
        return buffer, len(buffer) - PADDING


class LocalFiles:
    """Many reads from many files in one call, without Python's global lock."""

    def __init__(self, locations: Iterable[str]) -> None:
        paths = [os.fsencode(location) + b"\0" for location in locations]
        self._paths = np.frombuffer(b"".join(paths), np.uint8)
        self._path_starts = offsets_of(np.array([len(path) for path in paths], np.int64))

    def read_into(self, out: U8, offsets: I64, numbers: I64, spans: I64) -> I64:
        """Read `spans[i]` of file `numbers[i]` to `out[offsets[i]:]`. Returns the failed i."""
        from twinsift._kernels.scan.pread import read_spans

        files, left = self._path_starts[numbers], numbers.argsort(kind="stable")
        # The disk is first asked for all that is not cached. One at a time, each would wait for it.
        for wait in (False, True):
            left = left[: read_spans(self._paths, files, spans, offsets, out, wait, left)]
        return left


class ScatteredRows:
    """Row i lies at `spans[i]` of `files[numbers[i]]`. Use it through `scattered_rows`."""

    def __init__(self, files: Sequence[StoredFile], numbers: I64, spans: I64) -> None:
        self._files, self._numbers, self._spans = files, numbers, spans
        self._local = LocalFiles(file.location for file in files)

    def read(self, rows: I64) -> FetchedRows:
        """These rows, in this order."""
        numbers, spans = self._numbers[rows], self._spans[rows]
        offsets = offsets_of(spans[:, 1] - spans[:, 0])
        buffer = bytearray(int(offsets[-1]) + PADDING)
        left = self._local.read_into(np.frombuffer(buffer, np.uint8), offsets, numbers, spans)
        if len(left):
            stored = self._files[numbers[left[0]]]
            with stored.open():  # This names the cause, if the file cannot be opened.
                raise stored.changed()
        return FetchedRows(buffer, offsets, spans)


@contextmanager
def scattered_rows(
    files: Sequence[StoredFile], numbers: I64, spans: I64
) -> Iterator[ScatteredRows]:
    """Leaving it fails if a file has changed, whatever came of the rows that were read."""
    try:
        yield ScatteredRows(files, numbers, spans)
    finally:
        for file in files:
            file.require_unchanged()
