"""Lists that were not published, made on request from the champion."""

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.ranking import Rankings, rank
from steamrec_dagster.models.reasons import LIBRARY, NO_REASON, POPULAR, REASON_KINDS, Reasons
from steamrec_dagster.parallel import one_thread
from steamrec_dagster.serving.content import ContentIndex
from steamrec_dagster.serving.listing import GAME_COLUMNS, list_games, to_rows

MIN_PLAYERS = 10  # With fewer, a game's weights say more about those players than about the game.
HIT_DAMPING = 0.25  # Hits gain weight from every game. Dividing by this power of their players undoes it.
SIMILAR_POPULARITY_POWER = 0.1
POPULARITY_POWER = 0.2  # Of games that resemble a basket equally, the better known comes first.

# For games that nobody in the log owns. `benchmarks/cold_start.py` measures these.
STAND_INS = 20  # Played games that are most like each, and stand in for it.
MAX_COLD_GAMES = 20  # In a large library, the most played of them.
STAND_IN_TASTE_WEIGHT = 1.25  # Of what the stand-ins' players play, against the stand-ins themselves.
COLD_WEIGHT = 0.8  # Against a game that the model knows.
FUSION_OFFSET = 2  # Reciprocal rank fusion (Cormack et al. 2009), with an offset that suits short lists.


class Scorer:
    """Games are rows of the games table, where those of the log come first. `allowed` marks some of them."""

    def __init__(self, champion: Champion, games: pd.DataFrame) -> None:
        self._champion = champion
        self._candidates = champion.model.candidates.with_catalog(games)
        self._content = ContentIndex(games)
        self._titles = games["title"].array
        self._app_ids = games["app_id"].array
        self._in_log = games["in_log"].to_numpy()
        self._players = games["players"].to_numpy(np.float32)
        self._reviews = games["reviews"].fillna(0).to_numpy(np.float32)
        self._counts_as = _logged_editions(games)

    def for_users(
        self, libraries: InteractionMatrix, k: int, allowed: np.ndarray, *, unplayed: bool
    ) -> pd.DataFrame:
        """Lists for users of the log, after a column `user` of their rows in `libraries`."""
        if not unplayed:
            with one_thread():
                return self._with_names(list_games(self._champion, libraries, k, allowed), "personal")
        lists = []
        for user in range(len(libraries)):
            library = libraries.take(np.array([user]))
            candidates = self._candidates_for(library.excluded.games, allowed & ~self._in_log)
            lists.append(
                self._unplayed(library.taste.games, library.taste.hours, candidates, k).assign(user=user)
            )
        return pd.concat(lists, ignore_index=True)

    def for_basket(
        self, games: np.ndarray, hours: np.ndarray, k: int, allowed: np.ndarray, *, unplayed: bool
    ) -> pd.DataFrame:
        candidates = self._candidates_for(games, allowed & (self._in_log != unplayed))
        games, hours = _each_once(self._counts_as[games], hours)
        if unplayed:
            return self._unplayed(games, hours, candidates, k)
        is_logged = self._in_log[games]
        lists = []
        with one_thread():
            if is_logged.any():
                library = self._library(games[is_logged], hours[is_logged])
                rows = list_games(self._champion, library, k, candidates.listable).drop(columns="user")
                lists.append((rows, _weights(hours[is_logged]).sum()))
            if not is_logged.all():
                rows = self._through_stand_ins(games[~is_logged], hours[~is_logged], candidates, k)
                lists.append((rows, COLD_WEIGHT * _weights(hours[~is_logged]).sum()))
        lists = [(rows, weight) for rows, weight in lists if len(rows)]
        if not lists:
            return self._chart(candidates, k)
        rows = lists[0][0] if len(lists) == 1 else _fuse(lists, candidates, k)
        return self._with_names(rows, "personal" if is_logged.any() else "content")

    def similar(self, game: int, k: int, allowed: np.ndarray) -> pd.DataFrame:
        candidates = self._candidates_for(np.array([game]), allowed & self._in_log)
        source = self._counts_as[[game]]
        scores = np.zeros(len(allowed))
        if self._players[source[0]] >= MIN_PLAYERS:
            basis = "players"
            scores = self._item_scores(source, candidates)
        if not (scores > 0).any():
            basis = "content"
            prior = (self._players + 1) ** SIMILAR_POPULARITY_POWER
            scores = self._content.similarity(source, np.ones(1)) * prior
        rankings = _top(scores, candidates.narrowed(scores > 0), k)
        lists = self._with_names(to_rows(rankings, _all_of_kind(rankings, LIBRARY)), basis)
        return lists.drop(columns=["reason_1", "reason_2", "reason_kind"])

    def _candidates_for(self, games: np.ndarray, allowed: np.ndarray) -> CandidateFilter:
        """What may be listed for an owner of `games`."""
        owned = np.zeros((1, len(allowed)), np.float32)
        owned[0, games] = owned[0, self._counts_as[games]] = 1
        _, positions = self._candidates.ruled_out(sparse.csr_array(owned))
        allowed = allowed.copy()
        allowed[self._candidates.games[positions]] = False
        return self._candidates.narrowed(allowed)

    def _chart(self, candidates: CandidateFilter, k: int) -> pd.DataFrame:
        """What is trending, or in a log without dates what is most played."""
        kind = "trending" if "trending" in self._champion.charts else "popular"
        rankings = _top(self._champion.charts[kind], candidates, k)
        return self._with_names(
            to_rows(rankings, _all_of_kind(rankings, REASON_KINDS.index(kind))), "popular"
        )

    def _unplayed(
        self, games: np.ndarray, hours: np.ndarray, candidates: CandidateFilter, k: int
    ) -> pd.DataFrame:
        if not (self._candidates.listable & ~self._in_log).any():
            raise SteamrecError("No game is known that the log lacks. Set STEAMREC_CATALOG, and run again.")
        scores = self._content.similarity(games, _weights(hours)) * (self._reviews + 1) ** POPULARITY_POWER
        if scores[candidates.games].any():
            return self._with_names(self._with_most_alike(_top(scores, candidates, k), games), "content")
        rankings = _top(self._reviews, candidates, k)
        return self._with_names(to_rows(rankings, _all_of_kind(rankings, POPULAR)), "popular")

    def _through_stand_ins(
        self, games: np.ndarray, hours: np.ndarray, candidates: CandidateFilter, k: int
    ) -> pd.DataFrame:
        """For games that the model does not know: the played games most like them, and what those lead to."""
        games = games[np.argsort(-_weights(hours), kind="stable")[:MAX_COLD_GAMES]]
        played = np.flatnonzero(self._candidates.listable & self._in_log)
        likeness = self._content.to_each(games)[:, played] * (self._players[played] + 1) ** POPULARITY_POWER
        nearest = torch.from_numpy(likeness).topk(min(STAND_INS, len(played)))
        closeness = (nearest.values / nearest.values[:, :1]).nan_to_num() ** 2
        scores = np.zeros(len(self._in_log), np.float32)
        np.maximum.at(scores, played[nearest.indices.numpy()], closeness.numpy())
        taste = self._item_scores(np.flatnonzero(scores), candidates).clip(min=0)
        if taste.any():
            scores += STAND_IN_TASTE_WEIGHT * taste / taste.max()
        elif not scores.any():
            candidates = candidates.narrowed(scores > 0)
        return self._with_most_alike(_top(scores, candidates, k), games)

    def _item_scores(self, games: np.ndarray, candidates: CandidateFilter) -> np.ndarray:
        """(catalogue,) How much players of these logged games, more than anyone, go for each candidate."""
        scores = np.zeros(len(self._in_log), np.float32)
        library = self._library(games, np.full(len(games), np.nan))
        scores[candidates.games] = self._champion.item_model.score(library, candidates.games)[0].numpy()
        return np.asarray(scores / (self._players + MIN_PLAYERS) ** HIT_DAMPING)

    def _library(self, games: np.ndarray, hours: np.ndarray) -> InteractionMatrix:
        return InteractionMatrix.for_new_user(games, hours, self._champion.star_scale)

    def _with_most_alike(self, rankings: Rankings, games: np.ndarray) -> pd.DataFrame:
        """The rows of one list. Each one's reason is the most similar of `games`, or else popularity."""
        cosines = self._content.between(rankings.games[0], games)
        is_alike = np.atleast_2d(cosines.any(axis=1))
        first = np.where(is_alike, games[cosines.argmax(axis=1)], NO_REASON)
        kind = np.where(is_alike, LIBRARY, POPULAR)
        return to_rows(rankings, Reasons(first, np.full_like(first, NO_REASON), kind))

    def _with_names(self, rows: pd.DataFrame, basis: str) -> pd.DataFrame:
        columns = {name: rows[name].to_numpy() for name in rows}
        names = {name: self._titles.take(columns[name], allow_fill=True) for name in GAME_COLUMNS}
        kinds = pd.array(REASON_KINDS, dtype="str").take(columns["reason_kind"])
        further = {"reason_kind": kinds, "app_id": self._app_ids[columns["game"]], "basis": basis}
        return pd.DataFrame(columns | names | further)


