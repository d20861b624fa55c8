"""One row per user and game, in an order that does not depend on the order of the log."""

import numpy as np
import pandas as pd


def to_pairs(events: pd.DataFrame) -> pd.DataFrame:
    """Collapse clean events into `user_id`, `game`, `hours`, `bought`, `liked`, sorted by user and game.

    A purchase is ownership, not an hour of play. Hours are lifetime totals, so the largest wins.
    Both id columns are categorical, with sorted categories that all occur.
    """
    users, games = _sorted(events["user_id"]), _sorted(events["game"])
    key = users.codes.astype(np.int64) * len(games.categories) + games.codes
    order = np.argsort(key, kind="stable")
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    played = (events["action"] == "play").to_numpy()
    hours = np.where(played, events["value"].to_numpy(), 0.0)
    return pd.DataFrame(
        {
            "user_id": users[order[starts]],
            "game": games[order[starts]],
            "hours": np.maximum.reduceat(hours[order], starts),
            "bought": np.logical_or.reduceat(~played[order], starts),
            "liked": np.logical_and.reduceat(events["liked"].to_numpy()[order], starts),
        }
    )


def _sorted(column: pd.Series) -> pd.Categorical:
    values = pd.Categorical(column)
    used = np.bincount(values.codes, minlength=len(values.categories)) > 0
    return values.set_categories(values.categories[used].sort_values())
