"""What a valid row is. A check's `error` is the reason given for each row that it quarantines."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.sources.values import distinct, per_row

MAX_HOURS = 250_000  # Steam opened in September 2003; a constant keeps verdicts the same from day to day.

NO_TITLE = ["", "#N/A", "<NA>", r"\N"]
NO_VALUE = [*NO_TITLE, "nan", "NaN", "null", "NULL", "None", "N/A", "n/a"]  # A game may be called these.
_INEXACT = r"\d+[.,]\d+([eE][+-]?\d+)?|\d+[eE]\+\d+"
_CONTROL = r"[\x00-\x1f\x7f]"


def _rule(reason: str, holds: Callable[..., ArrayLike]) -> Check:
    def check(rows: pd.Series | pd.DataFrame) -> bool | pd.Series:
        good = np.asarray(holds(rows))
        # Given a plain True, pandera has no failure cases to look for.
        return bool(good.all()) or pd.Series(good, rows.index)

    return Check(check, name=reason, error=reason, ignore_na=False)


def _text_rule(reason: str, holds: Callable[[pd.Series], pd.Series]) -> Check:
    """A rule for a categorical column, which looks at each distinct value once."""

    def rows_hold(column: pd.Series) -> ArrayLike:
        good = holds(distinct(column))
        return True if good.all() else per_row(column, good)

    return _rule(reason, rows_hold)


_EVENT = {
    "user_id": Column(
        "category",
        [
            _text_rule("the user id is missing", lambda ids: ~ids.isin(NO_VALUE)),
            _text_rule("the user id is a rounded number", lambda ids: ~ids.str.fullmatch(_INEXACT)),
            _text_rule("the user id holds a control character", lambda ids: ~ids.str.contains(_CONTROL)),
        ],
        description="The player's id, as text: 007 is not 7.",
    ),
    "game": Column(
        "category",
        [
            _text_rule("the game is missing", lambda titles: ~titles.isin(NO_TITLE)),
            _text_rule("the title holds a control character", lambda titles: ~titles.str.contains(_CONTROL)),
        ],
        description="The game's title.",
    ),
    "action": Column(
        "category",
        _text_rule("the action is neither purchase nor play", lambda words: words.isin(["purchase", "play"])),
        description="purchase or play.",
    ),
    "value": Column(
        float,
        [
            _rule("the hours are missing or not a number", lambda hours: hours.notna()),
            _rule("the hours are negative", lambda hours: ~(hours < 0)),
            _rule("the hours are longer than Steam has existed", lambda hours: ~(hours > MAX_HOURS)),
        ],
        description="Lifetime hours for a play; the flag 1.0 for a purchase.",
    ),
}
_PURCHASE_IS_A_FLAG = _rule(
    "a purchase has a value other than 1", lambda rows: (rows["action"] != "purchase") | (rows["value"] == 1)
)

CLEAN_EVENTS = DataFrameSchema(
    {
        **_EVENT,
        "game": Column("category", _EVENT["game"].checks, nullable=True, description="The title."),
        "app_id": Column("Int64", nullable=True, description="The app id."),
        "liked": Column(bool, description="False only for a negative review: owned, not liked."),
    },
    _PURCHASE_IS_A_FLAG,
    strict=True,
    name="clean_events",
)

VALID_ROW = DataFrameSchema(
    {
        **_EVENT,
        "app_id": Column(
            "category",
            _text_rule("the app id is not a whole number", lambda ids: ids.str.fullmatch("[0-9]{0,18}")),
            description="Steam's id of the game, if the log gives one.",
        ),
        "review": Column(
            "category",
            _text_rule("the review is neither true nor false", lambda says: says.isin(["", "true", "false"])),
            description="Whether the player recommends the game, if the log says.",
        ),
    },
    _PURCHASE_IS_A_FLAG,
)

RAW_EVENTS = DataFrameSchema(
    {
        **{
            name: Column(column.dtype, nullable=True, description=column.description)
            for name, column in VALID_ROW.columns.items()
        },
        "valid": Column(bool, description="Whether the row breaks no rule."),
    },
    strict=True,
    name="raw_events",
)

QUARANTINED_EVENTS = DataFrameSchema(
    {
        "file": Column("category", description="The file that holds the row."),
        "line": Column(int, Check.ge(1), description="Its line; in Parquet and JSON, its position from 1."),
        "text": Column("str", description="The row as it was written."),
        "reasons": Column("category", description="Every rule that it breaks, joined by semicolons."),
    },
    strict=True,
    name="quarantined_events",
)

GAME_CATALOG = DataFrameSchema(
    {
        "app_id": Column("Int64", nullable=True, description="Steam's id of the game."),
        "title": Column("str", Check.ne(""), description="In a log of app ids, the game's name there too."),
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
