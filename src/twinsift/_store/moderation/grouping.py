"""Which documents belong together, given their matches and the decisions.

Decisions come first, the newest before the older. Then come URLs, and then the matches, the
strongest first, unless they contradict a decision. Last, each copy follows its own article.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from twinsift._store.db.decisions import Member
from twinsift._store.moderation.comparer import Comparer, is_derived
from twinsift._store.moderation.partition import Node, Partition
from twinsift._store.moderation.scope import Scope

COMPARED = 100
"""A copy is compared with at most this many of the articles that left its cluster, the newest."""
_AT_ONCE = 64


class Grouping:
    def __init__(self, scope: Scope, comparer: Comparer) -> None:
        self._scope, self._comparer = scope, comparer
        self.partition = Partition()
        self.overruled: list[int] = []
        self.detached: set[int] = set()
        """The duplicates that others may follow."""
        self._linked = {
            number
            for member in scope.members.values()
            if member.same_url_as
            for number in (member.number, member.same_url_as)
        }
        self._instalments = self._named_instalments()
        self._likeness = self._known_instalments()
        self._series = self._series_heads()
        self._apply_decisions()
        self._apply_links()
        clusters = scope.clusters()
        left, opposed = self._left_and_opposed(clusters)
        for head, members in clusters.items():
            if head in self._series:
                self._split_series(head, members)
            else:
                self._follow_articles(head, members, left[head], opposed[head])
        self._join_neighbours()

    def _is_named(self, member: Member) -> bool:
        return member.decided or member.number in self._linked

    def _named_instalments(self) -> set[int]:
        series = (each for each in self._scope.constraints.values() if each.series)
        return {node for each in series for node in (each.a, each.b) if isinstance(node, int)}

    def _known_instalments(self) -> dict[int, float]:
        """The named and their successors, each with its similarity to another instalment."""
        scope, known = self._scope, dict[int, float]()
        for each in sorted(scope.constraints.values(), key=lambda each: each.similarity):
            for node in (each.a, each.b) if each.series else ():
                own = (
                    [node]
                    if isinstance(node, int)
                    else scope.successors.get((each.number, node), ())
                )
                known |= dict.fromkeys(own, each.similarity)
        return known

    def _series_heads(self) -> dict[int, int]:
        """The heads of the clusters that hold a series, each with one of its instalments."""
        scope, known = self._scope, self._likeness
        self.detached |= {number for number in known if scope.members[number].match.kept}
        heads = {scope.members[number].head: number for number in sorted(known)}
        for number, head in sorted(scope.neighbours):
            if (
                number in known
                and head not in heads
                and self._comparer.either_matches(number, head)
            ):
                heads[head] = number
        return heads

    def _apply_decisions(self) -> None:
        constraints = sorted(self._scope.constraints.values(), reverse=True)
        # Equal texts are one article, unless a moderator has said otherwise of two of them.
        originals: dict[Node, Node] = {
            member.number: member.head
            for member in self._scope.members.values()
            if member.match.reason == "same_text" and self._is_named(member)
        }
        disputed = {
            head
            for each in constraints
            if not each.same
            and (head := originals.get(each.a, each.a)) == originals.get(each.b, each.b)
        }
        for number, head in originals.items():
            if head not in disputed and head not in self._series:
                self.partition.join(number, head)
        for each in constraints:
            if not (self.partition.join if each.same else self.partition.separate)(each.a, each.b):
                self.overruled.append(each.number)

    def _apply_links(self) -> None:
        named = sorted(filter(self._is_named, self._scope.members.values()))
        for member in named:
            if member.same_url_as:
                self.partition.join(member.number, member.same_url_as)
        for id, successors in sorted(self._common_successors().items()):
            for number in sorted(successors):
                self.partition.join(number, id)
        for member in sorted(named, key=lambda member: -(member.match.similarity or 0)):
            if member.head not in self._series:
                self.partition.join(member.number, member.head)

    def _common_successors(self) -> dict[str, set[int]]:
        """For each removed id, the documents that all its decisions take for its copies."""
        found = defaultdict[str, list[set[int]]](list)
        for each in self._scope.constraints.values():
            for id in (each.a, each.b):
                if isinstance(id, str) and not each.series:
                    found[id].append(self._scope.successors.get((each.number, id), set()))
        return {id: set.intersection(*successors) for id, successors in found.items()}

    def _left_and_opposed(
        self, clusters: dict[int, list[Member]]
    ) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
        """For each head, the duplicates that have left it, and all that it must stay apart from."""
        named = defaultdict[Node, list[int]](list)
        for member in filter(self._is_named, self._scope.members.values()):
            named[self.partition.group(member.number)].append(member.number)
        left, opposed = {}, {}
        for head, members in clusters.items():
            own = (member.number for member in members if self._is_named(member))
            left[head] = [number for number in own if not self.partition.together(number, head)]
            groups = self.partition.apart_from(head) if members else ()
            opposed[head] = [number for group in groups for number in named[group]]
        return left, opposed

    def _follow_articles(
        self, head: int, members: Sequence[Member], left: list[int], opposed: list[int]
    ) -> None:
        """Each duplicate stays with the head, unless it is a copy of an article that may not."""
        self.detached.update(left)
        articles = sorted({*left, *opposed})[-COMPARED:]
        plain = [member for member in members if not self._is_named(member)]
        edited = [member.number for member in plain if member.match.reason != "same_text"]
        followed = dict(self._followed([*left, *edited], articles, head)) if articles else {}
        for number in (*left, *(member.number for member in plain)):
            if number in followed or number not in self.detached:
                self.partition.join(number, followed.get(number, head))

    def _followed(
        self, numbers: list[int], articles: list[int], head: int
    ) -> Iterator[tuple[int, int]]:
        """Those of the documents that are copies of one of `articles`, each with that one."""
        between = self._comparer.resemblance(articles if numbers else [], [head])[:, 0]
        step = _AT_ONCE * COMPARED // len(articles)
        for start in range(0, len(numbers), step):
            own = numbers[start : start + step]
            scores = self._comparer.resemblance(own, [*articles, head])
            near, far = scores[:, :-1], scores[:, -1:]
            near = near * (is_derived(near, far, between) & np.not_equal.outer(own, articles))
            for place in np.flatnonzero(near.any(axis=1)):
                article = articles[near[place].argmax()]
                if self._comparer.either_matches(own[place], article):
                    yield own[place], article

    def _split_series(self, head: int, members: Sequence[Member]) -> None:
        """Each duplicate is a new instalment, unless it is a copy of an earlier one."""
        # Where the series was marked in another cluster, a document there shows what it is like.
        foreign = self._series[head]
        fixed = [head] if self._scope.members[foreign].head == head else [head, foreign]
        earlier: list[int] = []
        for start in range(0, len(members), _AT_ONCE):
            part = members[start : start + _AT_ONCE]
            own = [member.number for member in part if member.number not in self._instalments]
            columns = [*fixed, *earlier[-COMPARED:], *(member.number for member in part)]
            rows = dict(zip(own, self._comparer.resemblance(own, columns), strict=True))
            for member in part:
                number = member.number
                if number in rows:
                    scores = dict(zip(columns, rows[number], strict=True))
                    instalments = [*fixed, *earlier[-COMPARED:]]
                    original = self._original(number, instalments, scores, self._likeness[foreign])
                    if original and self.partition.join(number, original) and not member.decided:
                        continue
                earlier.append(number)

    def _original(
        self, number: int, instalments: list[int], scores: dict[int, float], likeness: float
    ) -> int | None:
        """The instalment that a document is a copy of. `likeness` stands in for a second one."""
        nearest, *others = sorted(instalments, key=lambda other: -scores[other])
        scored = ((scores[n], self._comparer.resemblance([nearest], [n])[0, 0]) for n in others)
        far, between = next((s for s in scored if s[1] < 1), (scores[nearest] * likeness, likeness))
        copied = (
            is_derived(scores[nearest], far, between)
            and not self._comparer.differ_in_numbers(number, nearest)
            and self._comparer.either_matches(number, nearest)
        )
        return nearest if copied else None

    def _join_neighbours(self) -> None:
        """Another cluster's head may be a copy of an article that has left its own."""
        articles = defaultdict[tuple[int, int], list[int]](list)
        for number, other in sorted(self._scope.neighbours):
            if number in self.detached:
                articles[other, self._scope.members[number].head].append(number)
        placed = set()
        for (other, head), own in sorted(articles.items()):
            for _, article in self._followed([other], own[-COMPARED:], head):
                instalment = head in self._series and self._comparer.differ_in_numbers(
                    other, article
                )
                if other not in placed and not instalment and self.partition.join(other, article):
                    placed.add(other)
