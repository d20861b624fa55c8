"""Losses that fall on a few titles: a free weekend that ended, or a title that was filtered out."""

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import (
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    Mask,
    largest,
    most_by_chance,
    share,
)

TOP_TITLES = 50
TOP_TITLE_SHARE = 0.02
MIN_TITLES_FOR_MEDIAN = 3
WEEKEND_HOURS = 100
"""From Thursday to Monday, without sleep."""
MAX_LONG_TRIAL_SHARE = 0.01
MAX_LONG_VANISHED_SHARE = 0.0025
"""A title that has lost every owner is given less benefit of the doubt."""
MAX_TRIAL_TITLES = 30
NEW_FOR = pd.Timedelta(days=30)
NEW_FOR_EXPORTS = 7


def established_pairs(log: Snapshot) -> Mask:
    """Pairs that are known not to be new. The undated ones of a first export are, some exports later."""
    first_seen = log.first_seen
    established = first_seen < first_seen.max() - NEW_FOR
    if first_seen.hasnans and first_seen.nunique() > NEW_FOR_EXPORTS:
        established |= first_seen.isna()
    return np.asarray(established)


def outlying_titles(log: Snapshot, lost: Mask, among: Mask, least_usual_rate: float = 0) -> Mask:
    """Titles that lost far more of the pairs `among` than the other titles did, by a binomial test."""
    counts = log.per_title(lost)
    owners = log.per_title(among)
    # The usual rate leaves out the worst titles, or they would hide behind their own losses.
    worst = largest(counts, min(MAX_TRIAL_TITLES, len(counts) // 2))
    usual_rate = max(share(np.delete(counts, worst), np.delete(owners, worst)), least_usual_rate)
    outlying = counts > TOLERATED_COUNT
    outlying[outlying] = counts[outlying] > most_by_chance(owners[outlying], usual_rate)
    return np.asarray(outlying)


def trial_pairs(log: Snapshot, lost: Mask, outlying: Mask, established: Mask, vanished: Mask) -> Mask:
    """The lost pairs of outlying titles whose owners had only tried them, for free or before a refund."""
    counts = log.per_title(lost)
    no_trial = established | (log.hours > WEEKEND_HOURS)
    if not log.has_hours:
        # With neither hours nor dates to go by, it is the paying owners who stay that mark a trial.
        no_trial |= log.first_seen.isna().to_numpy() & vanished[log.game]
    allowed = np.ceil(counts * np.where(vanished, MAX_LONG_VANISHED_SHARE, MAX_LONG_TRIAL_SHARE))
    only_tried = log.per_title(lost & no_trial) <= allowed
    titles = largest(counts, MAX_TRIAL_TITLES, where=outlying & only_tried)
    return np.asarray(lost & np.isin(log.game, titles))


def doubtful_trials(log: Snapshot, trials: Mask) -> np.ndarray:
    """For each title, the undated trials, if they may only show that hardly anybody plays it for long."""
    undated = trials & log.first_seen.isna().to_numpy()
    counts = log.per_title(undated)
    mostly_unplayed = log.per_title(undated & ~log.played) > log.per_title(undated & log.played)
    played_day_and_night = log.per_title(undated & (log.hours > WEEKEND_HOURS / 2)) > 0
    return np.where(mostly_unplayed | played_day_and_night, counts, 0)


def excess_loss_of_top_titles(log: Snapshot, lost: Mask, among: Mask) -> np.ndarray:
    """For each top title, the share of owners that it lost beyond what all top titles lost alike. Else 0."""
    owners = log.per_title(among)
    count = max(TOP_TITLES, int(TOP_TITLE_SHARE * len(owners)))
    top = largest(owners, count, where=owners > MIN_GROUP_SIZE)
    rates = log.per_title(lost)[top] / owners[top]
    excess = np.zeros(len(owners))
    excess[top] = rates - (np.median(rates) if len(top) >= MIN_TITLES_FOR_MEDIAN else 0)
    return excess
