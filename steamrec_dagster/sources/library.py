"""One player's own games, to recommend from."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.events import UNTITLED, judge
from steamrec_dagster.sources.fetch import File, local_copy, reading, unpacked
from steamrec_dagster.sources.listing import list_files
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.records import split
from steamrec_dagster.sources.replies import owned_games, reply_table
from steamrec_dagster.sources.tables import Table, look, read_table, typed_table
from steamrec_dagster.sources.values import constant

# No leading zeros, so that "Starfall 40,000" stays one title.
_HOURS = re.compile(r"\s*(-?(0|[1-9]\d*)([.,]\d+)?)?\s*")


def read_library(path: str | Path, options: ReadOptions) -> pd.DataFrame:
    """`game`, `app_id` and `hours` from a `GetOwnedGames` reply, or from a table of titles or app ids.

    A row has a title, an id or both. Hours are 0 for a game that is only owned, and NaN if none are given.
    """
    file, *others = list_files(str(path), "log")
    with local_copy(file, options) as local, unpacked(file, local, options) as members, reading(file.name):
        if others or len(members) != 1:
            raise SteamrecError("a library is one file, not a folder or an archive of several.")
        table = _table(members[0], options)
        # A library is the log of one user, who owns every game in it.
        time = "minutes" if "minutes" in table.cells else "hours"
        implied = {"user_id": "me", "purchase": "true"} | ({} if time in table.cells else {time: ""})
        cells = table.cells.assign(
            **{role: constant(text, len(table.cells)) for role, text in implied.items()}
        )
        rows, rejected = judge(replace(table, cells=cells), file.name)
        if len(rejected):
            first = rejected.iloc[0]
            raise SteamrecError(f"line {first['line']}: {first['reasons']}: {first['text'][:100]!r}")
        if rows.empty:
            raise SteamrecError("lists no games. Steam gives none if a profile's game details are private.")
    game, app_id = rows["game"].astype("str"), rows["app_id"].astype("str")
    unplayed = float("nan") if (cells[time] == "").all() else 0.0
    return pd.DataFrame(
        {
            "game": game.where(game != UNTITLED + app_id),
            "app_id": app_id.where(app_id != "").astype("Int64"),
            "hours": rows["value"].where(rows["action"] == "play", unplayed),
        }
    )


def _table(file: File, options: ReadOptions) -> Table:
    if file.is_json:
        return reply_table({file: owned_games(file, options)})
    layout = look(Path(file.url), options)
    named = layout.roles.keys() & {"game", "app_id"}
    if layout.separator and (not named or (named == {"game"} and len(layout.header) == 1)):
        return _bare_list(Path(file.url), layout.separator, layout.skip if named else 0, options)
    if not named:
        raise SteamrecError("found no column of games. Name it: STEAMREC_COLUMNS=game=...")
    return read_table(Path(file.url), layout, options)


def _bare_list(path: Path, separator: str, skip: int, options: ReadOptions) -> Table:
    """A list as people type it: a title on each line, commas unquoted, and after some titles the hours."""
    games = {}
    for number, line in enumerate(path.read_text(options.encoding).lstrip("\ufeff").split("\n"), 1):
        if number > skip and any(fields := split(line.strip(), separator)):
            *title, last = fields
            if title and _HOURS.fullmatch(last):
                games[number] = (title[0] if len(title) == 1 else line.rpartition(separator)[0], last)
            else:
                games[number] = (line if title else last, "")
    listed = pd.DataFrame(games.values(), columns=["game", "hours"])
    table = typed_table({role: listed[role] for role in ("game", "hours")}, options)
    return replace(table, cells=table.cells.assign(line=list(games)))
