"""Dense numbers for 64-bit hashes, so that counts and weights can live in plain arrays.

`slots` is an open-addressing table whose length is a power of two. A slot holds a position in
`known`, or -1.
"""

from typing import Any

from twinsift._arrays import I32, I64, U64
from twinsift._kernels.jit import inlined, kernel
from twinsift._kernels.machine import u64


@inlined
def _slot_of(slots: I32, known: U64, value: Any) -> Any:
    """The slot that holds `value`, or the free one where it belongs."""
    mask = u64(len(slots) - 1)
    slot = value & mask
    while slots[slot] >= 0 and known[u64(slots[slot])] != value:
        slot = (slot + u64(1)) & mask
    return slot


@kernel
def find_numbers(slots: I32, known: U64, hashes: U64, numbers: I32) -> None:
    """Each hash's position in `known`, or -1."""
    for at in range(len(hashes)):
        numbers[at] = slots[_slot_of(slots, known, hashes[at])]


@kernel
def add_numbers(slots: I32, known: U64, size: int, hashes: U64, numbers: I32) -> tuple[int, int]:
    """Number the hashes, appending new ones to `known[:size]`, until `known` is full.

    Returns how many hashes were numbered, and the new size.
    """
    for at in range(len(hashes)):
        slot = _slot_of(slots, known, hashes[at])
        if slots[slot] < 0:
            if size == len(known):
                return at, size
            slots[slot], known[size] = size, hashes[at]
            size += 1
        numbers[at] = slots[slot]
    return len(hashes), size


@kernel
def count_runs(
    starts: I64, ends: I64, numbers: I32, tally: I32, offsets: I64, distinct: I32, counts: I32
) -> None:
    """List the distinct values of each `numbers[starts[i]:ends[i]]`, and how often each occurs.

    They go to `offsets[i]:offsets[i + 1]`, in order of first appearance. `tally` has a zero for
    every number, before and after. `distinct` needs one spare place.
    """
    total = 0
    offsets[0] = 0
    for run in range(len(starts)):
        for at in range(starts[run], ends[run]):
            number = u64(numbers[u64(at)])
            distinct[u64(total)] = number
            total += tally[number] == 0
            tally[number] += 1
        for at in range(offsets[run], total):
            number = u64(distinct[u64(at)])
            counts[u64(at)], tally[number] = tally[number], 0
        offsets[run + 1] = total
