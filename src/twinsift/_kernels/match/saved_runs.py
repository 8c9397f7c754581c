"""Reading chosen runs of 8-byte values back from a file."""

from twinsift._arrays import I64, U8
from twinsift._kernels.jit import kernel
from twinsift._kernels.posix import pread

VALUE_BYTES = 8


@kernel
def read_runs(file: int, starts: I64, offsets: I64, out: U8) -> bool:
    """Read run i from value `starts[i]` of the file to values `offsets[i]:offsets[i + 1]` of `out`.

    Runs that follow each other in the file take one read. Returns whether all could be read.
    """
    first = 0
    for run in range(len(starts)):
        count = offsets[run + 1] - offsets[first]
        if run + 1 < len(starts) and starts[run + 1] == starts[first] + count:
            continue
        size, to = VALUE_BYTES * count, VALUE_BYTES * offsets[first]
        if size and pread(file, out, to, size, VALUE_BYTES * starts[first]) != size:
            return False
        first = run + 1
    return True
