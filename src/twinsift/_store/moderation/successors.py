"""Passing a removed document's decisions and categories on to its copies, its successors."""

from collections.abc import Collection

import numpy as np

from twinsift._store.db.choices import ChoiceTable
from twinsift._store.db.decisions import Decision, DecisionTables
from twinsift._store.db.documents import ids_by_number, numbers_by_id
from twinsift._store.db.matches import heads_of, matched_to
from twinsift._store.matching.search import View
from twinsift._store.moderation.comparer import Comparer, is_derived

_MOST_SUCCESSORS = 100
"""Further copies follow these."""


def record_successors(view: View, leaving: Collection[int]) -> list[int]:
    """Call this before the documents go. Returns all that their decisions bear on.

    Each decision gets its successors without regard to the others, which may be undone later.
    """
    tables, concerned = DecisionTables(view.db), set[int]()
    decided = tables.decided_among(leaving)
    ids, heads = ids_by_number(view.db, decided), heads_of(view.db, decided)
    for number, head in sorted(heads.items()):
        staying = _staying(view, head, leaving)
        roles = [(each, ids[number]) for each in tables.naming([ids[number]], current=False)]
        roles += [(tables.get([each])[0], id) for each, id, _ in tables.inherited_by([number])]
        copies = None
        for decision, id in roles:
            if decision.series:
                successors = staying[-1:]
            else:
                copies = (
                    _copies(Comparer(view), number, head, staying) if copies is None else copies
                )
                successors = _without_other_side(view, decision, id, number, copies)
            tables.add_successors(decision.number, id, successors, replace=id == ids[number])
            concerned.update(successors)
    return sorted(concerned)


def pass_on_choices(view: View, leaving: Collection[int]) -> None:
    """Call this before the documents go. Their choices of categories go to their closest copies."""
    choices = ChoiceTable(view.db)
    for number, head in sorted(heads_of(view.db, choices.chosen_among(leaving)).items()):
        copies = _copies(Comparer(view), number, head, _staying(view, head, leaving))
        if copies or head not in leaving:
            choices.transfer(number, copies[0] if copies else head)


def _staying(view: View, head: int, leaving: Collection[int]) -> list[int]:
    return [n for n in (head, *matched_to(view.db, [head])) if n not in leaving]


def _copies(comparer: Comparer, number: int, head: int, staying: list[int]) -> list[int]:
    """The members of a document's cluster that are copies of it, the closest first."""
    near, far = comparer.resemblance(staying, [number, head]).T
    order = np.argsort(-near, kind="stable")
    if number != head:
        order = order[is_derived(near, far, comparer.resemblance([number], [head])[0, 0])[order]]
    return [staying[place] for place in order[:_MOST_SUCCESSORS]]


def _without_other_side(
    view: View, decision: Decision, id: str, number: int, copies: list[int]
) -> list[int]:
    """`copies`, less the other article of a pair that is different, and the copies of that."""
    other_id = decision.id_b if id == decision.id_a else decision.id_a
    other = numbers_by_id(view.db, [other_id]).get(other_id)
    if decision.same or not copies:
        return [copy for copy in copies if copy != other]
    if other is None:
        successors = DecisionTables(view.db).successors([decision.number])
        taken = {successor for _, side, successor in successors if side == other_id}
        return [copy for copy in copies if copy not in taken]
    comparer = Comparer(view)
    near, far = comparer.resemblance(copies, [other, number]).T
    theirs = is_derived(near, far, comparer.resemblance([other], [number])[0, 0])
    return [copy for copy, taken in zip(copies, theirs, strict=True) if copy != other and not taken]
