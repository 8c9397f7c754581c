"""Scattered reads from a file."""

from twinsift._arrays import I64, U8
from twinsift._kernels.intrinsics import pread
from twinsift._kernels.jit import kernel


@kernel
def read_lines(file: int, spans: I64, out: U8) -> int:
    """Read the lines at `spans` (shape (n, 2)) into `out`, ending each with a line feed.

    Returns the bytes written, or -1 if a read fell short.
    """
    to = 0
    for index in range(len(spans)):
        count = spans[index, 1] - spans[index, 0]
        if pread(file, out, to, count, spans[index, 0]) != count:
            return -1
        to += count
        if out[to - 1] != 0x0A:
            out[to] = 0x0A
            to += 1
    return to


@kernel
def read_spans(file: int, spans: I64, out: U8) -> bool:
    """Read the bytes at `spans` into `out`, end to end. False if a read fell short."""
    to = 0
    for index in range(len(spans)):
        count = spans[index, 1] - spans[index, 0]
        if pread(file, out, to, count, spans[index, 0]) != count:
            return False
        to += count
    return True
