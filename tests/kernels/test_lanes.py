import numba
import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from twinsift._kernels import lanes
from twinsift._kernels.lanes import LANES, load_lanes, store_lanes

TOP = 2**64 - 1
# Halves that are all ones make every carry of a long multiplication happen.
halves = st.sampled_from([0, 1, 2**31, 2**32 - 1]) | st.integers(0, 2**32 - 1)
words = st.builds(lambda high, low: high << 32 | low, halves, halves)


def vectors(items):
    return st.lists(items, min_size=LANES, max_size=LANES)


def array(values):
    return np.array(values, np.uint64)


@numba.njit
def arithmetic(left, right):
    a, b, out = load_lanes(left, 0), load_lanes(right, 0), np.empty((3, LANES), np.uint64)
    store_lanes(out, 0, lanes.folded_products(a, b))
    store_lanes(out, LANES, (a * 3 + b - 1) ^ (a >> 7 | b << 9 & a))
    store_lanes(out, 2 * LANES, a * b)
    low = np.empty(LANES, np.uint32)
    lanes.store_low_halves(low, 0, a)
    return out, low, lanes.lane_sum(a)


@settings(deadline=None)
@given(vectors(words), vectors(words))
@example([TOP] * LANES, [TOP] * LANES)
def test_arithmetic_wraps_like_that_of_integers(left, right):
    (folded, mixed, products), low, total = arithmetic(array(left), array(right))
    pairs = list(zip(left, right, strict=True))
    assert folded.tolist() == [(a * b >> 64) ^ (a * b & TOP) for a, b in pairs]
    assert mixed.tolist() == [((a * 3 + b - 1) ^ (a >> 7 | b << 9 & a)) & TOP for a, b in pairs]
    assert products.tolist() == [a * b & TOP for a, b in pairs]
    assert low.tolist() == [a % 2**32 for a in left]
    assert total == sum(left) & TOP


@numba.njit
def leading_bytes(data, starts, counts):
    low, high = lanes.gather_pairs(data, starts, 0)
    ends, out = load_lanes(counts, 0), np.empty((2, LANES), np.uint64)
    store_lanes(out, 0, lanes.bytes_before(low, ends, 0))
    store_lanes(out, LANES, lanes.bytes_before(high, ends, 8))
    return out, lanes.any_lane(lanes.above(ends, 15))


@settings(deadline=None)
@given(vectors(st.integers(0, 200)), vectors(st.integers(0, 16)))
@example([0] * LANES, [15] * LANES)
@example([0] * LANES, [0] * (LANES - 1) + [16])
def test_each_lane_gets_the_bytes_of_its_own_span(starts, counts):
    data = np.arange(1, 217, dtype=np.uint8)
    found, full = leading_bytes(data, array(starts) + (99 << 32), array(counts))
    spans = zip(starts, counts, strict=True)
    expected = [data[start : start + count].tobytes().ljust(16, b"\0") for start, count in spans]
    assert [pair.tobytes() for pair in found.T] == expected
    assert full == (16 in counts)
