"""Storing an item: as a new article, as a version of a known one, or as a repair of one."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from twinsift._feeds.keys import identity, lookup_keys, wording, wording_key
from twinsift._feeds.relatedness import RELATED, is_about, overlap
from twinsift._feeds.same_article import is_same_article
from twinsift._feeds.source_history import SourceHistory
from twinsift._feeds.url_duplicates import is_cut_short, link_by_url, unlink_from_notice
from twinsift._feeds.version import Version, article_address
from twinsift._store.db.documents import AddResult, NewDocument, StoredRow
from twinsift._store.db.feeds import Item
from twinsift._store.write_transaction import WriteTransaction
from twinsift._text.urls import address

_CLOCK_ERROR_SECONDS = 86400


@dataclass(frozen=True)
class Placement:
    """A version, and the article that it belongs to."""

    id: str
    item: Item
    """As the feed gave it."""
    version: Version
    number: int | None = None
    """None for a new article."""
    is_reworded: bool = True
    is_late: bool = False
    """The article already has a later version."""


class FeedArticles:
    """The articles of a store's feeds, during one transaction."""

    def __init__(self, writer: WriteTransaction) -> None:
        self._writer, self._tables, self._history = (
            writer,
            writer.feed_articles,
            SourceHistory(writer),
        )
        self._new_ids = set[str]()

    def place(self, version: Version, stand_in: int | None) -> Placement | None:
        """Find a version's article, and learn from it. None if its article has been removed."""
        item = version.item
        found = self._writer.documents([stand_in]) if stand_in else self._find(version)
        if not found:
            if item.was_offered:
                return None
            self._history.learn(id := self._new_id(version), version)
            return Placement(id, item, version)
        [article] = found
        former = self._history.version(article)
        same = bool(stand_in) or self._has_wording(article, former, version)
        late = not stand_in and self._is_late(version, article, former, same)
        if not late:
            self._history.learn(article.id, version)
            version = self._with_best_page(version, former) if same else version
        return Placement(article.id, item, version, article.number, not same, late)

    def is_behind_notice(self, version: Version) -> bool:
        """A page that only repeats the feed's own blurb hides nothing."""
        more = version.sentences.keys() - {each.hash for each in version.feed_sentences}
        return bool(more) and not self._history.cut(version).page

    def repair(self) -> list[tuple[int, Version]]:
        """Cut boilerplate that has just been found. Returns the articles that lost their page."""
        hidden = []
        for article in self._history.take_outdated():
            version = self._history.version(article)
            cut = self._history.cut(version)
            if version.page and not cut.page:
                unlink_from_notice(self._writer, article.number, cut)
            document = replace(cut.document(article.id, article.published), title=article.title)
            self._replace(article, document)
            if self.is_behind_notice(version):
                hidden.append((article.number, version))
        return hidden

    def store(self, placements: Sequence[Placement]) -> list[AddResult]:
        """No two of them may belong to one article."""
        cuts = [self._history.cut(each.version) for each in placements]
        fresh = [c.document(p.id) for p, c in zip(placements, cuts, strict=True) if not p.number]
        added = iter(self._writer.add(fresh))
        before = {row.number: row for row in self._writer.documents(_numbers(placements))}
        results = []
        for each, cut in zip(placements, cuts, strict=True):
            if each.number is None:
                results.append(next(added))
                self._history.record(results[-1].number, each.item)
                self._history.keep(results[-1].number, each.version)
            else:
                change = self._add_late if each.is_late else self._update
                status = change(before[each.number], each, cut)
                results.append(AddResult(each.number, each.id, status))
        for each, cut, result in zip(placements, cuts, results, strict=True):
            if result.status != "unchanged" and not each.is_late:
                linked = link_by_url(self._writer, result.number, cut)
                for other in self._writer.documents(linked) if linked else ():
                    self._correct_other_feed(each.version, before.get(result.number), other)
        return results

    def _find(self, version: Version) -> list[StoredRow]:
        item, place = version.item, article_address(version.item)
        at_link = self._tables.of_source_at(item.source, place) if place else []
        by_key = [n for key in lookup_keys(item) for n in self._tables.with_key(key)]
        # Format 1 left no keys, but it made ids in the same way.
        by_id = self._tables.with_id(_first_id(version))
        for number in dict.fromkeys([*by_key, *at_link, *by_id]):
            [article] = self._writer.documents([number])
            former = self._history.version(article)
            if self._has_wording(article, former, version):
                former = replace(
                    former, item=replace(former.item, title=item.title, text=item.text)
                )
            if is_same_article(self._history.cut(version), self._history.cut(former)) or (
                number in by_key and self._has_had(number, version)
            ):
                return [article]
        # Format 1 misread some links, such as those under a relative xml:base.
        for number in self._tables.unrecorded_like(item):
            [article] = self._writer.documents([number])
            if item.text and article.text == item.text:
                return [article]
        for number in at_link:
            self._tables.give_up_page(number)  # the link now leads to another story
        return []

    def _has_had(self, number: int, version: Version) -> bool:
        """Whether this very item was one of the article's versions."""
        return bool(version.item.source) and self._tables.has_key(
            number, lookup_keys(version.item)[0]
        )

    def _new_id(self, version: Version) -> str:
        first = _first_id(version)
        ids = (identity(None, None, first, str(n)).hex()[:20] if n else first for n in count())
        id = next(id for id in ids if id not in self._new_ids and not self._tables.with_id(id))
        self._new_ids.add(id)
        return id

    def _has_wording(self, article: StoredRow, former: Version, version: Version) -> bool:
        """Whether the feed's link, title and text are as they were."""
        if latest := self._tables.latest_item(article.number):
            return latest.wording == wording(version.item)
        item = version.item
        return item.title in ("", former.title) and former.item.text in ("", item.text)

    def _is_late(self, new: Version, article: StoredRow, old: Version, unchanged: bool) -> bool:
        """Dates decide. Without them the last to arrive wins, unless it has been here before."""
        if new.date is not None and old.date is not None and new.date != old.date:
            return (
                new.date < old.date and not new.date < time.time() < old.date - _CLOCK_ERROR_SECONDS
            )
        return not unchanged and self._tables.has_key(article.number, wording_key(new.item))

    def _with_best_page(self, new: Version, old: Version) -> Version:
        """An item that has not changed keeps its page, unless the page itself has been edited."""
        page, former = self._history.cut(new).page_text, self._history.cut(old).page_text
        lost = former and (
            not page or (overlap(page, former) < RELATED and not is_about(new.title, page))
        )
        item = replace(new.item, text=old.item.text)
        return Version(item, old.page if lost else new.page or old.page)

    def _update(self, article: StoredRow, placed: Placement, cut: Version) -> str:
        former = self._history.version(article)
        old, document = self._history.cut(former), cut.document(article.id, article.published)
        if placed.is_reworded:
            self._tables.give_up_page(article.number)
            if not self._tables.latest_item(article.number):
                self._history.record_earlier(article.number, former.item)
        elif placed.item.title:
            document = replace(document, title=article.title)
        self._history.record(article.number, placed.item)
        self._history.keep(article.number, placed.version)
        stood_in = not (placed.is_reworded or old.page_text)
        if stood_in or (document.title == article.title and old.text in ("", document.text)):
            return self._replace(article, document)
        self._revise(article, document)
        return "updated"

    def _add_late(self, article: StoredRow, placed: Placement, cut: Version) -> str:
        known = self._tables.has_key(article.number, wording_key(placed.item))
        self._history.record_earlier(article.number, placed.item)
        if cut.page_text == article.text and cut.title != article.title:
            cut = replace(cut, page=cut.page and replace(cut.page, text=""))  # it has moved on
        document = cut.document(article.id)
        is_new = not known and (document.title, document.text) != (article.title, article.text)
        if is_new:
            self._writer.add_superseded(document)
        if document.published is not None and document.published < (article.published or 0):
            latest = self._history.cut(self._history.version(article))
            dated = latest.document(article.id, document.published)
            self._writer.set_details(replace(dated, title=article.title))
        return "updated" if is_new else "unchanged"

    def _correct_other_feed(
        self, version: Version, before: StoredRow | None, other: StoredRow
    ) -> None:
        """Correct another feed's article at the same URL, which may be the one shown."""
        former, page = self._history.version(other), version.page
        if version.date is not None and former.date is not None and version.date < former.date:
            return
        if before and (before.title, before.text) == (other.title, other.text):
            title, text = version.title, version.item.text
        elif page and former.page and self._is_edit(version, former):
            renamed = page.title != former.page.title and (other.title or "") not in page.title
            title, text = version.title if renamed else other.title or "", ""
        else:
            return
        item = replace(former.item, title=title, text=text, updated=version.date or former.date)
        corrected = Version(item, page)
        document = self._history.cut(corrected).document(other.id, other.published)
        if (document.title, document.text) != (other.title, other.text):
            self._history.keep(other.number, corrected)
            self._revise(other, document)

    def _is_edit(self, new: Version, old: Version) -> bool:
        """Whether the very page that `old` read has changed since, and is still that article."""
        assert new.page
        assert old.page
        text = self._history.cut(replace(old, page=new.page)).page_text
        former = self._history.cut(old).page_text
        return (
            address(new.page.fetched_url) == address(old.page.fetched_url)
            and bool(text and former)
            and text != former
            and overlap(text, former) >= RELATED
            and not is_cut_short(text, former)
        )

    def _revise(self, article: StoredRow, document: NewDocument) -> None:
        self._writer.revise(document)
        self._tables.move_to_top(article.number)

    def _replace(self, article: StoredRow, document: NewDocument) -> str:
        """Change an article without keeping a version of it."""
        details = ("title", "url", "published", "metadata")
        if document.text != article.text:
            self._writer.add([document], update=True)
        elif any(getattr(document, name) != getattr(article, name) for name in details):
            self._writer.set_details(document)
        else:
            return "unchanged"
        return "updated"


def _first_id(version: Version) -> str:
    return identity(version.item.source, version.item.link, version.title, version.text).hex()[:20]


def _numbers(placements: Sequence[Placement]) -> list[int]:
    return [each.number for each in placements if each.number]
