"""Finding all that a change can bear on: the clusters that decisions tie to the changed ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from twinsift._store.db.decisions import Decision, DecisionTables, Member
from twinsift._store.db.documents import numbers_by_id
from twinsift._store.db.matches import heads_of
from twinsift._store.matching.detached import heads_near
from twinsift._store.matching.search import View
from twinsift._store.moderation.partition import Node, Partition


class Constraint(NamedTuple):
    """The newest decision on a pair."""

    number: int
    a: Node
    b: Node
    same: bool
    series: bool
    similarity: float


@dataclass
class Scope:
    """Whole clusters, with every decision that bears on them."""

    members: dict[int, Member] = field(default_factory=dict)
    constraints: dict[int, Constraint] = field(default_factory=dict)
    successors: dict[tuple[int, str], set[int]] = field(default_factory=lambda: defaultdict(set))
    """For a decision, and a removed id that it names."""
    neighbours: list[tuple[int, int]] = field(default_factory=list)
    """A duplicate that has a decision, and another cluster's head that shares a bucket with it."""

    def clusters(self) -> dict[int, list[Member]]:
        """Each head's duplicates, ascending."""
        found: dict[int, list[Member]] = {m.head: [] for m in self.members.values()}
        for member in self.members.values():
            if member.match.kept:
                found[member.head].append(member)
        return found

    def components(self) -> dict[int, int]:
        """For each head that a decision bears on, the lowest of the heads that it depends on."""
        ties = Partition()
        for member in self.members.values():
            ties.join(member.number, member.head)
        inherited = ((id, number) for (_, id), each in self.successors.items() for number in each)
        named = [(each.a, each.b) for each in self.constraints.values()]
        for a, b in (*named, *inherited, *self.neighbours):
            ties.join(a, b)
        decided, lowest = {ties.group(a) for a, _ in named}, dict[Node, int]()
        return {
            head: lowest.setdefault(ties.group(head), head)
            for head in sorted(self.clusters())
            if ties.group(head) in decided
        }


def load_scope(view: View, numbers: Iterable[int], plain: Collection[int] | None) -> Scope:
    """`plain` limits the duplicates that no decision or link names to those given."""
    tables, scope = DecisionTables(view.db), Scope()
    waiting, searched, asked = set(numbers), set[int](), set[str]()
    while heads := set(heads_of(view.db, waiting).values()) - scope.members.keys():
        members = tables.members(heads, plain)
        scope.members |= {member.number: member for member in members}
        decided = [member for member in members if member.decided]
        ids = {member.id for member in decided}
        ids |= {id for _, id, _ in tables.inherited_by(member.number for member in decided)}
        waiting = set()
        while ids := ids - asked:
            asked |= ids
            nodes = _add_decisions(view, scope, tables.naming(ids))
            waiting |= {node for node in nodes if isinstance(node, int)}
            ids = {node for node in nodes if isinstance(node, str)}
        if not all(each.same for each in scope.constraints.values()):
            own = {n for n, m in scope.members.items() if m.decided and m.match.kept} - searched
            searched |= own
            found = heads_near(view, np.array(sorted(own), np.int64))
            found = [(number, head) for number, head in found if head != scope.members[number].head]
            scope.neighbours += found
            waiting |= {head for _, head in found}
    return scope


def _add_decisions(view: View, scope: Scope, decisions: list[Decision]) -> set[Node]:
    """Returns what they name, and the successors."""
    ids = {id for each in decisions for id in (each.id_a, each.id_b)}
    stored = numbers_by_id(view.db, list(ids))
    live = heads_of(view.db, stored.values())
    nodes: dict[str, Node] = {id: stored[id] if stored.get(id) in live else id for id in ids}
    for each in decisions:
        scope.constraints[each.number] = Constraint(
            each.number, nodes[each.id_a], nodes[each.id_b], each.same, each.series, each.similarity
        )
    found = set(nodes.values())
    for decision, id, number in DecisionTables(view.db).successors(
        each.number for each in decisions
    ):
        if id in found:
            scope.successors[decision, id].add(number)
            found.add(number)
    return found
