"""Whether labels carry information."""

from dataclasses import replace

import numpy as np
import pandas as pd

from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.validation.finding import Finding, Severity, skipped

STARS = ("1 star", "2 stars", "3 stars", "4 stars", "5 stars")
MIN_PLAYS_TO_EXPLAIN = 20


def label_skew(ratings: pd.DataFrame, config: PipelineConfig, severity: Severity) -> Finding:
    """No one label may have more than a set share of the rows: a model would give it to everything."""
    is_textbook = "action" in ratings
    if ratings["value" if is_textbook else "hours"].isna().all():
        return skipped("label_skew", "The log has no hours.")
    counts = np.bincount(ratings["stars"].dropna().to_numpy(int), minlength=len(STARS) + 1)[1:]
    limit = config.max_label_share
    if counts.any():
        share = counts.max() / counts.sum()
        summary = (
            f"{share:.1%} of the labels are {STARS[counts.argmax()]} ({counts.max():,} of {counts.sum():,}); "
            f"the limit is {limit:.0%}."
        )
    else:
        share = 1.0
        summary = "There are no labels at all."
    finding = Finding(
        name="label_skew",
        passed=bool(share <= limit),
        severity=severity,
        summary=summary,
        value=float(share),
        limit=limit,
        figures=dict(zip(STARS, map(float, counts), strict=True)),
    )
    if finding.passed:
        return finding
    cause, advice = _explain_cutoffs(ratings, config) if is_textbook else _explain_ratings(ratings, config)
    return replace(finding, cause=cause, advice=advice)


def _explain_cutoffs(ratings: pd.DataFrame, config: PipelineConfig) -> tuple[str, str]:
    plays = ratings.loc[ratings["action"] == "play", ["value", "stars"]]
    causes = []
    if flags := len(ratings) - len(plays):
        causes.append(f"{flags:,} purchase flags were read as one hour of play.")
    if len(plays) and (share := plays["stars"].value_counts(normalize=True).max()) > config.max_label_share:
        median = plays["value"].median()
        where = "above" if config.cutoffs[0] > median else "badly placed around"
        causes.append(
            f"The cut-offs ({config.star_cutoffs} hours) are {where} the median play of {median:.3g} hours, "
            f"so even among plays one label has {share:.1%}."
        )
    effect = "is trained all the same" if config.train_textbook else "is held back"
    advice = f"textbook_model {effect}; published lists use ratings instead. See `steamrec textbook`."
    return " ".join(causes), advice


def _explain_ratings(ratings: pd.DataFrame, config: PipelineConfig) -> tuple[str, str]:
    hours = ratings.loc[ratings["stars"].notna(), "hours"].value_counts()
    if hours.empty:
        return "Nobody played and liked any game.", "Export the log again, with hours of play."
    if hours.sum() < MIN_PLAYS_TO_EXPLAIN:
        return f"The log is too small. Its number of plays is {hours.sum()}.", "Export a log with more users."
    if hours.iloc[0] / hours.sum() > config.max_label_share:
        cause = f"{hours.iloc[0]:,} of {hours.sum():,} plays have exactly {hours.index[0]:g} hours."
        return (
            f"{cause} A flag or a default seems to stand in for hours.",
            "Export the log again, with real hours.",
        )
    cause = f"The {hours.sum():,} plays have {len(hours):,} distinct values, too alike within each game."
    return cause, "Use a log with more plays or finer hours, or raise STEAMREC_MAX_LABEL_SHARE."
