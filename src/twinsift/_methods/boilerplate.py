"""Learning which passages are boilerplate, and taking them out before any method sees a text.

Recurring is not enough, since a much-copied article recurs too. What marks a template is that it
frames texts which differ, and always at the same place:

1. A passage is *common* when the sample holds it `LEAST_DOCUMENTS` times.
2. A *page* is a document with long *blocks* of its own, which no common passage touches. Pages with
   the same blocks count once.
3. A *slot* is a common passage that borders a block in most of the pages that hold it. Edits to a
   copied article fall anywhere, so they make none.
4. Boilerplate is what `LEAST_DOCUMENTS` pages with a slot hold around their blocks.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from twinsift._arrays import I32, I64, U64, Bools, offsets_of
from twinsift._arrow import from_numpy
from twinsift._kernels.text.shingle import hash_sequences
from twinsift._methods.method import Features, Scan
from twinsift._progress import stage
from twinsift._text.shingles import shingle_hashes
from twinsift._text.token_spans import token_spans
from twinsift._text.vocabulary import HashVocabulary

PASSAGE = 8
"""Boilerplate is learned and recognised as shingles of this many tokens."""
LEAST_DOCUMENTS = 10
SAMPLE_TOKENS = 30_000_000
"""A larger corpus is sampled down to about this, by a hash of each text."""

_LEAST_BLOCK_TOKENS = 20
_LEAST_OWN_SHARE = 0.05
_BORDER = 6
"""Passages beside a block that count as bordering it: many texts start with the same few words."""
_COUNTING_BITS = 3


class Boilerplate:
    def __init__(self, passages: U64, normalise: str = "standard") -> None:
        self._passages, self._normalise = HashVocabulary(passages), normalise

    def strip(self, content: pa.RecordBatch) -> pa.Array:
        """The texts without their boilerplate.

        One that would be left without `PASSAGE` tokens in a row stays whole, so that copies of it
        are still found.
        """
        texts = content.column("text")
        if not len(self._passages):
            return texts
        offsets, hashes = shingle_hashes(texts, "word", PASSAGE, self._normalise)
        found = self._passages.find(hashes) >= 0
        affected = np.diff(offsets_of(found)[offsets]) > 0
        if not affected.any():
            return texts
        chosen, lengths = affected.nonzero()[0], np.diff(offsets)
        spans = token_spans(texts, chosen, self._normalise)
        tails = np.repeat(lengths[chosen].cumsum(), PASSAGE - 1)
        dropped = _covered(np.insert(found[affected.repeat(lengths)], tails, False))
        kept = (~dropped).nonzero()[0]
        stripped = spans.join(kept.searchsorted(spans.offsets), kept)

        clear = offsets_of(~_covered(dropped))
        has_own = clear[spans.offsets[1:]] > clear[spans.offsets[:-1] + PASSAGE - 1]
        sources = np.arange(len(texts))
        sources[chosen[has_own]] = len(texts) + has_own.nonzero()[0]
        return pa.concat_arrays([texts, stripped]).take(from_numpy(sources))


def _covered(starts: Bools) -> Bools:
    """The tokens that lie in a passage, from those that start one."""
    inside = starts.copy()
    for distance in range(1, PASSAGE):
        inside[distance:] |= starts[:-distance]
    return inside


@dataclass(frozen=True)
class _SampledPage:
    """A document with blocks of its own. Arrays hold the numbers of common passages."""

    identity: int
    borders: I32
    frame: I32


def learn_boilerplate(scan: Scan, normalise: str = "standard") -> U64:
    """The sorted hashes of the passages that are boilerplate."""
    tokens = sum(scan("Measuring the corpus", partial(_count_tokens, normalise)))
    highest = min(2**64 - 1, 2**64 * SAMPLE_TOKENS // max(tokens, 1))
    shards = scan("Sampling for boilerplate", partial(_sample_shard, normalise, highest))
    sample = list(_without_copies((part for shard in shards for part in shard), highest))
    common = HashVocabulary(_common_passages(sample))
    pages: list[_SampledPage] = []
    with stage("Finding boilerplate", len(sample)) as advance:
        while sample:
            pages.extend(_pages(sample.pop(), common))
            advance(1)
    holding = _count_pages(((page.identity, page.frame) for page in pages), len(common))
    bordering = _count_pages(((page.identity, page.borders) for page in pages), len(common))
    slots = (bordering >= LEAST_DOCUMENTS) & (2 * bordering > holding)
    framed = ((page.identity, page.frame) for page in pages if slots[page.borders].any())
    return common.hashes[_count_pages(framed, len(common)) >= LEAST_DOCUMENTS]


def _count_tokens(normalise: str, contents: Iterator[pa.RecordBatch]) -> int:
    return sum(len(shingle_hashes(c["text"], "word", 1, normalise)[1]) for c in contents)


def _sample_shard(
    normalise: str, highest: int, contents: Iterator[pa.RecordBatch]
) -> list[Features]:
    parts = (Features(*shingle_hashes(c["text"], "word", PASSAGE, normalise)) for c in contents)
    return list(_without_copies(parts, highest))


def _without_copies(parts: Iterable[Features], highest: int) -> Iterator[Features]:
    """The first of each text that hashes to at most `highest` and is long enough to be a page."""
    seen = HashVocabulary()
    for part in parts:
        digests, lengths = np.empty(len(part), np.uint64), np.diff(part.offsets)
        hash_sequences(part.offsets, part.hashes, digests)
        drawn = ((digests <= np.uint64(highest)) & (lengths > _LEAST_BLOCK_TOKENS)).nonzero()[0]
        before = len(seen)
        numbers, firsts = np.unique(seen.add(digests[drawn]), return_index=True)
        taken = np.zeros(len(part), np.bool_)
        taken[drawn[firsts[numbers >= before]]] = True
        if taken.any():
            yield Features(offsets_of(lengths[taken]), part.hashes[taken.repeat(lengths)])


def _common_passages(sample: list[Features]) -> U64:
    """Sorted. They are counted one range of hashes at a time, so the sample is never copied."""
    found = [np.empty(0, np.uint64)]
    for prefix in range(1 << _COUNTING_BITS if sample else 0):
        shift = np.uint64(64 - _COUNTING_BITS)
        hashes = np.concatenate([p.hashes.compress(p.hashes >> shift == prefix) for p in sample])
        hashes.sort()
        later = hashes[LEAST_DOCUMENTS - 1 :]
        found.append(np.unique(later[later == hashes[: len(later)]]))
    return np.concatenate(found)


def _pages(part: Features, common: HashVocabulary) -> Iterator[_SampledPage]:
    numbers = common.find(part.hashes)
    for start, end in pairwise(part.offsets.tolist()):
        page = _page(part.hashes[start:end], numbers[start:end])
        if page:
            yield page


def _page(hashes: U64, numbers: I32) -> _SampledPage | None:
    """`numbers` says which common passage each of a document's shingles is, or -1."""
    common = (numbers >= 0).nonzero()[0]
    if not len(common):
        return None
    tokens = len(numbers) + PASSAGE - 1
    edges = np.concatenate([[-PASSAGE], common, [tokens]])
    gaps = (edges[1:] - edges[:-1] >= PASSAGE + _LEAST_BLOCK_TOKENS).nonzero()[0]
    blocks = list(zip((edges[gaps] + PASSAGE).tolist(), edges[gaps + 1].tolist(), strict=True))
    if sum(end - start for start, end in blocks) < _LEAST_OWN_SHARE * tokens:
        return None
    identity = min(hashes[start : end - PASSAGE + 1].min() for start, end in blocks)
    before = [numbers[: max(0, start - PASSAGE + 1)][-_BORDER:] for start, _ in blocks]
    borders = np.concatenate(before + [numbers[end : end + _BORDER] for _, end in blocks])
    # What fills most of a page between blocks of its own is a copied article in a new frame.
    for (_, start), (end, _) in pairwise(blocks):
        if 2 * (end - start) > tokens:
            numbers = np.concatenate([numbers[:start], numbers[end:]])
    return _SampledPage(int(identity), borders[borders >= 0], numbers[numbers >= 0])


def _count_pages(pages: Iterable[tuple[int, I32]], passages: int) -> I64:
    """For each common passage, how many different identities list it."""
    by_identity = defaultdict(list)
    for identity, numbers in pages:
        by_identity[identity].append(numbers)
    counts = np.zeros(passages, np.int64)
    for lists in by_identity.values():
        counts[np.concatenate(lists)] += 1  # a repeated index is raised once
    return counts
