"""Random numbers that are keyed by id.

A generator's stream shifts when one row is added, and then every later draw changes. These draws depend
only on the id and the seed, so nearly the same data is held out, batched and initialised nearly alike.
"""

import numpy as np
import pandas as pd
import xxhash

FLOAT_BITS = 53  # A float64 holds an integer of this many bits exactly.


def hash_ids(ids: pd.Index) -> np.ndarray:
    """(ids,) The 64-bit key of each id."""
    return pd.util.hash_array(ids.to_numpy(), categorize=False)


def uniform(keys: np.ndarray, *seed: int | str) -> np.ndarray:
    """(keys,) A number in [0, 1) for each key. Each `seed`, such as `0, "test"`, gives other numbers."""
    salt = xxhash.xxh64_intdigest("/".join(map(str, seed)).encode())
    bits = pd.util.hash_array(keys ^ np.uint64(salt))
    return np.asarray((bits >> (64 - FLOAT_BITS)) / 2**FLOAT_BITS)


def shuffled(keys: np.ndarray, *seed: int | str) -> np.ndarray:
    """(keys,) The positions of the keys, in random order."""
    return np.argsort(uniform(keys, *seed), kind="stable")


def sample(keys: np.ndarray, size: int, *seed: int | str) -> np.ndarray:
    """The positions of at most `size` of the keys, in rising order."""
    return np.sort(shuffled(keys, *seed)[:size])
