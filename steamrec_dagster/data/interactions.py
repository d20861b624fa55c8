"""The interactions table: one row per user and game, whatever the order of the log."""

from datetime import datetime

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy

from steamrec_dagster.data.frames import rows_where, with_sorted_categories, without_unused
from steamrec_dagster.data.identity import identify_games
from steamrec_dagster.schemas import RELATION, TIMESTAMP

HOURS_DECIMALS = 9  # Rounding a sum of sessions makes it the same in any order.


def to_interactions(events: pd.DataFrame) -> pd.DataFrame:
    """`INTERACTIONS` without the stars, from clean events.

    Both id columns have sorted categories that all occur, so their codes number the users and the games.
    """
    pairs, rows = _number_pairs(events)
    interactions = pairs.assign(
        relation=_relations(rows),
        hours=_hours(rows),
        bought=_any(rows, rows["action"] == "purchase"),
        liked=~_any(rows, ~rows["liked"]),
        first_seen=_first_seen(rows),
        last_played=_last_played(rows),
    )
    is_owned = interactions["relation"] == "owned"
    if is_owned.all():
        return interactions
    interactions.loc[~is_owned & interactions["hours"].notna(), "hours"] = 0.0
    interactions["bought"] &= is_owned
    return rows_where(interactions, interactions["relation"].notna().to_numpy()).astype(
        {"relation": RELATION}
    )


def is_positive(interactions: pd.DataFrame) -> pd.Series:
    """Which rows speak for their game: it is owned, liked, and played or of unknown hours."""
    return (interactions["relation"] == "owned") & interactions["liked"] & (interactions["hours"] != 0)


def refunded_pairs(events: pd.DataFrame) -> pd.DataFrame:
    """The `user_id` and `game_id` of each game that was given back, and not bought again."""
    if not (events["action"] == "refund").any():
        events = events.head(0)
    pairs, rows = _number_pairs(events)
    return pairs.loc[_is_refunded(rows), ["user_id", "game_id"]].reset_index(drop=True)


def with_export_dates(
    interactions: pd.DataFrame, baseline: pd.DataFrame | None, exported_at: datetime
) -> pd.DataFrame:
    """Dates for an undated log, from how it differs from the last one. A dated log keeps its own.

    A pair is first seen in the export where it first appears, and last played in the one where its hours
    last rose. The pairs of the first export stay undated.
    """
    if baseline is None or interactions["first_seen"].notna().any():
        return interactions
    before = baseline[["hours", "first_seen", "last_played"]].reset_index(drop=True)
    positions = _positions_in(baseline, interactions)
    before = before.reindex(positions).set_axis(interactions.index)
    now = pd.Timestamp(exported_at).floor("ms")
    first_seen = before["first_seen"].mask(positions < 0, now)
    last_played = before["last_played"].mask(interactions["hours"] > before["hours"].fillna(0), now)
    if interactions["last_played"].notna().any():
        last_played = interactions["last_played"]
    return interactions.assign(first_seen=first_seen, last_played=last_played)


