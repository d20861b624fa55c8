"""From cells to moments in UTC. A time without a zone is taken as UTC."""

import pandas as pd
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.schemas import TIMESTAMP
from steamrec_dagster.sources import values

UNREADABLE = pd.Timestamp(0, unit="ms", tz="UTC")
"""Stands for a date that cannot be read, which the row rules then quarantine."""
EARLIEST = pd.Timestamp("1990-01-01", tz="UTC")
MAX_AHEAD = pd.Timedelta(days=366)  # Room for any wrong clock or zone.

_YEAR_LAST = r"^(\d\d?)[-/._](\d\d?)[-/._](\d{4}|\d\d)(?:[ T,]+(\d.*))?$"
_NO_DATE = r"NaT|(?i:unknown|never)|0000-00-00.*"  # The last is MySQL's.
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WITH_MONTH_NAME = rf"((?:\d\d?\W)?\b{_MONTH}\b.*\d{{4}}.*?)\.?$"  # Also in `Posted May 5, 2011.`
_WITHOUT_YEAR = rf"\D*(?:\d\d? {_MONTH}|{_MONTH} \d\d?)\.?"  # As Steam shows the dates of this year.
_MILLISECONDS_PER_UNIT = (1e3, 1, 1e-3, 1e-6)  # Epochs count seconds, or down to nanoseconds.
_COMPACT_DATES = (1900_01_01, 2100_12_31)
_EXCEL_DAYS = (30_000, 60_000)  # From 1982 to 2064.
_EXCEL_1970 = 25_569
_MS_PER_DAY = 86_400_000
_LATEST_EPOCH_MS = 5e12  # The year 2128.


def timestamps(cells: pa.ChunkedArray, order: str) -> pd.Series:
    """Null for an empty cell. `order` is STEAMREC_DATE_ORDER."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        moments = cells.cast(pa.timestamp("ms", "UTC"), safe=False)
        return pd.Series(moments.to_pandas()).astype(TIMESTAMP)
    if values.is_numeric(cells):
        numbers = values.numbers(cells, "point")
        return _from_numbers(numbers).fillna(UNREADABLE).where(numbers.notna())
    return values.map_unique(cells, lambda texts: parse_dates(values.normalize_text(texts), order))


def times_of_day(cells: pa.ChunkedArray) -> pd.Series:
    """The time since midnight, or null."""

    def convert(texts: pd.Series) -> pd.Series:
        moments = parse_dates("01/01/2000 " + values.normalize_text(texts), "day_first")
        return pd.Series(moments - moments.dt.floor("D")).where(is_possible(moments))

    return values.map_unique(cells, convert)


def parse_dates(texts: pd.Series, order: str) -> pd.Series:
    is_number = texts.str.fullmatch(r"\d+(\.\d*)?([eE]\+?\d+)?")
    is_year_first = texts.str.match(r"\d{4}[-/.]\d|\d{8}T") & ~is_number
    is_year_last = texts.str.match(_YEAR_LAST)
    in_words = texts[~(is_number | is_year_first | is_year_last)].str.extract(_WITH_MONTH_NAME, expand=False)
    parsed = [
        _from_numbers(texts[is_number].astype(float)),
        _from_iso(texts[is_year_first]),
        _from_year_last(texts[is_year_last], order),
        _leniently(in_words),
    ]
    moments = pd.concat(parsed).reindex(texts.index)
    is_unknown = texts.isin(values.NO_VALUE) | texts.str.fullmatch(f"{_NO_DATE}|{_WITHOUT_YEAR}")
    return pd.Series(moments.fillna(UNREADABLE).mask(is_unknown))


def is_possible(moments: pd.Series) -> pd.Series:
    return moments.between(EARLIEST, pd.Timestamp.now("UTC") + MAX_AHEAD)


def _from_numbers(numbers: pd.Series) -> pd.Series:
    """An epoch, whose size tells its unit, a spreadsheet's day number, or a date written as 20240301."""
    milliseconds = ((numbers - _EXCEL_1970) * _MS_PER_DAY).where(numbers.between(*_EXCEL_DAYS))
    for factor in _MILLISECONDS_PER_UNIT:
        scaled = numbers * factor
        milliseconds = milliseconds.fillna(scaled.where(scaled.between(0, _LATEST_EPOCH_MS)))
    moments = pd.to_datetime(milliseconds.round().astype("Int64"), unit="ms", utc=True).astype(TIMESTAMP)
    is_compact = numbers.between(*_COMPACT_DATES)
    moments[is_compact] = _from_iso(numbers[is_compact].astype("int64").astype("str"))
    return moments


def _from_iso(texts: pd.Series) -> pd.Series:
    texts = texts.str.replace(" ?(UTC|GMT)$", "Z", regex=True)
    return _in_milliseconds(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce"))


def _from_year_last(texts: pd.Series, order: str) -> pd.Series:
    """A number above 12 in any of the dates tells which of the first two is the day."""
    parts = texts.str.extract(_YEAR_LAST).fillna("")
    first, second, year, clock = (parts[column] for column in parts)
    if order == "auto":
        for_day_first = (first.astype(int) > 12).sum()
        for_month_first = (second.astype(int) > 12).sum()
        could_be_swapped = first.astype(int) != second.astype(int)
        if for_day_first == for_month_first and could_be_swapped.any():
            raise SteamrecError(
                f"in the date {texts[could_be_swapped].iloc[0]}, day and month could be swapped. "
                "Set STEAMREC_DATE_ORDER to day_first or month_first."
            )
        order = "day_first" if for_day_first > for_month_first else "month_first"
    day, month = (first, second) if order == "day_first" else (second, first)
    year = year.mask(year.str.len() == 2, "20" + year)
    iso = (year + "-" + month + "-" + day + " " + clock).str.strip()
    has_am_or_pm = clock.str.contains("(?i)[ap]m") & (month.astype(int) <= 12)
    return pd.Series(pd.concat([_from_iso(iso[~has_am_or_pm]), _leniently(iso[has_am_or_pm])]))


def _leniently(texts: pd.Series) -> pd.Series:
    return _in_milliseconds(pd.to_datetime(texts, format="mixed", utc=True, errors="coerce"))


def _in_milliseconds(moments: pd.Series) -> pd.Series:
    return moments.astype(TIMESTAMP)
