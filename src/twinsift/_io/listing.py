"""Which files the given names stand for, and the format of each."""

import itertools
import logging
import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from twinsift._io import layout
from twinsift._io.columns.selection import ColumnSelection, record_fields
from twinsift._io.files import locations
from twinsift._io.files.locations import STANDARD_STREAM, translate_os_errors
from twinsift._io.files.text_files import TextFile
from twinsift._io.formats import FORMATS, format_of, suffix_of
from twinsift._io.layout import INCOMPLETE
from twinsift._io.read.jsonl import parse_record
from twinsift._text.strings import counted
from twinsift.errors import InputError, TwinsiftWarning

_WHOLE_FILES = ("document", "html")
_SIGNATURES = re.compile(
    rb"(?P<parquet>PAR1)|(?P<arrow>ARROW1|\xff{4})|(?P<xlsx>PK\x03\x04|\xd0\xcf\x11\xe0)"
    rb"|(?P<warc>WARC/)|(?P<json>\s*(?:[{\[]|\Z))"
)


@dataclass(frozen=True)
class DocumentFiles:
    """Files that are one document each, and together one input."""

    name: str
    files: list[str]


@dataclass(frozen=True)
class Listing:
    inputs: list[str | DocumentFiles]
    relative: dict[str, str]
    """Each file's path within the data set."""


def expand_inputs(names: Sequence[str], kind: str | None) -> Listing:
    """The inputs that paths, globs and folders stand for. `kind` is the format given, if any."""
    inputs: list[str | DocumentFiles] = []
    loose: list[str] = []
    roots: list[str] = []
    for name in names:
        with translate_os_errors("read", name, InputError):
            for match in _matching(name):
                is_folder = match != STANDARD_STREAM and locations.is_folder(match)
                roots.append(layout.root_of(name, is_folder))
                if is_folder:
                    inputs += [*_together(loose), *_folder(match, kind)]
                elif (kind or format_of(match)) in _WHOLE_FILES:
                    loose.append(match)
                else:
                    inputs += [*_together(loose), match]
    texts = [name for name in inputs if isinstance(name, str) and format_of(name) == "lines"]
    if kind is None and len(texts) > 1:
        _warn(
            f"Each line of {texts[0]} and the other text files is read as a document. For one "
            "document a file, give --format document; --format lines confirms this reading."
        )
    inputs += _together(loose)
    files = [f for item in inputs for f in ([item] if isinstance(item, str) else item.files)]
    return Listing(inputs, dict(zip(files, layout.relative_paths(files, roots), strict=True)))


def _matching(name: str) -> list[str]:
    """A glob passes over reserved names, unless it spells one out."""
    matches = locations.matching(name)
    if matches == [name]:
        return matches
    root = layout.root_of(name, False)
    pattern, *found = layout.relative_paths([name, *matches], [root])
    chosen = matches if layout.is_reserved(pattern) else _unreserved(name, matches, found)
    if not chosen:
        raise InputError(f"Only names that start with _ match {name}. Name those files themselves.")
    return chosen


def _unreserved(name: str, files: list[str], relative: list[str]) -> list[str]:
    reserved = [path for path in relative if layout.is_reserved(path)]
    if unknown := [path for path in reserved if not layout.is_bookkeeping(path)]:
        logging.getLogger("twinsift").info(
            "%s: left out %s under names that start with _, such as %s.",
            *(name, counted(len(unknown), "file"), unknown[0]),
        )
    return [
        file for file, path in zip(files, relative, strict=True) if not layout.is_reserved(path)
    ]


def _together(loose: list[str]) -> list[DocumentFiles]:
    """Take the waiting files as one input, named after the folder that they share."""
    files = loose.copy()
    loose.clear()
    if len(files) < 2:
        return [DocumentFiles(file, files) for file in files]
    return [DocumentFiles(_shared_folder(files), files)]


def _shared_folder(files: list[str]) -> str:
    levels = zip(*(file.split("/")[:-1] for file in files), strict=False)
    shared = itertools.takewhile(lambda names: len(set(names)) == 1, levels)
    return "/".join(names[0] for names in shared) or "."


def _folder(folder: str, kind: str | None) -> Sequence[str | DocumentFiles]:
    """A folder's documents or, if it has none but a read-me and the like, its tables."""
    files = locations.files_under(folder)
    relative = [file.removeprefix(folder).lstrip("/") for file in files]
    if INCOMPLETE in relative:
        raise InputError(f"The run that wrote {folder} was stopped before its end. Run it again.")
    files = _without_page_parts(layout.without_metadata(_unreserved(folder, files, relative)))
    documents = [file for file in files if format_of(file) in ("lines", *_WHOLE_FILES)]
    tables = [file for file in files if format_of(file) not in (None, "lines", *_WHOLE_FILES)]
    if kind is None:
        whole = not (tables and all(map(layout.is_documentation, documents)))
        chosen = documents if whole else tables
    else:
        whole = kind in _WHOLE_FILES
        named = documents if kind == "document" else [f for f in files if format_of(f) == kind]
        chosen = named or files
    if not chosen:
        raise InputError(
            f"{folder} holds no .txt, .md or .html files, and no tables. "
            "If its files are named otherwise, give --format."
        )
    others = (
        file for file in sorted(set(files) - set(chosen)) if not layout.is_documentation(file)
    )
    if skipped := Counter(map(suffix_of, others)):
        counts = ", ".join(
            f"{n:,} {'.' + s if s else 'unnamed'}" for s, n in skipped.most_common(5)
        )
        _warn(f"Files of other kinds in {folder} were left out ({counts}). --format picks a kind.")
    return [DocumentFiles(folder, chosen)] if whole else chosen


def _without_page_parts(files: list[str]) -> list[str]:
    """A browser saves the frames and scripts of `story.html` in `story_files`."""
    pages = {os.path.splitext(file)[0] for file in files if format_of(file) == "html"}
    return [
        file
        for file in files
        if not any(file[: found.start()] in pages for found in re.finditer("_files/", file))
    ]


def _warn(message: str) -> None:
    warnings.warn(message, TwinsiftWarning, stacklevel=2)


def format_in(file: TextFile, wanted: ColumnSelection) -> str:
    """The format of a file by its name or, where that says little, by its first line."""
    name = file.stored.name
    if (kind := format_of(name)) not in (None, "lines"):
        return str(kind)
    with file.window() as window:
        head = bytes(window.buffer[: window.length])
    if kind is None and (found := _SIGNATURES.match(head)):
        return str(found.lastgroup)
    first = head.partition(b"\n")[0]
    if not isinstance(parse_record(first), str):
        return "jsonl"
    for table, delimiter in (("tsv", "\t"), ("csv", "[,;]")):
        cells = [cell.strip('"\r') for cell in re.split(delimiter, first.decode(errors="replace"))]
        named = wanted.find(dict.fromkeys(cells), record_fields)
        # Prose has commas too, so a header must also be all short names.
        if len(cells) > 1 and not wanted.missing(named) and all(c.count(" ") < 3 for c in cells):
            return table
    if kind is None:
        raise InputError(f"Cannot tell the format of {name}. Give --format: {', '.join(FORMATS)}.")
    return kind
