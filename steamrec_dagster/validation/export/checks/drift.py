"""Standard distances between two logs, for whatever the pointed checks do not foresee."""

import numpy as np

from steamrec_dagster.validation.export.diagnoses import gains as diagnose
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.distances import log_wasserstein, popularity_distance
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import NothingToMeasure, only_warns, register_check

MIN_USERS = 200
"""With fewer, one collector moves every distance."""


@register_check
@only_warns
def drift(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Hours, library sizes and the popularity of games are distributed much as they were."""
    old, new = comparison.old, comparison.new
    if len(old.user_ids) < MIN_USERS:
        raise NothingToMeasure(f"The earlier log has fewer than {MIN_USERS} users.")
    hours = log_wasserstein(old.play_hours, new.play_hours)
    sizes = log_wasserstein(old.library_sizes, new.library_sizes)
    popularity = popularity_distance(comparison)
    # Hours and libraries grow with the time that the log covers.
    by_age = np.log(comparison.aging)
    hours_limit = limits.max_hours_drift + by_age
    size_limit = limits.max_library_drift + by_age
    value = max(hours / hours_limit, sizes / size_limit, popularity / limits.max_popularity_drift)
    summary = (
        f"The largest drift is {value:.2f} times its limit. "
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
