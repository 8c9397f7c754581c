"""Subscription lists, as feed readers export them."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from twinsift._feeds.markup import one_line, parse_html
from twinsift.errors import InputError


def read_opml(path: str) -> list[tuple[str, str]]:
    """The URL and title of each feed, from all folders."""
    # The HTML parser forgives the bare ampersands of real exports, and loads no entities.
    root = parse_html(html_to_unicode(None, Path(path).read_bytes())[1])
    if root.find(".//opml") is None:
        raise InputError(f"{path} is not an OPML file. Export one from your feed reader.")
    return [
        (outline.get("xmlurl"), one_line(outline.get("title") or outline.get("text") or ""))
        for outline in root.iter("outline")
        if outline.get("xmlurl")
    ]
