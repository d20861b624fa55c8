"""Lifetime hours only grow, as play makes them grow, and keep their precision."""

import numpy as np

from steamrec_dagster.validation.export.diagnoses import hours as diagnose
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.inflation import (
    HIT_TITLES,
    NEARLY_ALL,
    RATIO_TOLERANCE,
    SETTLED_HOURS,
    measure_inflation,
)
from steamrec_dagster.validation.export.measures.new_rows import equal_first_plays
from steamrec_dagster.validation.export.measures.patterns import find_pattern
from steamrec_dagster.validation.export.measures.precision import measure_pile_up
from steamrec_dagster.validation.export.measures.statistics import (
    MAJORITY,
    MIN_GROUP_SIZE,
    share,
    sum_without_largest,
    widened,
    without_largest_groups,
)
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import NothingToMeasure, register_check

NOTABLE_RATIO = 1.05
MAX_PILE_UP = 0.2
MIN_PLAYS_FOR_PILE_UP = 100


@register_check
def hours_kept(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Lifetime hours have not fallen, except for a few scattered users who now hide their playtime."""
    comparison.require_hours()
    old, losses = comparison.old, comparison.losses
    plays = comparison.kept & old.played
    fell = without_largest_groups(losses.fell, old.user)
    # A cap touches few plays, but takes many hours.
    fallen_hours = sum_without_largest((old.hours - comparison.hours_now)[fell])
    value = max(share(fell, plays), fallen_hours / max(old.hours[plays].sum(), 1))
    limit = widened(limits.max_fallen_share, plays.sum())
    title_falls = old.per_title(losses.fell)
    judged = old.per_title(plays & ~losses.hiding_users[old.user])
    fallen_titles = (title_falls > MIN_GROUP_SIZE) & (title_falls > MAJORITY * judged)

    players = old.per_user(plays) > 0
    hiding = share(losses.hiding_users, players)
    hiding_limit = widened(limits.hiding_limit, players.sum())
    pattern = None if limits.covers_fallen(hiding) else find_pattern(old, losses.hiding_users, players)

    in_all = f"Hours fell in {value:.1%} of plays or of all hours (limit {limit:.1%})."
    if value > limit:
        return diagnose.fallen_hours(verdict(in_all, value, limit, blocks=True), comparison)
    if fallen_titles.any():
        summary = f"Titles in which most plays have fallen: {fallen_titles.sum():,} (limit 0). {in_all}"
        return diagnose.fallen_hours(verdict(summary, value, limit, blocks=True), comparison)
    if pattern and hiding <= hiding_limit:
        hiding_limit = 0
    hidden = f"{hiding:.1%} of players now show no playtime at all (limit {hiding_limit:.1%})."
    if hiding > hiding_limit:
        return diagnose.hidden_hours(verdict(hidden, hiding, hiding_limit, blocks=True), comparison, pattern)
    return verdict(f"{in_all} {hidden}", value, limit)


@register_check
def modest_hours(comparison: Comparison, limits: ExportLimits) -> Finding:
    """Hours have grown by uneven amounts, as in play, and not by one ratio or one step."""
    comparison.require_hours()
    old = comparison.old
    inflations = measure_inflation(comparison)
    excessive = [
        each
        for each in inflations
        if each.whole_titles or each.share > widened(limits.max_leap_share, each.judged)
    ]
    worst = excessive[0] if excessive else max(inflations, key=lambda each: each.share)

    settled = without_largest_groups(comparison.kept & (old.hours >= SETTLED_HOURS), old.game, HIT_TITLES)
    ratios = comparison.hours_now[settled] / old.hours[settled]
    growth = float(np.median(ratios)) if len(ratios) > MIN_GROUP_SIZE else 1.0
    growth_limit = limits.max_hours_growth * comparison.aging

    median = f"The median play has {growth:,.2f} times its hours (limit {growth_limit:,.1f})."
    inflated = (
        f"{worst.share:.1%} of plays leapt, or grew by one ratio or one step "
        f"(limit {widened(limits.max_leap_share, worst.judged):.1%})."
    )
    if worst.whole_titles:
        inflated = f"Titles whose plays all grew alike: {worst.whole_titles:,} (limit 0). {inflated}"
    summary = f"{inflated} {median}" if excessive else f"{median} {inflated}"
    blocks = bool(excessive) or growth > growth_limit
    # A ratio that is too small to harm the lists is still no play, if nearly all plays have it.
    is_uniform = share(np.isclose(ratios, growth, rtol=RATIO_TOLERANCE / 2)) > NEARLY_ALL
    warns = is_uniform and growth > NOTABLE_RATIO * comparison.aging
    finding = verdict(
        summary, growth, growth_limit, blocks=blocks, warns=warns, figures={"leap_share": worst.share}
    )
    if finding.passed:
        return finding
    if excessive:
        return diagnose.inflated_hours(finding, comparison, worst.pairs, worst.kind)
    return diagnose.inflated_hours(finding, comparison, settled, "leap")


@register_check
def precise_hours(comparison: Comparison, limits: ExportLimits) -> Finding:
    """The plays of known games have not piled up on whole hours, or on any one value."""
    comparison.require_hours()
    before = comparison.old.hours[comparison.kept & comparison.old.played]
    after = comparison.hours_now[comparison.hours_now > 0]
    if min(len(before), len(after)) < MIN_PLAYS_FOR_PILE_UP:
        raise NothingToMeasure(f"The two logs share fewer than {MIN_PLAYS_FOR_PILE_UP} plays.")

    filled = equal_first_plays(comparison)
    filled_share = len(filled) / len(before)
    if filled_share > (limit := widened(limits.max_leap_share, len(before))):
        summary = (
            f"{len(filled):,} long plays are new and equally long, which is {filled_share:.1%} of the known "
            f"plays (limit {limit:.1%})."
        )
        return diagnose.filled_hours(verdict(summary, filled_share, limit, blocks=True), comparison, filled)

    pile = measure_pile_up(before, after)
    where = "whole hours" if pile.hours is None else "one value"
    summary = f"{pile.share:.1%} of plays have moved onto {where} (limit {MAX_PILE_UP:.0%})."
    finding = verdict(summary, pile.share, MAX_PILE_UP, blocks=pile.share > MAX_PILE_UP)
    return finding if finding.passed else diagnose.piled_hours(finding, comparison, pile.hours)
