"""The definitions in plain Python, short enough to check by eye: the twins of the kernels."""

import unicodedata
from itertools import combinations, groupby

import regex

_IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_IN_TOKEN = regex.compile(r"[\p{Letter}\p{Mark}\p{Number}]")
_SCRIPTS = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"]
_ALONE = regex.compile("|".join(rf"\p{{Script={script}}}" for script in _SCRIPTS))


def _kind(character):
    if not _IN_TOKEN.match(character):
        return "gap"
    return "alone" if _ALONE.match(character) else "run"


def tokens(text):
    visible = _IGNORABLE.sub("", text or "")
    normal = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    found = []
    for kind, characters in groupby(normal, _kind):
        if kind == "alone":
            found.extend(characters)
        elif kind == "run":
            found.append("".join(characters))
    return found


def shingle_list(text, shingle="word:5"):
    unit, size = shingle.split(":")
    items = tuple(tokens(text)) if unit == "word" else " ".join(tokens(text))
    if len(items) <= int(size):
        return [items] if items else []
    return [items[at : at + int(size)] for at in range(len(items) - int(size) + 1)]


def shingles(text, shingle="word:5"):
    return set(shingle_list(text, shingle))


def jaccard(a, b):
    return len(a & b) / len(a | b) if a and b else 0.0


def containment(a, b):
    return len(a & b) / min(len(a), len(b)) if a and b else 0.0


def all_pairs(texts, threshold, shingle="word:5", measure=jaccard):
    """{(a, b): similarity} for every pair of positions that reaches the threshold."""
    sets = [shingles(text, shingle) for text in texts]
    scores = {(a, b): measure(sets[a], sets[b]) for a, b in combinations(range(len(sets)), 2)}
    return {pair: score for pair, score in scores.items() if score >= threshold}


def removals(texts, threshold, shingle="word:5", order=None):
    """{removed: (kept, similarity)} by the direct rule, visiting positions in `order`."""
    sets = [shingles(text, shingle) for text in texts]
    kept, removed = [], {}
    for document in range(len(texts)) if order is None else order:
        scores = [jaccard(sets[document], sets[other]) for other in kept]
        if scores and max(scores) >= threshold:
            removed[document] = (kept[scores.index(max(scores))], max(scores))
        else:
            kept.append(document)
    return removed
