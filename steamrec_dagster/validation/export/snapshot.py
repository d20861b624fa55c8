"""An interactions table as arrays, so that no check has to group by strings."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

HISTOGRAM_BINS = 200_001


class Snapshot:
    """`user`, `game`, `hours`, `bought` and `liked` have one entry per pair.

    `user` is a position in `user_ids` and `library_sizes`; `game` is a position in `titles` and `owners`.
    """

    def __init__(self, pairs: pd.DataFrame) -> None:
        self.user, self.user_ids, self.library_sizes = _coded(pairs["user_id"])
        self.game, self.game_ids, self.owners = _coded(pairs["game_id"])
        any_pair = np.zeros(len(self.game_ids), int)
        any_pair[self.game] = np.arange(len(pairs))
        self.titles = pd.Index(pairs["game"].iloc[any_pair].astype("str"))
        self.hours: np.ndarray = pairs["hours"].to_numpy()
        self.bought: Mask = pairs["bought"].to_numpy()
        self.liked: Mask = pairs["liked"].to_numpy()
        self.played: Mask = self.hours > 0
        self.play_hours: np.ndarray = self.hours[self.played]

    def per_user(self, pairs: Mask) -> np.ndarray:
        return np.bincount(self.user[pairs], minlength=len(self.user_ids))

    def per_title(self, pairs: Mask) -> np.ndarray:
        return np.bincount(self.game[pairs], minlength=len(self.titles))

    def describe(self, pair: int) -> str:
        return f"user {self.user_ids[self.user[pair]]}, {self.titles[self.game[pair]]}"

    @cached_property
    def library_hashes(self) -> np.ndarray:
        """A hash for each user, equal where two users own the same titles, in this log or another."""
        hashes = np.zeros(len(self.user_ids), np.uint64)
        np.add.at(hashes, self.user, pd.util.hash_array(self.game_ids.to_numpy())[self.game])
        return hashes

    @cached_property
    def hours_histogram(self) -> np.ndarray:
        """The share of plays at each tenth of an hour, up to 20,000 hours."""
        bins = np.minimum(self.play_hours * 10, HISTOGRAM_BINS - 1).round().astype(np.int32)
        return np.bincount(bins, minlength=HISTOGRAM_BINS) / max(len(bins), 1)


def _coded(column: pd.Series) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    values = pd.Categorical(column)
    counts = np.bincount(values.codes, minlength=len(values.categories))
    if not counts.all():
        values, counts = values.remove_unused_categories(), counts[counts > 0]
    return values.codes, values.categories.astype("str"), counts
