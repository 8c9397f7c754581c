"""Lists of names, such as categories and tags, as people and programs write them into a cell."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from twinsift._io.values import spelled

_SEPARATORS = re.compile(r"[,;|\n，；、]")
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*+,?\s*+)*+\]")


def names_in(cell: object) -> list[str]:
    """The distinct names in a cell. A ValueError if it holds anything else."""
    return list(dict.fromkeys(name for name in map(_name, items_in(cell)) if name))


def items_in(cell: object) -> list[Any]:
    """The parts of a cell: a list, a list written out, or text with separators."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [cell]
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
        # pandas writes a list to CSV as Python prints it, and an array likewise without commas.
        if _PRINTED_LIST.fullmatch(cell):
            with suppress(SyntaxError):
                return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell)]
        cell = cell[1:-1]
    return _SEPARATORS.split(cell)


def _name(item: Any) -> str:
    if isinstance(item, dict | list):
        raise ValueError(f"{item!r:.60} is not a name")
    return unicodedata.normalize("NFC", " ".join((spelled(item) or "").split()))
