"""The tables that reading gives. The rules for a valid row are in `validation.row_rules`."""

from pandera.pandas import Check, Column, DataFrameSchema

_FILE = Column("category", description="The file that holds the row.")
_LINE = "Its line; in Parquet and JSON, its position from 1."

CLEAN_EVENTS = DataFrameSchema(
    {
        "user_id": Column("category", description="The player's id, as text: 007 is not 7."),
        "game": Column("category", nullable=True, description="The title, unless the log gives only an id."),
        "app_id": Column("Int64", nullable=True, description="Steam's id of the game, if the log gives one."),
        "action": Column("category", description="purchase or play."),
        "value": Column(float, description="Lifetime hours for a play; the flag 1.0 for a purchase."),
        "liked": Column(bool, description="False only for a negative review: owned, not liked."),
    },
    strict=True,
    name="clean_events",
)

RAW_EVENTS = DataFrameSchema(
    {**CLEAN_EVENTS.columns, "file": _FILE, "line": Column("uint32", description=_LINE)},
    strict=True,
    name="raw_events",
)

QUARANTINED_EVENTS = DataFrameSchema(
    {
        "file": _FILE,
        "line": Column(int, Check.ge(1), description=_LINE),
        "text": Column("str", description="The row as it was written."),
        "reasons": Column("category", description="Every rule that it breaks, joined by semicolons."),
    },
    strict=True,
    name="quarantined_events",
)

GAME_CATALOG = DataFrameSchema(
    {
        "app_id": Column("Int64", nullable=True, description="Steam's id of the game."),
        "title": Column("str", Check.ne(""), description="The game's name in the store."),
        "year": Column(float, nullable=True, description="The year of release."),
        "studio": Column("str", description="The developer, or else the publisher."),
        "genres": Column("str", description="Genres, joined by semicolons."),
        "tags": Column("str", description="Store tags and categories, joined by semicolons."),
        "price": Column(float, nullable=True, description="The price, in the catalogue's currency."),
        "reviews": Column(float, nullable=True, description="The number of ratings in the store."),
    },
    strict=True,
    name="game_catalog",
)
