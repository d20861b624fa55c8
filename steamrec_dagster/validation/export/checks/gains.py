"""What is new in a log is written like the rest, and is no more than people add."""

import numpy as np

from steamrec_dagster.validation.export.diagnoses import gains as diagnose
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.inflation import HIT_TITLES
from steamrec_dagster.validation.export.measures.new_rows import hours_against_usual, odd_new_titles
from steamrec_dagster.validation.export.measures.statistics import share, widened, without_largest_groups
from steamrec_dagster.validation.finding import Finding, verdict
from steamrec_dagster.validation.registry import NothingToMeasure, only_warns, register_check

MIN_GAINED_GAMES = 100
MAX_FLIPPED_SHARE = 0.05
MAX_ODD_TITLE_SHARE = 0.2
MIN_NEW_PLAYS = 50
MAX_NEW_HOURS_RATIO = 10
MIN_NEWCOMER_HOURS_RATIO = 0.05


@register_check
def modest_libraries(comparison: Comparison, limits: ExportLimits) -> Finding:
    """The libraries of known users have not swollen, a few giveaways and one collector aside."""
    new = comparison.new
    gained = without_largest_groups(without_largest_groups(comparison.gained, new.game, HIT_TITLES), new.user)
    owned = max(comparison.stayed.sum(), 1)
    # Counting the net gain keeps shuffled titles out of it.
    value = (comparison.kept.sum() + gained.sum()) / owned
    limit = max(limits.max_library_growth * comparison.aging, 1 + MIN_GAINED_GAMES / owned)
    summary = f"Known users own {value:,.2f} times as many games (limit {limit:,.2f})."
    finding = verdict(summary, value, limit, blocks=value > limit)
    return finding if finding.passed else diagnose.swollen_libraries(finding, comparison)


@register_check
def reviews_kept(comparison: Comparison) -> Finding:
    """Users have not changed their minds about their games in bulk."""
    if comparison.old.liked.all() and comparison.new.liked.all():
        raise NothingToMeasure("The log has no negative reviews.")
    flipped = comparison.old.liked[comparison.kept] != comparison.new.liked[comparison.kept_at]
    value = share(flipped)
    limit = widened(MAX_FLIPPED_SHARE, len(flipped))
    summary = f"{value:.1%} of owned games changed between liked and not (limit {limit:.1%})."
    finding = verdict(summary, value, limit, blocks=value > limit)
    return finding if finding.passed else diagnose.flipped_reviews(finding, comparison, flipped)


@register_check
def sound_new_titles(comparison: Comparison) -> Finding:
    """Titles that are new to the log are new games: not known ones respelled, nor ids, nor a null."""
    titles = odd_new_titles(comparison)
    odd = titles.respelled | titles.ids | titles.nulls
    value = share(odd, titles.new)
    limit = widened(MAX_ODD_TITLE_SHARE, titles.new.sum())
    summary = (
        f"{odd.sum():,} of {titles.new.sum():,} new titles are known ones respelled, numbers or nulls "
        f"(limit {limit:.0%}, and no null)."
    )
    finding = verdict(summary, value, limit, blocks=value > limit or titles.nulls.any())
    return finding if finding.passed else diagnose.odd_titles(finding, comparison, titles)


@register_check
def ordinary_new_hours(comparison: Comparison) -> Finding:
    """Plays that are new to the log are not far longer than the known plays of the same games."""
    comparison.require_hours()
    groups = [hours_against_usual(comparison, added) for added in (comparison.joined, comparison.gained)]
    groups = [(pairs, ratios) for pairs, ratios in groups if len(pairs) >= MIN_NEW_PLAYS]
    if not groups or len(comparison.old.play_hours) < MIN_NEW_PLAYS:
        raise NothingToMeasure(f"There are fewer than {MIN_NEW_PLAYS} new plays of known games.")
    pairs, ratios = max(groups, key=lambda group: np.median(group[1]))
    value = np.median(ratios)
    limit = MAX_NEW_HOURS_RATIO * comparison.aging
    summary = (
        f"The median of {len(pairs):,} new plays has {value:,.1f} times the usual hours of its game "
        f"(limit {limit:,.0f})."
    )
    finding = verdict(summary, value, limit, blocks=value > limit)
    return finding if finding.passed else diagnose.unusual_new_hours(finding, comparison, pairs, ratios)


@register_check
@only_warns
def newcomers_play(comparison: Comparison) -> Finding:
    """The plays of new users are not far shorter than the known plays of the same games."""
    comparison.require_hours()
    if comparison.new.sessions:
        raise NothingToMeasure("In a log of sessions, every new user starts with one session.")
    pairs, ratios = hours_against_usual(comparison, comparison.joined)
    if len(pairs) < MIN_NEW_PLAYS:
        raise NothingToMeasure(f"New users have fewer than {MIN_NEW_PLAYS} plays of known games.")
    value = np.median(ratios)
    summary = (
        f"The median play of new users has {value:,.2f} times the usual hours of its game "
        f"(at least {MIN_NEWCOMER_HOURS_RATIO})."
    )
    # Accounts that are a day old look the same, so this only warns.
    finding = verdict(summary, value, MIN_NEWCOMER_HOURS_RATIO, warns=value < MIN_NEWCOMER_HOURS_RATIO)
    return finding if finding.passed else diagnose.unusual_new_hours(finding, comparison, pairs, ratios)
