"""Taking learned boilerplate out of texts, before any method sees them."""

import numpy as np
import pyarrow as pa

from twinsift._arrays import U64, Bools, offsets_of
from twinsift._io.columns import from_numpy
from twinsift._text.numbering import Numbering
from twinsift._text.shingles import shingle_hashes
from twinsift._text.spelling import spell

PASSAGE = 8
"""Boilerplate is learned and recognised as shingles of this many tokens."""


class Boilerplate:
    def __init__(self, passages: U64) -> None:
        self._passages = Numbering(passages)

    def strip(self, content: pa.RecordBatch) -> pa.Array:
        """The texts without their boilerplate.

        One that would be left without `PASSAGE` tokens in a row stays whole, so that copies of it
        are still found.
        """
        texts = content.column("text")
        if not len(self._passages):
            return texts
        offsets, hashes = shingle_hashes(texts, "word", PASSAGE)
        found = self._passages.find(hashes) >= 0
        affected = np.diff(offsets_of(found)[offsets]) > 0
        if not affected.any():
            return texts
        chosen, lengths = affected.nonzero()[0], np.diff(offsets)
        spelling = spell(texts, chosen)
        tails = np.repeat(lengths[chosen].cumsum(), PASSAGE - 1)
        dropped = _covered(np.insert(found[affected.repeat(lengths)], tails, False))
        kept = (~dropped).nonzero()[0]
        stripped = spelling.join(kept.searchsorted(spelling.offsets), kept)

        clear = offsets_of(~_covered(dropped))
        has_own = clear[spelling.offsets[1:]] > clear[spelling.offsets[:-1] + PASSAGE - 1]
        sources = np.arange(len(texts))
        sources[chosen[has_own]] = len(texts) + has_own.nonzero()[0]
        return pa.concat_arrays([texts, stripped]).take(from_numpy(sources))


def _covered(starts: Bools) -> Bools:
    """The tokens that lie in a passage, from those that start one."""
    inside = starts.copy()
    for distance in range(1, PASSAGE):
        inside[distance:] |= starts[:-distance]
    return inside
