"""Where SciPy's sparse rows meet PyTorch's dense blocks."""

import math

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from steamrec_dagster.data.cooccurrence import blocks
from steamrec_dagster.parallel import parallel_map


def tensor(array: np.ndarray) -> torch.Tensor:
    """The same memory, unless it is read-only, as what pandas and Dask hand out may be."""
    return torch.from_numpy(np.require(array, requirements="W"))


def times(rows: sparse.csr_array, table: torch.Tensor) -> torch.Tensor:
    """(n, width) `rows @ table`, for sparse (n, m) and dense (m, width). Gradients reach `table`."""
    if not table.numel():
        return torch.zeros(rows.shape[0], table.shape[1])
    columns, starts = tensor(rows.indices).long(), tensor(rows.indptr[:-1]).long()
    return functional.embedding_bag(columns, table, starts, mode="sum", per_sample_weights=tensor(rows.data))


def dense(rows: sparse.csr_array) -> torch.Tensor:
    return tensor(rows.toarray())


def scaled(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each row times its own factor."""
    data = rows.data * np.repeat(factors.astype(np.float32), np.diff(rows.indptr))
    return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)


def unit(rows: sparse.csr_array) -> sparse.csr_array:
    squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape).sum(axis=1)
    return scaled(rows, 1 / np.sqrt(squares + 1e-12))


def cosines(profiles: sparse.csr_array, features: sparse.csr_array) -> torch.Tensor:
    """(n, games) Between (n, features) profiles and the unit rows of (games, features)."""
    used = np.unique(profiles.indices)
    return times(features[:, used], dense(unit(profiles)[:, used]).T.contiguous()).T.contiguous()


def largest(scores: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
    """(n, k) twice: what `scores.topk(k)` gives, or all columns if there are fewer, in a third of the time.

    The k largest lie in the k chunks with the largest maxima, and maxima are far cheaper than selection.
    """
    n, width = scores.shape
    size = math.isqrt(width // k)
    if size < 3:
        columns = _select(scores, k)
    else:
        # Chunk c is the columns c, c + chunks, c + 2 * chunks and so on, to suit vector instructions.
        chunks = width // size
        best = _select(scores[:, : chunks * size].view(n, size, chunks).amax(1), k)
        columns = (best[:, None, :] + chunks * torch.arange(size)[:, None]).flatten(1)
        columns = torch.cat([columns, torch.arange(chunks * size, width).expand(n, -1)], 1)
        columns = columns.gather(1, _select(scores.gather(1, columns), k))
    return scores.gather(1, columns), columns


def _select(scores: torch.Tensor, k: int) -> torch.Tensor:
    """(n, k) The columns of the largest, best first.

    NumPy sorts plain integers with vector instructions. So each score's bits, turned to sort like the
    negated score, become the upper half of an integer, and its column the lower half.
    """
    bits = scores.contiguous().numpy().view(np.int32)
    keys = (~(bits ^ (bits >> 31 & 0x7FFFFFFF))).astype(np.int64)
    keys <<= 32
    keys |= np.arange(keys.shape[1])
    if k < keys.shape[1]:
        keys.partition(k, axis=1)
    return tensor(np.sort(keys[:, :k], axis=1) & 0xFFFFFFFF)


def strongest(block: torch.Tensor, k: int) -> sparse.csr_array:
    """`block` with only the k largest positive values of each row."""
    values, columns = largest(block, k)
    kept = values > 0
    starts = np.concatenate([[0], kept.sum(1).cumsum(0).numpy()]).astype(np.int32)
    return sparse.csr_array(
        (values[kept].numpy(), columns[kept].int().numpy(), starts), shape=tuple(block.shape)
    )


def links(left: sparse.csr_array, right: sparse.csr_array, k: int) -> sparse.csr_array:
    """(games, games) The k strongest links from each game to others in `left.T @ right`."""
    by_game = sparse.csr_array(left.T)
    parts = ((rows, by_game[rows]) for rows in blocks(left.shape[1], right.shape[1]))
    return sparse.vstack(list(parallel_map(_links, parts, sparse.csr_array(right), k)), format="csr")


def nearest(features: sparse.csr_array, among: np.ndarray, k: int) -> sparse.csr_array:
    """(games, games) From each game to the k marked by `among` whose `features` are most like its own."""
    parts = blocks(len(among), len(among))
    return sparse.vstack(list(parallel_map(_nearest, parts, features, among, k)), format="csr")


def _links(part: tuple[np.ndarray, sparse.csr_array], right: sparse.csr_array, k: int) -> sparse.csr_array:
    rows, left = part
    product = left @ right
    # Each row's entries are packed to the left, so that the cost follows them and not the catalogue.
    sizes = np.diff(product.indptr)
    places = np.arange(product.nnz) - np.repeat(product.indptr[:-1], sizes)
    weights = np.where(product.indices == np.repeat(rows, sizes), 0, product.data)
    best = strongest(
        dense(sparse.csr_array((weights, places, product.indptr), (len(rows), sizes.max() + 1))), k
    )
    columns = product.indices[best.indices + np.repeat(product.indptr[:-1], np.diff(best.indptr))]
    return sparse.csr_array((best.data, columns, best.indptr), product.shape)


def _nearest(rows: np.ndarray, features: sparse.csr_array, among: np.ndarray, k: int) -> sparse.csr_array:
    block = cosines(features[rows], features) * tensor(among)
    block[np.arange(len(rows)), rows] = 0
    return strongest(block, k)
