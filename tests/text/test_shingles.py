import sys
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import reference
from tests.support.awkward import AWKWARD, texts
from tests.support.weighted import folded_product
from twinsift._text.shingles import shingle_hashes
from twinsift._text.tokens import normalise, tokens


def runs(array, shingle):
    unit, size = shingle.split(":")
    offsets, hashes = shingle_hashes(array, unit, int(size))
    return [run.tolist() for run in np.split(hashes, offsets[1:])[:-1]]


def assert_hashes_stand_for_shingles(batch, shingle):
    found = runs(pa.array(batch, pa.large_string()), shingle)
    expected = [reference.shingle_list(text, shingle) for text in batch]
    assert [len(run) for run in found] == [len(run) for run in expected]
    pairs = {p for runs in zip(found, expected, strict=True) for p in zip(*runs, strict=True)}
    assert len(pairs) == len({value for value, _ in pairs}) == len({item for _, item in pairs})


@settings(max_examples=300)
@given(st.lists(texts, max_size=6), st.sampled_from(["word:1", "word:2", "word:5", "char:3"]))
def test_equal_shingles_and_only_those_hash_alike(batch, shingle):
    spelled_out = [" ".join(reference.tokens(text)) for text in batch]
    assert_hashes_stand_for_shingles([*batch, None, *spelled_out], shingle)


@given(texts)
def test_tokens_follow_the_definition(text):
    assert tokens(text) == reference.tokens(text)


def test_every_pair_of_awkward_characters():
    batch = [f"x{a}{b}" for a in AWKWARD for b in AWKWARD]
    assert_hashes_stand_for_shingles(batch + [normalise(text) for text in batch], "word:1")


def test_every_character_that_normalising_changes_or_moves():
    everything = (chr(point) for point in range(sys.maxunicode + 1))
    moving = [
        c
        for c in everything
        if unicodedata.decomposition(c) or unicodedata.combining(c) or c.casefold() != c
    ]
    batch = [f"a{character}\u0316" for character in moving]
    assert_hashes_stand_for_shingles(batch + [normalise(text) for text in batch], "word:1")


@pytest.mark.parametrize("shingle", ["word:1", "char:1"])
def test_every_cyrillic_character_at_every_place_in_a_block(shingle):
    batch = [
        f"{'x' * before}Я{chr(point)}Ё {chr(point)}"
        for point in range(0x400, 0x480)
        for before in (0, 1, 59, 60, 61, 62, 63)
    ]
    # After a Greek letter, the same characters are folded by table.
    by_table = [f"λ {normalise(text)}" for text in batch]
    assert_hashes_stand_for_shingles(batch + by_table, shingle)


def test_character_pairs_of_the_textbook_example():
    assert reference.shingles("ab cab", "char:2") == {"ab", "b ", " c", "ca"}
    whole, ab, ca, spaced = runs(pa.array(["ab cab", "ab", "ca", "b c"]), "char:2")
    assert whole == [*ab, *spaced, *ca, *ab]
    assert len(set(whole)) == 4


@pytest.mark.parametrize("shingle", ["word:64", "char:64"])
def test_long_shingles_of_two_symbols_stay_distinct(shingle):
    parity = ["ab"[number.bit_count() % 2] for number in range(600)]
    noise = np.random.default_rng(0).choice(["a", "b"], 3000)
    gap = " " if shingle.startswith("word") else ""
    assert_hashes_stand_for_shingles([gap.join(parity), gap.join(noise)], shingle)


def plain_hashes(words, size):
    left, right, items = 0x9E37FFB97F4A7C15, 0xD6E8FEB86659FD93, []
    for word in map(str.encode, words):
        value = 0
        for at in range(0, len(word), 16):
            high, low = divmod(int.from_bytes(word[at : at + 16], "little"), 2**64)
            value = folded_product(low ^ left ^ value, high ^ right)
        items.append(value)
    windows = [items[at : at + size][::-1] for at in range(max(len(items) - size, 0) + 1)]
    sums = [sum(item * 3**power for power, item in enumerate(window)) for window in windows]
    return [folded_product(total % 2**64, left) for total in sums]


@settings(deadline=None)
@given(
    st.lists(st.lists(st.text("az9я", min_size=1, max_size=40), min_size=1, max_size=40)),
    st.sampled_from([1, 2, 5, 10, 11, 30]),
)
def test_word_hashes_equal_their_plain_twin(batch, size):
    joined = pa.array([" ".join(words) for words in batch], pa.large_string())
    assert runs(joined, f"word:{size}") == [plain_hashes(words, size) for words in batch]


def test_slices_and_nulls_that_hide_bytes():
    whole = pa.array(["one", "two", "three", "four"], pa.large_string())
    hidden = pa.Array.from_buffers(whole.type, 4, [pa.py_buffer(b"\x0b"), *whole.buffers()[1:]])
    expected = runs(whole, "word:1")
    assert runs(hidden.slice(1), "word:1") == [expected[1], [], expected[3]]
    assert runs(whole.slice(4), "word:1") == []


def test_invalid_utf8_separates_tokens_and_overruns_nothing():
    raw = pa.array([b"\xe4" * 5000 + b" end", b"end"], pa.large_binary())
    damaged, clean = runs(raw.view(pa.large_string()), "word:1")
    assert damaged == clean
