"""Pairs of kept documents that fell just short of a match, for moderators to look at."""

import numpy as np

from twinsift._arrays import I64
from twinsift._methods.method import Keys
from twinsift._store.database import execute_values
from twinsift._store.matchers import take_keys
from twinsift._store.search import QUERIES_AT_ONCE, View, candidate_pairs, score_documents

MARGIN = 0.2
"""How far under the threshold a near miss may be."""
# Only the candidates that share the most buckets are scored, so that templates stay cheap.
_SCORED = 3


def record_near_misses(view: View, numbers: I64, keys: Keys) -> None:
    """Note the closest earlier candidate of each indexed document, by the store's first method."""
    method = view.matchers.methods[0]
    for start in range(0, len(numbers), QUERIES_AT_ONCE):
        places = np.arange(start, min(start + QUERIES_AT_ONCE, len(numbers)))
        pairs, shared = candidate_pairs(view, method, take_keys(keys, places))
        own = numbers[places][pairs.queries]
        order = np.lexsort((-shared, own))
        order = order[(pairs.numbers < own)[order]]
        order = order[np.arange(len(order)) - np.searchsorted(own[order], own[order]) < _SCORED]
        if len(order):
            _record_best(view, own[order], pairs.numbers[order])


def _record_best(view: View, own: I64, others: I64) -> None:
    method = view.matchers.methods[0]
    similarity = score_documents(view.db, method, own, others).similarity
    short = method.rule.threshold - similarity
    near = np.flatnonzero((short > 0) & (short <= MARGIN) & (similarity > 0))
    # The best comes last, and so replaces the others.
    near = near[np.argsort(similarity[near], kind="stable")]
    execute_values(
        view.db,
        """INSERT OR REPLACE INTO near_misses SELECT pair.* FROM (VALUES {}) AS pair
           CROSS JOIN documents AS a ON a.number = column1
           CROSS JOIN documents AS b ON b.number = column2
           WHERE NOT EXISTS (
               SELECT 1 FROM decisions WHERE id_a = min(a.id, b.id) AND id_b = max(a.id, b.id))""",
        list(zip(*(column[near].tolist() for column in (own, others, similarity)), strict=True)),
    )
