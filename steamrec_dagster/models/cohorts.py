"""What accounts of a similar age own. Steam ids grow with time, and people buy the games of their day."""

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.tensors import tensor


def lift_table(interactions: InteractionMatrix, cohorts: int) -> np.ndarray:
    """(cohorts, games) The log of each game's owners in and around a cohort, over what chance would give."""
    rows = _rows(interactions, cohorts)[interactions.users]
    owners = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, interactions.games)), (cohorts, interactions.n_games)
    )
    nearby = np.exp(-0.5 * (np.subtract.outer(np.arange(cohorts), np.arange(cohorts)) / 1.5) ** 2).astype(
        np.float32
    )
    counts = nearby @ owners
    expected = np.outer(counts.sum(axis=1), interactions.owners / max(len(rows), 1))
    return np.ascontiguousarray(np.log((counts + 1) / (expected + 1)), np.float16)


def lift(table: np.ndarray, interactions: InteractionMatrix, games: torch.Tensor) -> torch.Tensor:
    """(users, n) For each user's `games`, in the cohort of their account."""
    return tensor(table)[tensor(_rows(interactions, len(table)))[:, None], games].float()


def _rows(interactions: InteractionMatrix, cohorts: int) -> np.ndarray:
    return np.asarray(np.minimum(np.nan_to_num(interactions.cohort) * cohorts, cohorts - 1).astype(int))
