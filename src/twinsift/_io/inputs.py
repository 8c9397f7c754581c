"""From what the user passed to shards: which files there are, and which reader takes each."""

import os
import sys
from typing import Any, BinaryIO

from twinsift._io import locations
from twinsift._io.arrow_files import arrow_shards, parquet_shards
from twinsift._io.delimited import delimited_shards
from twinsift._io.fields import Wanted
from twinsift._io.formats import DELIMITERS, FORMATS, format_of, named_format
from twinsift._io.jsonl import jsonl_shards
from twinsift._io.locations import STANDARD_STREAM, StoredFile, explained
from twinsift._io.objects import object_shards
from twinsift._io.reader import BATCH_BYTES, Reader
from twinsift._io.spool import Spool
from twinsift._io.text_files import TextFile
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError, UsageError


def shards_of(
    data: Any, settings: ReadSettings, wanted: Wanted, spool: Spool, workers: int
) -> tuple[list[Reader], list[str]]:
    """The shards of `data`, and the files that they come from."""
    names = _names(data)
    if names is None:
        return object_shards(data, 0, settings, wanted, spool), []
    shards: list[Reader] = []
    paths = []
    for source, name in enumerate(match for name in names for match in locations.matching(name)):
        file = _stored(name, spool)
        paths.append(file.location)
        shards += _file_shards(file, source, settings, wanted)
    return shards, paths


def _names(data: Any) -> list[str] | None:
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    if isinstance(data, list | tuple) and data and isinstance(data[0], os.PathLike):
        return [os.fspath(item) for item in data]
    return None


def _stored(name: str, spool: Spool) -> StoredFile:
    if name == STANDARD_STREAM:
        return _spooled("<stdin>", sys.stdin.buffer, spool)
    if os.path.exists(name) and not os.path.isfile(name):
        with explained("read", name, InputError), open(name, "rb") as pipe:
            return _spooled(name, pipe, spool)
    return StoredFile.at(name)


def _spooled(name: str, stream: BinaryIO, spool: Spool) -> StoredFile:
    return spool.save(name, iter(lambda: stream.read(BATCH_BYTES), b""))


def _file_shards(
    file: StoredFile, source: int, settings: ReadSettings, wanted: Wanted
) -> list[Reader]:
    kind = named_format(settings.format) if settings.format else format_of(file.name)
    kind = kind or ("jsonl" if file.name == "<stdin>" else None)
    if kind == "parquet":
        return parquet_shards(file, source, settings, wanted)
    if kind == "arrow":
        return arrow_shards(file, source, settings, wanted)
    text = TextFile.of(file, settings.encoding)
    if kind in DELIMITERS:
        return delimited_shards(text, source, settings, wanted, DELIMITERS[kind])
    if kind in ("jsonl", "json"):
        return jsonl_shards(text, source, settings, wanted)
    raise UsageError(
        f"The name {file.name} does not tell its format. Give --format: {', '.join(FORMATS)}."
    )
