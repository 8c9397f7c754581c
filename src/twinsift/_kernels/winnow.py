"""Winnowing: choosing shingles by their neighbours alone, so that an excerpt chooses the same.

Stores keep these keys: a change in any value needs a new `KEY_VERSION`.
"""

from typing import Any

from twinsift._arrays import I64, U64
from twinsift._kernels.jit import kernel
from twinsift._kernels.machine import folded_product, u64

_MIX = u64(0xA0761D6478BD642F)


@kernel
def winnow(
    offsets: I64, hashes: U64, windows: I64, seed: Any, least: U64, bounds: I64, keys: U64
) -> None:
    """List the least value of every `windows[i]` consecutive hashes of run i, then its digest.

    Keys go to `keys[bounds[i]:bounds[i + 1]]`, and may repeat where the text does. What is least
    in a window is least in the narrower ones around it, so runs with different windows still meet.
    `least` is scratch for the longest run; `keys` needs room for all hashes and one for each run.
    """
    total = 0
    bounds[0] = 0
    for run in range(len(offsets) - 1):
        start, count = offsets[run], offsets[run + 1] - offsets[run]
        digest = u64(0)
        for at in range(count):
            least[u64(at)] = folded_product(hashes[u64(start + at)] ^ seed, _MIX)
            digest += least[u64(at)]
        width = 1
        while width < min(windows[run], offsets[run + 1] - start):
            step = min(width, windows[run] - width, count - 1)
            count -= step
            for at in range(count):
                least[u64(at)] = min(least[u64(at)], least[u64(at + step)])
            width += step
        previous = u64(0)
        for at in range(count):
            # Least values are all small, and keys must be evenly spread.
            keys[u64(total)] = least[u64(at)] * _MIX
            total += least[u64(at)] != previous
            previous = least[u64(at)]
        if count:
            keys[u64(total)] = digest
            total += 1
        bounds[run + 1] = total


@kernel
def mark_bits(offsets: I64, hashes: U64, sketches: U64) -> None:
    """Set one bit of `sketches[i]`, zeros in a power of two of words, for each hash of run i."""
    mask = u64(sketches.shape[1] - 1)
    for run in range(len(offsets) - 1):
        for at in range(offsets[run], offsets[run + 1]):
            value = hashes[u64(at)]
            sketches[run, (value >> u64(6)) & mask] |= u64(1) << (value & u64(63))
