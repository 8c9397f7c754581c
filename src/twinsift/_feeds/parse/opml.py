"""Subscription lists, as feed readers export them."""

import warnings
from pathlib import Path

from w3lib.encoding import html_to_unicode

from twinsift._feeds.parse.markup import parse_html
from twinsift._redact import shown_link
from twinsift._text.strings import one_line
from twinsift._text.urls import web_url
from twinsift.errors import InputError, TwinsiftWarning


def read_opml(path: str) -> list[tuple[str, str]]:
    """The URL and title of each feed, from all folders."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name an OPML file.") from None
    found, skipped = parse_opml(data, path)
    for each in skipped:
        warnings.warn(f"{path}: skipped {each}.", TwinsiftWarning, stacklevel=2)
    return found


def parse_opml(data: bytes, name: str) -> tuple[list[tuple[str, str]], list[str]]:
    """As `read_opml`, and also each link that was skipped, with the cause."""
    # The HTML parser forgives the bare ampersands of real exports, and loads no entities.
    root = parse_html(html_to_unicode(None, data)[1])
    if root.find(".//opml") is None:
        raise InputError(f"{name} is not an OPML file. Export one from your feed reader.")
    found, skipped = [], []
    for outline in root.iterfind(".//outline[@xmlurl]"):
        link, title = outline.get("xmlurl"), outline.get("title") or outline.get("text") or ""
        if url := web_url(link):
            found.append((url, one_line(title)))
        elif link.strip():
            skipped.append(f"{shown_link(link)!r}, which is not an http or https URL")
    return found, skipped
