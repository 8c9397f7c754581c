import math

import numpy as np
import pyarrow as pa
import pytest

from twinsift._methods.banding import candidate_probability, choose_banding
from twinsift._methods.method import Features
from twinsift._methods.registry import build_method
from twinsift._methods.settings import match_settings


def minhash(**options):
    return build_method(match_settings(**options))


def overlapping(trials, size, shared, seed):
    """Two batches of random sets, with `shared` of each `size` in common."""
    left, right = np.random.default_rng(seed).integers(0, 2**64, (2, trials, size), np.uint64)
    right[:, :shared] = left[:, :shared]
    return [Features(np.arange(trials + 1) * size, side.ravel()) for side in (left, right)]


@pytest.mark.parametrize("size", [5, 50, 5000])
@pytest.mark.parametrize("share", [0.4, 0.6, 0.8])
def test_candidate_rates_follow_the_s_curve(size, share):
    trials, shared = 600 if size > 50 else 20_000, round(size * share)
    method = minhash(bands=20, rows=5)
    left, right = (method.keys(side).keys for side in overlapping(trials, size, shared, size))
    rate = (left == right).reshape(trials, 21).any(axis=1).mean()
    expected = candidate_probability(shared / (2 * size - shared), 20, 5)
    noise = 4 * math.sqrt(expected * (1 - expected) / trials)
    # Bins sample shingles without replacement, which steepens the curve by up to a point.
    assert rate == pytest.approx(expected, abs=0.01 + noise)
    assert expected < 0.9 or rate >= expected - noise


def test_twenty_bands_of_five_rows_miss_the_textbook_share():
    assert round(1 - candidate_probability(0.8, 20, 5), 5) == 0.00036


@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.5, 0.7, 0.8, 0.9, 0.99, 1])
@pytest.mark.parametrize("recall", [0.5, 0.99, 0.9999])
def test_banding_reaches_the_recall_with_no_band_to_spare(threshold, recall):
    bands, rows = choose_banding(threshold, recall)
    assert candidate_probability(threshold, bands, rows) >= recall
    assert candidate_probability(threshold, bands - 1, rows) < recall


def plain_signature(hashes, seed, salts):
    mixed = [(value ^ seed) * 0xA0761D6478BD642F for value in hashes]
    mixed = [(product >> 64) ^ (product % 2**64) for product in mixed]
    signature = []
    for slot, (factor, shift) in enumerate(salts):
        fell_here = [m % 2**32 for m in mixed if (m >> 32) * len(salts) >> 32 == slot]
        signature.append(min(fell_here or [(m ^ shift) * factor % 2**32 for m in mixed]))
    return signature


@pytest.mark.parametrize("size", [1, 7, 8, 16, 17, 24, 32, 33, 300, 2000])
def test_signatures_equal_their_plain_twin(size):
    method, (features, _) = minhash(seed=size), overlapping(2, size, 0, size)
    expected = [
        plain_signature(run.tolist(), int(method._seed), method._salts.T.tolist())
        for run in features.hashes.reshape(2, size)
    ]
    assert method.signatures(features).tolist() == expected


def test_empty_documents_have_no_keys():
    method = minhash(bands=4, rows=2)
    content = pa.record_batch({"text": pa.array(["", "rain", "?", None], pa.large_string())})
    assert method.keys(method.features(content)).offsets.tolist() == [0, 0, 5, 5, 5]
