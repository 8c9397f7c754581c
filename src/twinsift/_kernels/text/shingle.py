"""From UTF-8 to shingle hashes, in one pass over each text.

Stores keep keys made from these hashes: a change in any value needs a new `KEY_VERSION`.
"""

from typing import Any

import numpy as np

from twinsift._arrays import I64, U8, U64
from twinsift._kernels.intrinsics import (
    BLOCK,
    append_set_bits,
    bytes_equal,
    folded_product,
    i64,
    load64,
    store64,
    u32,
    u64,
)
from twinsift._kernels.jit import inlined, kernel
from twinsift._kernels.text.fold import fold

SPARE_HASHES = 4
"""Room that `hashes` needs after its last item."""

# Each holds a byte that UTF-8 never uses, so no text cancels it to zero.
_LEFT = u64(0x9E37FFB97F4A7C15)
_RIGHT = u64(0xD6E8FEB86659FD93)
# The two words of a mask of the first n of 16 bytes.
_LOW = np.array([256 ** min(n, 8) - 1 for n in range(17)], np.uint64)
_HIGH = np.array([256 ** max(n - 8, 0) - 1 for n in range(17)], np.uint64)


@kernel
def shingle_texts(
    data: U8,
    bounds: I64,
    table: U64,
    by_character: bool,
    size: int,
    window: U8,
    folded: U8,
    wanted: U8,
    troubles: I64,
    offsets: I64,
    hashes: U64,
) -> int:
    """Hash the shingles of each text `data[bounds[i]:bounds[i + 1]]`, in order, with repeats.

    Fills `hashes[offsets[i]:offsets[i + 1]]`. A text that `fold` gives up on gets no hashes, and
    its reason in `troubles[i]`; the lowest reason is returned, or 0.
    """
    worst = 0
    total = i64(0)  # A literal would have every callee compiled twice.
    offsets[0] = 0
    for text in range(len(bounds) - 1):
        length = fold(data, bounds[text], bounds[text + 1], table, window, folded, wanted)
        troubles[text] = min(length, 0)
        worst = min(worst, length)
        if length > 0:
            for at in range(length, length + BLOCK, 8):
                store64(folded, at, 0)
            if by_character:
                end = _hash_characters(folded, length, hashes, total)
            else:
                end = _hash_tokens(folded, length, hashes, total)
            total = _roll(hashes, total, end, size)
        offsets[text + 1] = total
    return worst


@inlined
def _hash_tokens(folded: U8, length: int, hashes: U64, total: int) -> int:
    """Append a hash for each run of non-zero bytes. Up to 16 bytes take one multiplication.

    First, the place of each hash gets its token's start and end, as two uint32. The limit on a
    document's size keeps those in range.
    """
    carry, edges = u64(0), 2 * total
    for block in range(0, length + 1, BLOCK):
        inside = ~bytes_equal(folded, block, 0)
        edges = append_set_bits(hashes, edges, inside ^ ((inside << u64(1)) | carry), u32(block))
        carry = inside >> u64(63)
    for token in range(total, edges >> 1):
        at = i64(u32(hashes[u64(token)]))
        count, value = i64(hashes[u64(token)] >> u64(32)) - at, u64(0)
        while count > 16:
            value = _absorb(value, load64(folded, at), load64(folded, at + 8))
            at, count = at + 16, count - 16
        low = load64(folded, at) & _LOW[u64(count)]
        high = load64(folded, at + 8) & _HIGH[u64(count)]
        hashes[u64(token)] = _absorb(value, low, high)
    return edges >> 1


@inlined
def _absorb(value: Any, low: Any, high: Any) -> Any:
    return folded_product(low ^ _LEFT ^ value, high ^ _RIGHT)


@inlined
def _hash_characters(folded: U8, length: int, hashes: U64, total: int) -> int:
    """Append a hash for each character of the tokens joined by one space."""
    first, at = total, 0
    while at < length:
        lead = folded[u64(at)]
        width = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
        if lead or (total > first and folded[u64(at + 1)]):
            character = load64(folded, at) & _LOW[u64(width)]
            hashes[u64(total)] = _absorb(u64(0), character, u64(0))
            total += 1
        at += width
    return total


@inlined
def _roll(hashes: U64, start: int, end: int, size: int) -> int:
    """Replace the item hashes in [start, end) by the hashes of their windows of `size`.

    A window is a polynomial in 3. Items are already random, so the base only has to tell
    positions apart, and a small one keeps the chain from one window to the next short.
    """
    if end == start:
        return end
    size = min(size, end - start)
    value, leaving = u64(0), u64(3)
    for at in range(start, start + size - 1):
        value = value * u64(3) + hashes[u64(at)]
        leaving *= u64(3)
    oldest = u64(0)
    for at in range(start, end - size + 1):
        value = value * u64(3) + (hashes[u64(at + size - 1)] - oldest * leaving)
        oldest = hashes[u64(at)]
        hashes[u64(at)] = folded_product(value, _LEFT)
    return end - size + 1


@kernel
def hash_sequences(offsets: I64, hashes: U64, digests: U64) -> None:
    """One order-sensitive hash for each run of `hashes`."""
    for run in range(len(offsets) - 1):
        value = u64(0)
        for at in range(offsets[run], offsets[run + 1]):
            value = _absorb(value, hashes[u64(at)], u64(0))
        digests[run] = value
