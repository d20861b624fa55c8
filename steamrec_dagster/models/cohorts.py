"""What accounts of a similar age own. Steam ids grow with time, and people buy the games of their day."""

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.models.tensors import tensor
from steamrec_dagster.prepare.libraries import Libraries


def lift_table(libraries: Libraries, cohorts: int) -> np.ndarray:
    """(cohorts, games) The log of each game's owners in and around a cohort, over what chance would give."""
    rows = _rows(libraries, cohorts)[libraries.users]
    owners = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, libraries.games)), (cohorts, libraries.n_games)
    )
    nearby = np.exp(-0.5 * (np.subtract.outer(np.arange(cohorts), np.arange(cohorts)) / 1.5) ** 2).astype(
        np.float32
    )
    counts = nearby @ owners
    expected = np.outer(counts.sum(axis=1), libraries.owners / max(len(rows), 1))
    return np.ascontiguousarray(np.log((counts + 1) / (expected + 1)), np.float16)


def lift(table: np.ndarray, libraries: Libraries, games: torch.Tensor) -> torch.Tensor:
    """(users, n) For each user's `games`, in the cohort of their account."""
    return tensor(table)[tensor(_rows(libraries, len(table)))[:, None], games].float()


def _rows(libraries: Libraries, cohorts: int) -> np.ndarray:
    return np.asarray(np.minimum(np.nan_to_num(libraries.cohort) * cohorts, cohorts - 1).astype(int))
