"""Each text's terms and their counts.

Tokens stay hashes. Only one that this thread has not met before becomes a string, to be stemmed,
and only a text with an unspaced script is segmented in Python.
"""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import xxhash

from twinsift._arrays import I32, I64, U64, offsets_of
from twinsift._kernels.text.vocabulary import renumber
from twinsift._text.han_variants import simplified_by_phrase
from twinsift._text.normalisers import NORMALISERS, for_words
from twinsift._text.shingles import shingle_hashes
from twinsift._text.spelling import in_one_script
from twinsift._text.token_spans import token_spans
from twinsift._text.tokens import SIGN, TOKEN, TOKEN_OR_SIGN
from twinsift._text.vocabulary import HashVocabulary, count_numbers
from twinsift._text.words import Stems, segment

_MOST_WORDS = 1 << 18
"""A thread then forgets what it has stemmed, which keeps it to about 60 MB."""
_UNSPACED = -1


@dataclass(frozen=True)
class Terms:
    """A run of distinct terms for each text, in order of first appearance."""

    offsets: I64
    numbers: I32
    """They mean nothing outside this batch. The fields from `holders` on are indexed by them."""
    counts: I32
    holders: I32
    """How many of the texts have each term. For most it is none."""
    hashes: U64
    names: list[str]


def count_terms(texts: pa.Array, normalise: str = "standard") -> Terms:
    """The terms of a batch of texts. A null or a text without tokens has none."""
    # Taken out while in use: an interruption must not leave a half-updated one behind.
    lexicon, _local.lexicon = _local.lexicon, None
    normalise = for_words(normalise)
    if lexicon is None or lexicon.normalise != normalise or len(lexicon) > _MOST_WORDS:
        lexicon = _Lexicon(normalise)
    terms = lexicon.count(texts)
    _local.lexicon = lexicon
    return terms


def term_hashes(names: Iterable[str]) -> U64:
    return np.array([xxhash.xxh3_64_intdigest(name.encode()) for name in names], np.uint64)


class _Lexicon:
    """The words that one thread has met, and the numbers of their terms."""

    def __init__(self, normalise: str) -> None:
        self.normalise, self._normaliser = normalise, NORMALISERS[normalise]
        self._stem = Stems()
        self._tokens = HashVocabulary()
        self._term_of_token = np.empty(0, np.int32)
        self._term_of_word: dict[str, int] = {}
        self._numbers: dict[str, int] = {}
        self._names: list[str] = []
        self._hashes = np.empty(0, np.uint64)

    def __len__(self) -> int:
        return len(self._tokens) + len(self._term_of_word)

    def count(self, texts: pa.Array) -> Terms:
        starts, ends, terms = self._list_terms(texts)
        if new := self._names[len(self._hashes) :]:
            self._hashes = np.concatenate([self._hashes, term_hashes(new)])
        return Terms(
            *count_numbers(starts, ends, terms, len(self._names)), self._hashes, self._names
        )

    def _list_terms(self, texts: pa.Array) -> tuple[I64, I64, I32]:
        """Term numbers with repeats, and where each text's start and end."""
        offsets, hashes = shingle_hashes(texts, "word", 1, self.normalise)
        terms = self._tokens.add(hashes)
        if len(self._tokens) > len(self._term_of_token):
            self._add_new_tokens(texts, offsets, terms)
        renumber(terms, self._term_of_token)
        starts, ends = offsets[:-1].copy(), offsets[1:].copy()
        if terms.min(initial=0) != _UNSPACED:
            return starts, ends, terms
        unspaced = np.diff(offsets_of(terms == _UNSPACED)[offsets]).nonzero()[0]
        runs = [self._segmented(texts[text].as_py()) for text in unspaced.tolist()]
        bounds = len(terms) + offsets_of(np.array([len(run) for run in runs]))
        starts[unspaced], ends[unspaced] = bounds[:-1], bounds[1:]
        return starts, ends, np.concatenate([terms, *runs])

    def _add_new_tokens(self, texts: pa.Array, offsets: I64, tokens: I32) -> None:
        """Find the terms of the tokens that have just been numbered."""
        places = (tokens >= len(self._term_of_token)).nonzero()[0]
        places = places[np.unique(tokens[places], return_index=True)[1]]
        holders, owners = np.unique(offsets.searchsorted(places, "right") - 1, return_inverse=True)
        spans = token_spans(texts, holders, self.normalise)
        places += (spans.offsets[:-1] - offsets[holders])[owners]
        words = spans.join(np.arange(len(places) + 1), places).to_pylist()
        terms = [_UNSPACED if _is_unspaced(word) else self._term(word) for word in words]
        self._term_of_token = np.concatenate([self._term_of_token, np.array(terms, np.int32)])

    def _segmented(self, text: str) -> I32:
        normal = self._normaliser(self._normaliser.joined(text))
        if self._normaliser.loose:
            normal = simplified_by_phrase(normal)
        known, words = self._term_of_word, segment(normal)
        if self._normaliser.token is TOKEN_OR_SIGN:
            words += SIGN.findall(normal)
        known.update((word, self._term(word)) for word in set(words).difference(known))
        return np.fromiter(map(known.__getitem__, words), np.int32, len(words))

    def _term(self, word: str) -> int:
        name = self._stem(in_one_script(word) if self._normaliser.loose else word)
        number = self._numbers.setdefault(name, len(self._names))
        if number == len(self._names):
            self._names.append(name)
        return number


def _is_unspaced(token: str) -> bool:
    found = TOKEN.match(token) if len(token) == 1 else None
    return bool(found and found["alone"])


class _Local(threading.local):
    lexicon: _Lexicon | None = None


_local = _Local()
