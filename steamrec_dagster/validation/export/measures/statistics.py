"""Counting, and how much it takes for a count to mean something."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrik

Mask = NDArray[np.bool_]

TOLERATED_COUNT = 5
"""So many oddities prove nothing, however small the log: accounts do get deleted, and games refunded."""
MIN_GROUP_SIZE = 10
"""A title with fewer owners or plays is not judged by itself."""
CONFIDENCE = 0.9999
ORDINARY_PART_OF_LIMIT = 0.6
"""A log whose true rate is this part of a limit must pass, however small it is."""
MAJORITY = 0.5
MOST = 0.8
EXAMPLES = 3


def share(part: np.ndarray, whole: np.ndarray | None = None) -> float:
    """The sum of `part` over that of `whole`, or over its own length. A share of nothing is 0."""
    total = len(part) if whole is None else whole.sum()
    return float(part.sum() / total) if total else 0.0


def sum_without_largest(values: np.ndarray) -> float:
    """The sum, less the few largest values. A few long plays hold much of any sum of hours."""
    return float(np.sort(values)[:-TOLERATED_COUNT].sum())


def largest(values: np.ndarray, count: int = EXAMPLES, where: Mask | bool = True) -> np.ndarray:
    """The positions of the largest positive values, largest first."""
    positive = np.flatnonzero((values > 0) & where)
    return positive[np.argsort(-values[positive].astype(float), kind="stable")[:count]]


def most_by_chance(trials: np.ndarray | int, rate: float) -> np.ndarray:
    """The count that a binomial exceeds only once in 10,000 times."""
    quantile = np.ceil(np.nan_to_num(bdtrik(CONFIDENCE, trials, rate)))
    return np.asarray(quantile if rate > 0 else 0 * quantile)


def widened(limit: float, total: int) -> float:
    """A limit on a share of `total`, raised where `total` is so small that chance alone could break it."""
    by_chance = float(most_by_chance(total, ORDINARY_PART_OF_LIMIT * limit))
    return min(max(limit, max(by_chance, TOLERATED_COUNT) / max(total, 1)), 1.0)


def without_largest_groups(selected: Mask, groups: np.ndarray, count: int = 1) -> Mask:
    """`selected`, less the groups that have most of it. One collector or one hit is no fault of an export."""
    sizes = np.bincount(groups[selected])
    return np.asarray(selected & ~np.isin(groups, largest(sizes, count)))
