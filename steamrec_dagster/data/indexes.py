"""The number of each user and game in the models' matrices. Numbers follow the order of the ids."""

import numpy as np
import pandas as pd

from steamrec_dagster.data.identity import logged_titles
from steamrec_dagster.data.interactions import is_positive


def index_users(ratings: pd.DataFrame) -> pd.DataFrame:
    counts = _flags(ratings).groupby(ratings["user_id"]).sum()
    index = (
        counts.reset_index()
        .astype({"user_id": "str", "owned": int, "played": int})
        .reset_index(names="number")
    )
    return index.assign(cohort=cohorts(ratings["user_id"].cat.categories))


def index_games(ratings: pd.DataFrame) -> pd.DataFrame:
    counts = _flags(ratings).groupby(ratings["game_id"]).sum().set_axis(["owners", "players"], axis=1)
    index = (
        counts.reset_index()
        .astype({"game_id": "str", "owners": int, "players": int})
        .reset_index(names="number")
    )
    index.insert(2, "game", logged_titles(ratings).array)
    return index


def _flags(ratings: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"owned": ratings["relation"] == "owned", "played": is_positive(ratings)})


def cohorts(sorted_user_ids: pd.Index) -> np.ndarray:
    """(users,) From 0 for the oldest account to 1 for the newest: Steam hands out ids in rising order."""
    by_value = np.argsort(sorted_user_ids.str.len().to_numpy(), kind="stable")  # 9 comes before 10.
    return np.argsort(by_value) / max(len(sorted_user_ids) - 1, 1)
