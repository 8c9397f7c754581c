"""Scattered reads from files."""

from twinsift._arrays import I64, U8
from twinsift._kernels.jit import kernel
from twinsift._kernels.posix import close, open_to_read, pread, pread_or_prefetch


@kernel
def read_spans(
    paths: U8, files: I64, spans: I64, offsets: I64, out: U8, wait: bool, rows: I64
) -> int:
    """For each i in `rows`, read the bytes at `spans[i]` (shape (n, 2)) to `out[offsets[i]:]`.

    The file's path starts at `paths[files[i]]`. One file is open at a time, so `rows` should keep
    its spans together. Unless `wait`, spans that are not in the page cache may only be asked for.
    Moves the rows that were not read whole to the start of `rows`, and returns their count.
    """
    at = missed = 0
    while at < len(rows):
        path = files[rows[at]]
        file = open_to_read(paths, path)
        while at < len(rows) and files[rows[at]] == path:
            row = rows[missed] = rows[at]
            start, count = spans[row, 0], spans[row, 1] - spans[row, 0]
            if wait:
                missed += pread(file, out, offsets[row], count, start) != count
            else:
                missed += pread_or_prefetch(file, out, offsets[row], count, start) != count
            at += 1
        close(file)
    return missed
