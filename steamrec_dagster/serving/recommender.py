"""The live version of a store. Reading its published lists needs no PyTorch."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import versions, weights
from steamrec_dagster.store.lists import TEXT_COLUMNS, of_users
from steamrec_dagster.store.root import Store, open_store

if TYPE_CHECKING:
    from steamrec_dagster.data.matrix import InteractionMatrix
    from steamrec_dagster.serving.scorer import Scorer

Games = Iterable[str] | Mapping[str, float] | pd.DataFrame


def load(store: str | Path | None = None) -> "Recommender":
    """The live version of `store` (by default `STEAMREC_STORE`), read whole: later runs do not change it."""
    return Recommender(open_store(load_settings()) if store is None else Store(store)).preload()


class Recommender:
    """Reads each part of the version when it is first needed. `load` reads them all at once."""

    def __init__(self, store: Store) -> None:
        version = versions.live(store)
        if version is None:
            raise SteamrecError(f"Nothing is published in {store} yet. Use `steamrec run` first.")
        self.version, self._store = version, store
        self._lists: pa.Table | None = None

    def preload(self) -> "Recommender":
        self._lists = versions.read_lists(self._store, self.version)
        _ = self._interactions
        self.recommend(games=self._titles.names[:1])
        return self

    def recommend(
        self,
        users: str | int | Iterable[str | int] | None = None,
        *,
        games: Games | None = None,
        k: int | None = None,
        unplayed: bool = False,
    ) -> pd.DataFrame:
        """Lists for `users` of the log, or one list for someone who likes `games`.

        `games` are titles, titles with hours, or a frame with `game` or `app_id` and perhaps `hours`. A title
        that is not known raises; rows of a frame are skipped with a warning, since real libraries hold such.
        With `unplayed`, the list is of catalogue games that nobody in the log has played.

        Columns: `user_id` (for users), `game`, `rank`, `score`, `reason_1`, `reason_2` and `basis`, which is
        `personal`, `content`, or `popular` when there was nothing to go on.
        """
        k = self.version.settings["top_k"] if k is None else _positive(k)
        if users is None:
            return self._scorer.recommend(
                *self._library(() if games is None else games), k, unplayed=unplayed
            )
        if games is not None:
            raise SteamrecError("Give users or games, not both.")
        ids = list(dict.fromkeys(map(str, _several(users))))
        return (
            self._published(ids, k)
            if k <= self.version.settings["top_k"] and not unplayed
            else self._fresh(ids, k, unplayed)
        )

    def similar(self, title: str, k: int = 10) -> pd.DataFrame:
        """`game`, `rank`, `score` and `basis`: `players` if from the learned weights, else `content`."""
        return self._scorer.similar(self._titles.find_all([title])[0], _positive(k))

    def everyone(self) -> pd.DataFrame:
        """All published lists, with categorical columns."""
        table = versions.read_lists(self._store, self.version) if self._lists is None else self._lists
        return pd.DataFrame(table.to_pandas())

    def _published(self, ids: list[str], k: int) -> pd.DataFrame:
        if self._lists is None:
            table = versions.read_lists(self._store, self.version, ids)
        else:
            table = self._lists.filter(of_users(ids))
        lists: pd.DataFrame = table.to_pandas().astype(dict.fromkeys(TEXT_COLUMNS, "str"))
        if lists["user_id"].nunique() < len(ids):
            self._numbers(ids)  # Someone who owns every game is known, and has no list.
        order = np.argsort(pd.Index(ids).get_indexer(pd.Index(lists["user_id"])), kind="stable")
        return lists.iloc[order].query("rank <= @k").reset_index(drop=True).assign(basis="personal")

    def _fresh(self, ids: list[str], k: int, unplayed: bool) -> pd.DataFrame:
        return self._scorer.recommend_known(
            ids, self._libraries.take(self._numbers(ids)), k, unplayed=unplayed
        )

    def _numbers(self, ids: list[str]) -> np.ndarray:
        numbers = self._interactions["user_id"].cat.categories.get_indexer(pd.Index(ids, dtype="str"))
        if unknown := [repr(id) for id, number in zip(ids, numbers, strict=True) if number < 0]:
            raise SteamrecError(
                f"The log has no user {', '.join(unknown[:5])}. For someone new, name their games (--games)."
            )
        return np.asarray(numbers)

    def _library(self, games: Games) -> tuple[np.ndarray, np.ndarray]:
        """Game numbers, in order and each once, with their hours; NaN where none were given."""
        if isinstance(games, pd.DataFrame):
            numbers, hours = self._look_up(games)
        elif isinstance(games, Mapping | pd.Series) and all(isinstance(key, str) for key in games.keys()):  # noqa: SIM118
            numbers, hours = self._titles.find_all(games.keys()), [hours for _, hours in games.items()]
        else:
            numbers = self._titles.find_all(_several(games))
            hours = [np.nan] * len(numbers)
        try:
            known = np.array([numbers, [np.nan if each is pd.NA else each for each in hours]], dtype=float).T
        except (TypeError, ValueError):
            raise SteamrecError("Hours must be numbers.") from None
        if (known[:, 1] < 0).any() or np.isinf(known[:, 1]).any():
            raise SteamrecError("Hours must be finite, and not negative.")
        known = known[np.argsort(-known[:, 1], kind="stable")]
        distinct, first = np.unique(known[:, 0].astype(int), return_index=True)
        return distinct, known[first, 1]

    def _look_up(self, library: pd.DataFrame) -> tuple[list[int], list[Any]]:
        library = library if "game" in library else library.rename(columns={"title": "game"})
        if "game" not in library and "app_id" not in library:
            raise SteamrecError("A frame of games needs a column `game`, `title` or `app_id`.")
        library = library.reindex(columns=["game", "app_id", "hours"])
        library["app_id"] = pd.to_numeric(library["app_id"], errors="coerce").astype("Int64")
        numbers, hours, skipped = [], [], []
        for game, app_id, played in library.itertuples(index=False):
            if (number := self._titles.lookup(game, app_id)) is None:
                skipped.append(game if isinstance(game, str) else f"App {app_id}")
            else:
                numbers.append(number)
                hours.append(played)
        if skipped:
            named = ", ".join(skipped[:3]) + ", …" * (len(skipped) > 3)
            warnings.warn(
                f"Not known, and left out: {len(skipped)} of the {len(library)} games ({named}).",
                stacklevel=4,
            )
        return numbers, hours

    @cached_property
    def _interactions(self) -> pd.DataFrame:
        return versions.read_interactions(self._store, self.version)

    @cached_property
    def _games(self) -> pd.DataFrame:
        return versions.read_games(self._store, self.version)

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self._games)

    @cached_property
    def _libraries(self) -> "InteractionMatrix":
        from steamrec_dagster.data.matrix import InteractionMatrix  # Imports SciPy.

        return InteractionMatrix.from_ratings(self._interactions)

    @cached_property
    def _scorer(self) -> "Scorer":
        from steamrec_dagster.serving.scorer import Scorer  # Imports PyTorch.

        return Scorer(weights.read_champion(self._store, self.version), self._games)


def _several(values: object) -> Iterable[object]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _positive(k: int) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise SteamrecError(f"A list needs a length of at least 1, not {k!r}.")
    return k
