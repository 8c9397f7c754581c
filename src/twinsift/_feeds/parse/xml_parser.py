"""feedparser's two parsers, corrected where their results cannot be fixed afterwards.

`feedparser.parse` takes no subclass, so `parse_xml` repeats its few steps. They use feedparser's
inner names, which is why its version has an upper bound.
"""

import io
import re
import xml.sax
from dataclasses import dataclass
from typing import Any

from feedparser.api import LooseFeedParser, StrictFeedParser
from feedparser.sanitizer import replace_doctype

from twinsift._text.urls import web_url

_DECLARATION = re.compile(r"\A<\?xml[^>]*>")
_ADDRESS_AND_NAME = re.compile(r"[^\s@]+@\S+\s+\((.+)\)|(.+?) ?[<(][^\s@<(]+@\S+[>)]")
_LONGEST_AUTHOR = 300


@dataclass(frozen=True)
class XmlFeed:
    version: str
    """Such as "rss20" or "atom10", or empty for what is no feed."""
    head: Any
    entries: list[Any]
    """Those that arrived whole."""
    cut_off: bool


def parse_xml(source: str, url: str) -> XmlFeed:
    """Strictly if the XML is well-formed, and otherwise leniently."""
    version, data, entities = replace_doctype(_DECLARATION.sub("\n", source).encode())
    parser, reader = _StrictParser(url, None, "utf-8"), xml.sax.make_parser()
    reader.setFeature(xml.sax.handler.feature_namespaces, True)
    reader.setFeature(xml.sax.handler.feature_external_ges, False)
    reader.setContentHandler(parser)
    try:
        reader.parse(io.BytesIO(data))
        cut_off = False
    except xml.sax.SAXException:
        parser = _LooseParser(url, None, "utf-8", entities)
        parser.feed(data.decode())
        cut_off = not parser.ended
    entries = parser.entries[:-1] if cut_off and parser.inentry else parser.entries
    return XmlFeed(version or parser.version, parser.feeddata, entries, cut_off)


class _Corrections:
    resolve_relative_uris = sanitize_html = False
    # Not "id": a GUID is a name, and "1234" is no relative link.
    can_be_relative_uri = frozenset({"link"})

    def resolve_uri(self: Any, uri: str) -> str:
        return (uri and web_url(uri, self.baseuri)) or uri

    def _start_link(self: Any, attributes: dict[str, str]) -> None:
        if attributes.get("rel") == "enclosure":
            attributes.setdefault("type", "")  # or feedparser calls it text/html
        super()._start_link(attributes)  # type: ignore[misc]

    def _start_enclosure(self: Any, attributes: dict[str, str]) -> None:
        href = self.resolve_uri(attributes.get("url") or attributes.get("href", ""))
        link = attributes | {"rel": "enclosure", "href": href}
        self._get_context().setdefault("links", []).append(link)

    def _start_media_description(self: Any, _attributes: dict[str, str]) -> None:
        """A picture's caption, which feedparser would take for the item's own text."""
        self.push("caption", False)

    def _end_media_description(self: Any) -> None:
        self.pop("caption")

    def _end_author(self: Any) -> None:
        """RSS writes "address (Name)". feedparser cuts an address whose last part is long."""
        written = (self.pop("author") or "")[:_LONGEST_AUTHOR]
        self.inauthor = 0
        authors = self._get_context().get("authors")
        if authors and not authors[-1]:
            both = _ADDRESS_AND_NAME.fullmatch(written)
            authors[-1]["name"] = (both[1] or both[2]) if both else written


class _StrictParser(_Corrections, StrictFeedParser):  # type: ignore[misc]
    pass


class _LooseParser(_Corrections, LooseFeedParser):  # type: ignore[misc]
    ended = False
    """Whether the feed's closing tag came after its last item."""
    _bases: tuple[str, ...] = ()

    def unknown_endtag(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        # In RDF the items follow the channel.
        closing = ("rdf",) if self.version in ("rss090", "rss10") else ("channel",)
        self.ended |= name in ("rss", "feed", *closing)
        super().unknown_endtag(tag)

    def _start_item(self, attributes: dict[str, str]) -> None:
        self.ended, self._bases = False, tuple(self.basestack)
        super()._start_item(attributes)

    def _end_item(self) -> None:
        # Tags left open inside this item must not carry its xml:base over to the next.
        self.basestack = list(self._bases)
        super()._end_item()

    _start_entry, _end_entry = _start_item, _end_item
