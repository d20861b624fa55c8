"""Why hours have fallen, leapt or piled up."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.validation.export.measures.comparison import ROUNDING, Comparison
from steamrec_dagster.validation.export.measures.patterns import Pattern
from steamrec_dagster.validation.export.measures.statistics import MAJORITY, MOST, Mask, largest, share
from steamrec_dagster.validation.finding import Finding

KNOWN_FACTORS = {
    2: "every play was counted twice",
    10: "the decimal point was lost",
    60: "minutes in place of hours",
    100: "the decimal point was lost",
    3600: "seconds in place of hours",
}
"""These only put a name to a ratio. Any other ratio fails just the same."""
SAME_RATIO_WITHIN = 0.15


def fallen_hours(finding: Finding, comparison: Comparison) -> Finding:
    fell = comparison.losses.fell
    before = comparison.old.hours[fell]
    after = comparison.hours_now[fell]
    # Rounding spoils the ratio of a play that has become very short.
    ratios = (after / before)[after >= min(1, after.max())]
    ratio = np.median(ratios)
    rose = comparison.hours_now > comparison.old.hours + ROUNDING
    if share((before - after <= 1) & (after % 1 == 0)) > MOST and after.any():
        cause = "The hours were rounded to whole numbers."
    elif share(after == 0) > MOST:
        cause = "These games now show no play: the plays are missing, or the hours were zeroed."
    elif share(after == np.median(after)) > MOST:
        cause = f"The hours were capped at, or reset to, {np.median(after):,g}."
    elif ratio and share(np.isclose(ratios, ratio, rtol=SAME_RATIO_WITHIN)) > MOST:
        cause = f"The hours were divided by about {1 / ratio:,.3g}: their unit has changed."
    elif rose.sum() > fell.sum() / 2:
        cause = "As many rose as fell: the hours were shuffled against the rows, or are for a recent period."
    else:
        cause = "The hours were reset or cover only a recent period, or this is an older export."
    return _with_cause(finding, comparison, fell, cause)


def hidden_hours(finding: Finding, comparison: Comparison, pattern: Pattern | None) -> Finding:
    who = (
        f"They include {pattern.description}"
        if pattern
        else "They are too many to have hidden their playtime"
    )
    cause = f"{who}, so their plays are missing or their hours were zeroed."
    pairs = comparison.fell & comparison.losses.hiding_users[comparison.old.user]
    return _with_cause(finding, comparison, pairs, cause)


def inflated_hours(finding: Finding, comparison: Comparison, pairs: Mask, kind: str) -> Finding:
    before = comparison.old.hours[pairs]
    after = comparison.hours_now[pairs]
    ratio = float(np.median(after / before))
    if kind == "step":
        cause = f"The same amount, about {np.median(after - before):,.3g} h, was added to each."
    elif share(np.isclose(after / before, ratio, rtol=SAME_RATIO_WITHIN)) > MAJORITY:
        cause = name_ratio(ratio, SAME_RATIO_WITHIN)
    else:
        cause = (
            "Nobody plays so much more: the hours were added up, inflated by idling, or moved to other rows."
        )
    return _with_cause(finding, comparison, pairs, cause)


def piled_hours(finding: Finding, comparison: Comparison, one_value: float | None) -> Finding:
    hours = comparison.hours_now
    piled = hours % 1 == 0 if one_value is None else hours.round(1) == one_value
    if one_value is None:
        cause = "The hours were rounded, or are whole numbers of a smaller unit."
    elif one_value == 0:
        cause = "The hours were divided: their unit has changed."
    elif one_value == 1:
        cause = "Purchase flags were read as an hour of play, or the hours were reset to 1."
    else:
        cause = f"One value, {one_value:,g}, was filled in for the hours."
    return _with_cause(finding, comparison, piled & (hours > 0), cause)


def filled_hours(finding: Finding, comparison: Comparison, pairs: np.ndarray) -> Finding:
    new = comparison.new
    counts = np.bincount(new.game[pairs])
    return replace(
        finding,
        cause=f"They all have {new.hours[pairs[0]]:,g} hours: a default or a bad join has filled that in.",
        advice="Export the real hours of these games, or only their purchases.",
        examples=[f"{new.titles[title]}: {counts[title]:,} plays" for title in largest(counts)],
        signature=comparison.signature(new.user_ids[new.user[pairs]].unique()),
    )


def name_ratio(ratio: float, tolerance: float) -> str:
    for factor, error in KNOWN_FACTORS.items():
        if abs(np.log(ratio / factor)) <= tolerance:
            return f"The values are about {factor:,} times too large: {error}."
    return f"The values were multiplied by about {ratio:,.3g}."


def _with_cause(finding: Finding, comparison: Comparison, pairs: Mask, cause: str) -> Finding:
    old = comparison.old
    changes = np.abs(comparison.hours_now - old.hours)
    counts = old.per_title(pairs)
    return replace(
        finding,
        cause=cause,
        advice="Export lifetime hours, in hours and as precisely as before.",
        examples=[f"{old.titles[title]}: {counts[title]:,} plays" for title in largest(counts)],
        user_examples=[
            f"{old.describe(pair)}: {old.hours[pair]:,.1f} h, now {comparison.hours_now[pair]:,.1f} h"
            for pair in largest(changes, where=pairs)
        ],
        figures={**finding.figures, "hours_ratio": share(comparison.hours_now[pairs], old.hours[pairs])},
        signature=comparison.signature(np.flatnonzero(pairs)),
    )
