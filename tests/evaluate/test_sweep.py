import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve, precision_recall_fscore_support

from twinsift._evaluate.sweep import Sweep


def test_figures_equal_scikit_learns():
    rng = np.random.default_rng(0)
    similarities = rng.integers(0, 1001, 400) / 1000
    labels = rng.random(400) < similarities
    sweep = Sweep.of(similarities, labels, 2 / 3)
    for threshold in (0.1, 2 / 3, 0.7, similarities[0]):
        found = sweep.at(threshold)
        right = precision_recall_fscore_support(labels, similarities >= threshold, average="binary")
        assert (found.precision, found.recall, found.f1) == pytest.approx(right[:3])
    precision, recall, _ = precision_recall_curve(labels, similarities)
    assert sweep.best().f1 == pytest.approx((2 * precision * recall / (precision + recall)).max())


def test_the_best_threshold_is_round_and_clear_of_both_labels():
    best = Sweep.of(np.array([0.1, 0.412, 0.83, 1.0]), np.array([False, False, True, True])).best()
    assert (best.threshold, best.f1) == (0.6, 1)
