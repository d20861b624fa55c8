"""Holding out games, so that a model can be asked to find them: the latest ones, or else some at random."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data import draws
from steamrec_dagster.data.cooccurrence import find_add_ons
from steamrec_dagster.data.matrix import UNDATED, InteractionMatrix

HELD_OUT_SHARE = 0.2
MIN_PLAYED = 2  # One game to hold out, and one to recommend from.
HORIZONS = (0.05, 0.1, 0.15, 0.2)  # The latest share of the log is held out. A thin log needs a longer one.
AMPLE_USERS = 1_000
MIN_USERS_FOR_TIME = 100


@dataclass(frozen=True)
class Holdout:
    """The users who can be evaluated. All three matrices have one row for each of them."""

    history: InteractionMatrix
    """What a model is given."""
    ground_truth: InteractionMatrix
    """What it should find."""
    hidden: InteractionMatrix
    """Add-ons that would give the ground truth away. They are neither history, nor hits, nor misses."""

    def take(self, users: np.ndarray) -> "Holdout":
        return Holdout(self.history.take(users), self.ground_truth.take(users), self.hidden.take(users))


Fold = tuple[InteractionMatrix, Holdout]
"""What a model is fitted to, and what it is then asked for."""


@dataclass(frozen=True)
class Split:
    train: InteractionMatrix
    validation: Holdout
    test: Holdout
    """At random, its history holds validation games too. By time, it has other users than validation."""
    n_users: int
    """How many users the log has."""
    sampled_share: float
    """The share of them that the split was made from."""
    cutoff: str | None = None
    """For a split by time, the moment from which rows are held out, in ISO format."""


def split_interactions(ratings: pd.DataFrame, *, seed: int, max_users: int) -> Split:
    """By time where enough users have dated games. Otherwise at random, and then no model sees a date.

    The draws are keyed by id, so most of what was held out stays held out as the log grows.
    """
    everyone = InteractionMatrix.from_ratings(ratings)
    sample = sample_users(everyone.for_training(), max_users, seed)
    sampled_share = len(sample) / len(everyone)
    if (cutoff := find_cutoff(sample)) is not None:
        past, future = hold_out_from(sample, cutoff)
        is_test = draws.uniform(future.history.user_keys, seed, "test") < 1 / 2
        moment = ratings["first_seen"][everyone.times >= cutoff].min().isoformat()
        validation = future.take(np.flatnonzero(~is_test))
        return Split(
            past, validation, future.take(np.flatnonzero(is_test)), len(everyone), sampled_share, moment
        )

    sample = sample.without_dates()
    known, test = _hold_out_at_random(sample, seed, "test")
    train, validation = _hold_out_at_random(known, seed, "validation")
    return Split(train, validation, test, len(everyone), sampled_share)


def sample_users(interactions: InteractionMatrix, max_users: int, seed: int) -> InteractionMatrix:
    return interactions.take(draws.sample(interactions.user_keys, max_users, seed, "split"))


def find_cutoff(
    interactions: InteractionMatrix, ample: int = AMPLE_USERS, least: int = MIN_USERS_FOR_TIME
) -> float | None:
    """The time from which to hold out, so that `ample` users can be evaluated, or as many as may be.

    About half of the dated pairs stay before it, at the least, and pairs of one time stay together.
    None if that leaves fewer than `least` users to evaluate.
    """
    times = np.sort(interactions.times[interactions.times > UNDATED])
    if not len(times) or times[0] == times[-1]:
        return None
    earliest = max(times[len(times) // 2], times[times > times[0]][0])
    for horizon in HORIZONS:
        held_out = min(math.ceil(horizon * len(interactions.times)), len(times))
        cutoff = float(max(times[-held_out], earliest))
        users = len(hold_out_from(interactions, cutoff)[1].history)
        if users >= ample:
            break
    return cutoff if users >= least else None


def earlier_folds(interactions: InteractionMatrix) -> Iterator[Fold]:
    """Holdouts by time that do not overlap, the latest first, for as long as the dates allow."""
    past = interactions
    while (cutoff := find_cutoff(past, ample=MIN_USERS_FOR_TIME, least=1)) is not None:
        past, holdout = hold_out_from(past, cutoff)
        yield past, holdout


def hold_out_from(interactions: InteractionMatrix, cutoff: float) -> Fold:
    """Returns the past, and as a holdout the games that known users played next, of those played by then."""
    is_future = interactions.times >= cutoff
    past = interactions.keep(~is_future).with_refitted_stars()
    future = interactions.keep(is_future & interactions.played & (past.players > 0)[interactions.games])
    nothing = future.keep(np.zeros(len(future.games), bool))
    holdout = Holdout(past, future, nothing).take(np.flatnonzero((past.sizes > 0) & (future.sizes > 0)))
    return past.take(np.flatnonzero(past.sizes)), holdout


def _hold_out_at_random(interactions: InteractionMatrix, *seed: int | str) -> Fold:
    return hold_out(interactions, draws.uniform(interactions.pair_keys, *seed), find_add_ons(interactions))


def hold_out(
    interactions: InteractionMatrix,
    random_keys: np.ndarray,
    add_ons: sparse.csr_array,
    users: np.ndarray | None = None,
) -> Fold:
    """Take a fifth (at least one) of the played games from each user who played two or more.

    `random_keys` has a number for each pair, and a user's lowest are taken. `users` limits who is taken from.
    Returns all that remains, and the holdout.
    """
    plays = interactions.per_user(interactions.played)
    eligible = plays >= MIN_PLAYED
    if users is not None:
        eligible &= np.isin(np.arange(len(interactions)), users)
    quota = np.where(eligible, np.maximum(np.round(plays * HELD_OUT_SHARE), 1), 0)
    ranks = interactions.rank_in_library(np.where(interactions.played, random_keys, np.inf))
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
