"""`steamrec recommend` and `similar`."""

import warnings
from pathlib import Path

import pandas as pd

from steamrec_dagster.cli import screen
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.recommender import Recommender
from steamrec_dagster.settings import load_settings
from steamrec_dagster.spreadsheet import write_csv
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.versions import Version

NOTES = {
    "popular": "Not personal: these are the popular games. Name a few that you like with --games.",
    "content": "Found by titles and tags, since too few in the log have played these.",
}


def live() -> Recommender:
    warnings.showwarning = lambda message, *_, **__: screen.say(message, "yellow", screen.err)
    return Recommender(open_store(load_settings()))


def read(library: Path) -> pd.DataFrame:
    from steamrec_dagster.sources.library import read_library  # Slow to import.

    return read_library(library, load_settings())


def deliver(lists: pd.DataFrame, version: Version, output: Path | None, *, as_json: bool) -> None:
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
            lists.astype(dict.fromkeys(lists.select_dtypes("category"), "str")).to_parquet(path, index=False)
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
    if note := NOTES.get(lists["basis"].iloc[0]):
        screen.say(note, "yellow")
    for user, rows in lists.groupby(lists.get("user_id", lists["basis"]), sort=False):
        if "user_id" in lists:
            screen.say(f"For user {user}", "bold")
        reasons = [", ".join(row.dropna()) for _, row in rows.filter(like="reason").iterrows()]
        cells = zip(rows["rank"], rows["game"], reasons, strict=True)
        header = ["", "Game", "Because you have" if any(reasons) else ""]
        screen.table([(f"{rank:>2}", game, screen.text(why, "dim")) for rank, game, why in cells], header)
