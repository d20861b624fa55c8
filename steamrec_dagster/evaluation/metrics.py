"""Ranking metrics, user by user, and their intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import Holdout
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.ranking import Lists, top_k

CUTOFFS = (5, 10, 20, 50)
RESAMPLES = 500


def hits(lists: Lists, wanted: InteractionMatrix) -> np.ndarray:
    """(users, k) Whether each place holds a wanted game."""
    rows = np.arange(len(wanted), dtype=np.int64)[:, None] * wanted.n_games
    found: np.ndarray = np.isin(rows + lists.games, rows[wanted.users, 0] + wanted.games) & lists.filled
    return found


def accuracy(hit: np.ndarray, wanted: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """(users,) for each metric, from `hits` and the number of games that each user wants, as in trec_eval."""
    hit, places = hit[:, :k], np.arange(1, k + 1)
    gains, shown = 1 / np.log2(places + 1), hit.shape[1]
    found, possible = hit.sum(axis=1), np.minimum(wanted, k)
    return {
        "ndcg": hit @ gains[:shown] / gains.cumsum()[possible - 1],
        "recall": found / wanted,
        "precision": found / k,
        "map": (hit * hit.cumsum(axis=1) / places[:shown]).sum(axis=1) / wanted,
        "hit_rate": (found > 0).astype(float),
    }


def ndcg(model: Model, holdout: Holdout, k: int = 10) -> np.ndarray:
    """(users,)"""
    lists = top_k(model, holdout.history, k, holdout.hidden)
    return accuracy(hits(lists, holdout.ground_truth), holdout.ground_truth.sizes, k)["ndcg"]


def coverage(lists: Lists, listable: np.ndarray, k: int) -> float:
    """The share of the games that could be listed which are on someone's list."""
    return len(np.unique(lists.games[:, :k][lists.filled[:, :k]])) / max(int(listable.sum()), 1)


def personalization(lists: Lists, k: int) -> np.ndarray:
    """(users,) The share of a user's list that another user's lacks, on average."""
    games, filled = lists.games[:, :k], lists.filled[:, :k]
    others = np.bincount(games.ravel(), filled.ravel())[games] - 1
    shared = (others * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1) / max(len(games) - 1, 1)
    return np.asarray(1 - shared)


def bootstrap(values: np.ndarray) -> np.ndarray:
    """(2, metrics) The 95% percentile interval of the mean of each column of (users, metrics)."""
    users = len(values)
    draws = np.random.default_rng(0).integers(users, size=(RESAMPLES, users))
    counts = np.stack([np.bincount(draw, minlength=users) for draw in draws])
    return np.asarray(np.quantile(counts @ values / users, [0.025, 0.975], axis=0))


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
        margin = float(stdtrit(len(gaps) - 1, 0.975) * gaps.std(ddof=1) / np.sqrt(len(gaps)))
        return cls(mean, mean - margin, mean + margin, len(gaps))

    def __str__(self) -> str:
        if self.users < 2:
            return f"an unknown amount (n = {self.users})"
        return f"{self.mean:+.3f} (95% interval {self.low:+.3f} to {self.high:+.3f}, n = {self.users:,})"
