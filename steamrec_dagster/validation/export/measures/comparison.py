"""The old and the new interactions lined up, once, for every check that compares them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.losses import Losses
from steamrec_dagster.validation.export.measures.renames import find_renames
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import Mask
from steamrec_dagster.validation.registry import NothingToMeasure

ROUNDING = 0.051
"""Whole minutes that are saved again as tenths of an hour move by this much."""
SKETCH_BUCKETS = 256
UNDATED_SESSIONS_AGING = 30
"""Sessions without dates may be a month's after a day's."""


@dataclass(frozen=True)
class SourceNotes:
    """What the reader knows about an export that its interactions do not show."""

    private_users: Sequence[str] = ()
    refunded: pd.DataFrame | None = None
    """The `user_id` and `game_id` of each pair that a refund ended."""
    quarantined_users: Sequence[str] = ()
    """The user id of each quarantined row, as far as it could be read."""
    torn: bool = False
    """Whether a file bears the marks of a failed write."""


class Comparison:
    """How a new log differs from an old one. A title that only changed its name is the same title.

    What was kept or lost is a mask over the old pairs, and what was added is a mask over the new pairs.
    """

    def __init__(self, old: Snapshot, new: Snapshot, notes: SourceNotes) -> None:
        self.old = old
        self.new = new
        self.notes = notes

        # For each old user and title, its position in the new log, or -1.
        self.user_now = new.user_ids.get_indexer(old.user_ids)
        self.title_now = new.game_ids.get_indexer(old.game_ids)
        self.renames = find_renames(old, new, self.user_now, self.title_now)
        self.title_now[list(self.renames)] = list(self.renames.values())

        self.stayed: Mask = (self.user_now >= 0)[old.user]
        """Old pairs whose user is still there."""
        pair_now = self._find_pairs()
        self.kept: Mask = pair_now >= 0
        self.kept_at = pair_now[self.kept]
        """Where the kept pairs are in the new log."""
        self.hours_now = np.zeros(len(old.hours))
        """For each old pair, its hours in the new log."""
        self.hours_now[self.kept] = new.hours[self.kept_at]
        self.fell: Mask = self.kept & (self.hours_now < old.hours - ROUNDING) & new.has_hours

        self.new_users = _all_but(self.user_now[self.user_now >= 0], len(new.user_ids))
        self.joined: Mask = self.new_users[new.user]
        """The pairs of new users."""
        self.gained: Mask = _all_but(self.kept_at, len(new.user)) & ~self.joined
        """The new pairs of known users."""

    def require_hours(self) -> None:
        self.new.require_hours()
        if not self.old.has_hours:
            raise NothingToMeasure("The earlier log has no hours.")

    @cached_property
    def losses(self) -> Losses:
        return Losses(self)

    @property
    def aging(self) -> float:
        """How many times as long the log now runs. On its second day, a log of sessions may well double."""
        if self.old.days_covered and self.new.days_covered:
            return max(self.new.days_covered / self.old.days_covered, 1)
        return UNDATED_SESSIONS_AGING if self.new.sessions else 1

    def signature(self, records: np.ndarray | pd.Index) -> list[int]:
        """A count sketch of a set of ids or positions, salted so that it differs against another old log."""
        salt = np.uint64(len(self.old.user) + round(self.old.hours.sum() / ROUNDING))
        hashes = pd.util.hash_array(pd.util.hash_array(np.asarray(records)) + salt)
        buckets, is_positive = np.divmod((hashes % (2 * SKETCH_BUCKETS)).astype(int), 2)
        sketch = np.bincount(buckets, 2 * is_positive - 1, SKETCH_BUCKETS)
        return [int(count) for count in sketch]

    def _find_pairs(self) -> np.ndarray:
        """For each old pair, its position in the new log, or -1."""
        n_titles = len(self.new.titles)
        # Interactions are sorted by user and game, so these keys are in order.
        keys = self.new.user.astype(np.int64) * n_titles + self.new.game
        wanted = (self.user_now * n_titles)[self.old.user] + self.title_now[self.old.game]
        positions = np.searchsorted(keys, wanted)
        found = keys.take(positions, mode="clip") == wanted
        positions[~(found & self.stayed & (self.title_now >= 0)[self.old.game])] = -1
        return np.asarray(positions)


def _all_but(positions: np.ndarray, size: int) -> Mask:
    mask = np.ones(size, bool)
    mask[positions] = False
    return mask
