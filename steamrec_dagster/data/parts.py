"""Makes one log of the rows of several files: dated by their names, and with each row once."""

import numpy as np
import pandas as pd

from steamrec_dagster.data.frames import recurs
from steamrec_dagster.data.identity import pair_numbers
from steamrec_dagster.data.sessions import Decision
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.exports import date_in_name, days_in_names
from steamrec_dagster.sources.inventory import Inventory
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.raw_events import Day

# A real log has a few plays with two different hours anyway: Kaggle's has 12.
MAX_CHANGED_PLAYS = 12
MAX_CHANGED_SHARE = 0.002
MAX_REPEATED_SHARE = 0.1

CHOOSE_FILES = (
    "Merged, the older would hide damage in the newer. Set STEAMREC_FILES=newest to read only the newest, "
    "or STEAMREC_FILES=all if they are the parts of one export. If their hours are sessions, which add up, "
    "set STEAMREC_HOURS=sessions."
)


def with_dates_from_names(rows: pd.DataFrame, inventory: Inventory, options: ReadOptions) -> pd.DataFrame:
    """The files that have no column of dates give their rows the date in their name, if any."""
    undated = {log.name: log.part for log in inventory.logs if "date" not in log.layout.roles}
    parts = sorted({part for part in undated.values() if date_in_name(part)})
    if not parts or options.files == "newest":
        return rows
    by_file = days_in_names(parts, options).reindex(
        [undated.get(name) for name in rows["file"].cat.categories]
    )
    named = pd.Series(by_file.array.take(rows["file"].cat.codes.to_numpy()))
    return rows.assign(date=rows["date"].fillna(named) if "date" in rows else named)


def refuse_dated_exports(inventory: Inventory, options: ReadOptions) -> None:
    """For totals in files of different days, which are whole exports."""
    by_date = {date_in_name(log.part): log.part for log in inventory.logs}
    by_date |= {date_in_name(name): name for name in inventory.empty}
    names = [name for date, name in by_date.items() if date]
    if options.files == "auto" and len(names) > 1:
        raise SteamrecError(f"{names[0]} and {names[-1]} look like exports of different days. {CHOOSE_FILES}")


def find_repeats(
    rows: pd.DataFrame, inventory: Inventory, hours: Decision, options: ReadOptions
) -> np.ndarray:
    """Which rows an earlier part holds."""
    parts = _parts(rows["file"], inventory)
    repeats = np.zeros(len(rows), bool)
    if len(parts.cat.categories) < 2:
        return repeats
    if hours.kind != "totals":
        repeats |= rows["file"].isin(_copies(inventory)).to_numpy()
    if hours.kind == "sessions" and "date" not in rows and not rows["session"].any():
        return repeats  # Two undated sessions of one length are still two.

    pairs = pd.Series(pair_numbers(rows))
    is_shared = recurs(pairs.to_numpy())
    content = [name for name in ("action", "value", "liked", "date", "session") if name in rows]
    shared = rows.loc[is_shared, content].assign(pair=pairs[is_shared], part=parts[is_shared])
    repeats[shared.index[_held_earlier(shared)]] = True
    if hours.kind == "totals" and options.files != "all":
        if "date" not in rows:
            _refuse_changed_plays(shared, plays=int((rows["action"] == "play").sum()))
        elif repeats.mean() > MAX_REPEATED_SHARE:
            refuse_dated_exports(inventory, options)
    return repeats


def find_repeated_rejects(rejected: pd.DataFrame, inventory: Inventory) -> np.ndarray:
    if len(inventory.logs) < 2:
        return np.zeros(len(rejected), bool)
    return _held_earlier(rejected[["text"]].assign(part=_parts(rejected["file"], inventory)))


def count_days(
    files: pd.Series, repeats: np.ndarray, torn: list[str], inventory: Inventory, options: ReadOptions
) -> list[Day]:
    """The days of a folder of dated files, in order. `files` names each row's file."""
    names = [name for name in [*(log.name for log in inventory.logs), *inventory.empty] if date_in_name(name)]
    if len(names) < 2:
        return []
    by_file = pd.DataFrame(
        {
            "date": days_in_names(names, options).dt.strftime("%Y-%m-%d"),
            "rows": files.value_counts().reindex(names, fill_value=0),
            "repeated": files[repeats].value_counts().reindex(names, fill_value=0),
            "is_torn": pd.Index(names).isin([*torn, *inventory.empty]),
            "lacks_line_end": pd.Index(names).isin(
                [log.name for log in inventory.logs if log.unfinished_line]
            ),
        }
    )
    days = by_file.groupby("date").agg(
        {"rows": "sum", "repeated": "sum", "is_torn": "any", "lacks_line_end": "any"}
    )
    return [Day(*fields) for fields in days.itertuples(name=None)]


def _copies(inventory: Inventory) -> list[str]:
    """The files with the bytes of an earlier one, whatever their dates. One row may recur by chance."""
    names = [log.name for log in inventory.logs if log.records > 1 and log.name in inventory.digests]
    digests = pd.Series([inventory.digests[name] for name in names], names)
    return list(digests.index[digests.duplicated()])


def _parts(files: pd.Series, inventory: Inventory) -> pd.Series:
    part_of = {log.name: log.part for log in inventory.logs}
    codes, parts = pd.factorize(pd.Index([part_of[name] for name in files.cat.categories], dtype="str"))
    if len(parts) == len(codes):
        return files
    return pd.Series(pd.Categorical.from_codes(codes[files.cat.codes], parts))


def _held_earlier(rows: pd.DataFrame) -> np.ndarray:
    """Repeats within one part are kept, so a row counts as often as in the part that has it most."""
    content = pd.util.hash_pandas_object(rows.drop(columns="part"), index=False)
    is_candidate = recurs(content.to_numpy())
    candidates = pd.DataFrame({"content": content, "part": rows["part"]})[is_candidate]
    candidates["copy"] = candidates.groupby(["content", "part"], sort=False).cumcount()
    held = np.zeros(len(rows), bool)
    held[is_candidate] = candidates.duplicated(["content", "copy"])
    return held


def _refuse_changed_plays(shared: pd.DataFrame, plays: int) -> None:
    """Totals that differ between files mean that time has passed."""
    played = shared[shared["action"] == "play"]
    hours = played.groupby(["pair", "part"], as_index=False).agg(value=("value", "max"))
    first = hours.groupby("pair")[["part", "value"]].transform("first")
    changed = hours.index[(hours["value"] - first["value"]).abs() > 0]
    if len(changed) > max(MAX_CHANGED_PLAYS, MAX_CHANGED_SHARE * plays):
        raise SteamrecError(
            f"{first['part'][changed[0]]} and {hours['part'][changed[0]]} look like exports of different "
            f"days: {len(changed):,} plays have other hours in one file than in another. {CHOOSE_FILES}"
        )
