"""From a batch of cells, in any layout, to typed events. Nothing is repaired: the row rules come next."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from steamrec_dagster.sources import values
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch
from steamrec_dagster.sources.values import per_spelling

UNITS_PER_HOUR = {"hours": 1, "minutes": 60}


def to_events(batch: Batch, options: ReadOptions) -> pd.DataFrame:
    """The columns of `ROW_RULES`, and each row's `file` and `line`."""
    cells = batch.cells
    titles, app_ids = game_columns(cells)
    hours, no_hours = playtime(batch, options)
    if "action" in cells.column_names:
        action = per_spelling(cells["action"], values.keywords)
        is_flag = no_hours | (hours == 0) | (hours == 1 / _units_per_hour(batch))
    else:
        action = _implied_action(cells, hours, no_hours)
        is_flag = no_hours | (hours >= 0)
    events = {
        "user_id": per_spelling(cells["user_id"], values.identifiers),
        "game": titles,
        "app_id": app_ids,
        "action": action,
        # A purchase is a flag, however it is written. Any other value stays, to be quarantined.
        "value": hours.mask((action == "purchase") & is_flag, 1.0),
        "review": _keywords(cells, "review"),
        "file": cells["file"].to_pandas(),
        "line": cells["line"].to_numpy(),
    }
    return pd.DataFrame(events, copy=False)


def game_columns(cells: pa.Table) -> tuple[pd.Series, pd.Series]:
    """Titles and app ids. A row with an app id needs no title, and has null for a missing one."""
    titles = per_spelling(cells["game"], values.tidy) if "game" in cells.column_names else _blank(len(cells))
    if "app_id" not in cells.column_names:
        return titles, pd.Series(pd.NA, titles.index, dtype="Int64")
    app_ids = values.app_ids(cells["app_id"])
    return titles.mask(titles.isin(values.NO_TITLE) & app_ids.notna()), app_ids


def playtime(batch: Batch, options: ReadOptions) -> tuple[pd.Series, pd.Series]:
    """The hours of each row, and whether its cell is empty."""
    cells = batch.cells[_unit(batch)]
    decimal = options.decimal
    # Thousands points come with semicolons or decimal commas. Without either, 1.250 is not in doubt.
    if decimal == "auto" and batch.layout.separator != ";" and not _has_commas(cells):
        decimal = "point"
    hours = values.numbers(cells, decimal) / _units_per_hour(batch)
    if values.is_numeric(cells) or not hours.hasnans:
        return hours, hours.isna()
    return hours, per_spelling(cells, lambda texts: values.tidy(texts) == "")


def original_text(batch: Batch, chosen: np.ndarray) -> pa.ChunkedArray:
    """The chosen rows as they were written. A typed row is shown as its cells between commas."""
    if "text" in batch.cells.column_names:
        return batch.cells["text"].filter(chosen)
    rows = batch.cells.select(list(batch.layout.roles)).filter(chosen)
    texts = [pa.array(per_spelling(cells, lambda texts: texts)).cast(pa.string()) for cells in rows.columns]
    return pa.chunked_array([pc.binary_join_element_wise(*texts, ",")]).cast(pa.large_string())


def is_blank(text: pd.Series) -> pd.Series:
    """A line of nothing but separators and spaces is not a record."""
    return text.str.fullmatch('[\\s,;|"\x00\x1a\u00a0\ufeff]*')


def _unit(batch: Batch) -> str:
    return next(unit for unit in UNITS_PER_HOUR if unit in batch.cells.column_names)


def _units_per_hour(batch: Batch) -> int:
    return UNITS_PER_HOUR[_unit(batch)]


def _has_commas(cells: pa.ChunkedArray) -> bool:
    return not values.is_numeric(cells) and bool(values.spellings(cells).str.contains(",").any())


def _keywords(cells: pa.Table, role: str) -> pd.Series:
    return per_spelling(cells[role], values.keywords) if role in cells.column_names else _blank(len(cells))


def _blank(rows: int) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([""])))


def _implied_action(cells: pa.Table, hours: pd.Series, no_hours: pd.Series) -> pd.Series:
    """With one row per user and game, a game is played if its flag or its hours say so, and else owned."""
    has_purchase_flag = "purchase" in cells.column_names
    if "play" in cells.column_names:
        flag = _keywords(cells, "play")
        played = flag == "true"
        owned = flag.isin(["false", ""])
    else:
        owned = (hours == 0) | (no_hours & has_purchase_flag)
        played = ~owned
    if has_purchase_flag:
        owned &= _keywords(cells, "purchase") == "true"
    codes = np.select([played, owned], [0, 1], default=2)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(["play", "purchase", ""])))
