"""The main text of a web page, without its menus, footers and comments."""

from twinsift._extras import needs_extra


def main_text(html: bytes | str) -> str:
    """The article in a page or a fragment of one, or "" if it has none.

    Bytes are decoded by the extractor, so pass a string where the encoding is known.
    """
    with needs_extra("html", "Reading HTML"):
        import trafilatura

    return trafilatura.extract(html, fast=True, include_comments=False) or ""
