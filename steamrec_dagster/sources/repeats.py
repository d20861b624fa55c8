"""Rows that several parts of an export hold count once."""

import numpy as np
import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.exports import CHOOSE_FILES, export_name
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.options import ReadOptions

# A real log has a few plays with two different hours anyway: Kaggle's has 12.
MAX_CHANGED_PLAYS = 12
MAX_CHANGED_SHARE = 0.002


def without_repeats(
    rows: pd.DataFrame, rejected: pd.DataFrame, options: ReadOptions
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The good and the bad rows, less those that an earlier part holds."""
    bad_rows = rejected[["text"]].assign(part=_parts(rejected["file"]))
    rejected = rejected[~_held_earlier(bad_rows)].reset_index(drop=True)

    parts = _parts(rows["file"])
    if len(parts.cat.categories) < 2:
        return rows, rejected
    in_several_parts = parts.cat.codes.groupby(rows["user_id"]).agg(["min", "max"]).query("min != max").index
    shared = rows.drop(columns=["file", "line"]).assign(part=parts)[rows["user_id"].isin(in_several_parts)]
    if options.files != "all":
        _refuse_snapshots(shared, plays=int((rows["action"] == "play").sum()))
    repeats = shared.index[_held_earlier(shared)]
    return rows.drop(repeats).reset_index(drop=True), rejected


def _parts(files: pd.Series) -> pd.Series:
    names = pd.Index([export_name(File("", name)) for name in files.cat.categories])
    codes, parts = pd.factorize(names)
    if len(parts) == len(names):
        return files
    return pd.Series(pd.Categorical.from_codes(codes[files.cat.codes], parts))


def _held_earlier(rows: pd.DataFrame) -> np.ndarray:
    """Repeats within one part are kept, so a row counts as often as in the part that has it most."""
    content = [name for name in rows.columns if name != "part"]
    copy = rows.groupby(list(rows.columns), sort=False, dropna=False).cumcount()
    return rows[content].assign(copy=copy).duplicated().to_numpy()


def _refuse_snapshots(shared: pd.DataFrame, plays: int) -> None:
    """Hours that differ between files mean that time has passed."""
    pair = ["user_id", "game", "app_id"]
    played = shared[shared["action"] == "play"]
    hours = played.groupby([*pair, "part"], dropna=False, as_index=False).agg(value=("value", "max"))
    first = hours.groupby(pair, dropna=False)[["part", "value"]].transform("first")
    changed = hours.index[hours["value"] != first["value"]]
    if len(changed) > max(MAX_CHANGED_PLAYS, MAX_CHANGED_SHARE * plays):
        raise SteamrecError(
            f"{first['part'][changed[0]]} and {hours['part'][changed[0]]} look like exports of different "
            f"days: {len(changed):,} plays have other hours in one file than in another. {CHOOSE_FILES}"
        )
