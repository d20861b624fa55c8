"""Standard distances between two logs."""

import numpy as np
from scipy.spatial.distance import jensenshannon

from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.statistics import largest
from steamrec_dagster.validation.export.measures.titles import TOP_TITLES

LOG_BIN_WIDTH = 0.001


def log_wasserstein(one: np.ndarray, other: np.ndarray) -> float:
    """The distance in log(1 + x), from histograms, so that no log has to be sorted."""
    if not (len(one) and len(other)):
        return 0.0
    bins = [np.rint(np.log1p(values) / LOG_BIN_WIDTH).astype(np.int32) for values in (one, other)]
    size = max(each.max() for each in bins) + 1
    first, second = (np.bincount(each, minlength=size) / len(each) for each in bins)
    return float(np.abs(np.cumsum(first - second)).sum() * LOG_BIN_WIDTH)


def popularity_distance(comparison: Comparison) -> float:
    """The Jensen-Shannon distance between the old top titles' shares, from 0 (equal) to 1 (disjoint).

    New titles are growth, not drift. Rare ones are pooled because their counts are mostly chance.
    """
    before = comparison.old.owners
    after = np.where(comparison.title_now >= 0, comparison.new.owners[comparison.title_now], 0)
    if not after.any():
        return 1.0
    top = largest(before, TOP_TITLES)
    pooled = [np.append(owners[top], owners.sum() - owners[top].sum()) for owners in (before, after)]
    return float(np.nan_to_num(jensenshannon(*pooled, base=2)))
