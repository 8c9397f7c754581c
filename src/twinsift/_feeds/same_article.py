"""Whether two items of one feed are versions of one article. Feeds reuse both links and GUIDs."""

import re
from urllib.parse import urldefrag

from twinsift._feeds.boilerplate import (
    Difference,
    are_days_apart,
    difference,
    have_other_recordings,
)
from twinsift._feeds.keys import wording
from twinsift._feeds.relatedness import (
    EXCERPT,
    RELATED,
    are_alike,
    headline_stems,
    is_about,
    overlap,
    stems,
)
from twinsift._feeds.version import Version, article_address
from twinsift._store.db.feeds import Item

_CORRECTION = re.compile(
    r"\W*(?:correct(?:ion|ed)|updated?\b|korrektur|rectifica|correcci|исправлен|уточнен|поправка"
    r"|更正|訂正|정정)",
    re.IGNORECASE,
)
_WITHDRAWAL = re.compile(
    r"\W*(?:(?:(?:this )?(?:article|story) (?:has been |was )?)?(?:withdrawn|retract(?:ed|ion))"
    r"|zurückgezogen|аннул\w+|撤稿|전문\s?취소|기사\s?취소)\s*(?:[^\w\s]|$)",
    re.IGNORECASE,
)


def is_same_article(new: Version, old: Version) -> bool:
    """Both come without the boilerplate that is known."""
    a, b = new.item, old.item
    same_date = a.published == b.published
    same_time = same_date and a.published is not None
    if have_other_recordings(new, old) and not (
        are_alike(a.title, b.title)
        and (
            (_have_one_guid(a, b) and (same_date or a.updated))
            or (same_time and a.title == b.title)
        )
    ):
        return False
    if wording(a) == wording(b) and (new.title == old.title or not (new.page and old.page)):
        if same_date or _have_one_guid(a, b):
            return True
        # Either the date was moved, or this is the next of a series at one link.
        return _have_one_page(a, b) and not _have_other_guids(a, b) and _share(new, old, RELATED)
    if _have_one_guid(a, b) and same_time and a.link == b.link:
        return True
    if _have_one_page(a, b) and not _have_other_guids(a, b) and _is_announced(new, old):
        return True
    if difference(new, old) is Difference.PLAIN and not have_other_recordings(new, old):
        return False
    if _have_one_page(a, b):
        return _is_same_at_one_link(new, old)
    changed_in_place = a.link == b.link and new.text != old.text
    return (
        _have_one_guid(a, b)
        and _share(new, old, EXCERPT)
        and bool(same_time or changed_in_place or is_about(new.title, old.text))
    )


def are_listed_versions(a: Item, b: Item) -> bool:
    """For two items at one link that a feed lists side by side, and so usually means as two."""
    if a.link != b.link or _have_other_guids(a, b):
        return False
    first, second = Version(a), Version(b)
    if _have_one_guid(a, b):
        told = a.text != b.text or a.published == b.published or is_about(a.title, a.text)
    else:
        told = a.title != b.title and a.text != b.text and overlap(a.text, b.text) >= EXCERPT
    return told and are_alike(a.title, b.title) and is_same_article(first, second)


def _is_same_at_one_link(new: Version, old: Version) -> bool:
    a, b = new.item, old.item
    same_date = a.published == b.published
    if _have_other_guids(a, b) and not same_date:
        if new.text == old.text:
            return is_about(new.title, old.text)
        return _share(new, old, EXCERPT) and bool(
            (new.text and old.text) or _headlines_agree(new, old)
        )
    if not (new.text and old.text):
        return not (new.title and old.title) or _have_one_guid(a, b) or _headlines_agree(new, old)
    if _share(new, old, RELATED):
        return True
    if new.page_text and old.page_text:
        same_day = None not in (a.published, b.published) and not are_days_apart(new, old)
        return (_have_one_guid(a, b) or same_day) and are_alike(new.title, old.title)
    # A summary can be rewritten from end to end.
    return (same_date or _have_one_guid(a, b) or a.title != b.title) and _headlines_agree(new, old)


def _is_announced(new: Version, old: Version) -> bool:
    """Whether the later headline says that it corrects or withdraws: no text need be left."""
    if new.date is not None and old.date is not None and new.date < old.date:
        new, old = old, new
    if _WITHDRAWAL.match(new.title):
        return True
    found = _CORRECTION.match(new.title)
    if not found or _CORRECTION.match(old.title):  # a series may call every item an update
        return False
    return bool(headline_stems(old.title) & stems(new.title[found.end() :]))


def _share(a: Version, b: Version, least: float) -> bool:
    """Whether their texts or their summaries overlap by this much. An empty text cannot tell."""
    summaries = a.item.text and b.item.text and overlap(a.item.text, b.item.text) >= least
    return bool(summaries) or overlap(a.text, b.text) >= least


def _headlines_agree(a: Version, b: Version) -> bool:
    """For where one has no page: their headlines agree, or the other's page is about its own."""
    return (
        are_alike(a.title, b.title)
        or is_about(a.title, b.page_text)
        or is_about(b.title, a.page_text)
    )


def _have_one_page(a: Item, b: Item) -> bool:
    if not (a.link and b.link and article_address(a) and article_address(a) == article_address(b)):
        return False
    return urldefrag(a.link).fragment == urldefrag(b.link).fragment or are_alike(a.title, b.title)


def _have_one_guid(a: Item, b: Item) -> bool:
    """A GUID that only repeats the link, such as /latest, says no more than the link does."""
    return a.guid is not None and a.guid == b.guid and not (a.has_page and a.guid == a.link)


def _have_other_guids(a: Item, b: Item) -> bool:
    return a.guid is not None and b.guid is not None and a.guid != b.guid
