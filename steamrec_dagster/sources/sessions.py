"""Whether a log's hours are lifetime totals, of which the latest counts, or sessions, which add up."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.layouts import HoursKind, Layout
from steamrec_dagster.sources.options import ReadOptions

# A session is shorter than the one before about half the time. A total falls only by a fault.
MIN_SESSION_FALLS = 0.2
MAX_TOTAL_FALLS = 0.05
MIN_RISES = 5  # Fewer sessions may each be longer than the last by chance.
MIN_FALLS_AGAINST = 10  # It takes this many falls to doubt what the names or the store say.

# Real totals have a few plays with two values: Kaggle's log has 12 in 70,000.
MAX_REPEATED_SHARE = 0.02
MAX_REPEATED_BESIDE_PURCHASES = 12

CHOOSE_HOURS = "Set STEAMREC_HOURS=sessions to add them up, or STEAMREC_HOURS=totals to take the latest."
_MEANING = {
    "totals": "Hours are lifetime totals, of which the latest or else the largest counts",
    "sessions": "Hours are sessions, which add up",
    "unknown": "Hours are unknown",
}


@dataclass(frozen=True)
class Decision:
    kind: Literal["totals", "sessions", "unknown"]
    reason: str
    is_certain: bool = True
    """False where both readings give the same hours today, so that nothing should be remembered."""

    @property
    def note(self) -> str:
        return f"{_MEANING[self.kind]}: {self.reason}."


@dataclass(frozen=True)
class Steps:
    """How a pair's value changes from one date to its next, counted over all pairs."""

    rises: int
    falls: int
    unchanged: int

    @property
    def kind(self) -> HoursKind | None:
        changes = self.rises + self.falls
        if self.falls and self.falls >= MIN_SESSION_FALLS * changes and changes >= self.unchanged:
            return "sessions"
        if self.rises >= MIN_RISES and self.falls <= MAX_TOTAL_FALLS * changes:
            return "totals"
        return None


def decide(
    rows: pd.DataFrame, layouts: list[Layout], options: ReadOptions, remembered: HoursKind | None
) -> Decision:
    """The setting decides, or else the columns' names, what the store remembers, or the values."""
    layouts = [layout for layout in layouts if layout.has_hours]
    if not layouts:
        return Decision("unknown", "the log has no column of playtime")
    if options.hours != "auto":
        return Decision(options.hours, "STEAMREC_HOURS says so")
    named = {layout.hours_kind for layout in layouts} - {None}
    if len(named) > 1:
        raise SteamrecError(f"Some files name their hours as sessions, and others as totals. {CHOOSE_HOURS}")
    by_name = named.pop() if named else None

    if by_name == "sessions":
        return Decision("sessions", "the columns' names say so")
    if by_name == "totals" == remembered:
        return Decision("totals", "the columns' names say so")
    if by_name or remembered:
        kind = by_name or remembered or "totals"
        _require_agreement(kind, rows)
        return Decision(kind, "the columns' names say so" if by_name else "they were in the last export")
    return _from_values(rows)


def _require_agreement(kind: HoursKind, rows: pd.DataFrame) -> None:
    if "date" not in rows:
        return
    steps = _steps(_plays(rows))
    if kind == "totals" and steps.kind == "sessions" and steps.falls >= MIN_FALLS_AGAINST:
        raise SteamrecError(
            f"The hours should be totals, but they fall {steps.falls:,} times from a date to the next, as "
            f"sessions do. {CHOOSE_HOURS}"
        )


def _from_values(rows: pd.DataFrame) -> Decision:
    plays = _plays(rows)
    is_dated = "date" in plays
    repeated = plays[plays["pair"].duplicated(keep=False)]
    if is_dated:
        steps = _steps(repeated)
        if steps.kind == "sessions":
            return Decision(
                "sessions", f"a pair's value falls in {steps.falls:,} places from a date to the next"
            )
        if steps.kind == "totals":
            return Decision("totals", "a pair's value rises from date to date, and hardly ever falls")

    # Without dates, whole exports that were merged differ between files, and sessions within one.
    within = ["pair"] if is_dated else ["pair", "file"]
    distinct = repeated.drop_duplicates([*within, "value", "date"] if is_dated else [*within, "value"])
    several = distinct.loc[distinct.duplicated(within), "pair"].nunique()
    pairs = len(plays) - len(repeated) + repeated["pair"].nunique()
    has_purchases = bool((rows["action"] == "purchase").sum() >= pairs)
    allowed = 0.0 if is_dated else max(1, MAX_REPEATED_SHARE * pairs)
    if has_purchases and not is_dated:
        allowed = max(allowed, MAX_REPEATED_BESIDE_PURCHASES)
    if several > allowed:
        raise SteamrecError(
            f"{several:,} of {pairs:,} pairs of user and game have several plays, and nothing tells whether "
            f"their hours are sessions or running totals. {CHOOSE_HOURS}"
        )
    reason = (
        f"only {several:,} of {pairs:,} plays have a second value"
        if several
        else "no play has a second value"
    )
    return Decision("totals", reason, is_certain=not is_dated and has_purchases)


def _plays(rows: pd.DataFrame) -> pd.DataFrame:
    is_play = (rows["action"] == "play").to_numpy() & rows["value"].notna().to_numpy()
    plays = rows.loc[is_play, [name for name in ("value", "date", "file") if name in rows]]
    return plays.assign(pair=pair_numbers(rows)[is_play])


def pair_numbers(rows: pd.DataFrame) -> np.ndarray:
    """A number that the rows of one user and one game share."""
    games = rows["game"].cat.codes.to_numpy(np.int64) + 1
    if "app_id" in rows:
        app_numbers = pd.factorize(rows["app_id"])[0]
        games = np.where(app_numbers >= 0, app_numbers + len(rows["game"].cat.categories) + 1, games)
    return np.asarray(rows["user_id"].cat.codes.to_numpy(np.int64) * (games.max(initial=0) + 1) + games)


def _steps(plays: pd.DataFrame) -> Steps:
    ordered = plays.dropna(subset="date").sort_values(["pair", "date", "value"])
    is_next_date = (ordered["pair"] == ordered["pair"].shift(fill_value=-1)) & (
        ordered["date"].diff() > pd.Timedelta(0)
    )
    changes = ordered["value"].diff()[is_next_date]
    return Steps(int((changes > 0).sum()), int((changes < 0).sum()), int((changes == 0).sum()))
