"""From a batch of cells, in any layout, to typed events. Nothing is repaired: the row rules come next."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from steamrec_dagster.sources import dates, values
from steamrec_dagster.sources.names import UNITS_PER_HOUR
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch
from steamrec_dagster.sources.values import map_unique

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
NO_PLAYTIME_ACTIONS = ["refund", "wishlist", "not_interested"]


def to_events(batch: Batch, options: ReadOptions) -> pd.DataFrame:
    """The columns of `ROW_RULES`, and each row's `file` and `line`."""
    cells = batch.cells
    titles, app_ids = game_columns(cells)
    times = _times(cells, options)
    if batch.layout.unit:
        hours, no_hours = playtime(batch, options)
    elif batch.layout.has_hours:
        hours, no_hours = _span(cells, times["date"], options)
    else:
        hours = pd.Series(np.nan, titles.index)
        no_hours = hours.isna()

    action = _with_flagged_actions(cells, _actions(batch, hours, no_hours), hours)
    events = {
        "user_id": map_unique(cells["user_id"], values.identifiers),
        "game": titles,
        "app_id": app_ids,
        "action": action,
        "value": _with_flags(batch, action, hours, no_hours) if batch.layout.has_hours else hours,
        "review": _keywords(cells, "review"),
        "has_hours": batch.layout.has_hours,
        **times,
        "file": cells["file"].to_pandas(),
        "line": cells["line"].to_numpy(),
    }
    return pd.DataFrame(events, copy=False)


def game_columns(cells: pa.Table) -> tuple[pd.Series, pd.Series]:
    """Titles and app ids. A row with an app id needs no title, and has null for a missing one."""
    titles = (
        map_unique(cells["game"], values.normalize_text)
        if "game" in cells.column_names
        else _blank(len(cells))
    )
    if "app_id" not in cells.column_names:
        return titles, values.no_app_ids(len(cells))
    app_ids = values.app_ids(cells["app_id"])
    return titles.mask(titles.isin(values.NO_TITLE) & app_ids.notna()), app_ids


def playtime(batch: Batch, options: ReadOptions) -> tuple[pd.Series, pd.Series]:
    """The hours of each row, and whether its cell is empty."""
    unit = batch.layout.unit or "hours"
    cells = batch.cells[unit]
    if pa.types.is_duration(cells.type):
        hours = cells.to_pandas() / HOUR
    elif values.is_numeric(cells):
        hours = values.numbers(cells, "point") / UNITS_PER_HOUR[unit]
    else:
        hours = map_unique(cells, lambda texts: _hours(values.normalize_text(texts), unit, batch, options))
        if hours.hasnans:
            return hours, map_unique(cells, lambda texts: values.normalize_text(texts) == "")
    return hours, hours.isna()


def original_text(batch: Batch, chosen: np.ndarray) -> pa.ChunkedArray:
    """The chosen rows as they were written. A typed row is shown as its cells between commas."""
    if "text" in batch.cells.column_names:
        return batch.cells["text"].filter(chosen)
    roles = batch.layout.stored_roles
    rows = batch.cells.select(sorted(roles, key=roles.__getitem__)).filter(chosen)
    texts = [pa.array(map(values.cell_text, cells.to_pylist()), pa.string()) for cells in rows.columns]
    return pa.chunked_array([pc.binary_join_element_wise(*texts, ",")]).cast(pa.large_string())


def is_blank(text: pd.Series) -> pd.Series:
    """A line of nothing but separators and spaces is not a record."""
    return text.str.fullmatch('[\\s,;|"\x00\x1a\u00a0\ufeff]*')


def _hours(texts: pd.Series, unit: str, batch: Batch, options: ReadOptions) -> pd.Series:
    decimal = options.decimal
    # Thousands points come with semicolons or decimal commas. Without either, 1.250 is not in doubt.
    if decimal == "auto" and batch.layout.separator != ";" and not texts.str.contains(",").any():
        decimal = "point"
    hours = values.parse_numbers(texts, decimal) / UNITS_PER_HOUR[unit]
    is_duration = texts.str.fullmatch(values.DURATION)
    if is_duration.any():
        hours[is_duration] = pd.to_timedelta(texts[is_duration], errors="coerce") / HOUR
    return hours


