"""The tables that reading gives. The rules for a valid row are in `validation.row_rules`."""

from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.schemas import CATALOG_DETAILS, TIMESTAMP

_FILE = Column("category", description="The file that holds the row.")

CLEAN_EVENTS = DataFrameSchema(
    {
        "user_id": Column("category", description="The player's id, as text: 007 is not 7."),
        "game": Column("category", nullable=True, description="The title, unless the log gives only an id."),
        "app_id": Column("Int64", nullable=True, description="Steam's id of the game, if the log gives one."),
        "action": Column("category", description="purchase, play, refund, wishlist or not_interested."),
        "value": Column(
            float,
            nullable=True,
            description="Hours for a play, and 1.0 for any other action. Null in a log without hours.",
        ),
        "liked": Column(bool, description="False only for a negative review: owned, not liked."),
        "date": Column(TIMESTAMP, nullable=True, required=False, description="When it was, in a dated log."),
        "last_played": Column(TIMESTAMP, nullable=True, required=False, description="Where the log says so."),
        "session": Column(
            "uint64",
            required=False,
            description="Only in a log of sessions: a hash of the session's id, or 0.",
        ),
    },
    strict=True,
    name="clean_events",
)

RAW_EVENTS = DataFrameSchema(
    {**CLEAN_EVENTS.columns, "file": _FILE},
    strict=True,
    name="raw_events",
)

QUARANTINED_EVENTS = DataFrameSchema(
    {
        "file": _FILE,
        "line": Column(int, Check.ge(1), description="Its line, or where there are no lines its position."),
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
        **CATALOG_DETAILS,
    },
    strict=True,
    name="game_catalog",
)
