"""One player's own games, to recommend from."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import values
from steamrec_dagster.sources.containers import open_tables
from steamrec_dagster.sources.convert import game_columns, is_blank, original_text, playtime
from steamrec_dagster.sources.delimited import split
from steamrec_dagster.sources.fetch import File, local_copy, reading, unpacked
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.listing import list_files
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch, Table, combine, with_file_and_line

NO_GAMES = "lists no games. Steam gives none if a profile's game details are private."

# No leading zeros, so that "Starfall 40,000" stays one title.
_HOURS = re.compile(r"(-?(0|[1-9]\d*)([.,]\d+)?)?")


def read_library(path: str | Path, options: ReadOptions) -> pd.DataFrame:
    """`game`, `app_id` and `hours` from a `GetOwnedGames` reply, or from a table of titles or app ids.

    A row has a title, an id or both. Hours are 0 for a game that is only owned, and NaN if none are given.
    """
    file, *others = list_files(str(path), "library")
    with local_copy(file, options) as local, unpacked(file, local, options) as members, reading(file.name):
        if others or len(members) != 1:
            raise SteamrecError("a library is one file, not a folder or an archive of several.")
        libraries = [_to_library(batch, options) for batch in _batches(members[0], options)]
        if not sum(map(len, libraries)):
            raise SteamrecError(NO_GAMES)
    library = pd.concat(libraries).drop_duplicates(ignore_index=True)
    return library.fillna({"hours": 0.0}) if library["hours"].notna().any() else library


def _batches(file: File, options: ReadOptions) -> list[Batch]:
    for table in open_tables(file, options):
        return _batches_of(table, file, options)
    return []


def _batches_of(table: Table, file: File, options: ReadOptions) -> list[Batch]:
    layout = table.layout
    if not layout.width:
        raise SteamrecError("holds no objects with a `name` or an `appid`.")
    names_games = bool(layout.roles.keys() & {"game", "app_id"})
    is_list_of_titles = "game" in layout.roles and len(layout.header) == 1
    if layout.separator and (is_list_of_titles or not names_games):
        return [_bare_list(file, layout.separator, layout.skip if names_games else 0, options)]
    if not names_games:
        raise SteamrecError("found no column of games. Name it: STEAMREC_COLUMNS=game=...")
    return combine([chunk.parse() for chunk in table.chunks()])


def _bare_list(file: File, separator: str, skip: int, options: ReadOptions) -> Batch:
    """A list as people type it: a title on each line, commas unquoted, and after some titles the hours."""
    lines = Path(file.url).read_text(options.encoding).lstrip("\ufeff").split("\n")[skip:]
    games = [_title_and_hours(line, separator) for line in lines]
    cells = {
        "game": pa.array([title for title, _ in games], pa.string()),
        "hours": pa.array([hours for _, hours in games], pa.string()),
        "text": pa.array(lines, pa.large_string()),
    }
    layout = Layout({"game": 0, "hours": 1}, header=[], width=2, separator=separator)
    return Batch(layout, with_file_and_line(cells, file.name, skip + 1 + np.arange(len(lines))))


def _title_and_hours(line: str, separator: str) -> tuple[str, str]:
    *before, last = split(line, separator) or [""]
    if not before:
        return last, ""
    if not _HOURS.fullmatch(last):
        return line, ""
    return before[0] if len(before) == 1 else line.rpartition(separator)[0], last


def _to_library(batch: Batch, options: ReadOptions) -> pd.DataFrame:
    """A library is small and personal, so a bad row is an error, where a log would quarantine it."""
    titles, app_ids = game_columns(batch.cells)
    library = pd.DataFrame({"game": titles.astype("str"), "app_id": app_ids, "hours": np.nan})
    no_hours = pd.Series(True, library.index)
    if batch.layout.unit:
        library["hours"], no_hours = playtime(batch, options)
    text = original_text(batch, np.ones(len(library), bool)).to_pandas()
    problems = {
        "the game is missing": titles.isin(values.NO_TITLE),
        "the app id is not a whole number": (app_ids < 0).fillna(False),
        "the hours are negative, too many or not a number": ~(
            no_hours | library["hours"].between(0, values.MAX_HOURS)
        ),
    }
    rows = pd.DataFrame({"line": batch.cells["line"].to_numpy(), "text": text})
    broken = [rows[failed].assign(reasons=reason) for reason, failed in problems.items()]
    bad = pd.concat([batch.rejected.to_pandas(), *broken])
    bad = bad[~is_blank(bad["text"])]
    if len(bad):
        first = bad.sort_values("line").iloc[0]
        raise SteamrecError(f"line {first['line']}: {first['reasons']}: {first['text'].strip()[:100]!r}")
    return library[~is_blank(text)]
