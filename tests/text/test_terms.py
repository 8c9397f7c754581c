from collections import Counter

import pyarrow as pa
import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

from tests.support import reference, weighted
from tests.support.found import unpacked
from tests.text.test_shingles import texts
from twinsift._text import terms as module
from twinsift._text.terms import count_terms
from twinsift._text.tokens import TOKEN

batches = st.lists(st.one_of(st.none(), texts), max_size=6)


def counted(batch):
    found = count_terms(pa.array(batch, pa.large_string()))
    runs = zip(
        unpacked(found.offsets, found.numbers), unpacked(found.offsets, found.counts), strict=True
    )
    return [{found.names[n]: c for n, c in zip(*run, strict=True)} for run in runs]


def expected(text):
    unspaced = any(TOKEN.match(token)["alone"] for token in reference.tokens(text))
    return Counter(weighted.terms(text) if unspaced else weighted.spaced_terms(text))


@given(batches)
def test_counts_equal_their_plain_twin(batch):
    assert counted(batch) == [expected(text) for text in batch]


@given(texts)
def test_a_text_has_terms_exactly_when_it_has_tokens(text):
    assert bool(counted([text])[0]) == bool(reference.tokens(text))


def test_hashes_and_holders_belong_to_the_names():
    found = count_terms(pa.array(["cats and a cat", "北京 cat", None]))
    held = {found.names[n]: (found.holders[n], found.hashes[n]) for n in found.holders.nonzero()[0]}
    holders = {"cat": 2, "and": 1, "a": 1, "北京": 1}
    assert held == {t: (n, xxhash.xxh3_64_intdigest(t.encode())) for t, n in holders.items()}


def test_forgetting_the_lexicon_changes_nothing(monkeypatch):
    monkeypatch.setattr(module, "_MOST_WORDS", 2)
    for text in ["running dogs run", "dogs 北京 bark", "running dogs run"]:
        assert counted([text]) == [expected(text)]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Running runs, RAN 42", {"run": 2, "ran": 1, "42": 1}),
        ("Новые мосты, новый мост", {"нов": 2, "мост": 2}),
        ("정부는 정부가 정부에서 학생들이 발표했다", {"정부": 3, "학생": 1, "발표": 1}),
        ("국가 평가 차를", {"국가": 1, "평가": 1, "차": 1}),
        ("北京的天气很好", {"北京": 1, "的": 1, "天气": 1, "很": 1, "好": 1}),
        ("北\n京，Apples天气", {"北京": 1, "appl": 1, "天气": 1}),
        ("コーヒーをください", {"コーヒー": 1, "をください": 1}),
        ("กรงเทพ", {"กรง": 1, "รงเ": 1, "งเท": 1, "เทพ": 1}),
        ("cafés مرحبا", {"cafés": 1, "مرحبا": 1}),
        ("?! …", {}),
    ],
)
def test_terms_of_each_script(text, terms):
    assert counted([text]) == [terms]
