"""The games of someone who is not in the log, from any form in which a caller has them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.titles import UNTITLED_PREFIX

GAME_COLUMNS = ("game", "title", "app_id")

Games = Iterable[str | int] | Mapping[Any, float | None] | pd.DataFrame | str | int


@dataclass(frozen=True)
class Basket:
    games: np.ndarray  # (n,) rows of the games table; a game may be repeated
    hours: np.ndarray  # (n,) NaN where none were given
    unknown: list[str]


def to_basket(games: Games, titles: Titles) -> Basket:
    entries = _from_frame(games, titles) if isinstance(games, pd.DataFrame) else _from_names(games, titles)
    known = [entry for entry in entries if entry.number is not None]
    return Basket(
        games=np.array([entry.number for entry in known], dtype=np.int64),
        hours=_to_hours([entry.hours for entry in known]),
        unknown=[entry.name for entry in entries if entry.number is None],
    )


def one_or_several(values: object) -> Iterable[Any]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]


@dataclass(frozen=True)
class _Entry:
    name: str
    number: int | None
    hours: Any


def _from_names(games: Any, titles: Titles) -> list[_Entry]:
    if isinstance(games, Mapping) or (isinstance(games, pd.Series) and _holds_hours(games)):
        return [_Entry(str(game), titles.find(game), hours) for game, hours in games.items()]
    return [_Entry(str(game), titles.find(game), None) for game in one_or_several(games)]


def _holds_hours(series: pd.Series) -> bool:
    """Whether its index holds the games, as after `groupby("app_id")["hours"].sum()`."""
    if series.name in GAME_COLUMNS:
        return False
    if series.index.name in GAME_COLUMNS or pd.api.types.is_string_dtype(series.index):
        return True
    return pd.api.types.is_numeric_dtype(series) and not series.index.equals(pd.RangeIndex(len(series)))


def _from_frame(library: pd.DataFrame, titles: Titles) -> list[_Entry]:
    if "game" not in library:
        library = library.rename(columns={"title": "game"})
    if "game" not in library and "app_id" not in library:
        raise SteamrecError("A frame of games needs a column `game`, `title` or `app_id`.")
    library = library.reindex(columns=["game", "app_id", "hours"])
    library["app_id"] = pd.to_numeric(library["app_id"], errors="coerce").astype("Int64")
    entries = []
    for game, app_id, hours in library.itertuples(index=False):
        name = f"{UNTITLED_PREFIX}{app_id}" if pd.isna(game) else str(game)
        entries.append(_Entry(name, titles.find_row(name, app_id), hours))
    return entries


def _to_hours(values: list[Any]) -> np.ndarray:
    try:
        hours = np.array([np.nan if value is pd.NA else value for value in values], dtype=float)
    except (TypeError, ValueError):
        raise SteamrecError("Hours must be numbers.") from None
    if (hours < 0).any() or (hours > np.finfo(np.float32).max).any():
        raise SteamrecError("Hours must be finite, and not negative.")
    return hours
