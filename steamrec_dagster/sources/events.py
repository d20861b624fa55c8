"""From the cells of any layout to events, each with its verdict."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steamrec_dagster.sources.schemas import NO_TITLE, VALID_ROW
from steamrec_dagster.sources.tables import Table
from steamrec_dagster.sources.values import (
    coded,
    codes,
    constant,
    distinct,
    identifier,
    keyword,
    numbers,
    respell,
    rows_where,
    tidy,
    without_unused,
)

UNTITLED = "App "


def judge(table: Table, file: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table's rows as `RAW_EVENTS`, and the bad ones among them, in order, as `QUARANTINED_EVENTS`."""
    cells = table.cells
    rows = _events(cells, table.decimal)
    reasons = _reasons(rows, cells["fault"])
    bad = (reasons != "").to_numpy()
    rows["valid"] = ~bad
    text = table.original_text(bad) if bad.any() else pd.Series(dtype="str")
    rejected = pd.DataFrame(
        {
            "file": cells["file"].array[bad] if "file" in cells else constant(file, len(text)),
            "line": cells["line"].to_numpy()[bad].astype(np.int64),
            "text": text,
            "reasons": reasons.array[bad],
        },
        copy=False,
    )
    empty = text.str.fullmatch('[\\s,;|"\x00\x1a\u00a0\ufeff]*').to_numpy()
    if empty.any():
        keep = ~bad
        keep[bad] = ~empty
        rows, rejected = rows_where(rows, keep), rows_where(rejected, ~empty)
    return rows, rejected.assign(reasons=without_unused(rejected["reasons"]))


def _events(cells: pd.DataFrame, decimal: str) -> pd.DataFrame:
    absent = constant("", len(cells))
    time = cells["hours"] if "hours" in cells else cells["minutes"]
    value = numbers(time, decimal)
    no_time = _is(respell(time, tidy), "")
    action = (
        respell(cells["action"], keyword) if "action" in cells else _implied_action(cells, value, no_time)
    )

    # A purchase is a flag, however it is written. Any other value stays, to be quarantined.
    flag = no_time | (value == 0) | (value == 1) if "action" in cells else no_time | (value >= 0)
    if "minutes" in cells:
        value /= 60
    np.putmask(value, _is(action, "purchase") & flag, 1.0)

    game, app_id = respell(cells.get("game", absent), tidy), respell(cells.get("app_id", absent), _app_id)
    if "app_id" in cells:
        untitled = _is(game, *NO_TITLE) & ~_is(app_id, "")
        positions = np.where(untitled, codes(app_id) + np.int32(len(distinct(game))), codes(game))
        game = coded(positions, pd.concat([distinct(game), UNTITLED + distinct(app_id)]))
    columns = {
        "user_id": respell(cells["user_id"], identifier),
        "game": game,
        "action": action,
        "value": pd.Series(value, copy=False),
        "app_id": app_id,
        "review": respell(cells.get("review", absent), keyword),
    }
    return pd.DataFrame(columns, copy=False)


def _app_id(texts: pd.Series) -> pd.Series:
    return identifier(texts).str.replace(r"^0+([0-9]+)$", r"\1", regex=True)


def _implied_action(cells: pd.DataFrame, value: NDArray[np.float64], no_time: NDArray[np.bool_]) -> pd.Series:
    """With one row per user and game, a game is played if its flag or its hours say so, and else owned."""
    flags = {role: respell(cells[role], keyword) for role in ("purchase", "play") if role in cells}
    owned = _is(flags["purchase"], "true") if "purchase" in flags else np.ones(len(cells), bool)
    if "play" in flags:
        played, unplayed = _is(flags["play"], "true"), _is(flags["play"], "false", "")
    else:
        unplayed = (value == 0) | (no_time & ("purchase" in flags))
        played = ~unplayed
    return coded(
        np.select([played, unplayed & owned], [np.int8(0), np.int8(1)], np.int8(2)), ["play", "purchase", ""]
    )


def _is(column: pd.Series, *texts: str) -> NDArray[np.bool_]:
    found = np.zeros(len(column), bool)
    for code in np.flatnonzero(distinct(column).isin(texts)).tolist():
        found |= codes(column) == code
    return found


def _reasons(rows: pd.DataFrame, fault: pd.Series) -> pd.Series:
    """Why each row is bad, or "". A malformed row has that reason alone, as its fields mean nothing."""
    checks = [(check, rows[name]) for name, column in VALID_ROW.columns.items() for check in column.checks]
    checks += [(check, rows) for check in VALID_ROW.checks]
    failed: list[str] = []
    broken = np.zeros(len(rows), np.int16)  # A bit for each of the `failed` checks.
    for check, subject in checks:
        if not (result := check(subject)).check_passed:
            broken[~result.check_output.to_numpy()] |= 1 << len(failed)
            failed.append(check.error)
    spelled = [
        "; ".join(reason for bit, reason in enumerate(failed) if bits >> bit & 1)
        for bits in range(1 << len(failed))
    ]
    malformed = ~_is(fault, "")
    broken[malformed] = codes(fault)[malformed] + np.int16(len(spelled))
    return coded(broken, [*spelled, *distinct(fault)])
