"""Where SciPy's sparse rows meet PyTorch's dense blocks."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

EPSILON = 1e-12


def to_tensor(array: np.ndarray) -> torch.Tensor:
    """The same memory, unless it is read-only, as what pandas and Dask hand out may be."""
    return torch.from_numpy(np.require(array, requirements="W"))


def to_dense(rows: sparse.csr_array) -> torch.Tensor:
    return to_tensor(rows.toarray())


def sparse_matmul(rows: sparse.csr_array, table: torch.Tensor) -> torch.Tensor:
    """(n, width) `rows @ table`, for sparse (n, m) and dense (m, width). Gradients reach `table`."""
    if not table.numel():
        return torch.zeros(rows.shape[0], table.shape[1])
    columns = to_tensor(rows.indices).long()
    offsets = to_tensor(rows.indptr[:-1]).long()
    weights = to_tensor(rows.data)
    return functional.embedding_bag(columns, table, offsets, mode="sum", per_sample_weights=weights)


def scale_rows(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each row times its own factor."""
    data = rows.data * np.repeat(factors.astype(np.float32), np.diff(rows.indptr))
    return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)


def scale_columns(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each column times its own factor. Entries that become 0 are dropped."""
    return sparse.csr_array(rows @ sparse.diags_array(factors.astype(np.float32)))


def normalize_rows(rows: sparse.csr_array) -> sparse.csr_array:
    """Each row scaled to a length of 1."""
    squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
    return scale_rows(rows, 1 / np.sqrt(squares.sum(axis=1) + EPSILON))


def cosine_similarity(profiles: sparse.csr_array, features: sparse.csr_array) -> torch.Tensor:
    """(n, games) Between (n, features) profiles and the normalised rows of (games, features)."""
    used = np.unique(profiles.indices)
    dense_profiles = to_dense(normalize_rows(profiles)[:, used])
    return sparse_matmul(features[:, used], dense_profiles.T.contiguous()).T.contiguous()


def sparse_top_k(block: torch.Tensor, k: int) -> sparse.csr_array:
    """`block` with only the k largest positive values of each row."""
    values, columns = block.topk(min(k, block.shape[1]), sorted=False)
    kept = values > 0
    indptr = functional.pad(kept.sum(dim=1).cumsum(dim=0), (1, 0))
    parts = (values[kept].numpy(), columns[kept].int().numpy(), indptr.int().numpy())
    return sparse.csr_array(parts, shape=tuple(block.shape))


def positions_in(games: np.ndarray, n_games: int) -> np.ndarray:
    """(n_games,) Where each game number stands in `games`, or -1."""
    positions = np.full(n_games, -1)
    positions[games] = np.arange(len(games))
    return positions


def select_columns(block: torch.Tensor, columns: np.ndarray, missing: float) -> torch.Tensor:
    """(n, len(columns)) `block[:, columns]`, with `missing` for a column of -1."""
    padded = functional.pad(block, (1, 0), value=missing)
    return padded.gather(1, to_tensor(columns + 1).expand(len(block), -1))
