"""Data sets as they are laid out: which files hold data, and what their paths say."""

import glob
import itertools
import os
import re
from collections.abc import Sequence
from typing import Any, TypeAlias
from urllib.parse import unquote

from twinsift._io.files.locations import WEB, absolute

Partition: TypeAlias = tuple[tuple[str, Any], ...]

SAVED_STATE, SAVED_INFO, SAVED_SPLITS = "state.json", "dataset_info.json", "dataset_dict.json"
"""What `save_to_disk` of Hugging Face's `datasets` writes beside the data."""

INCOMPLETE = "_INCOMPLETE"
"""Lists an output's files while they arrive one by one, where no rename brings them at once."""

_RESERVED = re.compile(r"(^|/)_[^/=]*(/|$)")
_BOOKKEEPING = re.compile(
    r"(^|/)_(temporary|(common_|spark_)?metadata|(started|committed)_\w+)(/|$)"
)
_DOCUMENTATION = re.compile(
    r"(README|LICEN[CS]E|COPYING|CITATION|CHANGELOG)\b|README", re.IGNORECASE
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_reserved(relative: str) -> bool:
    """Spark and Hive keep their own files under names that start with an underscore."""
    return bool(_RESERVED.search(relative))


def is_bookkeeping(relative: str) -> bool:
    """A reserved name that is known to hold no finished data."""
    return bool(_BOOKKEEPING.search(relative))


def is_documentation(file: str) -> bool:
    """Whether a file is about a data set, as its card or its licence is."""
    return bool(_DOCUMENTATION.match(os.path.basename(file)))


def without_metadata(files: Sequence[str]) -> list[str]:
    """Leave out what `datasets` keeps about its data, and the caches that it makes beside them."""
    described = {os.path.dirname(file) for file in files if os.path.basename(file) == SAVED_INFO}

    def is_metadata(folder: str, name: str) -> bool:
        if name in (SAVED_INFO, SAVED_SPLITS, "dataset_infos.json"):
            return True
        return folder in described and bool(re.fullmatch(r"state\.json|cache-\w+\.arrow", name))

    return [file for file in files if not is_metadata(*os.path.split(file))]


def root_of(name: str, is_folder: bool) -> str:
    """The folder that an input names, or the deepest one that holds all that it stands for."""
    parts = (
        absolute(name).partition("?" if name.startswith(WEB) else "\0")[0].rstrip("/").split("/")
    )
    fixed = list(itertools.takewhile(lambda part: not glob.has_magic(part), parts))
    literal = len(fixed) == len(parts) or os.path.exists(absolute(name)) or name.startswith(WEB)
    return "/".join((parts if is_folder else parts[:-1]) if literal else fixed)


def relative_paths(files: Sequence[str], roots: Sequence[str]) -> list[str]:
    """Each file's path below the deepest folder that holds all of `roots`."""
    levels = zip(*(root.split("/") for root in set(roots)), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    paths = (unquote(f.partition("?")[0]) if f.startswith(WEB) else absolute(f) for f in files)
    below = (path.split("/")[shared:] for path in paths)
    return ["/".join(p.rstrip(":") for p in parts if p not in ("", ".", "..")) for parts in below]


def partitions(paths: Sequence[str]) -> list[Partition]:
    """The columns that folders such as `lang=en/year=2024/` give each of these relative paths.

    A column holds integers if all its values are written as plain ones, and otherwise text.
    """
    found = [
        {
            unquote(name): None if value == _HIVE_NULL else unquote(value)
            for name, sign, value in (folder.partition("=") for folder in path.split("/")[:-1])
            if name and sign
        }
        for path in paths
    ]
    pairs = (pair for columns in found for pair in columns.items())
    textual = {name for name, value in pairs if value is not None and not _INTEGER.fullmatch(value)}
    return [
        tuple((n, v if v is None or n in textual else int(v)) for n, v in columns.items())
        for columns in found
    ]
