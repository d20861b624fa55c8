"""What an export has lost, sorted into what life explains and what it does not.

Real losses are scattered over the users, or fall on dormant accounts, or on pairs that were new and barely
played. The reader accounts for some more: refunds, private profiles and quarantined rows.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import (
    TOLERATED_COUNT,
    Mask,
    largest,
    most_by_chance,
    share,
)

if TYPE_CHECKING:
    from steamrec_dagster.validation.export.measures.comparison import Comparison

REFUND_HOURS = 2
"""Steam refunds a game that was played for less."""
WEEKEND_HOURS = 100
"""From Thursday to Monday, without sleep."""
MAX_LONG_TRIAL_SHARE = 0.01
MAX_LONG_VANISHED_SHARE = 0.0025
"""A title that has lost every owner is given less benefit of the doubt."""
MAX_TRIAL_TITLES = 30
DORMANT_HOURS = 10
NEW_FOR = pd.Timedelta(days=30)
NEW_FOR_EXPORTS = 7


class Losses:
    """Masks over the pairs, the users or the titles of the old log."""

    def __init__(self, comparison: "Comparison") -> None:
        old = comparison.old
        self._old = old
        self._established = _established(old)

        self.gone_users: Mask = comparison.user_now < 0
        self.private_users: Mask = self.gone_users & old.user_ids.isin(comparison.notes.private_users)
        missing = ~comparison.kept & ~self.private_users[old.user] & ~_refunded(comparison)
        quarantined = _quarantined(comparison, missing | comparison.fell)
        missing &= ~quarantined

        vanished = comparison.title_now < 0
        lost = missing & comparison.stayed
        self.singled_out: Mask = self._singled_out(
            lost, comparison.stayed, self._usual_rate(lost, comparison.stayed)
        )
        """Titles that lost far more of their owners than the others did."""
        self.trial_titles: Mask = self._trials(lost, self.singled_out, vanished)
        """Titles whose lost owners had barely played them, as after a free weekend or a wave of refunds."""
        self.trials: Mask = lost & self.trial_titles[old.game]
        self.lost: Mask = lost & ~self.trials
        """The other pairs that remaining users have lost."""
        self.refundable: Mask = (old.hours <= REFUND_HOURS) & ~self._established
        if not old.has_hours:
            self.refundable &= old.first_seen.notna().to_numpy()

        # Whoever owned only titles that the remaining users have lost too went with those titles.
        missing &= ~(vanished & self.singled_out)[old.game] & ~self._visits(missing)
        self.left_users: Mask = self.gone_users & (old.per_user(missing) > 0)
        """Users who are gone for none of the reasons above."""
        self.active_users: Mask = ~_dormant(old) & (self.left_users | ~self.gone_users)
        """Users who are neither dormant nor gone for a known reason."""

        fell = comparison.fell & ~quarantined
        plays_nothing = comparison.new.user_hours[comparison.user_now] == 0
        self.hiding_users: Mask = (old.per_user(fell) > 0) & plays_nothing
        """Steam reports 0 minutes for every game of a user who hides their playtime."""
        self.fell: Mask = fell & ~self.hiding_users[old.user]
        """The other pairs whose hours have fallen."""

    def _visits(self, missing: Mask) -> Mask:
        """The one game of each account that came for a free weekend, and has gone with it."""
        old = self._old
        is_only_game = (old.library_sizes == 1)[old.user]
        gone = missing & is_only_game
        usual_rate = max(self._usual_rate(gone, is_only_game), share(self.gone_users[old.library_sizes > 1]))
        titles = self._trials(
            gone, self._singled_out(gone, is_only_game, usual_rate), np.zeros(len(old.titles), bool)
        )
        return np.asarray(gone & titles[old.game])

    def _usual_rate(self, lost: Mask, among: Mask) -> float:
        """The share that titles lose. The worst are left out, or they would hide behind their own losses."""
        counts = self._old.per_title(lost)
        worst = largest(counts, min(MAX_TRIAL_TITLES, len(counts) // 2))
        return share(np.delete(counts, worst), np.delete(self._old.per_title(among), worst))

    def _singled_out(self, lost: Mask, among: Mask, usual_rate: float) -> Mask:
        counts = self._old.per_title(lost)
        owners = self._old.per_title(among)
        candidates = np.flatnonzero(counts > TOLERATED_COUNT)
        singled_out = np.zeros(len(counts), bool)
        singled_out[candidates] = counts[candidates] > most_by_chance(owners[candidates], usual_rate)
        return singled_out

    def _trials(self, lost: Mask, singled_out: Mask, vanished: Mask) -> Mask:
        old = self._old
        counts = old.per_title(lost)
        no_trial = self._established | (old.hours > WEEKEND_HOURS)
        if not old.has_hours:
            # With neither hours nor dates to go by, it is the paying owners who stay that mark a trial.
            no_trial |= old.first_seen.isna().to_numpy() & vanished[old.game]
        allowed = np.where(vanished, MAX_LONG_VANISHED_SHARE, MAX_LONG_TRIAL_SHARE)
        barely_played = old.per_title(lost & no_trial) <= np.ceil(allowed * counts)
        trials = np.zeros(len(counts), bool)
        trials[largest(counts * (singled_out & barely_played), MAX_TRIAL_TITLES)] = True
        return trials


def _established(log: Snapshot) -> Mask:
    """Pairs that are known not to be new. The undated ones of a first export are, some exports later."""
    first_seen = log.first_seen
    established = first_seen < first_seen.max() - NEW_FOR
    if first_seen.hasnans and first_seen.nunique() > NEW_FOR_EXPORTS:
        established |= first_seen.isna()
    return np.asarray(established)


def _dormant(log: Snapshot) -> Mask:
    """Users who hardly played, or who were last active before most others."""
    dormant = log.user_hours <= DORMANT_HOURS if log.has_hours else log.library_sizes == 1
    if log.activity is not None:
        last_active = log.activity.groupby(log.user).max()
        dormant |= (last_active < last_active.median()).to_numpy()
    return np.asarray(dormant)


def _refunded(comparison: "Comparison") -> Mask:
    old = comparison.old
    refunds = comparison.notes.refunded
    refunded = np.zeros(len(old.user), bool)
    if refunds is not None and len(refunds):
        missing = np.flatnonzero(~comparison.kept)
        pairs = pd.MultiIndex.from_arrays([old.user_ids[old.user[missing]], old.game_ids[old.game[missing]]])
        refunded[missing] = pairs.isin(
            pd.MultiIndex.from_frame(refunds[["user_id", "game_id"]].astype("str"))
        )
    return refunded


def _quarantined(comparison: "Comparison", affected: Mask) -> Mask:
    """The affected pairs that quarantined rows account for, at one row for each."""
    old = comparison.old
    ids = pd.Index(list(comparison.notes.quarantined_users), dtype="str")
    users = old.user_ids.get_indexer(ids)
    rows = np.bincount(users[users >= 0], minlength=len(old.user_ids))
    explained = affected & (old.per_user(affected) <= rows)[old.user]

    # A row whose user could not be read may have been anyone's. Some users may have left besides.
    anonymous_rows = ((users < 0) & (comparison.new.user_ids.get_indexer(ids) < 0)).sum()
    for rest in (affected & ~explained, affected & ~explained & comparison.stayed):
        if rest.sum() <= anonymous_rows:
            return np.asarray(explained | rest)
    return np.asarray(explained)
