"""The main text of a web page, without its menus, footers and comments."""

import functools
import re
import warnings
from collections.abc import Callable

from twinsift._extras import needs_extra
from twinsift.errors import InputError

MAX_HTML_NESTING = 250
"""A little past this depth the parser drops the rest of a page without a word."""

_WHOLE_PAGE = re.compile(r"<(html|body)[\s>]", re.IGNORECASE)
# Below a least length, the extractor gives all the text of a page. Two briefs on one site would
# then match by their menus, so that length is set low and obvious boilerplate is removed first.
_LEAST_CHARACTERS = 25
_MENUS_AND_FOOTERS = [
    "//nav[not(.//p)]",
    "//body/footer[not(.//article)]",
    "//ul[not(.//text()[normalize-space()][not(ancestor::a)])]",
]


def page_source(page: bytes, content_type: str | None = None) -> str:
    """Decode a page as browsers do: by its byte order mark, its HTTP header, then its markup."""
    with needs_extra("html", "Reading HTML"):
        from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, page)[1]


def plain_text(content: bytes, content_type: str) -> str:
    """Decode text that is no page, so that a charset which it mentions does not override UTF-8."""
    text = page_source(content, f"{content_type}; charset=utf-8")  # The first charset counts.
    undecoded = text.count("\ufffd") - content.count("\ufffd".encode())
    # In an older encoding, most of what is not ASCII fails as UTF-8.
    older = undecoded and 2 * undecoded > len(text) - len(text.encode("ascii", "ignore"))
    return page_source(content, content_type) if older else text


def main_text(html: bytes | str) -> str:
    """The article in a page or in a fragment of one, or "" if there is no text.

    Raises `InputError`, which names no input, for a page that is nested too deeply.
    """
    extract = _extractor()
    source = page_source(html) if isinstance(html, bytes) else html
    if not source.strip():
        return ""
    # The extractor turns away whatever does not open like a page, fragments and long comments too.
    if found := _WHOLE_PAGE.search(source):
        source = ("" if found[1].lower() == "html" else "<html>") + source[found.start() :]
    else:
        source = f"<html><body><article>{source}</article></body></html>"
    return extract(source)


@functools.cache
def _extractor() -> Callable[[str], str]:
    # Its downloader, which we never use, warns at import of a proxy library that it lacks.
    with needs_extra("html", "Reading HTML"), warnings.catch_warnings(action="ignore"):
        import trafilatura
        from trafilatura.settings import use_config

    config = use_config()
    config.set("DEFAULT", "MIN_EXTRACTED_SIZE", str(_LEAST_CHARACTERS))

    def extract(source: str) -> str:
        if (tree := trafilatura.load_html(source)) is None:
            return ""
        if tree.xpath("/*" * (MAX_HTML_NESTING + 1)):
            raise InputError(
                f"its HTML is nested deeper than the limit of {MAX_HTML_NESTING} levels"
            )
        text = trafilatura.extract(
            tree, fast=True, include_comments=False, prune_xpath=_MENUS_AND_FOOTERS, config=config
        )
        return text or ""

    return extract
