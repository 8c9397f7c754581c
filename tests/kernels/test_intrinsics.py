import numba
import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from twinsift._kernels.intrinsics import append_set_bits
from twinsift._kernels.text.shingle import SPARE_HASHES

UNTOUCHED = 7


@numba.njit
def append(target, count, mask, base):
    return append_set_bits(target, count, mask, base)


@settings(deadline=None)
@given(st.integers(0, 2**64 - 1), st.integers(0, 5))
@example(0, 0)
@example(2**64 - 1, 1)
@example(2**63, 3)
def test_set_bits_are_listed_in_order_within_the_spare_room(mask, before):
    target = np.full(100, UNTOUCHED, np.uint32)
    count = append(target, before, np.uint64(mask), 2**31)
    listed = [2**31 + bit for bit in range(64) if mask >> bit & 1]
    assert target[:count].tolist() == [UNTOUCHED] * before + listed
    assert (target[count + min(8, 2 * SPARE_HASHES) :] == UNTOUCHED).all()
