"""Counting, and how much it takes for a count to mean something."""

import numpy as np

TOLERATED_COUNT = 5
"""So many oddities prove nothing, however small the log: accounts do get deleted, and games refunded."""
MIN_GAMES_TO_JUDGE = 100
MIN_PLAYS_TO_JUDGE = 100
MIN_GROUP_SIZE = 10
EXAMPLES = 3
TOP_TITLES = 50


def share(part: np.ndarray, whole: np.ndarray | None = None) -> float:
    """The sum of `part` over that of `whole`, or over its own length. A share of nothing is 0."""
    total = len(part) if whole is None else whole.sum()
    return float(part.sum() / total) if total else 0.0


def largest(values: np.ndarray, count: int = EXAMPLES) -> np.ndarray:
    """The positions of the largest positive values, largest first."""
    positive = np.flatnonzero(values > 0)
    return positive[np.argsort(-values[positive].astype(float), kind="stable")[:count]]
