"""Several files are the parts of one export, the days of a growing log, or whole exports of several days."""

import re
from collections.abc import Callable

import pandas as pd

from steamrec_dagster.sources.dates import is_possible, parse_dates
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.options import ReadOptions

_YEAR = r"(?:199\d|20[0-4]\d)"
_MONTH = "(?:0[1-9]|1[0-2])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[T_ -][0-2]\d(?:[-:.]?[0-5]\d){1,2})?"
_YEAR_FIRST = re.compile(
    rf"(?<!\d){_YEAR}(?:[-_./]?{_MONTH}[-_./]?{_DAY}{_TIME}|{_MONTH}{_DAY}\d{{4,6}}|[-_.]{_MONTH})(?!\d)"
)
_YEAR_LAST = re.compile(
    rf"(?i)(?<!\d)\d\d?[-_.]\d\d?[-_.]{_YEAR}(?!\d)"
    rf"|(?:\d\d?\W?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ]*(?:\d\d?[-_, ]+)?{_YEAR}"
)
_PARTITIONS = re.compile(r"year=(\d{4})/month=(\d\d?)(?:/day=(\d\d?))?")


def newest_export(files: list[File], is_log: Callable[[File], bool], options: ReadOptions) -> list[File]:
    """With STEAMREC_FILES=newest, `files` without the logs of older exports. Otherwise all of them."""
    logs = select_by_kind(files, is_log) if options.files == "newest" and len(files) > 1 else []
    if not logs:
        return files
    dates = {file: date_in_name(dated_name(file)) for file in logs}
    if all(map(str.isdigit, dates.values())):
        newest = max(logs, key=dates.__getitem__)
    else:
        newest = max(logs, key=lambda file: (file.modified or 0, file.name))
    # A reply is named for its user, and it is its folder that makes an export.
    exports = {file: dates[file] or (file.folder if file.is_json else file.name) for file in logs}
    return [file for file in files if exports.get(file, exports[newest]) == exports[newest]]


def select_by_kind(files: list[File], test: Callable[[File], bool]) -> list[File]:
    """Names that differ only in their digits are of one kind. Testing one spares opening them all."""
    kinds = [re.sub(r"\d+", "0", _without_uuid(file.name)) for file in files]
    passes = {kind: test(file) for kind, file in dict(zip(kinds, files, strict=True)).items()}
    return [file for kind, file in zip(kinds, files, strict=True) if passes[kind]]


def dated_name(file: File) -> str:
    """The part of a file's name that may hold a date. A user's id can look like one."""
    return file.folder if file.is_json and file.stem[:1].isdigit() and "-" not in file.stem else file.name


def date_in_name(name: str) -> str:
    """The date in a file's or folder's name: all digits if it sorts, and "" if there is none."""
    name = _PARTITIONS.sub(lambda keys: "-".join(key.zfill(2) for key in keys.groups() if key), name)
    name = _without_uuid(name)
    if dates := _YEAR_FIRST.findall(name):
        # Of a month's folder and a day's file, the day says more.
        return max((re.sub(r"\D", "", date) for date in dates), key=lambda digits: min(len(digits), 8))
    return next(iter(_YEAR_LAST.findall(name)), "")


def days_in_names(names: list[str], options: ReadOptions) -> pd.Series:
    """The moment in each name, or null, indexed by the name."""
    dates = pd.Series([date_in_name(name) for name in names], names, dtype="str")
    digits = dates.where(dates.str.len() > 6, dates + "01").str.pad(14, "right", "0")
    iso = digits.str[:8] + "T" + digits.str[8:14]
    spaced = dates.str.replace(r"([a-zA-Z]+)", r" \1 ", regex=True).str.replace(
        " [-_.]|[-_.] ", " ", regex=True
    )
    texts = iso.where(dates.str.isdigit(), spaced.str.strip()).reset_index(drop=True)
    moments = parse_dates(texts, options.date_order)
    return moments.where(is_possible(moments)).set_axis(dates.index)


def _without_uuid(name: str) -> str:
    """Spark and PyArrow put one in the name of each part."""
    return re.sub(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", "0", name)
