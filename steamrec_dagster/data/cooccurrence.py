"""Counting what is owned together, without ever holding games × games."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.parallel import parallel_map

BLOCK_CELLS = 2_000_000  # A dense block of this size stays in the processor's cache.
COMPANION_SHARE = 0.9


def blocks(rows: int, width: int) -> Iterator[np.ndarray]:
    """Row numbers, in blocks that are small enough to make dense."""
    step = max(64, BLOCK_CELLS // max(width, 1))
    return (np.arange(start, min(start + step, rows)) for start in range(0, max(rows, 1), step))


def cooccurrence(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """(games, games) `left.T @ right`, for two (users, games) matrices."""
    by_game = sparse.csr_array(left.T)
    parts = (by_game[rows] for rows in blocks(left.shape[1], right.shape[1]))
    return sparse.vstack(list(parallel_map(_product, parts, right)), format="csr")


def companions(interactions: InteractionMatrix) -> sparse.csr_array:
    """(games, games) Row `g` marks what gives `g` away: titles of which nine owners in ten own `g`.

    These are its add-ons and bundle mates, and `g` itself.
    """
    owned = interactions.matrix()
    by_game = sparse.csr_array(owned.T)
    parts = (by_game[rows] for rows in blocks(interactions.n_games, interactions.n_games))
    return sparse.vstack(list(parallel_map(_implied, parts, owned, interactions.owners)), format="csr")


def _product(block: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    return block @ right


def _implied(block: sparse.csr_array, owned: sparse.csr_array, owners: np.ndarray) -> sparse.csr_array:
    both = block @ owned
    both.data = (both.data >= COMPANION_SHARE * owners[both.indices].astype(float)).astype(np.float32)
    both.eliminate_zeros()
    return both.copy()  # Lets go of the full-size arrays.
