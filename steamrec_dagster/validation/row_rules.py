"""What a valid row is. To add a rule, add a pandera check to `ROW_RULES`; its `error` is the reason given."""

import copy
from collections.abc import Callable

import numpy as np
import pandas as pd
from pandera.errors import SchemaError, SchemaErrorReason, SchemaErrors
from pandera.pandas import Check, Column, DataFrameSchema

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.dates import is_possible
from steamrec_dagster.sources.values import ACTIONS, CONTROL, MAX_HOURS, NO_TITLE, NO_VALUE

ROUNDED_NUMBER = r"\d+[.,]\d+([eE][+-]?\d+)?|\d+[eE]\+\d+"
NOTHING_TO_REFUND = "the refund is of a game that the log never shows as owned"
REVIEWS = ["true", "false", ""]
REASON_SEPARATOR = "; "
ROW_BY_ROW = "The verdict on a row depends on no other row, so the log can be checked in batches."


def row_rule(reason: str, holds: Callable[..., pd.Series | bool]) -> Check:
    # The bad rows are taken from the check's output. Listing all of them in pandera's message would be slow.
    return Check(holds, name=reason, error=reason, description=ROW_BY_ROW, ignore_na=False, n_failure_cases=1)


def text_rule(reason: str, holds: Callable[[pd.Index], np.ndarray]) -> Check:
    """A rule that looks at each category once, which is many times faster. Nulls pass."""

    def rows_hold(column: pd.Series) -> pd.Series | bool:
        passed = holds(column.cat.categories)
        return bool(passed.all()) or column.isna() | column.isin(column.cat.categories[passed])

    return row_rule(reason, rows_hold)


# The columns have the types of `CLEAN_EVENTS`, except that `review` is still the text "true", "false" or "".
# `has_hours` is False for the rows of a file that has no column of playtime.
ROW_RULES = DataFrameSchema(
    {
        "user_id": Column(
            checks=[
                text_rule("the user id is missing", lambda ids: ~ids.isin(NO_VALUE)),
                text_rule("the user id is a rounded number", lambda ids: ~ids.str.fullmatch(ROUNDED_NUMBER)),
                text_rule("the user id holds a control character", lambda ids: ~ids.str.contains(CONTROL)),
            ]
        ),
        "game": Column(
            nullable=True,
            checks=[
                text_rule("the game is missing", lambda titles: ~titles.isin(NO_TITLE)),
                text_rule(
                    "the title holds a control character", lambda titles: ~titles.str.contains(CONTROL)
                ),
            ],
        ),
        "app_id": Column(
            nullable=True,
            checks=row_rule("the app id is not a whole number", lambda ids: ids.isna() | (ids >= 0)),
        ),
        "action": Column(
            checks=text_rule("the action is neither purchase nor play", lambda words: words.isin(ACTIONS))
        ),
        "value": Column(
            nullable=True,
            checks=[
                row_rule("the hours are negative", lambda hours: ~(hours < 0)),
                row_rule("the hours are longer than Steam has existed", lambda hours: ~(hours > MAX_HOURS)),
            ],
        ),
        "review": Column(
            checks=text_rule("the review is neither true nor false", lambda words: words.isin(REVIEWS))
        ),
        "date": Column(
            nullable=True,
            required=False,
            checks=row_rule(
                "the date is impossible or in an unknown form",
                lambda dates: dates.isna() | is_possible(dates),
            ),
        ),
    },
    [
        row_rule(
            "the hours are missing or not a number", lambda rows: rows["value"].notna() | ~rows["has_hours"]
        ),
        row_rule(
            "a purchase has a value other than 1",
            lambda rows: (rows["action"] != "purchase") | (rows["value"] == 1) | ~rows["has_hours"],
        ),
    ],
    name="row_rules",
)


_registered: list[tuple[str | None, Check]] = []


def register_row_rule(check: Check, column: str | None = None) -> None:
    """Quarantine the rows that fail `check`, which gets the `column` as a Series, or else the whole frame."""
    if column is not None and column not in ROW_RULES.columns:
        raise SteamrecError(
            f"A row rule names the column {column!r}. There are {', '.join(ROW_RULES.columns)}."
        )
    if not any(column == known and check is other for known, other in _registered):
        _registered.append((column, check))


def all_rules() -> DataFrameSchema:
    """`ROW_RULES`, with those that plug-ins have registered."""
    rules = copy.deepcopy(ROW_RULES)
    for column, check in _registered:
        (rules if column is None else rules.columns[column]).checks.append(check)
    return rules


def works_in_batches(rules: DataFrameSchema) -> bool:
    """False if a rule may compare rows, as `unique=True` or any function of a whole column can.

    Such rules are shown the whole log at once, with its text, which takes several times the memory.
    """
    parts = [rules, *rules.columns.values()]
    checks = [check for part in parts for check in part.checks]
    return not any(part.unique for part in parts) and all(map(_is_row_by_row, checks))


def broken_rules(events: pd.DataFrame, rules: DataFrameSchema) -> pd.Series:
    """Every reason for each row that breaks a rule, indexed by the row's position."""
    try:
        rules.validate(events, lazy=True, inplace=True)
    except SchemaErrors as errors:
        failures = [(_reason(error), _failed_rows(error, events)) for error in errors.schema_errors]
    else:
        return pd.Series(index=np.arange(0), dtype="str")
    bad = np.logical_or.reduce([failed for _, failed in failures])
    reasons = pd.Series("", index=np.flatnonzero(bad))
    for reason, failed in failures:
        reasons = reasons.mask(failed[bad], reasons + REASON_SEPARATOR + reason)
    return reasons.str.removeprefix(REASON_SEPARATOR)


def _is_row_by_row(check: Check) -> bool:
    return check.element_wise or check.description == ROW_BY_ROW or _is_built_in(check)


def _is_built_in(check: Check) -> bool:
    """Such as `Check.le(500)`. Of pandera's own checks, only `unique_values_eq` compares rows."""
    return check.name in Check.CHECK_FUNCTION_REGISTRY and check.name != "unique_values_eq"


def _reason(error: SchemaError) -> str:
    column = error.schema.name if isinstance(error.schema, Column) else None
    match error.reason_code:
        case SchemaErrorReason.SERIES_CONTAINS_DUPLICATES:
            return f"{column} is not unique"
        case SchemaErrorReason.DUPLICATES:
            return f"{' and '.join(map(str, error.failure_cases['column'].unique()))} are not unique"
        case SchemaErrorReason.SERIES_CONTAINS_NULLS:
            return f"{column} is missing"
    check = error.check
    if not isinstance(check, Check):
        return str(check)
    is_worded_by_pandera = _is_built_in(check) and str(check.error).startswith(f"{check.name}(")
    if check.error and not is_worded_by_pandera:
        return str(check.error)
    return f"{column or 'the row'} fails {check.error or check.name}"


def _failed_rows(error: SchemaError, events: pd.DataFrame) -> np.ndarray:
    if isinstance(error.check_output, pd.Series):
        passed = error.check_output.astype(bool).reindex(events.index, fill_value=True)
        return ~passed.to_numpy()
    cases = error.failure_cases
    if isinstance(cases, pd.DataFrame) and "index" in cases and cases["index"].notna().all():
        return events.index.isin(cases["index"])
    name = getattr(error.check, "error", None) or getattr(error.check, "name", error.check)
    if error.reason_code == SchemaErrorReason.CHECK_ERROR:
        raise SteamrecError(
            f"The row rule {name!r} raised {cases}. The columns are {', '.join(map(str, events))}."
        )
    raise SteamrecError(f"The row rule {name!r} must give True or False for each row.")
