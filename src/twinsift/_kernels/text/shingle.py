"""From UTF-8 to shingle hashes, in one pass over each text.

Stores keep keys made from these hashes: a change in any value needs a new `KEY_VERSION`.
"""

from typing import Any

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
from twinsift._kernels.lanes import (
    LANES,
    above,
    any_lane,
    bytes_before,
    each,
    folded_products,
    gather_pairs,
    load_lanes,
    store_lanes,
)
from twinsift._kernels.text.fold import fold

SPARE_HASHES = 2 * LANES
"""Room that `hashes` needs after its last item."""

# Each holds a byte that UTF-8 never uses, so no text cancels it to zero.
_LEFT = u64(0x9E37FFB97F4A7C15)
_RIGHT = u64(0xD6E8FEB86659FD93)
_LONGEST_SUMMED = 10
"""Up to this size, summing each window in vectors is faster than rolling one into the next."""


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
            total = _hash_windows(hashes, total, end, size)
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
    end = edges >> 1
    store_lanes(hashes, end, each(0))
    for first in range(total, end, LANES):
        spans, values = load_lanes(hashes, first), each(0)
        counts = (spans >> 32) - (spans & 0xFFFFFFFF)
        while any_lane(above(counts, 16)):
            longer = above(counts, 16)
            low, high = gather_pairs(folded, hashes, first)
            values = values ^ ((values ^ _absorb_lanes(values, low, high)) & longer)
            spans, counts = spans + (longer & 16), counts - (longer & 16)
            store_lanes(hashes, first, spans)
        low, high = gather_pairs(folded, hashes, first)
        low, high = bytes_before(low, counts, 0), bytes_before(high, counts, 8)
        store_lanes(hashes, first, _absorb_lanes(values, low, high))
    return end


@inlined
def _absorb(value: Any, low: Any, high: Any) -> Any:
    return folded_product(low ^ _LEFT ^ value, high ^ _RIGHT)


@inlined
def _absorb_lanes(values: Any, low: Any, high: Any) -> Any:
    return folded_products(low ^ _LEFT ^ values, high ^ _RIGHT)


@inlined
def _hash_characters(folded: U8, length: int, hashes: U64, total: int) -> int:
    """Append a hash for each character of the tokens joined by one space."""
    first, at = total, 0
    while at < length:
        lead = folded[u64(at)]
        width = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
        if lead or (total > first and folded[u64(at + 1)]):
            character = load64(folded, at) & u64((1 << 8 * width) - 1)
            hashes[u64(total)] = _absorb(u64(0), character, u64(0))
            total += 1
        at += width
    return total


@inlined
def _hash_windows(hashes: U64, start: int, end: int, size: int) -> int:
    """Replace the item hashes in [start, end) by the hashes of their windows of `size`.

    A window is a polynomial in 3. Items are already random, so the base only has to tell
    positions apart, and a small one needs no multiplication.
    """
    if end == start:
        return end
    size = min(size, end - start)
    if size <= _LONGEST_SUMMED:
        _sum_windows(hashes, start, end - size + 1, size)
    else:
        _roll_windows(hashes, start, end - size + 1, size)
    return end - size + 1


@inlined
def _sum_windows(hashes: U64, start: int, end: int, size: int) -> None:
    for first in range(start, end, 2 * LANES):
        left, right = load_lanes(hashes, first), load_lanes(hashes, first + LANES)
        for at in range(first + 1, first + size):
            left = left * 3 + load_lanes(hashes, at)
            right = right * 3 + load_lanes(hashes, at + LANES)
        store_lanes(hashes, first, folded_products(left, each(_LEFT)))
        store_lanes(hashes, first + LANES, folded_products(right, each(_LEFT)))


@inlined
def _roll_windows(hashes: U64, start: int, end: int, size: int) -> None:
    value, leaving = u64(0), u64(3)
    for at in range(start, start + size - 1):
        value = value * u64(3) + hashes[u64(at)]
        leaving *= u64(3)
    oldest = u64(0)
    for at in range(start, end):
        value = value * u64(3) + (hashes[u64(at + size - 1)] - oldest * leaving)
        oldest = hashes[u64(at)]
        hashes[u64(at)] = folded_product(value, _LEFT)


@kernel
def hash_sequences(offsets: I64, hashes: U64, digests: U64) -> None:
    """One order-sensitive hash for each run of `hashes`."""
    for run in range(len(offsets) - 1):
        value = u64(0)
        for at in range(offsets[run], offsets[run + 1]):
            value = _absorb(value, hashes[u64(at)], u64(0))
        digests[run] = value
