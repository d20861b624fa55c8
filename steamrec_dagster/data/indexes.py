"""The number of each user and game in the models' matrices. Numbers follow the order of the ids."""

import numpy as np
import pandas as pd

from steamrec_dagster.data.identity import logged_titles


def index_users(ratings: pd.DataFrame) -> pd.DataFrame:
    counts = ratings.groupby("user_id")["stars"].agg(owned="size", played="count")
    index = counts.reset_index().astype({"user_id": "str", "played": int}).reset_index(names="number")
    return index.assign(cohort=cohorts(ratings["user_id"].cat.categories))


def index_games(ratings: pd.DataFrame) -> pd.DataFrame:
    counts = ratings.groupby("game_id")["stars"].agg(owners="size", players="count")
    index = counts.reset_index().astype({"game_id": "str", "players": int}).reset_index(names="number")
    index.insert(2, "game", logged_titles(ratings).array)
    return index


def cohorts(sorted_user_ids: pd.Index) -> np.ndarray:
    """(users,) From 0 for the oldest account to 1 for the newest: Steam hands out ids in rising order."""
    by_value = np.argsort(sorted_user_ids.str.len().to_numpy(), kind="stable")  # 9 comes before 10.
    return np.argsort(by_value) / max(len(sorted_user_ids) - 1, 1)
