"""Lists with their reasons, for any number of users."""

from typing import Any

import numpy as np
import pandas as pd

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.ranking import Rankings, in_blocks, rank_block
from steamrec_dagster.models.reasons import REASON_KINDS, Reasons, explain
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.serving.filters import FilterIndex
from steamrec_dagster.serving.options import Filters
from steamrec_dagster.serving.titles import Titles

GAME_COLUMNS = ("game", "reason_1", "reason_2")


def recommend_all(
    champion: Champion, ratings: pd.DataFrame, games: pd.DataFrame, settings: dict[str, Any]
) -> pd.DataFrame:
    """`RECOMMENDATIONS` for every user of the log, by a `pipeline_config`'s length and filters."""
    allowed = FilterIndex(games, Titles(games)).allowed(Filters.from_settings(settings))
    if not champion.model.candidates.narrowed(allowed).listable.any():
        raise SteamrecError(
            "No game that anyone plays passes the filters that are set. See `steamrec settings`."
        )
    lists = list_games(champion, InteractionMatrix.from_ratings(ratings), settings["top_k"], allowed)

    lists["app_id"] = games["app_id"].array[lists["game"].to_numpy()]
    titles = pd.CategoricalDtype(pd.Index(games.loc[games["in_log"], "title"]))
    for column in GAME_COLUMNS:
        lists[column] = pd.Categorical.from_codes(lists[column], dtype=titles)
    lists["reason_kind"] = pd.Categorical.from_codes(lists["reason_kind"], pd.Index(REASON_KINDS))
    ids = pd.Categorical.from_codes(lists.pop("user"), ratings["user_id"].cat.categories)
    lists.insert(0, "user_id", pd.Series(ids))
    return lists


def list_games(champion: Champion, libraries: InteractionMatrix, k: int, allowed: np.ndarray) -> pd.DataFrame:
    """Each library's list of `allowed` games, as `to_rows` gives it, after a column `user` of row numbers."""
    model = champion.model.with_candidates(champion.model.candidates.narrowed(allowed))
    parts = list(parallel_map(_list_block, in_blocks(model.candidates, libraries), model, champion, k))
    lengths = np.concatenate([lengths for lengths, _ in parts])
    lists = pd.concat([rows for _, rows in parts], ignore_index=True)
    lists.insert(0, "user", np.repeat(np.arange(len(libraries), dtype=np.int32), lengths))
    return lists


def to_rows(rankings: Rankings, reasons: Reasons) -> pd.DataFrame:
    """A row for each filled place. Games and kinds of reason are numbers."""
    filled = rankings.filled
    columns = {
        "game": rankings.games[filled],
        "rank": filled.cumsum(axis=1, dtype=np.int32)[filled],
        "score": rankings.scores[filled],
        "reason_1": reasons.first[filled],
        "reason_2": reasons.second[filled],
        "reason_kind": reasons.kind[filled],
    }
    return pd.DataFrame(columns)


def _list_block(
    block: list[InteractionMatrix], model: Model, champion: Champion, k: int
) -> tuple[np.ndarray, pd.DataFrame]:
    """The length of each user's list, and the lists' rows."""
    rankings = rank_block(block, model, k)
    reasons = explain(rankings, block[0], model, champion.item_model, champion.charts)
    return rankings.filled.sum(axis=1), to_rows(rankings, reasons)
