"""What an export has lost, sorted into what life explains and what it does not.

Real losses are scattered over the users, or fall on dormant accounts, or on pairs that were new and barely
played. The reader accounts for some more: refunds, private profiles and quarantined rows.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import (
    Mask,
    share,
)
from steamrec_dagster.validation.export.measures.titles import established_pairs, outlying_titles, trial_pairs

if TYPE_CHECKING:
    from steamrec_dagster.validation.export.measures.comparison import Comparison

REFUND_HOURS = 2
"""Steam refunds a game that was played for less."""
DORMANT_HOURS = 10


class Losses:
    """Masks over the pairs of the old log, or over its users or titles where the name says so."""

    def __init__(self, comparison: "Comparison") -> None:
        old = comparison.old
        established = established_pairs(old)
        vanished_titles = comparison.title_now < 0
        self.gone_users: Mask = comparison.user_now < 0
        self.private_users: Mask = self.gone_users & old.user_ids.isin(comparison.notes.private_users)

        # What the reader accounts for.
        reported = self.private_users[old.user] | _refunded(comparison)
        quarantined = _quarantined(comparison, (~comparison.kept & ~reported) | comparison.fell)
        unreported = ~(comparison.kept | reported | quarantined)

        # What the remaining users have lost.
        from_libraries = unreported & comparison.stayed
        self.outlying_titles = outlying_titles(old, from_libraries, comparison.stayed)
        self.trials = trial_pairs(old, from_libraries, self.outlying_titles, established, vanished_titles)
        self.lost: Mask = from_libraries & ~self.trials
        self.refundable: Mask = (old.hours <= REFUND_HOURS) & ~established
        if not old.has_hours:
            self.refundable &= old.first_seen.notna().to_numpy()

        # Who has left. An account goes with its games if they were a trial, or have gone for everybody.
        with_title = (vanished_titles & self.outlying_titles)[old.game]
        with_trial = _trial_accounts(old, unreported, self.gone_users, established)
        self.left_users: Mask = self.gone_users & (old.per_user(unreported & ~with_title & ~with_trial) > 0)
        self.active_users: Mask = ~_dormant(old) & (self.left_users | ~self.gone_users)
        """Users who are neither dormant nor gone for a known reason."""

        # Whose hours have fallen. Steam reports 0 minutes for every game of a user who hides their playtime.
        fell = comparison.fell & ~quarantined
        plays_nothing = comparison.new.user_hours[comparison.user_now] == 0
        self.hiding_users: Mask = (old.per_user(fell) > 0) & plays_nothing
        self.fell: Mask = fell & ~self.hiding_users[old.user]


def _trial_accounts(log: Snapshot, lost: Mask, gone_users: Mask, established: Mask) -> Mask:
    """The one game of each account that came for a free weekend, and has gone with it."""
    is_only_game = (log.library_sizes == 1)[log.user]
    lost = lost & is_only_game
    others_gone = share(gone_users[log.library_sizes > 1])
    outlying = outlying_titles(log, lost, is_only_game, least_usual_rate=others_gone)
    return trial_pairs(log, lost, outlying, established, vanished=np.zeros(len(log.titles), bool))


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
