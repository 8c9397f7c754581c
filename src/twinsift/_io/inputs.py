"""From what the user passed to shards: which reader takes each input."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from twinsift._io import listing, pages
from twinsift._io.arrow_files import arrow_shards, parquet_shards
from twinsift._io.delimited import delimited_shards
from twinsift._io.entries import entry_shards
from twinsift._io.extraction import Extractor
from twinsift._io.fields import Wanted, record_fields
from twinsift._io.formats import DELIMITERS, named_format
from twinsift._io.html_columns import with_main_texts
from twinsift._io.json_files import json_shards
from twinsift._io.lines import text_shards
from twinsift._io.locations import StoredFile, input_path, is_stream
from twinsift._io.objects import object_shards, peeked
from twinsift._io.reader import Reader
from twinsift._io.spool import Spool
from twinsift._io.text_files import TextFile
from twinsift._io.workbooks import workbook_shards
from twinsift._settings.read import ReadSettings


def shards_of(
    data: Any, settings: ReadSettings, wanted: Wanted, spool: Spool, workers: int
) -> tuple[list[Reader], list[str]]:
    """The shards of `data`, and the files that they come from."""
    with closing(Extractor(workers)) as extractor:
        opener = _Opener(settings, wanted, spool, extractor)
        first, data = peeked(data)
        if not isinstance(data, str | os.PathLike) and not isinstance(first, os.PathLike):
            return opener.with_html(object_shards(data, 0, settings, wanted, spool)), []
        kind = named_format(settings.format) if settings.format else None
        shards: list[Reader] = []
        paths: list[str] = []
        for item in listing.listed(_names(data), kind):
            source = shards[-1].source + 1 if shards else 0
            if isinstance(item, listing.Documents):
                shards += opener.documents(item, source)
            else:
                shards += opener.file(listing.stored(item, spool), kind, source)
            paths += item.files if isinstance(item, listing.Documents) else [item]
    return shards, [input_path(path) for path in paths]


def _names(data: Any) -> list[str]:
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    names = [os.fspath(item) for item in data]
    # `Path.glob` gives whatever order the disk has, and order decides which copy is kept.
    return names if isinstance(data, Sequence) else sorted(names)


@dataclass(frozen=True)
class _Opener:
    settings: ReadSettings
    wanted: Wanted
    spool: Spool
    extractor: Extractor

    def documents(self, item: listing.Documents, source: int) -> list[Reader]:
        files = [listing.stored(f, self.spool).location if is_stream(f) else f for f in item.files]
        items = pages.file_documents(dict(zip(item.files, files, strict=True)), self.settings)
        return self._pages(items, item.name, source, "file", pages.FILE_COLUMNS)

    def file(self, file: StoredFile, kind: str | None, source: int) -> list[Reader]:
        text = TextFile.of(file, self.settings.encoding)
        kind = kind or listing.format_in(text, self.wanted)
        if kind == "warc":
            items = pages.crawl_documents(file, self.settings)
            return self._pages(items, file.name, source, "record", pages.CRAWL_COLUMNS)
        return self.with_html(self._table(text, kind, source))

    def with_html(self, shards: list[Reader]) -> list[Reader]:
        html = self.settings.html and self.wanted.texts
        return with_main_texts(shards, self.extractor, self.spool) if html else shards

    def _table(self, text: TextFile, kind: str, source: int) -> list[Reader]:
        how = source, self.settings, self.wanted
        if kind in ("jsonl", "json"):
            return json_shards(text, *how, self.spool)
        if kind in DELIMITERS:
            return delimited_shards(text, *how, DELIMITERS[kind])
        if kind not in ("xlsx", "parquet", "arrow"):
            return text_shards(text, *how)
        file = listing.unpacked(text.stored, self.spool)
        if kind == "xlsx":
            return workbook_shards(file, *how, self.spool)
        return (parquet_shards if kind == "parquet" else arrow_shards)(file, *how)

    def _pages(
        self, items: Iterable[pages.Unread], name: str, source: int, unit: str, own: Sequence[str]
    ) -> list[Reader]:
        # Before the extraction, which may take an hour.
        self.wanted.require(self.wanted.find(dict.fromkeys(own), record_fields), name, own)
        entries = pages.extracted(items, self.extractor)
        how = source, self.settings, self.wanted, self.spool
        shards = entry_shards(entries, name, *how, unit=unit, columns=own)
        return [replace(shard, made_here=True) for shard in shards]
