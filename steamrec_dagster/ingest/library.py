"""One player's own games, to recommend from."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.ingest.events import UNTITLED, judge
from steamrec_dagster.ingest.fetch import File, local_copy, reading, unpacked
from steamrec_dagster.ingest.options import ReadOptions
from steamrec_dagster.ingest.replies import owned_games, reply_table
from steamrec_dagster.ingest.sources import list_files
from steamrec_dagster.ingest.tables import Table, look, read_table
from steamrec_dagster.ingest.values import constant


def read_library(path: str | Path, options: ReadOptions) -> pd.DataFrame:
    """`game`, `app_id` and `hours` from a `GetOwnedGames` reply, or from a table of titles or app ids.

    A row has a title, an id or both. Hours are 0 for a game that is not played, and NaN if the file has none.
    """
    file, *others = list_files(str(path), "log")
    with local_copy(file, options) as local, unpacked(file, local, options) as members, reading(file.name):
        if others or len(members) != 1:
            raise SteamrecError("a library is one file, not a folder or an archive of several.")
        table, timed = _table(members[0], options)
        cells = table.cells.assign(user_id=constant("me", len(table.cells)))
        rows, rejected = judge(replace(table, cells=cells), file.name)
        if len(rejected):
            first = rejected.iloc[0]
            raise SteamrecError(f"line {first['line']}: {first['reasons']}: {first['text'][:100]!r}")
        if rows.empty:
            raise SteamrecError(
                "lists no games. Steam gives none for a profile whose game details are private."
            )
    game, app_id = rows["game"].astype("str"), rows["app_id"].astype("str")
    return pd.DataFrame(
        {
            "game": game.where(game != UNTITLED + app_id),
            "app_id": app_id.where(app_id != "").astype("Int64"),
            "hours": rows["value"].where(rows["action"] == "play", 0.0) if timed else np.nan,
        }
    )


def _table(file: File, options: ReadOptions) -> tuple[Table, bool]:
    """The library as a log of games that are all owned, and whether it gives hours."""
    if file.is_json:
        return reply_table({file: owned_games(file, options)}), True
    layout = look(Path(file.url), options)
    if not layout.roles.keys() & {"game", "app_id"}:
        if layout.width > 2 or not layout.separator:
            raise SteamrecError("found no column of games. Name it: STEAMREC_COLUMNS=game=...")
        # What looked like a header, or a title above one, is the first game.
        layout = replace(
            layout, roles=dict(zip(["game", "hours"], range(layout.width), strict=False)), skip=0
        )
    if layout.width == 1 and layout.separator:
        layout = replace(layout, separator="\x1f")  # In a bare list, a comma is part of the title.
    table = read_table(Path(file.url), layout, options)
    timed = bool(layout.roles.keys() & {"hours", "minutes"})
    given = {"purchase": "true"} if timed else {"purchase": "true", "hours": ""}
    cells = table.cells.assign(**{role: constant(text, len(table.cells)) for role, text in given.items()})
    return replace(table, cells=cells), timed
