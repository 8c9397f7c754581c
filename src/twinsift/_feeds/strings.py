"""Strangers' strings, made fit to store and to write into XML."""

import re

_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    """`text` with a space for each control character and lone surrogate."""
    return _UNWRITABLE.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())