def _number_pairs(events: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each pair of user and game, sorted, and the events with a column `pair` that points to theirs."""
    users = with_sorted_categories(without_unused(pd.Categorical(events["user_id"])))
    games, titles = identify_games(events)
    # One integer for each pair is sorted once, and every aggregate below then groups without hashing.
    keys, numbers = np.unique(users.codes.astype(np.int64) * len(titles) + games.codes, return_inverse=True)
    user_numbers, game_numbers = np.divmod(keys, max(len(titles), 1))
    pairs = pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(user_numbers, dtype=users.dtype),
            "game_id": pd.Categorical.from_codes(game_numbers, dtype=games.dtype),
            "game": pd.Categorical(titles)[game_numbers],
        }
    )
    rows = events.assign(pair=pd.Categorical.from_codes(numbers, pairs.index, validate=False))
    return pairs, rows


def _relations(rows: pd.DataFrame) -> pd.Series:
    """Null for a pair that was refunded, even if it was on the wish list before."""
    refunded = _is_refunded(rows)
    owned = _any(rows, _shows_ownership(rows)) & ~refunded
    not_interested = _any(rows, rows["action"] == "not_interested")
    relations = pd.Series("wishlist", owned.index, RELATION)
    return relations.mask(refunded).mask(not_interested, "not_interested").mask(owned, "owned")


def _is_refunded(rows: pd.DataFrame) -> pd.Series:
    """A refund ends ownership, unless a later date shows that the game was bought or played again."""
    is_refund = rows["action"] == "refund"
    refunded = _any(rows, is_refund)
    if "date" not in rows or not refunded.any():
        return refunded
    last_refund = _by_pair(rows[is_refund], "date").max()
    last_owned = _by_pair(rows[_shows_ownership(rows)], "date").max()
    return refunded & ~(last_owned > last_refund).to_numpy()


def _hours(rows: pd.DataFrame) -> np.ndarray:
    """Sessions add up. Of totals the latest counts, or else the largest. A purchase is no hour of play."""
    plays = _plays(rows)
    if "session" in rows:
        hours = _by_pair(_distinct_sessions(plays), "value").sum(min_count=1).round(HOURS_DECIMALS)
    else:
        hours = _by_pair(_latest(plays), "value").max()
    if rows["value"].isna().all():
        return hours.to_numpy()
    return np.where(_any(rows, rows["action"] == "play"), hours, 0.0)


def _distinct_sessions(plays: pd.DataFrame) -> pd.DataFrame:
    """A session that was delivered twice has the same id, or without one the same date and length."""
    identity = [name for name in ("pair", "date", "session") if name in plays]
    has_id = plays["session"] != 0
    with_id = plays[has_id].sort_values("value").drop_duplicates(identity, keep="last")
    others = plays[~has_id]
    if "date" in plays:
        others = others[others["date"].isna() | ~others.duplicated(["pair", "date", "value"])]
    return pd.concat([with_id, others])


def _latest(plays: pd.DataFrame) -> pd.DataFrame:
    if "date" not in plays:
        return plays
    last_date = _by_pair(plays, "date").transform("max")
    return plays[(plays["date"] == last_date) | last_date.isna()]


def _first_seen(rows: pd.DataFrame) -> pd.Series:
    """For an owned game, an earlier wish does not count."""
    if "date" not in rows:
        return _undated(rows)
    first_owned = _by_pair(rows[_shows_ownership(rows)], "date").min()
    return first_owned.fillna(_by_pair(rows, "date").min()).reset_index(drop=True)


def _last_played(rows: pd.DataFrame) -> pd.Series:
    if "last_played" in rows:
        return _by_pair(rows, "last_played").max().reset_index(drop=True)
    if "date" not in rows:
        return _undated(rows)
    plays = rows[rows["action"] == "play"]
    if "session" in rows or rows["value"].isna().all():
        return _by_pair(plays, "date").max().reset_index(drop=True)
    # A total was last played when it reached its highest value, and not in every later snapshot.
    at_highest = plays[plays["value"] == _by_pair(plays, "value").transform("max")]
    return _by_pair(at_highest, "date").min().reset_index(drop=True)


def _plays(rows: pd.DataFrame) -> pd.DataFrame:
    columns = [name for name in ("pair", "value", "date", "session") if name in rows]
    return rows.loc[rows["action"] == "play", columns]


def _shows_ownership(rows: pd.DataFrame) -> pd.Series:
    return (rows["action"] == "purchase") | (rows["action"] == "play")


def _by_pair(rows: pd.DataFrame, column: str) -> SeriesGroupBy:  # type: ignore[type-arg]
    """Its aggregates have a value for every pair, in order, including pairs that `rows` lacks."""
    return rows[column].groupby(rows["pair"], observed=False)


def _any(rows: pd.DataFrame, chosen: pd.Series) -> pd.Series:
    """Whether each pair has one of the chosen rows."""
    found = np.zeros(len(rows["pair"].cat.categories), bool)
    found[rows["pair"].cat.codes.to_numpy()[chosen.to_numpy()]] = True
    return pd.Series(found)


def _undated(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.NaT, pd.RangeIndex(len(rows["pair"].cat.categories)), TIMESTAMP)


def _positions_in(baseline: pd.DataFrame, interactions: pd.DataFrame) -> np.ndarray:
    """The row of `baseline` that holds each pair, or -1."""
    users = interactions["user_id"].cat
    games = interactions["game_id"].cat
    earlier_users = baseline["user_id"].cat.set_categories(users.categories).cat.codes.to_numpy(np.int64)
    earlier_games = baseline["game_id"].cat.set_categories(games.categories).cat.codes.to_numpy()
    still_known = np.flatnonzero((earlier_users >= 0) & (earlier_games >= 0))
    earlier_keys = (earlier_users * len(games.categories) + earlier_games)[still_known]
    keys = users.codes.to_numpy(np.int64) * len(games.categories) + games.codes.to_numpy()

    places = np.searchsorted(keys, earlier_keys).clip(max=len(keys) - 1)  # The pairs are sorted.
    found = keys[places] == earlier_keys
    positions = np.full(len(keys), -1)
    positions[places[found]] = still_known[found]
    return positions
