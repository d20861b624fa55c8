"""Hours that grew by arithmetic and not by play.

Real play adds uneven amounts to a few games. Damage applies one ratio or one step to many, dormant ones
included: to nearly all plays of the log, of a title or of a user, or to far more than any nearby amount.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.comparison import ROUNDING, Comparison
from steamrec_dagster.validation.export.measures.statistics import (
    MAJORITY,
    MIN_GROUP_SIZE,
    TOLERATED_COUNT,
    Mask,
    share,
    without_largest_groups,
)

MIN_RATIO = 1.25
"""A smaller ratio moves hardly any play to another star."""
RATIO_TOLERANCE = 0.02
MIN_STEPS_OF_RESOLUTION = 20
"""A ratio is judged only on plays this long, since short ones double by chance."""
MIN_TITLE_STEP = 5
"""In steps of resolution. Most players of a hit may well add the same one hour."""
MIN_SCATTERED_STEP = 25
"""Sessions often have round lengths, and a day caps them at 24 hours."""
MIN_USER_PLAYS = 4
MIN_USERS = 3
"""One account that idles all its games for trading cards is no fault of the export."""
NEARLY_ALL = 0.75
SPIKE_HEIGHT = 5
FLANK_WINDOWS = 5
"""A spike holds `SPIKE_HEIGHT` times the mean of this many windows on either side of it."""
SETTLED_HOURS = 5
"""One evening can multiply a shorter play, so those say nothing about growth."""
LEAP_RATIO = 20
LEAP_HOURS = 200
HIT_TITLES = 3
"""So many titles may be hits, launches or giveaways at once."""


@dataclass(frozen=True)
class Inflation:
    kind: Literal["ratio", "step", "leap"]
    pairs: Mask
    """The old pairs that it touched."""
    share: float
    """Their share of the plays that could be judged."""
    judged: int
    whole_titles: int = 0


def measure_inflation(comparison: Comparison) -> list[Inflation]:
    if comparison.new.sessions:  # A day's sessions may well be equally long.
        return [_by_ratio(comparison), _by_leaps(comparison)]
    return [_by_ratio(comparison), _by_step(comparison), _by_leaps(comparison)]


def _by_ratio(comparison: Comparison) -> Inflation:
    old = comparison.old
    judged = comparison.kept & (old.hours >= MIN_STEPS_OF_RESOLUTION * old.resolution)
    grown = np.flatnonzero(judged & (comparison.hours_now > old.hours + ROUNDING))
    log_ratios = np.log(comparison.hours_now[grown] / old.hours[grown])
    # Someone who plays the same every day has twice the hours after twice the days.
    steady_growth = comparison.aging if comparison.new.days_covered else 1
    large = log_ratios >= np.log(MIN_RATIO * steady_growth) - RATIO_TOLERANCE / 2

    by_title = _uniform(log_ratios, RATIO_TOLERANCE, old.game[grown], old.per_title(judged), MIN_GROUP_SIZE)
    by_user = _uniform(log_ratios, RATIO_TOLERANCE, old.user[grown], old.per_user(judged), MIN_USER_PLAYS)
    elsewhere = (by_user & large) | _spike(log_ratios, large)
    return _inflation("ratio", comparison, judged, grown[by_title & large], grown[elsewhere])


def _by_step(comparison: Comparison) -> Inflation:
    old = comparison.old
    judged = comparison.kept & old.played
    grown = np.flatnonzero(judged & (comparison.hours_now > old.hours + ROUNDING))
    steps = comparison.hours_now[grown] - old.hours[grown]

    by_title = _uniform(steps, ROUNDING, old.game[grown], old.per_title(judged), MIN_GROUP_SIZE)
    by_title &= steps >= MIN_TITLE_STEP * old.resolution
    by_user = _uniform(steps, ROUNDING, old.user[grown], old.per_user(judged), MIN_USER_PLAYS)
    # Where steps are round, a few users repeat one by chance, but most who have it have others too.
    comparable = (old.per_user(judged) >= MIN_USER_PLAYS)[old.user[grown]]
    by_step = pd.Series(by_user[comparable]).groupby(steps[comparable].round(1))
    by_user[comparable] &= by_step.transform("mean").to_numpy() > MAJORITY
    by_log = _uniform(steps, ROUNDING, np.zeros_like(grown), judged.sum(keepdims=True), MIN_GROUP_SIZE)
    elsewhere = by_user | by_log | _spike(np.log(steps), steps >= MIN_SCATTERED_STEP)
    return _inflation("step", comparison, judged, grown[by_title], grown[elsewhere])


def _by_leaps(comparison: Comparison) -> Inflation:
    """Growth that follows no rule but is beyond play: far too much in a game, or doubling in nearly all."""
    old = comparison.old
    judged = comparison.kept & old.played
    far_more = np.maximum(LEAP_RATIO * comparison.aging * old.hours, old.hours + LEAP_HOURS)
    leapt = without_largest_groups(judged & (comparison.hours_now > far_more), old.game, HIT_TITLES)

    # In a log of sessions, a recent user's games do all double.
    if not comparison.new.sessions:
        settled = judged & (old.hours >= SETTLED_HOURS)
        doubled = settled & (comparison.hours_now >= 2 * comparison.aging * old.hours)
        plays = old.per_user(settled)
        users = (plays >= MIN_USER_PLAYS) & (old.per_user(doubled) >= NEARLY_ALL * plays)
        if users.sum() >= MIN_USERS:
            leapt |= doubled & users[old.user]
    return Inflation("leap", leapt, share(leapt, judged), int(judged.sum()))


def _inflation(
    kind: Literal["ratio", "step"],
    comparison: Comparison,
    judged: Mask,
    in_titles: np.ndarray,
    elsewhere: np.ndarray,
) -> Inflation:
    old = comparison.old
    pairs = np.zeros(len(judged), bool)
    # Identical accounts grow identically, so a title counts only if its plays differed before.
    lengths = pd.Series(old.hours[in_titles]).groupby(old.game[in_titles]).transform("nunique")
    in_titles = in_titles[lengths > TOLERATED_COUNT]
    pairs[in_titles] = True
    if len(pd.unique(old.user[elsewhere])) >= MIN_USERS:
        pairs[elsewhere] = True
    whole_titles = len(pd.unique(old.game[in_titles]))
    return Inflation(kind, pairs, share(pairs, judged), int(judged.sum()), whole_titles)


def _uniform(
    amounts: np.ndarray, tolerance: float, groups: np.ndarray, group_sizes: np.ndarray, min_size: int
) -> Mask:
    """The amounts that nearly all plays of their group share. `group_sizes` counts unchanged plays too."""
    medians = pd.Series(amounts).groupby(groups).transform("median").to_numpy()
    agrees = np.abs(amounts - medians) <= tolerance
    agreeing = np.bincount(groups[agrees], minlength=len(group_sizes))
    is_uniform = (group_sizes >= min_size) & (agreeing >= NEARLY_ALL * group_sizes)
    return np.asarray(agrees & is_uniform[groups])


def _spike(log_amounts: np.ndarray, eligible: Mask) -> Mask:
    """The eligible amounts in the fullest narrow window that towers over both of its flanks."""
    ordered = np.sort(log_amounts)
    centres = np.unique(log_amounts[eligible].round(2))
    flank = (2 * FLANK_WINDOWS + 1) * RATIO_TOLERANCE
    offsets = np.array([-flank, -RATIO_TOLERANCE, RATIO_TOLERANCE, flank])
    below, within, above = np.diff(np.searchsorted(ordered, centres + offsets[:, None]), axis=0)
    usual = np.maximum(below, above) / FLANK_WINDOWS
    heights = np.where(within > SPIKE_HEIGHT * (usual + 1), within, 0)
    if not heights.any():
        return np.zeros(len(log_amounts), bool)
    return np.asarray(np.abs(log_amounts - centres[heights.argmax()]) <= RATIO_TOLERANCE)
