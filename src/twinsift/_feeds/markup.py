"""The plain text of the HTML that feeds carry. Unlike a page, all of it is the article."""

from lxml import etree

from twinsift._feeds.strings import one_line, writable

_HIDDEN = ("script", "style", "template", "head")
_BLOCKS = (
    *("p", "div", "br", "hr", "li", "dt", "dd", "tr", "td", "th", "pre", "blockquote", "center"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "article", "section", "figure", "figcaption", "table"),
    *("ul", "ol", "dl", "header", "footer", "aside"),
)


def parse_html(html: str) -> etree._Element:
    # As bytes, since lxml refuses a string that declares an encoding.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True)
    root = etree.fromstring(writable(html).encode(), parser)
    return etree.Element("html") if root is None else root


def plain_text(html: str) -> str:
    """The visible text, with a line for each block."""
    root = parse_html(f"<body>{html}")
    etree.strip_elements(root, *_HIDDEN, with_tail=False)
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        pieces.append("\n" if element.tag in _BLOCKS else "")
        pieces.append((element.text if event == "start" else element.tail) or "")
    return "\n".join(filter(None, map(one_line, "".join(pieces).split("\n"))))
