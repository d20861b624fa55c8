"""Lists that were not published, made on request from the champion."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.ranking import rank
from steamrec_dagster.models.tensors import to_tensor
from steamrec_dagster.parallel import one_thread

MIN_PLAYERS = 10  # With fewer, a game's weights say more about those players than about the game.


class Scorer:
    """Games are numbered as in the catalogue, where those of the log come first."""

    def __init__(self, champion: Champion, catalog: pd.DataFrame) -> None:
        self._champion, self._logged = champion, int(catalog["in_log"].sum())
        self._titles = pd.Index(catalog["title"])
        self._logged_games = catalog[catalog["in_log"]]
        self._app_ids = catalog["app_id"].array
        self._players = catalog["players"].to_numpy(np.float32)
        self._reviews = catalog["reviews"].fillna(0).to_numpy(np.float32)
        candidates = champion.model.candidates.with_catalog(catalog)
        self._played = candidates.narrowed(catalog["in_log"].to_numpy())
        self._unplayed = candidates.narrowed(~catalog["in_log"].to_numpy())

    def recommend(self, games: np.ndarray, hours: np.ndarray, k: int, *, unplayed: bool) -> pd.DataFrame:
        logged, weights = games < self._logged, 1 + np.log1p(np.nan_to_num(hours))
        if unplayed and not self._unplayed.listable.any():
            raise SteamrecError("No game is known that the log lacks. Set STEAMREC_CATALOG, and run again.")
        candidates, fame = (self._unplayed, self._reviews) if unplayed else (self._played, self._players)
        if not len(games):
            return self._list(fame, candidates, games, k, "popular")
        if unplayed or not logged.any():
            likeness = self._champion.resemblance(games, weights) * (fame + 1) ** 0.2
            return (
                self._list(likeness, candidates, games, k, "content")
                if likeness.any()
                else self._list(fame, candidates, games, k, "popular")
            )
        if not logged.all():
            named = ", ".join(self._titles[games[~logged][:3]]) + ", …" * int((~logged).sum() > 3)
            warnings.warn(f"Nobody in the log owns these, so they do not count: {named}.", stacklevel=3)
        library = InteractionMatrix.for_new_user(games[logged], hours[logged], self._champion.star_scale)
        with one_thread():
            lists = self._champion.recommend(library, self._logged_games, k)
        return _plain(lists.drop(columns="user"))

    def recommend_known(
        self, ids: list[str], interactions: InteractionMatrix, k: int, *, unplayed: bool
    ) -> pd.DataFrame:
        if unplayed:
            each = (interactions.take(np.array([user])) for user in range(len(ids)))
            lists = pd.concat(
                [
                    self.recommend(one.games, one.hours, k, unplayed=True).assign(user=user)
                    for user, one in enumerate(each)
                ],
                ignore_index=True,
            )
        else:
            lists = _plain(self._champion.recommend(interactions, self._logged_games, k))
        lists.insert(0, "user_id", pd.Index(ids, dtype="str")[lists.pop("user")])
        return lists

    def similar(self, game: int, k: int) -> pd.DataFrame:
        only = np.array([game])
        if self._players[game] < MIN_PLAYERS:
            scores = self._champion.resemblance(only, np.ones(1)) * (self._players + 1) ** 0.1
            basis = "content"
        else:
            # Hits gain weight from every game; dividing by a root of their players leaves what is particular.
            weights = self._champion.item_model.weight(np.full(self._logged, game), np.arange(self._logged))
            scores, basis = self._widen(weights) / (self._players + MIN_PLAYERS) ** 0.25, "players"
        alike = replace(self._played, listable=self._played.listable & (scores > 0))
        return self._list(scores, alike, only, k, basis).drop(columns=["reason_1", "reason_2"])

    def _list(
        self, scores: np.ndarray, candidates: CandidateFilter, owned: np.ndarray, k: int, basis: str
    ) -> pd.DataFrame:
        scores = np.where(candidates.listable, scores, -np.inf).astype(np.float32)
        scores[owned] = -np.inf
        lists = rank(
            to_tensor(scores[None, candidates.games]),
            candidates,
            k,
            owned=sparse.csr_array(np.isin(np.arange(len(scores)), owned)[None] * 1.0),
        )
        games = lists.games[lists.filled]
        reasons = pd.array([None] * len(games), dtype="str")
        if basis == "content" and len(games):
            features = self._champion.features
            reasons = self._titles[
                owned[(features[games] @ features[owned].T).toarray().argmax(axis=1)]
            ].array
        columns = {
            "game": self._titles[games],
            "rank": np.arange(len(games), dtype=np.int32) + 1,
            "score": lists.scores[lists.filled],
        }
        return pd.DataFrame(columns).assign(
            reason_1=reasons, reason_2=pd.Series(dtype="str"), app_id=self._app_ids[games], basis=basis
        )

    def _widen(self, values: np.ndarray) -> np.ndarray:
        """From the log's games to the whole catalogue's."""
        return np.pad(values, (0, len(self._titles) - len(values)))


def _plain(lists: pd.DataFrame) -> pd.DataFrame:
    return lists.astype(dict.fromkeys(["game", "reason_1", "reason_2"], "str")).assign(basis="personal")
