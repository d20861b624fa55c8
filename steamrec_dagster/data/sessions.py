"""Whether a log's hours are lifetime totals, of which the latest counts, or sessions, which add up."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from steamrec_dagster.data.frames import recurs
from steamrec_dagster.data.identity import pair_numbers
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.layouts import HoursKind, Layout
from steamrec_dagster.sources.names import UNITS_PER_HOUR
from steamrec_dagster.sources.options import ReadOptions, column_mapping

# A session is shorter than the one before about half the time. A total falls only by a fault.
MIN_SESSION_FALLS = 0.2
MAX_TOTAL_FALLS = 0.05
MIN_RISES = 5  # Fewer sessions may each be longer than the last by chance.
MIN_STEPS_AGAINST = 10  # It takes this many changes to doubt what the names or the store say.
MAX_MEDIAN_SESSION_HOURS = 24

# Real totals have a few plays with a second value: Kaggle's log has 15 in 70,000.
MAX_SECOND_VALUES_SHARE = 0.005
# A log with a purchase for each play has that log's layout, and is given more room.
MAX_SECOND_VALUES_SHARE_WITH_PURCHASES = 0.02
MAX_SECOND_VALUES_WITH_PURCHASES = 12

CHOOSE_HOURS = "Set STEAMREC_HOURS=sessions to add them up, or STEAMREC_HOURS=totals to take the latest."
_MEANING = {
    "totals": "Hours are read as lifetime totals",
    "sessions": "Hours are read as sessions and added up",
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
        return f"{_MEANING[self.kind]}, {self.reason}."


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
    """The setting decides, or else the columns' names, what the store remembers, or the values.

    `layouts` are those that have hours.
    """
    if not layouts:
        if remembered and not UNITS_PER_HOUR.keys() & column_mapping(options.columns).keys():
            raise SteamrecError(
                "The log has no column of playtime, and the last export had one. If it was renamed, set "
                "STEAMREC_COLUMNS=hours=NAME. If it is meant to be gone, set STEAMREC_COLUMNS=hours=none."
            )
        return Decision("unknown", "since the log has no column of playtime")
    if options.hours != "auto":
        return Decision(options.hours, "as STEAMREC_HOURS says")
    named = {layout.hours_kind for layout in layouts} - {None}
    if len(named) > 1:
        raise SteamrecError(f"Some files name their hours as sessions, and others as totals. {CHOOSE_HOURS}")
    by_name = named.pop() if named else None

    if expected := by_name or remembered:
        _require_agreement(expected, rows)
        decision = Decision(expected, "as the columns' names say" if by_name else "as in the last export")
    else:
        decision = _from_values(rows)
    if decision.kind == "sessions":
        _require_session_lengths(rows)
    return decision


def count_repeated_sessions(rows: pd.DataFrame) -> int:
    """The plays that have the id, or without one the date and length, of an earlier play of their pair."""
    plays = _plays(rows)
    has_id = plays["session"] != 0
    can_repeat = has_id | plays["date"].notna() if "date" in plays else has_id
    identities = plays.assign(value=plays["value"].mask(has_id, 0))[can_repeat]
    columns = [name for name in ("pair", "date", "session", "value") if name in plays]
    return int(pd.util.hash_pandas_object(identities[columns], index=False).duplicated().sum())


def _require_agreement(expected: HoursKind, rows: pd.DataFrame) -> None:
    if "date" not in rows:
        return
    plays = _plays(rows)
    steps = _steps(plays[recurs(plays["pair"].to_numpy())])
    if expected == "totals":
        mostly_fall = steps.falls > max(steps.rises, 1)
        is_contradicted = steps.falls >= MIN_STEPS_AGAINST or mostly_fall
    else:
        is_contradicted = steps.rises >= MIN_STEPS_AGAINST
    if is_contradicted and steps.kind not in (expected, None):
        raise SteamrecError(
            f"The hours should be {expected}, but they look like {steps.kind}: from one date to the next "
            f"they rise {steps.rises:,} times and fall {steps.falls:,} times. {CHOOSE_HOURS}"
        )


def _require_session_lengths(rows: pd.DataFrame) -> None:
    typical = rows["value"][rows["action"] == "play"].median()
    if typical > MAX_MEDIAN_SESSION_HOURS:
        raise SteamrecError(
            f"The hours seem to be sessions, but half of them last over {typical:,.0f} hours. If the unit "
            "was mistaken, set STEAMREC_COLUMNS=minutes=NAME or seconds=NAME. Otherwise say what they are. "
            f"{CHOOSE_HOURS}"
        )


def _from_values(rows: pd.DataFrame) -> Decision:
    plays = _plays(rows)
    is_dated = "date" in plays
    repeated = plays[recurs(plays["pair"].to_numpy())]
    pairs = len(plays) - len(repeated) + repeated["pair"].nunique()
    several = _count_pairs_with_several_plays(repeated)

    has_purchases = not is_dated and bool((rows["action"] == "purchase").sum() >= pairs)
    if has_purchases:
        tolerated = max(MAX_SECOND_VALUES_WITH_PURCHASES, MAX_SECOND_VALUES_SHARE_WITH_PURCHASES * pairs)
    else:
        tolerated = max(0 if is_dated else 1, MAX_SECOND_VALUES_SHARE * pairs)
    if several <= tolerated:
        reason = f"since {'hardly any' if several else 'no'} user has two values for one game"
        return Decision("totals", reason, is_certain=has_purchases)

    steps = _steps(repeated) if is_dated else Steps(0, 0, 0)
    if steps.kind:
        reason = f"since from date to date they rise {steps.rises:,} times and fall {steps.falls:,} times"
        return Decision(steps.kind, reason)
    raise SteamrecError(
        f"{several:,} of {pairs:,} pairs of user and game have several plays, and nothing tells whether "
        f"their hours are sessions or running totals. {CHOOSE_HOURS}"
    )


def _count_pairs_with_several_plays(plays: pd.DataFrame) -> int:
    """Without dates, plays are compared within each file, since merged exports differ between files."""
    if "date" in plays:
        distinct = plays.drop_duplicates(["pair", "value", "date"])
        return int(distinct["pair"][distinct.duplicated("pair")].nunique())
    distinct = plays.drop_duplicates(["pair", "file", "value"])
    return int(distinct["pair"][distinct.duplicated(["pair", "file"])].nunique())


def _plays(rows: pd.DataFrame) -> pd.DataFrame:
    is_play = (rows["action"] == "play").to_numpy() & rows["value"].notna().to_numpy()
    plays = pd.DataFrame({name: column.array[is_play] for name, column in rows.items()}, copy=False)
    return plays.assign(pair=pair_numbers(plays))


def _steps(plays: pd.DataFrame) -> Steps:
    ordered = plays.dropna(subset="date").sort_values(["pair", "date", "value"])
    is_next_date = (ordered["pair"] == ordered["pair"].shift(fill_value=-1)) & (
        ordered["date"].diff() > pd.Timedelta(0)
    )
    changes = ordered["value"].diff()[is_next_date]
    return Steps(int((changes > 0).sum()), int((changes < 0).sum()), int((changes == 0).sum()))
