"""Holding out games by user, so that a model can be asked to find them again."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data import draws
from steamrec_dagster.data.cooccurrence import find_add_ons
from steamrec_dagster.data.matrix import InteractionMatrix

HELD_OUT_SHARE = 0.2
MIN_PLAYED = 2  # One game to hold out, and one to recommend from.


@dataclass(frozen=True)
class Holdout:
    """The users who can be evaluated. All three matrices have one row for each of them."""

    history: InteractionMatrix
    """What a model is given."""
    ground_truth: InteractionMatrix
    """What it should find."""
    hidden: InteractionMatrix
    """Add-ons that would give the ground truth away. They are neither history, nor hits, nor misses."""


@dataclass(frozen=True)
class Split:
    train: InteractionMatrix
    validation: Holdout
    test: Holdout
    """Its history holds training and validation games. No model is fitted to the latter."""
    users: int
    """How many users the log has. `train` holds fewer if they were sampled."""


def split_interactions(ratings: pd.DataFrame, *, seed: int, max_users: int) -> Split:
    """The draws are keyed by id, so most of what was held out stays held out as the log grows."""
    everyone = InteractionMatrix.from_ratings(ratings).taste
    sample = everyone.take(draws.sample(everyone.user_keys, max_users, seed, "split"))
    rest, test = hold_out(sample, draws.uniform(sample.pair_keys, seed, "test"), find_add_ons(sample))
    train, validation = hold_out(rest, draws.uniform(rest.pair_keys, seed, "validation"), find_add_ons(rest))
    return Split(train, validation, test, len(everyone))


def hold_out(
    interactions: InteractionMatrix,
    priority: np.ndarray,
    add_ons: sparse.csr_array,
    users: np.ndarray | None = None,
) -> tuple[InteractionMatrix, Holdout]:
    """Take a fifth (at least one) of the played games from each user who played two or more.

    `priority` has a number for each pair, and a user's lowest are taken. `users` limits who is taken from.
    Returns all that remains, and the holdout.
    """
    plays = interactions.per_user(interactions.played)
    eligible = plays >= MIN_PLAYED
    if users is not None:
        eligible &= np.isin(np.arange(len(interactions)), users)
    quota = np.where(eligible, np.maximum(np.round(plays * HELD_OUT_SHARE), 1), 0)
    ranks = interactions.rank_in_library(np.where(interactions.played, priority, np.inf))
    held_out = ranks < quota[interactions.users]
    hidden = mark_add_ons(interactions, held_out, add_ons) & ~held_out

    rest = interactions.keep(~held_out & ~hidden).with_refitted_stars()
    evaluated = np.flatnonzero(eligible & (rest.sizes > 0))
    holdout = Holdout(
        history=rest.take(evaluated),
        ground_truth=interactions.keep(held_out).take(evaluated),
        hidden=interactions.keep(hidden).take(evaluated),
    )
    return rest, holdout


def mark_add_ons(
    interactions: InteractionMatrix, held_out: np.ndarray, add_ons: sparse.csr_array
) -> np.ndarray:
    """(pairs,) Marks the add-ons of each user's held-out games."""
    if not held_out.any():
        return held_out
    implied = interactions.keep(held_out).matrix() @ add_ons
    implied.sort_indices()
    return np.asarray(implied[interactions.users, interactions.games] > 0)