def _logged_editions(games: pd.DataFrame) -> np.ndarray:
    """(catalogue,) Each game itself, but for one that nobody owns, its most played edition in the log."""
    logged = games[games["in_log"]].sort_values("players", ascending=False, kind="stable")
    most_played = logged.index.to_series().groupby(logged["edition"]).first()
    edition = games["edition"].map(most_played).mask(games["in_log"])
    return edition.fillna(games.index.to_series()).to_numpy(np.int64)


def _each_once(games: np.ndarray, hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The games in order, each with the most hours that were given for it."""
    longest_first = np.argsort(-hours, kind="stable")
    distinct, first = np.unique(games[longest_first], return_index=True)
    return distinct, hours[longest_first][first]


def _weights(hours: np.ndarray) -> np.ndarray:
    return np.asarray(1 + np.log1p(np.nan_to_num(hours)))


def _top(scores: np.ndarray, candidates: CandidateFilter, k: int) -> Rankings:
    """One list, from candidates that already leave out what its owner has."""
    listable_scores = torch.tensor(scores[None, candidates.games], dtype=torch.float32)
    return rank(listable_scores, candidates, k)


def _all_of_kind(rankings: Rankings, kind: int) -> Reasons:
    none = np.full(rankings.games.shape, NO_REASON)
    return Reasons(first=none, second=none, kind=np.full(none.shape, kind))


def _fuse(lists: list[tuple[pd.DataFrame, float]], candidates: CandidateFilter, k: int) -> pd.DataFrame:
    """One list from several with their weights. A game keeps the reasons of the list that gives it most."""
    rows = pd.concat([rows for rows, _ in lists])
    games = rows["game"].to_numpy()
    votes = np.concatenate([weight / (rows["rank"].to_numpy() + FUSION_OFFSET) for rows, weight in lists])
    scores = np.bincount(games, votes, minlength=len(candidates.listable))
    rankings = _top(scores, candidates.narrowed(scores > 0), k)
    strongest_row = np.where(rankings.games[..., None] == games, votes, 0).argmax(axis=-1)
    reasons = (rows[column].to_numpy()[strongest_row] for column in ("reason_1", "reason_2", "reason_kind"))
    return to_rows(rankings, Reasons(*reasons))
