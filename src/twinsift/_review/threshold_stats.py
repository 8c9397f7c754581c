"""What the decisions so far say about a store's threshold, as `evaluate --sweep` finds it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from twinsift._evaluate.pair_metrics import listed_scores
from twinsift._evaluate.sweep import Quality, Sweep
from twinsift._methods.settings import MatchSettings
from twinsift._store.db.review_queue import LabelledPair
from twinsift._store.index.methods import MethodSet
from twinsift._store.read_transaction import ReadTransaction

MOST_QUICK_PAIRS = 2000
"""With more decided pairs, only the threshold's own screen takes the time to count them."""
_PAIRS_AT_ONCE = 100


class _Score(NamedTuple):
    similarity: float
    """By the store's first method, whose threshold is in question."""
    matched_otherwise: bool


# A store builds its methods again when their settings change, which drops their scores too.
_SCORES: WeakKeyDictionary[MethodSet, dict[LabelledPair, _Score]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ThresholdStats:
    settings: MatchSettings
    same: int
    different: int
    left_out: int
    """Pairs under the threshold that an address or another method matches, whatever it is."""
    current: Quality
    suggested: Quality | None
    """None until there are decisions of both kinds."""


def threshold_stats(reader: ReadTransaction) -> ThresholdStats:
    return _stats(reader, labelled_pairs(reader))


def quick_stats(reader: ReadTransaction) -> ThresholdStats | None:
    """None if there are too many decisions."""
    pairs = labelled_pairs(reader, MOST_QUICK_PAIRS + 1)
    return _stats(reader, pairs) if len(pairs) <= MOST_QUICK_PAIRS else None


def labelled_pairs(reader: ReadTransaction, limit: int = -1) -> list[LabelledPair]:
    guarded = bool(reader.settings()[0].guarded_columns)
    return reader.review_queue.labelled_pairs(guarded=guarded, limit=limit)


def threshold_labels(
    reader: ReadTransaction, pairs: Sequence[LabelledPair]
) -> dict[LabelledPair, float]:
    """The pairs that the figures rest on, with their similarities."""
    return _one_for_each_series(_decided_by_threshold(reader, pairs))


def _one_for_each_series(scores: dict[LabelledPair, float]) -> dict[LabelledPair, float]:
    """Breaking up a cluster is one judgement, however large it was. Its median pair counts."""
    first_of: dict[int, LabelledPair] = {}
    series = defaultdict[LabelledPair, list[LabelledPair]](list)
    for pair in scores:
        if pair.series:
            first = first_of.get(pair.a) or first_of.get(pair.b) or pair
            first_of[pair.a] = first_of[pair.b] = first
            series[first].append(pair)
    medians = {sorted(each, key=scores.__getitem__)[len(each) // 2] for each in series.values()}
    return {pair: score for pair, score in scores.items() if not pair.series or pair in medians}


def _decided_by_threshold(
    reader: ReadTransaction, pairs: Sequence[LabelledPair]
) -> dict[LabelledPair, float]:
    threshold = reader.settings()[0].least_similarity
    return {
        pair: score.similarity
        for pair, score in _scores(reader, pairs).items()
        if score.similarity >= threshold or not score.matched_otherwise
    }


def _stats(reader: ReadTransaction, pairs: list[LabelledPair]) -> ThresholdStats:
    settings, decided = reader.settings()[0], _decided_by_threshold(reader, pairs)
    scores = _one_for_each_series(decided)
    labels = np.array([pair.same for pair in scores], np.bool_)
    threshold, same = settings.least_similarity, int(labels.sum())
    sweep = Sweep.of(np.array(list(scores.values()), np.float64), labels, threshold)
    return ThresholdStats(
        settings,
        same,
        different=len(scores) - same,
        left_out=len(pairs) - len(decided),
        current=sweep.at(threshold),
        suggested=sweep.best(threshold) if 0 < same < len(scores) else None,
    )


def _scores(reader: ReadTransaction, pairs: Sequence[LabelledPair]) -> dict[LabelledPair, _Score]:
    """Of the texts as they are now. A pair is scored again only when one of them is replaced."""
    if not (method_set := reader.method_set()):
        return {}
    known = _SCORES.get(method_set, {})
    new = [pair for pair in pairs if pair not in known]
    fresh: dict[LabelledPair, _Score] = {}
    for start in range(0, len(new), _PAIRS_AT_ONCE):
        part = new[start : start + _PAIRS_AT_ONCE]
        fresh |= zip(part, _score(reader, method_set, part), strict=True)
    scores = _SCORES[method_set] = {pair: known.get(pair) or fresh[pair] for pair in pairs}
    return scores


def _score(
    reader: ReadTransaction, method_set: MethodSet, pairs: list[LabelledPair]
) -> list[_Score]:
    numbers, places = np.unique([[p.a for p in pairs], [p.b for p in pairs]], return_inverse=True)
    content = reader.review_queue.content(numbers, method_set.guarded_columns)
    a, b = places.reshape(2, -1)
    first, *others = (
        listed_scores(method, method.guarded_features(content), a, b)
        for method in method_set.methods
    )
    matched = np.array([pair.same_url for pair in pairs], np.bool_)
    for method, scores in zip(method_set.methods[1:], others, strict=True):
        matched |= scores >= method.settings.least_similarity
    return list(map(_Score, first.tolist(), matched.tolist()))
