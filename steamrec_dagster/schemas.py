"""The tables that are made from clean events."""

import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.sources.schemas import GAME_CATALOG

_USER = Column("category", description="The player's id.")
_GAME = Column("category", description="The game's title.")
_NUMBER = Column(int, unique=True, description="The position in every matrix, from 0.")


def _each_pair_once_in_order(ratings: pd.DataFrame) -> bool:
    users, games = ratings["user_id"].cat.codes.astype("int64"), ratings["game"].cat.codes
    return bool(((users * 2**32 + games).diff().iloc[1:] > 0).all())


HOUR_RATINGS = DataFrameSchema(
    {
        "user_id": _USER,
        "game": _GAME,
        "action": Column("category", description="purchase or play."),
        "value": Column(float, Check.ge(0), description="Hours, or the purchase flag that passes for one."),
        "stars": Column(
            "int8", Check.in_range(1, 5), description="The value, cut at fixed numbers of hours."
        ),
    },
    strict=True,
    name="hour_ratings",
)

RATINGS = DataFrameSchema(
    {
        "user_id": _USER,
        "game": _GAME,
        "hours": Column(float, Check.ge(0), description="Lifetime hours; 0 for a game that is only owned."),
        "bought": Column(bool, description="Whether the log has a purchase row for the pair."),
        "liked": Column(bool, description="False after a negative review."),
        "stars": Column(
            "Int8",
            Check.in_range(1, 5),
            nullable=True,
            description="Hours compared with the game's other players. None unless played and liked.",
        ),
    },
    Check(_each_pair_once_in_order),
    strict=True,
    name="ratings",
)

USER_INDEX = DataFrameSchema(
    {
        "number": _NUMBER,
        "user_id": Column("str", unique=True, description=_USER.description),
        "owned": Column(int, Check.ge(1), description="Games owned."),
        "played": Column(int, Check.ge(0), description="Games played."),
        "cohort": Column(
            float, Check.in_range(0, 1), description="From 0, the lowest id, to 1, the highest."
        ),
    },
    strict=True,
    name="user_index",
)

GAME_INDEX = DataFrameSchema(
    {
        "number": _NUMBER,
        "game": Column("str", unique=True, description=_GAME.description),
        "owners": Column(int, Check.ge(1), description="Users who own it."),
        "players": Column(int, Check.ge(0), description="Users who played it."),
    },
    strict=True,
    name="game_index",
)

DESCRIBED_GAMES = GAME_CATALOG.add_columns(
    {
        "key": Column("str", description="The title's letters and digits, on which titles are matched."),
        "store_key": Column("str", nullable=True, description="Those of its title in the catalogue."),
        "in_log": Column(bool, description="Whether anyone in the log owns it. These rows come first."),
        "in_catalog": Column(bool, description="Whether the catalogue knows it."),
        "series": Column(int, description="Shared by the titles of one series."),
        "edition": Column(int, description="Shared by the editions of one game."),
        "is_game": Column(
            bool, description="False for demos, tools and test builds, which are never listed."
        ),
    }
)
