"""Ranking metrics, user by user, and their intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import Holdout
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.ranking import Rankings, top_k

CUTOFFS = (5, 10, 20, 50)
MAIN_CUTOFF = 10
RESAMPLES = 500
INTERVAL = (0.025, 0.975)


def hits(rankings: Rankings, ground_truth: InteractionMatrix) -> np.ndarray:
    """(users, k) Whether each place holds a game of the user's ground truth."""
    row_starts = np.arange(len(ground_truth), dtype=np.int64) * ground_truth.n_games
    listed_cells = row_starts[:, None] + rankings.games
    true_cells = row_starts[ground_truth.users] + ground_truth.games
    return np.asarray(np.isin(listed_cells, true_cells) & rankings.filled)


def accuracy(hit: np.ndarray, n_relevant: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """(users,) for each metric, from `hits` and the size of each user's ground truth, as in trec_eval."""
    hit = hit[:, :k]
    length = hit.shape[1]
    ranks = np.arange(1, k + 1)
    discounts = 1 / np.log2(ranks + 1)
    ideal_gain = discounts.cumsum()[np.minimum(n_relevant, k) - 1]
    precision_at_rank = hit.cumsum(axis=1) / ranks[:length]
    found = hit.sum(axis=1)
    return {
        "ndcg": hit @ discounts[:length] / ideal_gain,
        "recall": found / n_relevant,
        "precision": found / k,
        "map": (hit * precision_at_rank).sum(axis=1) / n_relevant,
        "hit_rate": (found > 0).astype(float),
    }


def ndcg_of(rankings: Rankings, ground_truth: InteractionMatrix, k: int = MAIN_CUTOFF) -> np.ndarray:
    """(users,)"""
    return accuracy(hits(rankings, ground_truth), ground_truth.sizes, k)["ndcg"]


def ndcg(model: Model, holdout: Holdout, k: int = MAIN_CUTOFF) -> np.ndarray:
    """(users,)"""
    return ndcg_of(top_k(model, holdout.history, k, holdout.hidden), holdout.ground_truth, k)


def coverage(rankings: Rankings, listable: np.ndarray, k: int) -> float:
    """The share of the games that could be listed which are on someone's list."""
    listed = rankings.games[:, :k][rankings.filled[:, :k]]
    return len(np.unique(listed)) / max(int(listable.sum()), 1)


def personalization(rankings: Rankings, k: int) -> np.ndarray:
    """(users,) The share of a user's list that another user's lacks, on average."""
    games = rankings.games[:, :k]
    filled = rankings.filled[:, :k]
    other_lists_with_game = np.bincount(games.ravel(), filled.ravel())[games] - 1
    mean_other_lists = (other_lists_with_game * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)
    return np.asarray(1 - mean_other_lists / max(len(games) - 1, 1))


def bootstrap(values: np.ndarray) -> np.ndarray:
    """(2, metrics) The 95% percentile interval of the mean of each column of (users, metrics)."""
    users = len(values)
    resamples = np.random.default_rng(0).integers(users, size=(RESAMPLES, users))
    times_drawn = np.stack([np.bincount(resample, minlength=users) for resample in resamples])
    return np.asarray(np.quantile(times_drawn @ values / users, INTERVAL, axis=0))


@dataclass(frozen=True)
class PairedDifference:
    """How far one model is ahead of another on the same users, with a paired 95% t-interval."""

    mean: float
    low: float
    high: float
    users: int

    @classmethod
    def of(cls, ours: np.ndarray, theirs: np.ndarray) -> "PairedDifference":
        gaps = ours - theirs
        if len(gaps) < 2:
            return cls(float(gaps.sum()), -1.0, 1.0, len(gaps))
        mean = float(gaps.mean())
        standard_error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        margin = float(stdtrit(len(gaps) - 1, INTERVAL[1]) * standard_error)
        return cls(mean, mean - margin, mean + margin, len(gaps))

    def __str__(self) -> str:
        if self.users < 2:
            return f"an unknown amount (n = {self.users})"
        return f"{self.mean:+.3f} (95% interval {self.low:+.3f} to {self.high:+.3f}, n = {self.users:,})"
