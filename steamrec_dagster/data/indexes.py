"""Numbers for users and games. They follow the names' order, never the order of the rows."""

import numpy as np
import pandas as pd


def index_users(ratings: pd.DataFrame) -> pd.DataFrame:
    index = _index(ratings, "user_id").rename(columns={"pairs": "owned"})
    # Steam hands out ids in rising order, so their order is the order in which accounts were made.
    by_age = np.argsort(index["user_id"].str.len().to_numpy(), kind="stable")
    return index.assign(cohort=np.argsort(by_age) / max(len(index) - 1, 1))


def index_games(ratings: pd.DataFrame) -> pd.DataFrame:
    return _index(ratings, "game").rename(columns={"pairs": "owners", "played": "players"})


def _index(ratings: pd.DataFrame, column: str) -> pd.DataFrame:
    names, codes = ratings[column].cat.categories, ratings[column].cat.codes.to_numpy()
    return pd.DataFrame(
        {
            "number": np.arange(len(names)),
            column: names.astype("str"),
            "pairs": np.bincount(codes, minlength=len(names)),
            "played": np.bincount(codes[ratings["stars"].notna()], minlength=len(names)),
        }
    )
