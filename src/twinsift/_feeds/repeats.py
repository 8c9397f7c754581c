"""Which of two articles at one URL is kept. Repeats by text are the store's own business."""

from twinsift._feeds.overlap import overlap
from twinsift._store.documents import Stored

# A teaser is shorter than this share of its article.
_TEASER_SHARE = 0.9
_EXCERPT_OVERLAP = 0.5
_UNRELATED_OVERLAP = 0.2


def keeper(first: Stored, second: Stored) -> Stored | None:
    """The one that the other folds under, or None if they only seem to share a URL."""
    if _link_was_reused(first, second):
        return None
    return second if first.duplicate_of == second.id or _is_teaser(first, second) else first


def _is_teaser(short: Stored, full: Stored) -> bool:
    """A feed's own text may be any summary. A page cut off by a paywall lies inside the article."""
    if len(short.text) >= _TEASER_SHARE * len(full.text):
        return False
    return (
        short.metadata.get("text_from") != "page"
        or overlap(short.text, full.text) >= _EXCERPT_OVERLAP
    )


def _link_was_reused(first: Stored, second: Stored) -> bool:
    """One feed has put another story behind a link such as /latest."""
    return (
        first.source is not None
        and (first.source, first.metadata.get("link"))
        == (second.source, second.metadata.get("link"))
        and first.title != second.title
        and overlap(first.text, second.text) < _UNRELATED_OVERLAP
    )
