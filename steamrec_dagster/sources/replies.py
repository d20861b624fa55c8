"""Replies of the Steam Web API's `GetOwnedGames`: one JSON file per user, named for that user."""

import json
import re
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.tables import Table
from steamrec_dagster.sources.values import as_cells

_FIELDS = {"app_id": "appid", "game": "name", "minutes": "playtime_forever"}
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)
# As browsers and file managers name a copy: `123 (1)`, `123 - Copy`.
_COPY = re.compile(r"^(\d+)( ?\(\d+\)| (- )?copy.*)$", re.IGNORECASE)
_NOT_A_REPLY = "the file is not a whole GetOwnedGames reply"


def is_other_json(file: File, options: ReadOptions) -> bool:
    """JSON that is about something else. An error page or an empty file is a reply gone wrong instead."""
    with Path(file.url).open(encoding=options.encoding) as text:
        start = text.read(1000)
    return (
        '"response"' not in start
        and bool(re.match(r'\ufeff?[\s\[{]+"[^"]*"', start))
        and not file.stem.isdigit()
    )


def owned_games(file: File, options: ReadOptions) -> list[Any]:
    """The entries of a reply, of which a private profile has none. A damaged reply is one entry: its text."""
    text = Path(file.url).read_text(options.encoding).lstrip("\ufeff")
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    if any(depth > options.max_json_depth for depth in accumulate(steps)):
        raise SteamrecError(f"is nested more than {options.max_json_depth} deep (STEAMREC_MAX_JSON_DEPTH).")
    try:
        games = json.loads(text)["response"].get("games", [])
    except (ValueError, LookupError, TypeError, AttributeError):
        games = None
    return games if isinstance(games, list) else [text[:1000]]


def reply_table(replies: dict[File, list[Any]]) -> Table:
    """Many replies as one table, since a table for each would cost more than reading them."""
    entries = [(file, at, game) for file, games in replies.items() for at, game in enumerate(games, 1)]
    games = [game if isinstance(game, dict) else {} for _, _, game in entries]
    columns = {
        "file": [file.name for file, _, _ in entries],
        "fault": ["" if isinstance(game, dict) else _NOT_A_REPLY for _, _, game in entries],
        **{role: [_cell(game.get(field)) for game in games] for role, field in _FIELDS.items()},
    }
    cells = pd.DataFrame({name: as_cells(pd.Series(column, dtype="str")) for name, column in columns.items()})
    users = np.repeat(
        [_COPY.sub(r"\1", file.stem) for file in replies], [len(games) for games in replies.values()]
    )
    cells = cells.assign(user_id=as_cells(pd.Series(users, dtype="str")), line=[at for _, at, _ in entries])

    def text(wanted: NDArray[np.bool_]) -> pd.Series:
        chosen = (entries[row] for row in np.flatnonzero(wanted))
        return pd.Series([json.dumps({file.stem: game}) for file, _, game in chosen], dtype="str")

    return Table(cells, text, "point")


def _cell(value: object) -> str:
    """JSON can spell half a surrogate pair, which no text column can hold."""
    return "" if value is None else str(value).encode(errors="replace").decode()
