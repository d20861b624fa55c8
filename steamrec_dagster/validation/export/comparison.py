"""The old and the new interactions lined up, once, for every check that compares them."""

import numpy as np

from steamrec_dagster.validation.export.snapshot import Mask, Snapshot
from steamrec_dagster.validation.export.statistics import MIN_GROUP_SIZE, largest


class Comparison:
    """How the new log differs from the last accepted one.

    Losses are masks over the old log; gains are masks over the new.
    """

    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self.old, self.new = old, new
        self.user_now = new.user_ids.get_indexer(old.user_ids)
        self.title_now = new.game_ids.get_indexer(old.game_ids)
        """For each old id and title, its position in the new log, or -1."""
        user, game = self.user_now[old.user], self.title_now[old.game]
        # `to_interactions` sorts by user and game, so the new keys are in order.
        keys = new.user.astype(np.int64) * len(new.titles) + new.game
        wanted = user * len(new.titles) + game
        found = np.searchsorted(keys, wanted)
        self.stayed: Mask = user >= 0
        """Old pairs whose user is still there."""
        self.kept: Mask = self.stayed & (game >= 0) & (np.append(keys, -1)[found] == wanted)
        self.lost: Mask = self.stayed & ~self.kept
        self.kept_at = found[self.kept]
        """Where in the new log the kept pairs are."""
        self.before, self.after = old.hours[self.kept], new.hours[self.kept_at]
        """The hours of the kept pairs."""

        self.new_users = _all_but(self.user_now[self.user_now >= 0], len(new.user_ids))
        self.joined: Mask = self.new_users[new.user]
        """New pairs of new users."""
        self.gained: Mask = _all_but(self.kept_at, len(keys)) & ~self.joined
        """New pairs of known users."""

    def widespread_in_title(self, kept: Mask) -> Mask:
        """Of these kept pairs, those that are over ten in a title, and most of its plays of 1 h or more."""
        games, titles = self.new.game[self.kept_at], len(self.new.titles)
        judged = self.before >= 1
        hit, plays = (np.bincount(games[each], minlength=titles) for each in (kept & judged, judged))
        return np.asarray(kept & ((hit > MIN_GROUP_SIZE) & (hit > plays / 2))[games])

    def hours_examples(self, kept: Mask) -> list[str]:
        """The largest changes among these of the kept pairs."""
        return [
            f"{self.new.describe(self.kept_at[i])}: {self.before[i]:,.1f} h, now {self.after[i]:,.1f} h"
            for i in largest(np.abs(self.after - self.before) * kept)
        ]


def _all_but(positions: np.ndarray, size: int) -> Mask:
    mask = np.ones(size, bool)
    mask[positions] = False
    return mask
