"""What accounts of a similar age own. Steam ids grow with time, and people buy the games of their day."""

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.hybrid.features import Features, Pairs, mean_per_game, per_user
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


def eras(interactions: InteractionMatrix) -> np.ndarray:
    """(games,) A game's era is the mean age of its owners' accounts."""
    return mean_per_game(interactions, interactions.cohort[interactions.users])


def cohort_features(game_eras: np.ndarray, lift_tables: dict[str, np.ndarray], pairs: Pairs) -> Features:
    """How each game does among accounts of the user's age. For a new user, what needs that age is 0."""
    age = per_user(pairs.interactions.cohort)
    owners_age = pairs.of_game(game_eras)
    by_age = {"age": age, "age_gap": (age - owners_age).abs()}
    for name in sorted(lift_tables):
        by_age[f"lift_{name}"] = _lift(lift_tables[name], pairs.interactions, pairs.games)
    is_new = age.isnan()
    known = {name: values.masked_fill(is_new, 0) for name, values in by_age.items()}
    return {"owners_age": owners_age, "is_new_user": is_new.float(), **known}


def era_features(game_eras: np.ndarray, pairs: Pairs) -> Features:
    """How each game's era compares with those of the user's games."""
    library = pairs.interactions
    owned_eras = game_eras[library.games]
    era = pairs.of_game(game_eras)
    gap = era - per_user(library.per_user(owned_eras) / np.maximum(library.sizes, 1))
    return {
        "gap": gap,
        "distance": gap.abs(),
        "gap_to_newest": era - per_user(library.max_per_user(owned_eras)),
    }


def _lift(table: np.ndarray, interactions: InteractionMatrix, games: torch.Tensor) -> torch.Tensor:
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
