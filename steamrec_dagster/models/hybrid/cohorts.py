"""What accounts of a similar age own. Steam ids grow with time, and people buy the games of their day."""

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.tensors import to_tensor


def lift_table(interactions: InteractionMatrix, n_cohorts: int, bandwidth: float) -> np.ndarray:
    """(cohorts, games) The log of each game's owners in and around a cohort, over what chance would give."""
    cohort_of_pair = _cohort_numbers(interactions, n_cohorts)[interactions.users]
    ones = np.ones(len(cohort_of_pair), np.float32)
    shape = (n_cohorts, interactions.n_games)
    owners = sparse.csr_array((ones, (cohort_of_pair, interactions.games)), shape=shape)

    distance = np.subtract.outer(np.arange(n_cohorts), np.arange(n_cohorts)) / bandwidth
    observed = np.exp(-(distance**2) / 2).astype(np.float32) @ owners
    overall_share = interactions.owners / max(len(cohort_of_pair), 1)
    expected = np.outer(observed.sum(axis=1), overall_share)
    return np.ascontiguousarray(np.log((observed + 1) / (expected + 1)), np.float16)


def lift(table: np.ndarray, interactions: InteractionMatrix, games: torch.Tensor) -> torch.Tensor:
    """(users, n) The lift of each user's `games` at the age of their account.

    It is interpolated between cohorts, so that it does not jump when new accounts shift the boundaries.
    """
    last = len(table) - 1
    position = (to_tensor(interactions.cohort).nan_to_num() * len(table) - 1 / 2).clamp(0, last)[:, None]
    older = position.long()
    newer = (older + 1).clamp(max=last)
    lifts = to_tensor(table)
    return torch.lerp(lifts[older, games].float(), lifts[newer, games].float(), position.frac().float())


def _cohort_numbers(interactions: InteractionMatrix, n_cohorts: int) -> np.ndarray:
    numbers = (np.nan_to_num(interactions.cohort) * n_cohorts).astype(int)
    return np.asarray(np.minimum(numbers, n_cohorts - 1))
