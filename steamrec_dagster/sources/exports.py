"""Several files are the parts of one export, unless they are whole exports of different days."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.values import codes

_YEAR, _MONTH, _DAY = r"20[0-4]\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[T_ -][0-2]\d(?:[-:.]?[0-5]\d){1,2})?"
_SORTABLE_DATE = re.compile(
    rf"(?<!\d){_YEAR}(?:[-_./]?{_MONTH}[-_./]?{_DAY}{_TIME}|{_MONTH}{_DAY}\d{{4,6}}|[-_.]{_MONTH})(?!\d)"
)
_OTHER_DATE = re.compile(
    rf"(?i)(?<!\d)\d\d?[-_.]\d\d?[-_.]{_YEAR}(?!\d)"
    rf"|(?:\d\d?\W?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ]*(?:\d\d?[-_, ]+)?{_YEAR}"
)
_CHOOSE = (
    "Merged, the older would hide damage in the newer. Set STEAMREC_FILES=newest to read only the newest, "
    "or STEAMREC_FILES=all if they are the parts of one export."
)


def current(files: list[File], is_log: Callable[[File], bool], options: ReadOptions) -> list[File]:
    """`files` without the logs of older exports, which only the setting `newest` may drop."""
    if options.files == "all" or len(files) < 2:
        return files
    if options.files == "auto" and len({_date(file) for file in files} - {""}) < 2:
        return files
    # Names that differ only in their digits are of one kind, which spares opening a year of exports.
    alike = {re.sub(r"\d+", "0", file.name): file for file in files}
    kinds = {shape: is_log(file) for shape, file in alike.items()}
    logs = [file for file in files if kinds[re.sub(r"\d+", "0", file.name)]]
    if options.files == "auto":
        dated = list({_date(file): file.name for file in logs if _date(file)}.values())
        if len(dated) > 1:
            raise SteamrecError(f"{dated[0]} and {dated[-1]} look like exports of different days. {_CHOOSE}")
        return files
    if not logs:
        return files
    if all(_date(file).isdigit() for file in logs):
        newest = max(logs, key=_date)
    else:
        newest = max(logs, key=lambda file: (file.modified or 0, file.name))
    older = {file for file in logs if (_date(file) or _export(file)) != (_date(newest) or _export(newest))}
    return [file for file in files if file not in older]


def _export(file: File) -> str:
    """A reply is named for its user, and it is its folder that makes an export."""
    return file.folder if file.is_json else file.name


def _date(file: File) -> str:
    """The date in a file's name: all digits if it sorts, and "" if there is none."""
    if dates := _SORTABLE_DATE.findall(_export(file)):
        return re.sub(r"\D", "", "".join(dates))
    return "".join(_OTHER_DATE.findall(_export(file)))


def repeated(
    rows: pd.DataFrame,
    rejected: pd.DataFrame,
    part: NDArray[np.integer],
    names: list[str],
    options: ReadOptions,
) -> NDArray[np.bool_]:
    """Which rows an earlier part already holds. `part` gives each row's index in `names`."""
    valid, users = rows["valid"].to_numpy(), codes(rows["user_id"])
    any_part = np.zeros(len(rows["user_id"].cat.categories), part.dtype)
    any_part[users] = part
    shared = valid & np.isin(users, users[any_part[users] != part], kind="table")

    overlap = rows.loc[shared, ["user_id", "game", "action", "value", "review"]]
    if options.files != "all":
        _refuse_snapshots(overlap.assign(part=part[shared]), int((rows["action"] == "play").sum()), names)
    again = np.zeros(len(rows), bool)
    again[shared] = _seen_before(overlap, part[shared])
    again[~valid] = _seen_before(rejected[["text"]], part[~valid])
    return again


def _seen_before(rows: pd.DataFrame, part: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Repeats within one part are kept, so a row counts as often as in the part that has it most."""
    numbered = pd.DataFrame({"row": rows.groupby(list(rows.columns), sort=False).ngroup(), "part": part})
    numbered["copy"] = numbered.groupby(["row", "part"], sort=False).cumcount()
    return numbered.duplicated(["row", "copy"]).to_numpy()


def _refuse_snapshots(overlap: pd.DataFrame, plays: int, names: list[str]) -> None:
    """Hours that differ between files mean that time has passed. A real log has a few such rows anyway."""
    played = overlap[overlap["action"] == "play"].groupby(["user_id", "game", "part"])["value"].max()
    first = played.reset_index().groupby(["user_id", "game"])[["part", "value"]].transform("first")
    changed = np.flatnonzero(played.to_numpy() != first["value"].to_numpy())
    if len(changed) > max(12, 0.002 * plays):
        earlier, later = names[first["part"].iloc[changed[0]]], names[played.index[changed[0]][-1]]
        raise SteamrecError(
            f"{earlier} and {later} look like exports of different days: {len(changed):,} plays have other "
            f"hours in one file than in another. {_CHOOSE}"
        )
