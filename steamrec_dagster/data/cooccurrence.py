"""Counting what is owned together, without ever holding a dense games × games matrix."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.parallel import parallel_map

BLOCK_CELLS = 2_000_000  # A dense block of this size stays in the processor's cache.
MIN_BLOCK_ROWS = 64
ADD_ON_SHARE = 0.9

Prune = Callable[[sparse.csr_array, np.ndarray], np.ndarray]
"""From a block of a product and the numbers of its rows, marks the entries to keep."""


def blocks(rows: int, width: int) -> Iterator[np.ndarray]:
    """Row numbers, in blocks that are small enough to make dense. No rows give one empty block."""
    step = max(MIN_BLOCK_ROWS, BLOCK_CELLS // max(width, 1))
    for start in range(0, max(rows, 1), step):
        yield np.arange(start, min(start + step, rows))


def cooccurrence(
    left: sparse.csr_array, right: sparse.csr_array, prune: Prune | None = None
) -> sparse.csr_array:
    """(games, games) `left.T @ right`, for two (users, games) matrices, pruned a block at a time."""
    by_game = sparse.csr_array(left.T)
    # A row of the product is no wider than the games that anyone has, which may be few of a collector's.
    width = int(np.count_nonzero(np.bincount(right.indices)))
    parts = ((rows, by_game[rows]) for rows in blocks(left.shape[1], width))
    return sparse.vstack(list(parallel_map(_multiply_block, parts, right, prune)), format="csr")


def strongest_links(left: sparse.csr_array, right: sparse.csr_array, k: int) -> sparse.csr_array:
    """(games, games) In `left.T @ right`, at most the k largest entries from each game to others."""
    return cooccurrence(left, right, partial(_is_among_largest, k=k))


def find_add_ons(interactions: InteractionMatrix) -> sparse.csr_array:
    """(games, games) Row `g` marks the titles of which nine owners in ten own `g`.

    These are its add-ons, its bundle mates and `g` itself. Owning one gives `g` away.
    """
    owned = interactions.matrix()
    needed = ADD_ON_SHARE * interactions.owners.astype(float)
    return cooccurrence(owned, owned, partial(_reaches, needed=needed)).sign()


def _multiply_block(
    part: tuple[np.ndarray, sparse.csr_array], right: sparse.csr_array, prune: Prune | None
) -> sparse.csr_array:
    rows, left = part
    product = left @ right
    if prune is None:
        return product
    product.data *= prune(product, rows)
    product.eliminate_zeros()
    return product.copy()  # Lets go of the full-size arrays.


def _reaches(block: sparse.csr_array, rows: np.ndarray, needed: np.ndarray) -> np.ndarray:
    return np.asarray(block.data >= needed[block.indices])


def _is_among_largest(block: sparse.csr_array, rows: np.ndarray, k: int) -> np.ndarray:
    """Entries that tie for the last place are all left out, so the games' order plays no part."""
    sizes = np.diff(block.indptr)
    values = np.where(block.indices == np.repeat(rows, sizes), 0, block.data)
    runner_up = np.zeros(len(rows), values.dtype)
    for row in np.flatnonzero(sizes > k):
        entries = values[block.indptr[row] : block.indptr[row + 1]]
        runner_up[row] = np.partition(entries, -k - 1)[-k - 1]
    return np.asarray(values > np.repeat(runner_up, sizes))
