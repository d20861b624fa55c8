"""Standard distances between two logs, for whatever the pointed checks do not foresee."""

from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.statistics import (
    TOP_TITLES,
    largest,
)
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check

MIN_USERS_TO_JUDGE = 200
"""With fewer, one collector moves every distance."""


@register_check
def drift(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Hours, library sizes and the popularity of games are distributed much as they were."""
    old, new = comparison.old, comparison.new
    top, was, now = _popularity(comparison)
    hours = _wasserstein(old.hours_histogram, new.hours_histogram, step=0.1)
    bins = max(old.library_sizes.max(initial=0), new.library_sizes.max(initial=0)) + 1
    sizes = _wasserstein(
        np.bincount(old.library_sizes, minlength=bins), np.bincount(new.library_sizes, minlength=bins), step=1
    )
    popularity = _jensen_shannon(was, now)
    hours_limit, size_limit = limits.max_hours_drift, limits.max_library_drift
    popularity_limit = limits.max_popularity_drift
    value = max(hours / hours_limit, sizes / size_limit, popularity / popularity_limit)
    judged = len(old.user_ids) >= MIN_USERS_TO_JUDGE
    finding = Finding(
        name="drift",
        passed=value <= 1 or not judged,
        severity="WARN",
        summary=f"Hours drifted by {hours:.2f} (limit {hours_limit:g}), "
        f"library sizes by {sizes:.2f} (limit {size_limit:g}) "
        f"and popularity by {popularity:.2f} (limit {popularity_limit:g})"
        + ("." if judged else f", but {len(old.user_ids)} users are too few to judge."),
        value=value,
        limit=1,
        figures={"hours_drift": hours, "library_size_drift": sizes, "popularity_drift": popularity},
    )
    if finding.passed:
        return finding
    examples = []
    if hours > hours_limit:
        examples.append(f"the median play had {_median(old.play_hours)} h, now {_median(new.play_hours)} h")
    if sizes > size_limit:
        examples.append(
            f"the median library had {_median(old.library_sizes)} games, now {_median(new.library_sizes)}"
        )
    if popularity > popularity_limit:
        for i in largest(np.abs(now - was)[:-1]):
            examples.append(f"{old.titles[top[i]]} was {was[i]:.1%} of owned games, now {now[i]:.1%}")
    return replace(
        finding,
        cause="The new accounts are unlike the known ones: the export covers another population."
        if comparison.joined.sum()
        > comparison.gained.sum() + (~comparison.kept).sum() + (comparison.after != comparison.before).sum()
        else "The rows of known users have changed throughout.",
        examples=examples,
        advice="Find out what changed in how the log is collected, and allow for it in the evaluation.",
    )


def _popularity(comparison: Comparison) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The old top titles, and the old and new shares of each, with the other old titles as one last share.

    New titles are growth, not drift. Rare ones are pooled because their counts are mostly chance.
    """
    was = comparison.old.owners
    now = np.append(comparison.new.owners, 0)[comparison.title_now]
    top = largest(was, TOP_TITLES)
    was, now = (np.append(n[top], n.sum() - n[top].sum()) / max(n.sum(), 1) for n in (was, now))
    return top, was, now


def _wasserstein(one: np.ndarray, other: np.ndarray, step: float) -> float:
    """The distance in log(1 + x) between two histograms over x = 0, step, 2 × step..."""
    if not (one.any() and other.any()):
        return 0.0
    gap = np.cumsum(one / one.sum() - other / other.sum())
    return float(np.abs(gap[:-1]) @ np.diff(np.log1p(step * np.arange(len(one)))))


def _jensen_shannon(one: np.ndarray, other: np.ndarray) -> float:
    """From 0 for the same shares to 1 for none in common."""
    if not (one.any() and other.any()):
        return 1.0
    middle = (one + other) / 2
    divergence = (rel_entr(one, middle) + rel_entr(other, middle)).sum() / 2 / np.log(2)
    return float(np.sqrt(max(divergence, 0)))


def _median(values: np.ndarray) -> str:
    return f"{np.median(values) if len(values) else 0:,g}"
