"""MinHash signatures and their band keys.

Stores keep these keys: a change in any value needs a new `KEY_VERSION`.
"""

from typing import Any

from twinsift._arrays import I64, U32, U64
from twinsift._kernels.intrinsics import folded_product, u32, u64
from twinsift._kernels.jit import inlined, kernel
from twinsift._kernels.lanes import (
    LANES,
    each,
    folded_products,
    lane_sum,
    load_lanes,
    store_low_halves,
)

MINIMUM_STEP = 32
"""Values that the vectorised minimum takes at a time; its scratch is padded to a multiple."""

_MIX = u64(0xA0761D6478BD642F)
_EMPTY = u32(0xFFFFFFFF)
_LAG = 2 * LANES
"""Values go into their bins this far behind the mixing, so that neither waits for the other."""


@kernel
def sign(
    offsets: I64, hashes: U64, seed: Any, salts: U32, scratch: U32, signatures: U32, digests: U64
) -> None:
    """Fill `signatures[i]`, shape (documents, bins), from the run of `hashes` at `offsets[i]`.

    Each hash falls into one bin, which keeps its least value. A bin that none fell into takes the
    least value of all the hashes under a permutation of its own, given by its column of `salts`,
    shape (2, bins). Either way every bin is the minimum of one random order of all shingles, so two
    documents agree in it with probability equal to their Jaccard similarity, at any length. Long
    texts leave few bins empty and short ones have few hashes, so both are cheap.

    `digests[i]` identifies the whole run, in any order. `scratch` has two rows, each with room for
    the longest run, `MINIMUM_STEP` more, and the bins.
    """
    bins, values, slots = signatures.shape[1], scratch[0], scratch[1]
    for document in range(len(offsets) - 1):
        start, count = offsets[document], offsets[document + 1] - offsets[document]
        signature = signatures[document]
        for slot in range(bins):
            signature[u64(slot)] = _EMPTY
        digests[document] = _fill_bins(hashes, start, count, seed, values, slots, signature)
        if count:
            padded = (count + MINIMUM_STEP - 1) // MINIMUM_STEP * MINIMUM_STEP
            for at in range(count, padded):
                values[u64(at)] = values[0]
            empty = 0  # Listed first, since a test in the loop below is hard to predict.
            for slot in range(bins):
                slots[u64(empty)] = slot
                empty += signature[u64(slot)] == _EMPTY
            for at in range(empty):
                slot = slots[u64(at)]
                signature[slot] = _least(values, padded, salts[0, slot], salts[1, slot])


@inlined
def _fill_bins(
    hashes: U64, start: int, count: int, seed: Any, values: U32, slots: U32, signature: U32
) -> Any:
    """Mix each hash into a value and a bin, and keep each bin's least. Returns their digest."""
    bins, whole, sums = u32(len(signature)), count // LANES * LANES, each(0)
    for first in range(0, whole, LANES):
        lanes = folded_products(load_lanes(hashes, start + first) ^ seed, each(_MIX))
        sums = sums + lanes
        store_low_halves(values, first, lanes)
        store_low_halves(slots, first, ((lanes >> 32) * bins) >> 32)
        if first >= _LAG:
            _keep_least(values, slots, first - _LAG, LANES, signature)
    digest = lane_sum(sums)
    for at in range(whole, count):
        mixed = folded_product(hashes[u64(start + at)] ^ seed, _MIX)
        digest += mixed
        values[u64(at)], slots[u64(at)] = u32(mixed), ((mixed >> u64(32)) * bins) >> u64(32)
    done = max(whole - _LAG, 0)
    _keep_least(values, slots, done, count - done, signature)
    return digest


@inlined
def _keep_least(values: U32, slots: U32, first: int, count: int, signature: U32) -> None:
    for step in range(count):
        slot = slots[u64(first + step)]
        signature[slot] = min(signature[slot], values[u64(first + step)])


@inlined
def _least(values: U32, count: int, factor: Any, shift: Any) -> Any:
    least = _EMPTY
    for at in range(count):
        least = min(least, u32(u32(values[u64(at)] ^ shift) * factor))
    return least


@kernel
def band_keys(offsets: I64, signatures: U32, digests: U64, rows: int, keys: U64) -> None:
    """For each document with a non-empty run, append a key for each band and then its digest."""
    total = 0
    for document in range(len(offsets) - 1):
        if offsets[document] == offsets[document + 1]:
            continue
        for first in range(0, signatures.shape[1], rows):
            key = u64(first + 1)
            for slot in range(first, first + rows):
                key = folded_product(key, _MIX) ^ u64(signatures[document, u64(slot)])
            keys[u64(total)] = folded_product(key, _MIX)
            total += 1
        keys[u64(total)] = digests[document]
        total += 1
