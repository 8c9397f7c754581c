"""The main text of a web page, without its menus, footers and comments."""

import importlib
import re
import sys
import warnings
from collections.abc import Callable

from twinsift._extras import needs_extra

_WHOLE_PAGE = re.compile(r"<(html|body)[\s>]", re.IGNORECASE)


def page_source(page: bytes, content_type: str | None = None) -> str:
    """Decode a page as browsers do: by its byte order mark, its HTTP header, then its markup."""
    with needs_extra("html", "Reading HTML"):
        from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, page)[1]


def main_text(html: bytes | str) -> str:
    """The article in a page or in a fragment of one, or "" if there is no text."""
    extract = _extractor()
    source = page_source(html) if isinstance(html, bytes) else html
    if not source.strip():
        return ""
    # The extractor turns away whatever does not open like a page, fragments and long comments too.
    if found := _WHOLE_PAGE.search(source):
        source = ("" if found[1].lower() == "html" else "<html>") + source[found.start() :]
    else:
        source = f"<html><body><article>{source}</article></body></html>"
    return extract(source, fast=True, include_comments=False) or ""


def _extractor() -> Callable[..., str | None]:
    if sys.modules.get("trafilatura") is None:
        # Its downloader, which we never use, warns at import of a proxy library that it lacks.
        with needs_extra("html", "Reading HTML"), warnings.catch_warnings(action="ignore"):
            importlib.import_module("trafilatura")
    from trafilatura import extract

    return extract
