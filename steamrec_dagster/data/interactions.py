"""The interactions table: one row per user and game, whatever the order of the log."""

import numpy as np
import pandas as pd

from steamrec_dagster.data.identity import identify_games
from steamrec_dagster.schemas import TIMESTAMP


def to_interactions(events: pd.DataFrame) -> pd.DataFrame:
    """`INTERACTIONS` without the stars, from clean events.

    A purchase is ownership, not an hour of play. Hours are lifetime totals, so the largest counts.
    Both id columns have sorted categories that all occur, so their codes number the users and the games.
    """
    users = _with_sorted_categories(events["user_id"])
    games, titles = identify_games(events)
    is_play = events["action"] == "play"
    rows = pd.DataFrame(
        {
            "pair": users.codes.astype(np.int64) * len(titles) + games.codes,
            "hours": events["value"].where(is_play, 0.0),
            "bought": ~is_play,
            "liked": events["liked"],
        }
    )
    pairs = rows.groupby("pair").agg({"hours": "max", "bought": "any", "liked": "all"})
    user_numbers, game_numbers = np.divmod(pairs.index.to_numpy(), max(len(titles), 1))
    names = pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(user_numbers, dtype=users.dtype),
            "game_id": pd.Categorical.from_codes(game_numbers, dtype=games.dtype),
            "game": pd.Categorical(titles)[game_numbers],
        }
    )
    undated = pd.Series(pd.NaT, names.index, TIMESTAMP)
    return names.join(pairs.reset_index(drop=True)).assign(first_seen=undated, last_played=undated)


def _with_sorted_categories(column: pd.Series) -> pd.Categorical:
    values = pd.Categorical(column)
    used = np.bincount(values.codes, minlength=len(values.categories)) > 0
    return values.set_categories(values.categories[used].sort_values())
