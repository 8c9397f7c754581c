"""From --seed to the constants that kernels mix into hashes."""

import numpy as np
import xxhash


def mixing_seed(seed: int) -> np.uint64:
    """Neighbouring seeds get unrelated bits."""
    return np.uint64(xxhash.xxh3_64_intdigest(b"twinsift", seed))
