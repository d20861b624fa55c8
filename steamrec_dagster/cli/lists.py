"""`steamrec recommend` and `similar`."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from steamrec_dagster.cli import screen
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.published import to_records
from steamrec_dagster.serving.recommender import Recommender
from steamrec_dagster.settings import load_settings
from steamrec_dagster.spreadsheet import write_csv
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.versions import Version

NOTES = {
    "popular": "Not personal: these are the popular games. Name a few that you like with --games.",
    "content": "Found by series, studio and tags, since too few in the log have played these.",
}
REASONS = {
    "library": "Your library as a whole",
    "account_age": "Played by accounts of your age",
    "popular": "Popular",
    "trending": "Trending",
}


def open_live() -> Recommender:
    warnings.showwarning = _show_warning
    return Recommender(open_store(load_settings()))


def _show_warning(message: Warning | str, *_location: object, **_options: object) -> None:
    screen.say(message, "yellow", screen.err)


def library_from(library: Path) -> pd.DataFrame:
    from steamrec_dagster.sources.library import read_library  # Slow to import.

    return read_library(library, load_settings())


def write_or_show(lists: pd.DataFrame, version: Version, output: Path | None, *, as_json: bool) -> None:
    if version.origin.synthetic:
        screen.say(screen.SYNTHETIC, "yellow", screen.err)
    if output:
        _export(lists, output)
        screen.say(f"Wrote {len(lists):,} rows to {output}.", console=screen.err)
    if as_json:
        print(_json(lists))
    elif not output:
        _show(lists)


def _export(lists: pd.DataFrame, path: Path) -> None:
    match path.suffix.lower():
        case ".parquet":
            as_text = dict.fromkeys(lists.select_dtypes("category"), "str")
            lists.astype(as_text).to_parquet(path, index=False)
        case ".json":
            path.write_text(_json(lists), encoding="utf-8")
        case ".csv":
            write_csv(lists, path)
        case _:
            raise SteamrecError(f"{path}: end the name in .parquet, .json or .csv.")


def _json(lists: pd.DataFrame) -> str:
    return lists.to_json(orient="records", indent=2, double_precision=6)


def _show(lists: pd.DataFrame) -> None:
    if lists.empty:
        screen.say("There is no game left to list.")
        return
    if "user_id" not in lists:
        _show_list(lists)
        return
    for user, rows in lists.groupby("user_id", sort=False):
        screen.say(f"For user {user}", "bold")
        _show_list(rows)


def _show_list(rows: pd.DataFrame) -> None:
    if note := NOTES.get(rows["basis"].iloc[0]):
        screen.say(note, "yellow")
    cells = [(f"{row['rank']:>2}", row["game"], screen.text(_reason(row), "dim")) for row in to_records(rows)]
    screen.table(cells, ["", "Game", "Why" if "reason_kind" in rows else ""])


def _reason(row: dict[str, Any]) -> str:
    if owned := [game for game in (row["reason_1"], row["reason_2"]) if game]:
        return f"Because you have {' and '.join(owned)}"
    return REASONS.get(row["reason_kind"], "")
