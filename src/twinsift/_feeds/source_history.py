"""What a store remembers of its sources' items, during one transaction."""

from collections import defaultdict
from heapq import nlargest

from twinsift._feeds.boilerplate import new_boilerplate, without_boilerplate
from twinsift._feeds.keys import lookup_keys, wording, wording_key
from twinsift._feeds.version import Version
from twinsift._feeds.wrong_page import (
    after_lead,
    have_other_subjects,
    is_suspect,
    page_body,
    page_key,
    reads_like_notice,
)
from twinsift._store.db.boilerplate import RECENT_ARTICLES
from twinsift._store.db.documents import StoredRow
from twinsift._store.db.feed_articles import LatestItem
from twinsift._store.db.feeds import Item
from twinsift._store.write_transaction import WriteTransaction

_MOST_COMPARED = 16


class SourceHistory:
    def __init__(self, writer: WriteTransaction) -> None:
        self._writer = writer
        self._recent: dict[str, dict[str, frozenset[int]]] = {}
        self._versions: dict[str, Version] = {}
        self._outdated = defaultdict[str, set[int]](set)
        self._suspects = defaultdict[int, list[Version]](list)

    def version(self, article: StoredRow) -> Version:
        """The article's latest version, with its boilerplate unless that is no longer known."""
        if content := self._writer.boilerplate.content(article.number):
            return Version.from_json(content)
        latest = self._writer.feed_articles.latest_item(article.number)
        return Version.from_document(article, latest.guid if latest else None)

    def cut(self, version: Version) -> Version:
        return without_boilerplate(version, self._known(version))

    def learn(self, id: str, version: Version) -> None:
        """Compare a version of the article `id` with the most similar ones of its source."""
        recent, known = self._recent_of(version.source), self._known(version)
        recent.pop(id, None)
        own = version.sentences.keys() - known
        shared = {other: n for other in reversed(recent) if (n := len(own & recent[other]))}
        others = [
            self._by_id(each) for each in nlargest(_MOST_COMPARED, shared, shared.__getitem__)
        ]
        self._add(version, new_boilerplate(version, others, known))
        if is_suspect(version):
            self._judge_page(version)
        recent[id], self._versions[id] = frozenset(version.sentences), version
        if len(recent) > RECENT_ARTICLES:
            del recent[next(iter(recent))]

    def take_outdated(self) -> list[StoredRow]:
        """The stored recent articles that hold boilerplate which was found since the last call."""
        found = []
        for source, sentences in self._outdated.items():
            for id, own in self._stored_of(source).items():
                if not own.isdisjoint(sentences) and (article := self._writer.get(id)):
                    found.append(article)
        self._outdated.clear()
        return found

    def record(self, number: int, item: Item) -> None:
        """Note the item that an article's latest version came from."""
        self._writer.feed_articles.record(number, LatestItem(item.guid, wording(item)))
        self.record_earlier(number, item)

    def record_earlier(self, number: int, item: Item) -> None:
        self._writer.feed_articles.add_keys(number, [wording_key(item), *lookup_keys(item)])

    def keep(self, number: int, version: Version) -> None:
        """Note the text that an article is repaired from."""
        table = self._writer.boilerplate
        table.remember(version.source, number, version.sentences, version.to_json())
        if is_suspect(version):
            self._writer.feed_articles.add_keys(number, [page_key(version)])

    def _judge_page(self, version: Version) -> None:
        """One consent page serves many feeds, so a suspect is compared with those of them all."""
        key = page_key(version)
        stored = self._writer.documents(self._writer.feed_articles.with_key(key))
        alike = [each for each in map(self.version, stored) if page_key(each) == key]
        others = [*alike, *self._suspects[key][-_MOST_COMPARED:]]
        self._suspects[key].append(version)
        misled = [each for each in others if have_other_subjects(version, each)]
        if misled:
            for each in (version, *misled):
                self._add(each, {sentence.hash for sentence in page_body(each)})
        elif reads_like_notice(version):
            self._add(version, {sentence.hash for sentence in after_lead(version)})

    def _add(self, version: Version, sentences: set[int]) -> None:
        if new := sentences and sentences - self._known(version):
            self._writer.boilerplate.add(version.source, new)
            self._outdated[version.source] |= new

    def _known(self, version: Version) -> set[int]:
        return self._writer.boilerplate.among(version.source, version.sentences)

    def _recent_of(self, source: str) -> dict[str, frozenset[int]]:
        if source not in self._recent:
            self._recent[source] = self._stored_of(source)
        return self._recent[source]

    def _stored_of(self, source: str) -> dict[str, frozenset[int]]:
        return {
            id: frozenset(self._by_id(id).sentences) if sentences is None else sentences
            for id, sentences in self._writer.boilerplate.recent(source).items()
        }

    def _by_id(self, id: str) -> Version:
        if id not in self._versions:
            [article] = self._writer.documents([self._writer.number_of(id)])
            self._versions[id] = self.version(article)
        return self._versions[id]
