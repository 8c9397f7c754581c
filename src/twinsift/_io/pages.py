"""Inputs in which a whole file or a crawled page is one document."""

import io
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any, TypeAlias

from twinsift._extras import needs_extra
from twinsift._io.compression import codec_of, unpacked_chunks
from twinsift._io.entries import Entry, chunks
from twinsift._io.extraction import TASK_BYTES, Extractor, Page
from twinsift._io.formats import format_of, named_format
from twinsift._io.limits import MAX_DOCUMENT_BYTES, TOO_LARGE
from twinsift._io.locations import StoredFile, absolute, explained, open_location
from twinsift._io.text_files import ReadAhead
from twinsift._io.values import NOT_DECODED
from twinsift._progress import stage
from twinsift._settings.read import ReadSettings
from twinsift._text.main_text import page_source
from twinsift.errors import InputError

Unread: TypeAlias = tuple[Entry, Page | None]
"""An entry, and the page that its text is still to come from."""

FILE_COLUMNS = ("id", "text")
CRAWL_COLUMNS = ("id", "url", "date", "text")
_HTML_TYPES = ("text/html", "application/xhtml+xml")


def extracted(items: Iterable[Unread], extractor: Extractor) -> Iterator[Entry]:
    """The entries, each with the main text of its page. A fault names its file or URL."""
    tasks = (
        ([entry for entry, _ in chunk], [page for _, page in chunk])
        for chunk in chunks(items, _size, TASK_BYTES)
    )
    for entries, found in extractor.map(tasks):
        for entry, (text, fault) in zip(entries, found, strict=True):
            if fault := entry.fault or fault:
                fault = f"{entry.record.get('url') or entry.record['id']}: {fault}"
            yield Entry(entry.line, {"text": text, **entry.record}, fault)


def _size(item: Unread) -> int:
    entry, page = item
    return 1 + len(page.html if page else entry.record.get("text", ""))


def file_documents(files: Mapping[str, str], settings: ReadSettings) -> Iterator[Unread]:
    """Each file as a document whose id is its name. `files` gives the place of each name."""
    all_html = settings.html or (settings.format and named_format(settings.format) == "html")
    with stage("Reading files", len(files)) as advance:
        for number, (name, place) in enumerate(files.items(), 1):
            html = bool(all_html) or format_of(name) == "html"
            yield _document(number, {"id": name}, _content(place), html, settings.encoding)
            advance(1)


def _content(name: str) -> bytes:
    """A file's content, up to just past the limit."""
    content = bytearray()
    with explained("read", name, InputError), open_location(absolute(name)) as file:
        codec = codec_of(file.read(16))
        file.seek(0)
        for chunk in unpacked_chunks(file, codec, name):
            content += chunk
            if len(content) > MAX_DOCUMENT_BYTES:
                break
    return bytes(content)


def _document(
    number: int,
    record: dict[str, Any],
    content: bytes,
    html: bool,
    encoding: str | None,
    content_type: str | None = None,
) -> Unread:
    if len(content) > MAX_DOCUMENT_BYTES:
        return Entry(number, record, TOO_LARGE), None
    if html and not encoding:
        return Entry(number, record), Page(content, content_type)
    try:
        if content_type and not encoding:
            text = page_source(content, content_type)
        else:
            text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        return Entry(number, record, NOT_DECODED), None
    if "\0" in text[:20]:
        return Entry(number, record, NOT_DECODED), None
    if html:
        return Entry(number, record), Page(text)
    return Entry(number, record | {"text": text}), None


def crawl_documents(file: StoredFile, settings: ReadSettings) -> Iterator[Unread]:
    """The pages of a WARC file, or the texts of a WET file. Lines count all of its records."""
    skipped = 0
    for number, record in enumerate(_records(file), 1):
        if record.rec_type not in ("response", "resource", "conversion"):
            continue
        http = record.http_headers
        content_type = (http or record.rec_headers).get_header("Content-Type") or "text/html"
        kind = content_type.partition(";")[0].strip().lower()
        failed = http is not None and http.get_statuscode() != "200"
        if failed or kind not in (*_HTML_TYPES, "text/plain"):
            skipped += 1
            continue
        header = record.rec_headers.get_header
        about = {
            "id": (header("WARC-Record-ID") or "").strip("<>") or None,
            "url": header("WARC-Target-URI"),
            "date": header("WARC-Date"),
        }
        content = record.content_stream().read(MAX_DOCUMENT_BYTES + 1)
        html = kind in _HTML_TYPES
        yield _document(number, about, content, html, settings.encoding, content_type)
    if skipped:
        logging.getLogger("twinsift").info(
            "%s: left out %d responses that are errors, redirects or not text.", file.name, skipped
        )


def _records(file: StoredFile) -> Iterator[Any]:
    with needs_extra("html", f"Reading {file.name}"):
        from warcio.archiveiterator import WARCIterator
        from warcio.exceptions import ArchiveLoadFailed

    with file.open() as raw, stage("Reading the crawl", file.size) as advance:
        codec = codec_of(raw.read(16))
        raw.seek(0)
        marked = ((chunk, raw.tell()) for chunk in unpacked_chunks(raw, codec, file.name))
        with closing(ReadAhead(marked, file.size)) as stream:
            reported = count = 0
            try:
                for count, record in enumerate(WARCIterator(io.BufferedReader(stream)), 1):
                    yield record
                    _check_complete(record, file.name, count)
                    advance(stream.stored - reported)
                    reported = stream.stored
            except ArchiveLoadFailed as error:
                raise InputError(
                    f"{file.name}, record {count + 1}: it is not a WARC record. "
                    "If the file is damaged, fetch it again; otherwise check --format."
                ) from error


def _check_complete(record: Any, name: str, number: int) -> None:
    """warcio takes the end of the file for the end of a record."""
    while record.raw_stream.read(1 << 20):
        pass
    if getattr(record.raw_stream, "limit", 1):
        raise InputError(f"{name}, record {number}: the file ends inside it. Fetch it again.")
