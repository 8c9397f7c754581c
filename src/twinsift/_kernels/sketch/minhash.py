"""MinHash signatures and their band keys.

Stores keep these keys: a change in any value needs a new `KEY_VERSION`.
"""

from typing import Any

from twinsift._arrays import I64, U32, U64
from twinsift._kernels.intrinsics import folded_product, u32, u64
from twinsift._kernels.jit import inlined, kernel

LANES = 32
"""Values that the vectorised minimum takes at a time; its scratch is padded to a multiple."""

_MIX = u64(0xA0761D6478BD642F)
_EMPTY = u32(0xFFFFFFFF)


@kernel
def sign(
    offsets: I64, hashes: U64, seed: Any, salts: U32, values: U32, signatures: U32, digests: U64
) -> None:
    """Fill `signatures[i]`, shape (documents, bins), from the run of `hashes` at `offsets[i]`.

    Each hash falls into one bin, which keeps its least value. A bin that none fell into takes the
    least value of all the hashes under a permutation of its own, given by its column of `salts`,
    shape (2, bins). Either way every bin is the minimum of one random order of all shingles, so two
    documents agree in it with probability equal to their Jaccard similarity, at any length. Long
    texts leave few bins empty and short ones have few hashes, so both are cheap.

    `digests[i]` identifies the whole run, in any order. `values` is scratch for the longest run,
    `LANES` more, and the bins.
    """
    bins = signatures.shape[1]
    for document in range(len(offsets) - 1):
        start, count = offsets[document], offsets[document + 1] - offsets[document]
        signature = signatures[document]
        for slot in range(bins):
            signature[u64(slot)] = _EMPTY
        digest = u64(0)
        for at in range(count):
            mixed = folded_product(hashes[u64(start + at)] ^ seed, _MIX)
            digest += mixed
            values[u64(at)] = u32(mixed)
            chosen = ((mixed >> u64(32)) * u64(bins)) >> u64(32)
            signature[chosen] = min(signature[chosen], u32(mixed))
        digests[document] = digest
        if count:
            padded = (count + LANES - 1) // LANES * LANES
            for at in range(count, padded):
                values[u64(at)] = values[0]
            empty = 0  # Listed first, since a test in the loop below is hard to predict.
            for slot in range(bins):
                values[u64(padded + empty)] = slot
                empty += signature[u64(slot)] == _EMPTY
            for at in range(padded, padded + empty):
                slot = values[u64(at)]
                signature[slot] = _least(values, padded, salts[0, slot], salts[1, slot])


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
