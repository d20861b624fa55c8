"""One version of a store. Reading its published lists needs no PyTorch."""

import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.basket import Games, one_or_several, to_basket
from steamrec_dagster.serving.filters import FilterIndex
from steamrec_dagster.serving.options import Filters
from steamrec_dagster.serving.published import DTYPES, PublishedLists
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.serving.unknown import OnUnknown, UnknownError, UnknownWarning, first_few
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import versions, weights
from steamrec_dagster.store.root import Store, open_store

if TYPE_CHECKING:
    from steamrec_dagster.data.matrix import InteractionMatrix
    from steamrec_dagster.serving.scorer import Scorer

SIMILAR_GAMES = 10


def load(store: str | Path | None = None, version: str | int | None = None) -> "Recommender":
    """A version of `store` (by default `STEAMREC_STORE`), read whole, so that later runs do not change it.

    `version` is the name or the number of a kept version. By default it is the live one.
    """
    opened = open_store(load_settings()) if store is None else Store(store)
    return Recommender(opened, None if version is None else versions.named(opened, version)).preload()


class _Log(NamedTuple):
    user_ids: pd.Index
    libraries: "InteractionMatrix"


class Recommender:
    """Reads each part of the version when it is first needed. `load` reads them all at once."""

    def __init__(self, store: Store, version: versions.Version | None = None) -> None:
        version = version or versions.live(store)
        if version is None:
            raise SteamrecError(f"Nothing is published in {store} yet. Use `steamrec run` first.")
        self.version = version
        self.top_k: int = version.settings["top_k"]
        self._store = store
        self._is_preloaded = False

    def preload(self) -> "Recommender":
        """Read every part and build every index, so that no call has to."""
        with ThreadPoolExecutor() as pool:  # Arrow reads the two large tables outside the GIL.
            list(pool.map(partial(getattr, self), ["published", "_log", "_scorer"]))
        self._titles.preload()
        self._score_users(
            self._log.user_ids[:1], self.top_k, Filters.parse({}), unplayed=False
        )  # The model's caches.
        self._is_preloaded = True
        return self

    def recommend(
        self,
        users: str | int | Iterable[str | int] | None = None,
        *,
        games: Games | None = None,
        k: int | None = None,
        unplayed: bool = False,
        on_unknown: OnUnknown = "raise",
        **filters: Any,
    ) -> pd.DataFrame:
        """Lists for `users` of the log, or one list for someone who likes `games`.

        `games` are titles or app ids, a mapping of those to hours, or a frame with `game` or `app_id` and
        perhaps `hours`. With `unplayed`, the list is of catalogue games that nobody in the log has played.
        The filters are `genre`, `tag`, `min_price`, `max_price`, `min_year`, `max_year` and `exclude`.

        An unknown user or game raises, unless `on_unknown` is `skip`, or `popular`, which gives such users
        the charts. A frame's unknown rows are always skipped, since real libraries hold some. Whatever was
        not known is named in a warning, and in the result's `attrs["unknown"]`.

        The columns are those of the published file, and `basis`: `personal`, `content` or `popular`.
        """
        k = self.top_k if k is None else _checked_length(k)
        if on_unknown not in get_args(OnUnknown):
            raise SteamrecError(f"on_unknown must be raise, skip or popular, not {on_unknown!r}.")
        if users is not None and games is not None:
            raise SteamrecError("Give users or games, not both.")
        checked = Filters.parse(filters)
        if users is None:
            lists, unknown = self._for_basket(
                () if games is None else games, k, checked, unplayed, on_unknown
            )
        else:
            ids = list(dict.fromkeys(map(str, one_or_several(users))))
            lists, unknown = self._for_users(ids, k, checked, unplayed, on_unknown)
        return _with_unknown(lists, unknown + self._unknown_exclusions(checked))

    def similar(self, title: str | int, k: int = SIMILAR_GAMES, **filters: Any) -> pd.DataFrame:
        """`game`, `rank`, `score`, `app_id` and `basis`: `players` if it is learned, else `content`."""
        checked = Filters.parse(filters)
        [game] = self._titles.find_all([title])
        lists = self._scorer.similar(game, _checked_length(k), self._allowed(checked))
        return _with_unknown(lists, self._unknown_exclusions(checked))

    def everyone(self) -> pd.DataFrame:
        """All published lists, with categorical columns."""
        return self.published.everyone()

    def is_published(self, k: int, filters: Filters) -> bool:
        """Whether the published lists hold the answer, so that nothing has to be scored."""
        return k <= self.top_k and filters.is_empty

    @property
    def users(self) -> list[str]:
        """The ids of all users of the log."""
        return self._log.user_ids.tolist()

    @cached_property
    def published(self) -> PublishedLists:
        return PublishedLists(versions.read_lists(self._store, self.version))

    def _for_basket(
        self, games: Games, k: int, filters: Filters, unplayed: bool, on_unknown: OnUnknown
    ) -> tuple[pd.DataFrame, list[str]]:
        basket = to_basket(games, self._titles)
        if basket.unknown:
            if on_unknown == "raise" and not isinstance(games, pd.DataFrame):
                raise self._titles.not_found(basket.unknown)
            total = len(basket.unknown) + len(basket.games)
            _warn(f"Not known, and left out: {len(basket.unknown)} of the {total} games", basket.unknown)
        lists = self._scorer.for_basket(
            basket.games, basket.hours, k, self._allowed(filters), unplayed=unplayed
        )
        return lists, basket.unknown

    def _for_users(
        self, ids: list[str], k: int, filters: Filters, unplayed: bool, on_unknown: OnUnknown
    ) -> tuple[pd.DataFrame, list[str]]:
        lists, unknown = self._for_known_users(ids, k, filters, unplayed)
        if not unknown:
            return lists, unknown
        if on_unknown == "raise":
            raise UnknownError(
                f"The log has no user {first_few([repr(user) for user in unknown])}. For someone new, "
                "name their games (--games), or ask for the charts (on_unknown, --on-unknown popular)."
            )
        _warn(f"Not known: {len(unknown)} of the {len(ids)} users", unknown)
        if on_unknown == "popular":
            chart, _ = self._for_basket((), k, filters, unplayed, on_unknown)
            charts = pd.DataFrame({"user_id": unknown}).merge(chart, how="cross")
            lists = pd.DataFrame({"user_id": ids}).merge(pd.concat([lists, charts]))  # In the order asked.
        return lists, unknown

    def _for_known_users(
        self, ids: list[str], k: int, filters: Filters, unplayed: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        """Their lists, and the ids that are not known."""
        if self.is_published(k, filters) and not unplayed:
            published = self._published_for(ids)
            # Someone who owns every game is known, and has no list.
            return published.frame(ids, k), self._unknown_users(
                [user for user in ids if user not in published]
            )
        unknown = self._unknown_users(ids)
        return self._score_users(pd.Index(ids, dtype="str").drop(unknown), k, filters, unplayed), unknown

    def _published_for(self, ids: list[str]) -> PublishedLists:
        if self._is_preloaded:
            return self.published
        return PublishedLists(versions.read_lists(self._store, self.version, ids))

    def _score_users(self, ids: pd.Index, k: int, filters: Filters, unplayed: bool) -> pd.DataFrame:
        allowed = self._allowed(filters)
        if ids.empty:
            return pd.DataFrame(columns=list(DTYPES)).astype(DTYPES)
        libraries = self._log.libraries.take(self._log.user_ids.get_indexer(ids))
        lists = self._scorer.for_users(libraries, k, allowed, unplayed=unplayed)
        lists.insert(0, "user_id", ids[lists.pop("user").to_numpy()])
        return lists

    def _unknown_users(self, ids: list[str]) -> list[str]:
        return [user for user in ids if user not in self._log.user_ids]

    def _unknown_exclusions(self, filters: Filters) -> list[str]:
        unknown = self._filters.unknown_exclusions(filters) if filters.exclude else []
        if unknown:
            _warn("Not known, so not excluded", unknown)
        return unknown

    def _allowed(self, filters: Filters) -> np.ndarray:
        return np.asarray(self._allowed_by_settings & self._filters.allowed(filters))

    @cached_property
    def _allowed_by_settings(self) -> np.ndarray:
        return self._filters.allowed(Filters.from_settings(self.version.settings))

    @cached_property
    def _games(self) -> pd.DataFrame:
        return versions.read_games(self._store, self.version)

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self._games)

    @cached_property
    def _filters(self) -> FilterIndex:
        return FilterIndex(self._games, self._titles)

    @cached_property
    def _log(self) -> _Log:
        from steamrec_dagster.data.matrix import InteractionMatrix  # Imports SciPy.

        interactions = versions.read_interactions(self._store, self.version)
        return _Log(interactions["user_id"].cat.categories, InteractionMatrix.from_ratings(interactions))

    @cached_property
    def _scorer(self) -> "Scorer":
        from steamrec_dagster.serving.scorer import Scorer  # Imports PyTorch.

        return Scorer(weights.read_champion(self._store, self.version), self._games)


def _checked_length(k: int) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise SteamrecError(f"A list needs a length of at least 1, not {k!r}.")
    return k


def _warn(problem: str, names: list[str]) -> None:
    warnings.warn(f"{problem} ({first_few(names)}).", UnknownWarning, stacklevel=4)


def _with_unknown(lists: pd.DataFrame, unknown: list[str]) -> pd.DataFrame:
    if unknown:
        lists.attrs["unknown"] = unknown
    return lists
