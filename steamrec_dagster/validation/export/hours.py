"""Lifetime hours only grow, by modest amounts, and keep their unit and their precision."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.snapshot import Mask
from steamrec_dagster.validation.export.statistics import (
    MIN_GROUP_SIZE,
    MIN_PLAYS_TO_JUDGE,
    TOLERATED_COUNT,
    largest,
    share,
)
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check

ROUNDING = 0.051
"""Whole minutes that are saved again as tenths of an hour move by this much."""
FACTORS = {
    60: "minutes in place of hours",
    3600: "seconds in place of hours",
    10: "the decimal point was lost",
    100: "the decimal point was lost",
    2: "every play was counted twice",
}
MAX_PILE_UP = 0.2
FIX_THE_COLUMN = "Export lifetime hours, in hours and as precisely as before."


@register_check
def hours_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Lifetime hours have not fallen."""
    before, after = comparison.before, comparison.after
    fell = after < before - ROUNDING
    # A cap touches few plays, but takes many hours.
    plays, hours = share(fell, before > 0), share(np.sort((before - after)[fell])[:-TOLERATED_COUNT], before)
    value, in_titles = max(plays, hours), comparison.widespread_in_title(fell)
    finding = Finding(
        name="hours_kept",
        passed=(value <= limits.max_fallen_share or int(fell.sum()) <= TOLERATED_COUNT)
        and not in_titles.any(),
        severity="ERROR",
        summary=f"Hours fell in {fell.sum():,} plays ({plays:.1%}), by {hours:.1%} of all hours with the "
        f"{TOLERATED_COUNT} largest falls aside (limit {limits.max_fallen_share:.1%} of either, "
        "or most plays of one title).",
        value=value,
        limit=limits.max_fallen_share,
    )
    if finding.passed:
        return finding
    fell = fell if value > limits.max_fallen_share else in_titles
    return replace(
        finding,
        cause=_why_fallen(comparison, fell),
        examples=comparison.hours_examples(fell),
        advice=FIX_THE_COLUMN,
    )


@register_check
def modest_hours(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Hours have grown as play makes them grow: not all at once, and not by a change of unit."""
    before, after = comparison.before, comparison.after
    # One evening can multiply a play of minutes, so those say nothing about growth.
    ratio = np.divide(after, before, out=np.zeros(len(before)), where=before >= 1)
    settled = before >= 5
    growth = float(np.median(ratio[settled])) if settled.sum() > MIN_GROUP_SIZE else 1.0
    leapt = (after > 20 * before) & (after > before + 200)
    leapt[ratio > 9] |= np.isin(ratio[ratio > 9].round(1), list(FACTORS))
    leaps = share(leapt, before > 0)
    too_many_leaps = (
        leaps > limits.max_leap_share and leapt.sum() > TOLERATED_COUNT
    ) or comparison.widespread_in_title(leapt).any()
    finding = Finding(
        name="modest_hours",
        passed=growth <= limits.max_hours_growth and not too_many_leaps,
        severity="ERROR",
        summary=f"The median play has {growth:,.2f} times its hours (limit {limits.max_hours_growth:g}), "
        f"and {leaps:.1%} of plays leapt (limit {limits.max_leap_share:.1%}, or most plays of one title).",
        value=growth,
        limit=limits.max_hours_growth,
        figures={"leap_share": leaps},
    )
    if finding.passed:
        return finding
    grown = settled if growth > limits.max_hours_growth else leapt
    cause = unit_error(ratio[grown], within=1.15) or (
        "Nobody plays so much more: the hours were added up, inflated by idling, or moved to other rows."
    )
    return replace(finding, cause=cause, examples=comparison.hours_examples(grown), advice=FIX_THE_COLUMN)


@register_check
def precise_hours(comparison: Comparison) -> Finding:
    """Plays have not piled up on whole hours, or on any one value."""
    rise = comparison.new.hours_histogram - comparison.old.hours_histogram
    spike = int(rise.argmax())
    whole = float(rise[10::10].sum())
    value = max(whole, float(rise[spike]))
    plays = min(len(comparison.old.play_hours), len(comparison.new.play_hours))
    one_value = rise[spike] > 0.8 * whole
    where = "whole hours" if not one_value else f"exactly {spike / 10:,g} h" if spike else "under 0.05 h"
    finding = Finding(
        name="precise_hours",
        passed=value <= MAX_PILE_UP or plays < MIN_PLAYS_TO_JUDGE,
        severity="ERROR",
        summary=f"{value:.1%} of plays have moved onto {where} (limit {MAX_PILE_UP:.0%}).",
        value=value,
        limit=MAX_PILE_UP,
    )
    if finding.passed:
        return finding
    if not one_value:
        cause = "The hours were rounded, or are whole numbers of a smaller unit."
    elif spike == 0:
        cause = "The hours were divided: their unit has changed."
    elif spike == 10:
        cause = "Purchase flags were read as an hour of play, or the hours were reset to 1."
    else:
        cause = "One value was filled in for the hours, or identical accounts were added."
    new = comparison.new
    piled = np.isclose(new.hours, spike / 10, atol=ROUNDING) if one_value else new.hours % 1 == 0
    examples = [f"{new.describe(pair)}: {new.hours[pair]:,.1f} h" for pair in largest(piled & new.played)]
    return replace(finding, cause=cause, examples=examples, advice=FIX_THE_COLUMN)


def unit_error(ratios: np.ndarray, within: float) -> str | None:
    """The first well-known error that would explain most of these ratios."""
    for factor, error in FACTORS.items():
        if share((factor / within <= ratios) & (ratios <= factor * within)) > 0.5:
            return f"The values are about {factor:,} times too large: {error}."
    return None


def _why_fallen(comparison: Comparison, fell: Mask) -> str:
    before, after = comparison.before[fell], comparison.after[fell]
    low, ratio, high = np.quantile(after / before, [0.25, 0.5, 0.75])
    commonest = np.median(after)
    if share(before - after <= 1) > 0.9 and share(after % 1 == 0) > 0.9:
        return "The hours were rounded to whole numbers."
    if share(after == 0) > 0.9:
        return "These games now show no play: the plays are missing or quarantined, or the hours were zeroed."
    if share(after == commonest) > 0.9:
        return f"The hours were capped at, or reset to, {commonest:,g}."
    if high < 1.2 * low and ratio < 0.6:
        return f"The hours were divided by about {1 / ratio:,.0f}: their unit has changed."
    if (comparison.after > comparison.before + ROUNDING).sum() > fell.sum() / 2:
        return "As many rose as fell: the hours were shuffled against the rows, or are for a recent period."
    return "The hours were reset or cover only a recent period, or this is an older export."
