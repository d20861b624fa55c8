"""Standard distances between two logs, for whatever the pointed checks do not foresee."""

import numpy as np
from scipy.spatial.distance import jensenshannon

from steamrec_dagster.validation.export.diagnoses import gains as diagnose
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.statistics import largest
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import NothingToMeasure, only_warns, register_check

MIN_USERS = 200
"""With fewer, one collector moves every distance."""
TOP_TITLES = 50
LOG_BIN_WIDTH = 0.001


@register_check
@only_warns
def drift(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Hours, library sizes and the popularity of games are distributed much as they were."""
    old, new = comparison.old, comparison.new
    if len(old.user_ids) < MIN_USERS:
        raise NothingToMeasure(f"The earlier log has fewer than {MIN_USERS} users.")
    hours = _wasserstein(old.play_hours, new.play_hours)
    sizes = _wasserstein(old.library_sizes, new.library_sizes)
    popularity = _popularity_distance(comparison)
    # Hours and libraries grow with the time that the log covers.
    by_age = np.log(comparison.aging)
    hours_limit = limits.max_hours_drift + by_age
    size_limit = limits.max_library_drift + by_age
    value = max(hours / hours_limit, sizes / size_limit, popularity / limits.max_popularity_drift)
    summary = (
        f"Hours drifted by {hours:.2f} (limit {hours_limit:.2f}), "
        f"library sizes by {sizes:.2f} (limit {size_limit:.2f}) "
        f"and popularity by {popularity:.2f} (limit {limits.max_popularity_drift:.2f})."
    )
    figures = {
        "hours_drift": hours,
        "hours_drift_limit": hours_limit,
        "library_size_drift": sizes,
        "library_size_drift_limit": size_limit,
        "popularity_drift": popularity,
        "popularity_drift_limit": limits.max_popularity_drift,
    }
    finding = verdict(summary, value, 1, warns=value > 1, figures=figures)
    return finding if finding.passed else diagnose.drifted(finding, comparison)


def _wasserstein(one: np.ndarray, other: np.ndarray) -> float:
    """The distance in log(1 + x), from histograms, so that no log has to be sorted."""
    if not (len(one) and len(other)):
        return 0.0
    bins = [np.rint(np.log1p(values) / LOG_BIN_WIDTH).astype(np.int32) for values in (one, other)]
    size = max(each.max() for each in bins) + 1
    first, second = (np.bincount(each, minlength=size) / len(each) for each in bins)
    return float(np.abs(np.cumsum(first - second)).sum() * LOG_BIN_WIDTH)


def _popularity_distance(comparison: Comparison) -> float:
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
