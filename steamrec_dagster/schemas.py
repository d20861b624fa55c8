"""The tables that preparation makes. Every later step reads only `INTERACTIONS` and `GAMES`."""

from typing import Final

import numpy as np
import pandas as pd
from pandera.pandas import Check, Column, DataFrameSchema

TIMESTAMP: Final = "datetime64[ms, UTC]"
RELATION = pd.CategoricalDtype(["owned", "wishlist", "not_interested"])

_USER_ID = Column("category", description="The player's id, as text.")
_GAME_ID = "`app:570` where the log gives app ids, and otherwise the normalised title."
_NUMBER = Column(int, unique=True, description="The position in every matrix, from 0.")
_OWNERS = Column(int, Check.ge(0), description="Users who own it.")
_PLAYERS = Column(int, Check.ge(0), description="Users who played and liked it.")


def _sorted_and_unique(interactions: pd.DataFrame) -> bool:
    users = interactions["user_id"].cat.codes.astype("int64")
    games = interactions["game_id"].cat
    pairs = users * len(games.categories) + games.codes
    return bool(pairs.diff().iloc[1:].gt(0).all())


INTERACTIONS = DataFrameSchema(
    {
        "user_id": _USER_ID,
        "game_id": Column("category", description=_GAME_ID),
        "game": Column("category", description="The game's title in the log. It is only a label."),
        "relation": Column(
            "category",
            description="owned, wishlist or not_interested. A refunded pair has no row.",
        ),
        "hours": Column(
            float,
            Check.ge(0),
            nullable=True,
            description="Lifetime hours: 0 if the game was never played, and null if they are unknown.",
        ),
        "bought": Column(bool, description="Whether the log has a purchase row for the pair."),
        "liked": Column(bool, description="False after a negative review."),
        "first_seen": Column(TIMESTAMP, nullable=True, description="When the user got the game, if known."),
        "last_played": Column(TIMESTAMP, nullable=True, description="When they last played it, if known."),
        "stars": Column(
            "Int8",
            Check.in_range(1, 5),
            nullable=True,
            description="The quintile of the hours among the game's players. Null unless played and liked.",
        ),
    },
    Check(_sorted_and_unique, error="one row per user and game, sorted by both"),
    strict=True,
    name="ratings",
)

CATALOG_DETAILS = {
    "year": Column(float, nullable=True, description="The year of release."),
    "studio": Column("str", description="The developer, or else the publisher."),
    "genres": Column("str", description="Genres, joined by semicolons."),
    "tags": Column("str", description="Store tags and categories, joined by semicolons."),
    "price": Column(float, nullable=True, description="The price, in the catalogue's currency."),
    "reviews": Column(float, nullable=True, description="The number of ratings in the store."),
}
"""The columns that the games table takes from the catalogue unchanged."""

GAMES = DataFrameSchema(
    {
        "game_id": Column("str", unique=True, description=_GAME_ID),
        "app_id": Column("Int64", nullable=True, description="Steam's id, from the log or the catalogue."),
        "title": Column("str", unique=True, description="The title that lists show."),
        "other_titles": Column(object, description="A list of what else the log or the catalogue calls it."),
        "key": Column("str", description="The title's letters and digits, on which titles are matched."),
        **CATALOG_DETAILS,
        "owners": _OWNERS,
        "players": _PLAYERS,
        "in_log": Column(bool, description="Whether anyone owns it. These rows come first, sorted by id."),
        "in_catalog": Column(bool, description="Whether the catalogue knows it."),
        "series": Column(int, description="A number that the titles of one series share."),
        "edition": Column(int, description="A number that the editions of one game share."),
        "is_game": Column(bool, description="False for demos and tools, which are never listed."),
    },
    strict=True,
    name="game_catalog",
)

USER_INDEX = DataFrameSchema(
    {
        "number": _NUMBER,
        "user_id": Column("str", unique=True, description=_USER_ID.description),
        "owned": Column(int, Check.ge(0), description="Games owned."),
        "played": Column(int, Check.ge(0), description="Games played and liked."),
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
        "game_id": Column("str", unique=True, description=_GAME_ID),
        "game": Column("str", description="The game's title in the log."),
        "owners": _OWNERS,
        "players": _PLAYERS,
    },
    strict=True,
    name="game_index",
)

HOUR_RATINGS = DataFrameSchema(
    {
        "user_id": _USER_ID,
        "game": Column("category", description="The game's title in the log."),
        "action": Column("category", description="purchase or play."),
        "value": Column(float, Check.ge(0), description="Hours, or the purchase flag that passes for one."),
        "stars": Column(
            "int8", Check.in_range(1, 5), description="The value, cut at fixed numbers of hours."
        ),
    },
    strict=True,
    name="hour_ratings",
)

RECOMMENDATIONS = DataFrameSchema(
    {
        "user_id": _USER_ID,
        "game": Column("category", description="A title that they do not own."),
        "rank": Column("int32", Check.ge(1), description="From 1, the best."),
        "score": Column(
            "float32", Check(np.isfinite), description="Orders one user's list, and means no more."
        ),
        "reason_1": Column("category", nullable=True, description="The owned game that speaks for it most."),
        "reason_2": Column("category", nullable=True, description="The next, unless it adds little."),
        "reason_kind": Column(
            "category", description="What lists it: library, account_age, popular or trending."
        ),
        "app_id": Column("Int64", nullable=True, description="Steam's id of the game, if it is known."),
    },
    strict=True,
    name="recommendations",
)
