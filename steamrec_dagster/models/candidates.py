"""Which games may go on a list, and on whose."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.titles import is_number, split_number, words

STANDALONE = -1
MIN_OWNERS = 5  # With fewer, owning two titles together says nothing about them.
MODE_SHARE = 0.98  # Two titles that have this share of their owners in common are sold as one.
MAX_ADD_ON_SHARE = 0.75  # A title that more of a game's owners have is a bundle mate, which may stand alone.


@dataclass(frozen=True)
class CandidateFilter:
    listable: np.ndarray  # (games,) someone plays it, and it is a game
    series: np.ndarray  # (games,) a number that the titles of one series share
    edition: np.ndarray  # (games,) a number that the editions of one game share
    supersedes: sparse.csr_array  # (games, games) row g marks g, its other editions and its earlier seasons
    requires: np.ndarray  # (games,) the game that a mod or an add-on needs, or `STANDALONE`

    @classmethod
    def fit(cls, interactions: InteractionMatrix, games: pd.DataFrame, add_ons: sparse.csr_array) -> Self:
        """`games` has one row for each column of `interactions`."""
        # A beta that comes with another game is its test build. One that stands alone is a game.
        comes_with_another = add_ons.sum(axis=0) > 1
        is_test_build = games["key"].str.endswith("beta").to_numpy() & comes_with_another
        listable = (interactions.players > 0) & games["is_game"].to_numpy() & ~is_test_build

        requires = np.full(len(games), STANDALONE)
        owners = interactions.owners
        for game, base, subtitle in _subtitled(games):
            comes_with_base = owners[game] >= MIN_OWNERS and add_ons[base, game]
            is_same_product = comes_with_base and MODE_SHARE <= owners[game] / owners[base] <= 1 / MODE_SHARE
            if is_same_product and listable[base]:
                listable[game] = False  # Such as `- Multiplayer`: the game itself stands for it.
            elif "mod" in subtitle or (comes_with_base and owners[game] < MAX_ADD_ON_SHARE * owners[base]):
                requires[game] = base
        return cls(
            listable, games["series"].to_numpy(), games["edition"].to_numpy(), _supersedes(games), requires
        )

    def with_catalog(self, games: pd.DataFrame) -> Self:
        """For the whole games table. Titles alone decide for the games that nobody owns."""
        logged = len(self.listable)
        listable = np.concatenate([self.listable, games["is_game"].to_numpy()[logged:]])
        requires = np.pad(self.requires, (0, len(games) - logged), constant_values=STANDALONE)
        for game, base, subtitle in _subtitled(games):
            if "mod" in subtitle:
                requires[game] = base
        series = games["series"].to_numpy()
        return type(self)(listable, series, games["edition"].to_numpy(), _supersedes(games), requires)

    @cached_property
    def games(self) -> np.ndarray:
        """The numbers of the listable games."""
        return np.flatnonzero(self.listable)

    def narrowed(self, allowed: np.ndarray) -> Self:
        """Only the games that `allowed` marks. It may go on to games that only the catalogue knows."""
        return replace(self, listable=self.listable & allowed[: len(self.listable)])

    def ruled_out(self, owned: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """What these (users, games) libraries keep off their lists: users, and positions in `games`."""
        superseded = (owned @ self.supersedes)[:, self.games].tocoo()
        required = self.requires[self.games]
        add_ons = np.flatnonzero(required != STANDALONE)
        users, lacking = np.nonzero(owned[:, required[add_ons]].toarray() == 0)
        return np.concatenate([superseded.row, users]), np.concatenate([superseded.col, add_ons[lacking]])

    def without_ownership_rules(self) -> Self:
        """A library then keeps only its own games off the list."""
        only_itself = sparse.eye_array(len(self.listable), dtype=np.float32, format="csr")
        return replace(self, supersedes=only_itself, requires=np.full_like(self.requires, STANDALONE))

    def state_dict(self) -> StateDict:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        return cls(**{field.name: state[field.name] for field in fields(cls)})


def _subtitled(games: pd.DataFrame) -> list[tuple[int, int, list[str]]]:
    """Each game whose title starts with another's: its number, the longest such other, and the further words.

    A sequel is not subtitled: `Portal 2` is no part of `Portal`.
    """
    keys = games["key"].tolist()
    titles = games["title"].tolist()
    found = []
    prefixes: list[int] = []  # In sorted order, a key follows all the keys that it starts with.
    for game in sorted(range(len(keys)), key=keys.__getitem__):
        while prefixes and not keys[game].startswith(keys[prefixes[-1]]):
            prefixes.pop()
        if prefixes:
            base = prefixes[-1]
            base_words = words(titles[base])
            game_words = words(titles[game])
            subtitle = game_words[len(base_words) :]
            if subtitle and game_words == base_words + subtitle and not is_number(subtitle[0]):
                found.append((game, base, subtitle))
        prefixes.append(game)
    return found


def _supersedes(games: pd.DataFrame) -> sparse.csr_array:
    editions = pd.DataFrame({"game": np.arange(len(games)), "edition": games["edition"].to_numpy()})
    same_game = editions.merge(editions, on="edition", suffixes=("", "_other"))
    seasons = _seasons(games)
    same_series = seasons.merge(seasons, on="stem", suffixes=("", "_other"))
    older = same_series[same_series["season_other"] < same_series["season"]]
    pairs = pd.concat([same_game, older])[["game", "game_other"]].to_numpy(np.int32)
    return sparse.csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape=(len(games), len(games)))


def _seasons(games: pd.DataFrame) -> pd.DataFrame:
    """`game`, `stem` and `season` of the annual games: those of a series in which every number is a year."""
    titles = games["title"].reset_index(drop=True)
    numbered = titles[titles.str.contains("[0-9]")].map(split_number).dropna()
    seasons = pd.DataFrame(numbered.tolist(), numbered.index, ["stem", "season"]).reset_index(names="game")
    counts_up = seasons.loc[seasons["season"].isna(), "stem"]
    return seasons[~seasons["stem"].isin(counts_up)]
