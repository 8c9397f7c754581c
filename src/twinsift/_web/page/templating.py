"""The templates, and how they show untrusted values. Everything is escaped."""

import math
import re
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

import jinja2
import regex

from twinsift._review.categories import as_typed, text_version
from twinsift._review.queue import MOST_COUNTED
from twinsift._store.db.clusters import DocumentSummary
from twinsift._store.db.documents import StoredRow
from twinsift._store.db.publishers import publisher_name
from twinsift._text.strings import counted
from twinsift._web.page.paging import next_page, previous_page

_WEB_LINK = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE | re.ASCII)
_VISIBLE_CHARACTERS = 60
# The history of a store from release 0.1.0 holds these words.
_REWORDED = {
    r"^Filed under no category$": "Given no category",
    r"^Filed under ": "Categorised as ",
    r"^Kept on its own$": "Kept separately",
    r"^(Marked \S+ articles as not) copies$": r"\1 duplicates",
    r"^(Accepted \d+ in bulk, and) left ": r"\1 skipped ",
}
_SCRIPTS = {
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "ko": regex.compile(r"\p{Hangul}"),
    "zh": regex.compile(r"\p{Han}"),
}


def web_link(url: str | None) -> str | None:
    """`url` if it is http or https."""
    return url if url and _WEB_LINK.fullmatch(url) else None


def site(source: str) -> str:
    """A source in a word or two: the host of a URL, or the name of a file."""
    try:
        host = urlsplit(source).hostname
    except ValueError:
        host = None
    if host:
        return host.removeprefix("www.")
    return source.rpartition("/")[2] if source.startswith(("/", ".")) else source


def publisher(article: StoredRow | DocumentSummary, feed_titles: Mapping[str, str]) -> str:
    """Where an article was published, or else came from. A feed is named as in stories."""
    title = feed_titles.get(article.source or "")
    if title and (name := publisher_name(article.source, article.url, title)):
        return name
    return site(web_link(article.url) or article.source or "")


def source_name(article: StoredRow | DocumentSummary, feed_titles: Mapping[str, str]) -> str:
    """The title of an article's feed, or else its source in a word or two."""
    source = article.source or ""
    title = feed_titles.get(source)
    return title if title and title != source else site(source)


def reworded(summary: str) -> str:
    """The stored summary of a decision, in the words that the page uses."""
    for stored, shown in _REWORDED.items():
        summary = re.sub(stored, shown, summary)
    return summary


def language(text: str) -> str:
    """The languages whose glyphs or line breaks a browser cannot choose by itself; else ""."""
    return next((code for code, script in _SCRIPTS.items() if script.search(text[:200])), "")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"


def collapsed(text: str) -> tuple[str, str, str]:
    """The start, middle and end of a shared passage. A short one has only a start."""
    if len(text) < 4 * _VISIBLE_CHARACTERS:
        return text, "", ""
    start = (
        text.rfind(" ", _VISIBLE_CHARACTERS // 2, _VISIBLE_CHARACTERS) + 1 or _VISIBLE_CHARACTERS
    )
    end = text.find(" ", -_VISIBLE_CHARACTERS, -_VISIBLE_CHARACTERS // 2)
    end = len(text) - _VISIBLE_CHARACTERS if end < 0 else end
    return text[:start], text[start:end], text[end:]


def score(similarity: float) -> str:
    """Rounded down, so that a near miss never looks as high as the threshold."""
    return f"{math.floor(round(similarity * 1000, 6)) / 1000:.3f}"


def chance(probability: float) -> str:
    """A model is never certain, so rounding must not say that it is."""
    shown = f"{probability:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(shown, shown)


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters |= {
    "as_typed": as_typed,
    "capped": lambda count: f"{count:,}{'+' if count >= MOST_COUNTED else ''}",
    "chance": chance,
    "collapsed": collapsed,
    "counted": counted,
    "language": language,
    "moment": moment,
    "next_page": next_page,
    "percent": "{:.0%}".format,
    "previous_page": previous_page,
    "publisher": publisher,
    "reworded": reworded,
    "score": score,
    "shortened": shortened,
    "site": site,
    "source_name": source_name,
    "text_version": text_version,
    "thousands": "{:,}".format,
    "web_link": web_link,
}
