"""Holding out games by user, so that a model can be asked to find them again."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.cooccurrence import companions
from steamrec_dagster.data.matrix import InteractionMatrix

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Holdout:
    """The users who can be judged: what a model is shown of each, and what it should find."""

    history: InteractionMatrix
    ground_truth: InteractionMatrix
    hidden: InteractionMatrix
    """Add-ons that would give a wanted game away. They are neither shown, nor hits, nor misses."""


@dataclass(frozen=True)
class Split:
    train: InteractionMatrix
    validation: Holdout
    test: Holdout
    """Shows training and validation games. No model is fitted to the latter."""
    users: int
    """How many users the log has. `train` holds fewer if they were sampled."""


def split_interactions(ratings: pd.DataFrame, *, seed: int, max_users: int) -> Split:
    """Lots are drawn from names, so most of what was held out stays held out as the log grows."""
    interactions = InteractionMatrix.from_ratings(ratings)
    user_ids, titles = ratings["user_id"].cat.categories, ratings["game_id"].cat.categories
    user_lots, game_lots = _hash(user_ids.to_numpy(), seed), _hash(titles.to_numpy(), seed + 1)
    sample = np.sort(np.argsort(user_lots, kind="stable")[:max_users])

    def lots(of: InteractionMatrix, salt: int) -> np.ndarray:
        return np.asarray(_hash(user_lots[sample][of.users] ^ game_lots[of.games], salt) / 2.0**64)

    sampled = interactions.take(sample)
    rest, test = hold_out(sampled, lots(sampled, 0), companions(sampled))
    train, validation = hold_out(rest, lots(rest, 1), companions(rest))
    return Split(train, validation, test, len(interactions))


def hold_out(
    interactions: InteractionMatrix,
    lots: np.ndarray,
    gives_away: sparse.csr_array,
    among: np.ndarray | None = None,
) -> tuple[InteractionMatrix, Holdout]:
    """Take a fifth (at least one) of the played games from each user who played two or more.

    `lots` has a number in [0, 1) for each pair; the lowest go. `among` marks the users to take from.
    """
    users = interactions.users
    plays = interactions.per_user(interactions.played) * (1 if among is None else among)
    quota = np.where(plays >= 2, np.maximum(np.round(plays * HELD_OUT_SHARE), 1), 0)
    open_ = np.flatnonzero(interactions.played & (quota > 0)[users])
    order = open_[np.argsort(users[open_] + lots[open_], kind="stable")]
    place = np.arange(len(order)) - np.searchsorted(users[order], users[order])
    wanted = np.zeros(len(users), bool)
    wanted[order[place < quota[users[order]]]] = True
    hidden = given_away(interactions, wanted, gives_away) & ~wanted
    rest = interactions.keep(~wanted & ~hidden).restarred()
    judged = np.flatnonzero((quota > 0) & (rest.sizes > 0))
    return rest, Holdout(
        *(part.take(judged) for part in (rest, interactions.keep(wanted), interactions.keep(hidden)))
    )


def given_away(
    interactions: InteractionMatrix, wanted: np.ndarray, gives_away: sparse.csr_array
) -> np.ndarray:
    """(pairs,) Marks the companions of each user's wanted games."""
    if not wanted.any():
        return wanted
    telling = interactions.keep(wanted).matrix() @ gives_away
    telling.sort_indices()
    marked: np.ndarray = telling[interactions.users, interactions.games] > 0
    return marked


def _hash(values: np.ndarray, salt: int) -> np.ndarray:
    return pd.util.hash_array(pd.util.hash_array(values) + np.uint64(salt))
