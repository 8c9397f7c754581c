"""Web crawls: the pages of WARC files, and the texts of WET files."""

import io
import logging
from collections import Counter
from collections.abc import Iterator
from typing import Any

from twinsift._extras import needs_extra
from twinsift._io.files.compression import codec_of, unpacked_chunks
from twinsift._io.files.locations import StoredFile
from twinsift._io.files.text_files import ChunkStream, read_ahead
from twinsift._io.limits import check_expansion
from twinsift._io.read.documents import PendingPage, decoded_document
from twinsift._io.read.http_payload import PayloadError, payload
from twinsift._io.read.spooled import SpooledRow
from twinsift._progress import stage
from twinsift._redact import without_secrets
from twinsift._settings.read import ReadSettings
from twinsift.errors import InputError

_log = logging.getLogger("twinsift")

CRAWL_COLUMNS = ("id", "url", "date", "text")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CONTENT_RECORDS = ("response", "resource", "conversion", "revisit", "continuation")
_CRAWLER_FILES = ("metadata:", "urn:x-wpull:")
_TRUNCATED = "%s: the crawler cut %d records short. They are read as far as they go."


def crawl_documents(file: StoredFile, settings: ReadSettings) -> Iterator[PendingPage]:
    """The pages of a WARC file, or the texts of a WET file. Lines count all of its records."""
    left_out, cut_short, unpacked = Counter[str](), 0, 0
    for number, record in enumerate(_records(file), 1):
        if record.rec_type not in _CONTENT_RECORDS:
            continue
        http, header = record.http_headers, record.rec_headers.get_header
        content_type = (http or record.rec_headers).get_header("Content-Type") or "text/html"
        kind = content_type.partition(";")[0].strip().lower()
        if reason := _why_left_out(record, kind):
            left_out[reason] += 1
            continue
        about = {
            "id": (header("WARC-Record-ID") or "").strip("<>") or None,
            "url": header("WARC-Target-URI"),
            "date": header("WARC-Date"),
        }
        truncated = any(header(n) is not None for n in ("WARC-Truncated", "WARC-Segment-Number"))
        cut_short += truncated
        try:
            content = payload(record, truncated)
        except PayloadError as error:
            _check_complete(record, file.name, number)
            yield SpooledRow(number, about, str(error)), None
            continue
        unpacked += len(content)
        check_expansion(file.name, file.size, unpacked)
        html = kind in _HTML_TYPES
        yield decoded_document(number, about, content, html, settings.encoding, content_type)
    for reason, count in left_out.items():
        _log.info("%s: left out %d %s.", without_secrets(file.name), count, reason)
    if cut_short:
        _log.info(_TRUNCATED, without_secrets(file.name), cut_short)


def _why_left_out(record: Any, kind: str) -> str | None:
    """What a record is, in the plural, if it is no document."""
    if record.rec_type == "revisit":
        return "revisit records, which hold no text"
    if record.rec_type == "continuation":
        return "later segments of split records"
    if (record.rec_headers.get_header("WARC-Target-URI") or "").lower().startswith(_CRAWLER_FILES):
        return "logs and settings of the crawler"
    failed = record.http_headers is not None and record.http_headers.get_statuscode() != "200"
    if failed or kind not in (*_HTML_TYPES, "text/plain"):
        return "responses that are errors, redirects or not text"
    return None


def _records(file: StoredFile) -> Iterator[Any]:
    with needs_extra("html", f"Reading {file.name}"):
        from warcio.archiveiterator import WARCIterator
        from warcio.exceptions import ArchiveLoadFailed

    with file.open() as raw, stage("Reading the crawl", file.size) as advance:
        codec = codec_of(raw.read(16))
        raw.seek(0)
        marked = ((chunk, raw.tell()) for chunk in unpacked_chunks(raw, codec, file.name))
        with ChunkStream(read_ahead(marked), file.size) as stream:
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
