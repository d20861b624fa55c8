"""How the rows that are new to a log compare with the known ones."""

from dataclasses import dataclass

import numpy as np

from steamrec_dagster.sources.values import NO_VALUE
from steamrec_dagster.titles import APP_PREFIX, match_key
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.inflation import HIT_TITLES, MIN_SCATTERED_STEP
from steamrec_dagster.validation.export.measures.statistics import (
    MAJORITY,
    MIN_GROUP_SIZE,
    Mask,
    share,
    without_largest_groups,
)

PRIOR_PLAYS = 5


def hours_against_usual(comparison: Comparison, added: Mask) -> tuple[np.ndarray, np.ndarray]:
    """The plays of known games among these new pairs, and their hours over the usual ones.

    The few titles with most new plays are left out, since a hit or a free weekend has hours of its own.
    """
    old, new = comparison.old, comparison.new
    known = comparison.title_now >= 0
    log_hours = np.log(old.play_hours)
    # The geometric mean of each game, shrunk towards that of all games where it has few players.
    prior = PRIOR_PLAYS * log_hours.sum() / max(len(log_hours), 1)
    sums = np.bincount(old.game[old.played], log_hours, len(old.titles))
    means = (sums + prior) / (old.per_title(old.played) + PRIOR_PLAYS)
    usual = np.zeros(len(new.titles))
    usual[comparison.title_now[known]] = np.exp(means[known])

    plays = added & new.played & (usual > 0)[new.game]
    pairs = np.flatnonzero(without_largest_groups(plays, new.game, HIT_TITLES))
    return pairs, new.hours[pairs] / usual[new.game[pairs]]


def equal_first_plays(comparison: Comparison) -> np.ndarray:
    """The new pairs in which known users have started a long play, if most of those have one length."""
    new = comparison.new
    started = comparison.gained.copy()
    started[comparison.kept_at] = ~comparison.old.played[comparison.kept]
    pairs = np.flatnonzero(started & (new.hours >= MIN_SCATTERED_STEP))
    if not len(pairs):
        return pairs
    # A value that most of them share is their median.
    equal = new.hours[pairs] == np.median(new.hours[pairs])
    return pairs[equal] if share(equal) > MAJORITY else pairs[:0]


@dataclass(frozen=True)
class NewTitles:
    """Masks over the titles of the new log."""

    new: Mask
    respelled: Mask
    ids: Mask
    nulls: Mask


def odd_new_titles(comparison: Comparison) -> NewTitles:
    log = comparison.new
    new = comparison.old.game_ids.get_indexer(log.game_ids) < 0
    by_title = new & ~log.game_ids.str.startswith(APP_PREFIX)
    respelled = by_title.copy()
    if by_title.any():
        known_keys = set(map(match_key, log.titles[~new].tolist()))
        respelled[by_title] = [match_key(title) in known_keys for title in log.titles[by_title].tolist()]
    numeric = np.asarray(log.titles.str.isdigit())
    known_titles_are_words = share(numeric[~new]) < MAJORITY
    is_user = log.user_ids.get_indexer(log.titles) >= 0
    return NewTitles(
        new=new,
        respelled=respelled,
        ids=by_title & (numeric | is_user) & known_titles_are_words,
        nulls=new & log.titles.isin(NO_VALUE) & (log.owners > MIN_GROUP_SIZE),
    )
