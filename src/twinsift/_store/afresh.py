"""Taking back verdicts, and giving them again."""

from collections.abc import Sequence

import numpy as np

from twinsift._arrays import I64
from twinsift._store.database import AMONG, listed
from twinsift._store.documents import kept_among
from twinsift._store.judge import Judge
from twinsift._store.search import View
from twinsift._store.texts import content_of, in_steps, read_texts
from twinsift._store.ties import linked_within


def unsettle(view: View, numbers: I64) -> None:
    """Take away the documents' verdicts, and take the kept ones out of the index."""
    among, parameters = f"WHERE number {AMONG}", (listed(numbers),)
    view.index.drop(view.db, kept_among(view.db, numbers))
    view.db.execute(
        f"""UPDATE documents SET duplicate_of = NULL, similarity = NULL, method = NULL,
            reason = NULL {among} AND +duplicate_of IS NOT NULL""",
        parameters,
    )
    view.db.execute(f"DELETE FROM sketches {among}", parameters)
    view.db.execute(f"DELETE FROM near_misses {among}", parameters)


def decide_afresh(view: View, pending: I64, first: Sequence[int] = ()) -> None:
    """Decide unsettled documents as if they arrived now, in their old order after those in `first`.

    One that is linked to another of them comes last, since it belongs under that one.
    """
    judge = Judge(view, pending)
    last = np.isin(pending, linked_within(view.db, pending))
    leading = np.isin(pending, first) & ~last
    for group in (leading, ~leading & ~last, last):
        for numbers in in_steps(view.db, pending[group]):
            judge.decide(numbers, view.matchers.keys(content_of(read_texts(view.db, numbers))))
    view.db.execute(
        f"""DELETE FROM near_misses WHERE other IN (
                SELECT number FROM documents WHERE number {AMONG} AND +reason IS NOT NULL)""",
        (listed(pending),),
    )