def _span(cells: pa.Table, start: pd.Series, options: ReadOptions) -> tuple[pd.Series, pd.Series]:
    """The hours from a start to an end, and whether the end is missing."""
    if "time_of_day" in cells.column_names:
        end = dates.times_of_day(cells["end"])
        length = end - dates.times_of_day(cells["time_of_day"])
        length = length.mask(length.dt.total_seconds() < 0, length + DAY)  # It passed midnight.
    else:
        end = dates.timestamps(cells["end"], options.date_order)
        length = end.where(dates.is_possible(end)) - start
    return length.dt.total_seconds() / HOUR.total_seconds(), end.isna()


def _times(cells: pa.Table, options: ReadOptions) -> dict[str, pd.Series]:
    """The columns that only some logs have."""
    times = {}
    if "date" in cells.column_names:
        times["date"] = dates.timestamps(cells["date"], options.date_order)
        if "time_of_day" in cells.column_names:
            moments = times["date"] + dates.times_of_day(cells["time_of_day"])
            times["date"] = moments.fillna(times["date"])
    if "last_played" in cells.column_names:
        last_played = dates.timestamps(cells["last_played"], options.date_order)
        times["last_played"] = last_played.where(dates.is_possible(last_played))  # Steam's 0 means never.
    if "session" in cells.column_names:
        times["session"] = map_unique(cells["session"], _session_numbers)
    return times


def _session_numbers(ids: pd.Series) -> pd.Series:
    """A hash takes less room than the id, which is only ever compared."""
    ids = values.normalize_text(ids)
    hashes = pd.util.hash_pandas_object(ids, index=False, categorize=False)
    return hashes.astype("UInt64").mask(ids.isin(values.NO_VALUE))


def _actions(batch: Batch, hours: pd.Series, no_hours: pd.Series) -> pd.Series:
    """With one row per user and game, a game is played if its flag or its hours say so, and else owned."""
    cells = batch.cells
    if "action" in cells.column_names:
        return map_unique(cells["action"], values.actions)
    has_purchase_flag = "purchase" in cells.column_names
    if "play" in cells.column_names:
        flag = _keywords(cells, "play")
        played = flag == "true"
        owned = flag.isin(["false", ""])
    else:
        may_lack_hours = has_purchase_flag or not batch.layout.has_hours
        owned = (hours == 0) | (no_hours & may_lack_hours)
        played = ~owned
    if has_purchase_flag:
        owned &= _keywords(cells, "purchase") == "true"
    unknown = _blank(len(cells)).cat.add_categories(["play", "purchase"])
    return unknown.mask(owned, "purchase").mask(played, "play")


def _with_flagged_actions(cells: pa.Table, action: pd.Series, hours: pd.Series) -> pd.Series:
    """Columns such as `wishlisted` and `refunded_at` overrule a row's action. Hours overrule a wish."""
    for flag in ("wishlist", "refund"):
        if flag in cells.column_names:
            is_set = ~_keywords(cells, flag).isin(values.NOT_SET)
            if flag == "wishlist":
                is_set &= ~(hours > 0)
            action = action.cat.set_categories(action.cat.categories.union([flag])).mask(is_set, flag)
    return action


def _with_flags(batch: Batch, action: pd.Series, hours: pd.Series, no_hours: pd.Series) -> pd.Series:
    """A purchase is the flag 1, however it is written. Any other value stays, to be quarantined."""
    if "action" in batch.cells.column_names:
        purchase_flag = 1 / UNITS_PER_HOUR[batch.layout.unit or "hours"]
        is_flag = no_hours | (hours == 0) | (hours == purchase_flag)
    else:
        is_flag = no_hours | (hours >= 0)
    is_flag &= action == "purchase"
    if action.cat.categories.isin(NO_PLAYTIME_ACTIONS).any():
        is_flag |= action.isin(NO_PLAYTIME_ACTIONS)
    return hours.mask(is_flag, 1.0)


def _keywords(cells: pa.Table, role: str) -> pd.Series:
    return map_unique(cells[role], values.keywords) if role in cells.column_names else _blank(len(cells))


def _blank(rows: int) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([""])))
