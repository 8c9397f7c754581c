"""A loose measure of whether two texts are about one thing. It never makes a duplicate."""

from itertools import pairwise

from twinsift._text.tokens import tokens


def overlap(a: str, b: str) -> float:
    """The share of the shorter text's pairs of words that the longer has too; 1 if it has none."""
    smaller, larger = sorted((set(pairwise(tokens(text))) for text in (a, b)), key=len)
    return len(smaller & larger) / len(smaller) if smaller else 1
