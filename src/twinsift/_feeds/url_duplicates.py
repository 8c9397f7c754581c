"""Which of two articles at one URL is kept. The store itself finds duplicates by text."""

from twinsift._feeds.relatedness import EXCERPT, RELATED, overlap
from twinsift._feeds.version import Version, article_link
from twinsift._store.db.documents import StoredRow
from twinsift._store.write_transaction import WriteTransaction
from twinsift._text.urls import address, web_url

# A teaser is shorter than this share of its article.
_TEASER_SHARE = 0.9
_REUSE_SECONDS = 12 * 3600


def link_by_url(writer: WriteTransaction, number: int, version: Version) -> list[int]:
    """Put an article in one cluster with the others at its addresses, and return those."""
    page, tables = version.page, writer.feed_articles
    urls = [article_link(version.item), page and page.fetched_url, page and page.url]
    others = tables.record_addresses(number, {at for url in urls if url and (at := address(url))})
    if not others:
        return []
    [own] = writer.documents([number])
    if tables.is_linked(number):
        writer.link(own.id, None)  # with its new text, it may be the one to keep
    # Articles that were not linked to each other show that the URL is no one article's home.
    reused, head, linked = len(others) > 1, number, []
    for other in others:
        first, second = writer.documents(sorted((head, other)))
        if not _are_two_stories(first, second, reused=reused):
            kept = _choose_kept(first, second)
            writer.link((second if kept is first else first).id, kept.id)
            head = kept.number
            linked.append(other)
    return linked


def unlink_from_notice(writer: WriteTransaction, number: int, version: Version) -> None:
    """Take back the addresses that an article had from a page that proved to be a notice."""
    tables, link = writer.feed_articles, article_link(version.item)
    tables.forget_addresses(number)
    tables.record_addresses(number, {at for at in [link and address(link)] if at})
    for each in writer.documents(tables.linked_apart(number)):
        writer.link(each.id, None)


def is_cut_short(short: str, full: str) -> bool:
    """A page that a paywall cuts off is contained in the article."""
    return len(short) < _TEASER_SHARE * len(full) and overlap(short, full) >= EXCERPT


def _choose_kept(first: StoredRow, second: StoredRow) -> StoredRow:
    """The fuller one, or else the one that was published first. `first` arrived first."""
    if _is_teaser(first, second) or _is_teaser(second, first):
        return max(first, second, key=lambda each: len(each.text))
    if None not in (first.published, second.published) and first.published != second.published:
        return min(first, second, key=lambda each: each.published or 0)
    return second if first.duplicate_of == second.id else first


def _is_teaser(short: StoredRow, full: StoredRow) -> bool:
    if short.metadata.get("text_from") == "page":
        return is_cut_short(short.text, full.text)
    return len(short.text) < _TEASER_SHARE * len(full.text)  # it may be any summary


def _are_two_stories(first: StoredRow, second: StoredRow, *, reused: bool) -> bool:
    """Either a link such as /latest was used again, or both lead on to a login or section page."""
    one_source = first.source == second.source
    if one_source and _address(first.metadata.get("link")) == _address(second.metadata.get("link")):
        return True  # or one would be a version of the other
    if first.title == second.title and not (reused or _were_read_days_apart(first, second)):
        return False
    if (
        one_source
        and first.source is not None
        and _was_redirected(first)
        and _was_redirected(second)
    ):
        return not (first.text and second.text) or overlap(first.text, second.text) < RELATED
    doubtful = reused or _were_read_days_apart(first, second)
    return doubtful and overlap(first.text, second.text) < RELATED


def _were_read_days_apart(first: StoredRow, second: StoredRow) -> bool:
    return (
        first.published is not None
        and second.published is not None
        and abs(first.published - second.published) >= _REUSE_SECONDS
        and first.metadata.get("text_from") == second.metadata.get("text_from") == "page"
    )


def _was_redirected(article: StoredRow) -> bool:
    """A redirect or a canonical link took it away from its own link."""
    return _address(article.metadata.get("link")) != _address(article.url)


def _address(link: object) -> str | None:
    url = web_url(str(link))
    return url and address(url)
