"""The drill's form of a log: rows of `user` (a number), `game` and `hours`, in the order of the file."""

import numpy as np
import pandas as pd

from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.schemas import TIMESTAMP
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import Export, History, check_export
from steamrec_dagster.validation.symptoms import skip_symptoms


def read_log(source):
    events = clean_rows(read_events(str(source), None, ReadOptions()))
    pairs = to_interactions(events).astype({"user_id": "str", "game": "str"})
    position = pd.Index(events["user_id"].unique(), dtype="str").get_indexer(pairs["user_id"])
    numeric = pairs["user_id"].str.fullmatch("[0-9]{1,18}").all()
    users = pairs["user_id"].astype("int64") if numeric else pairs["user_id"].factorize()[0]
    log = pd.DataFrame({"user": users, "game": pairs["game"], "hours": pairs["hours"]})
    return log.iloc[np.argsort(position, kind="stable")].reset_index(drop=True)


def cut(log, users, rng):
    """The rows of so many users, picked at random."""
    return log[log["user"].isin(rng.permutation(log["user"].unique())[:users])].reset_index(drop=True)


def as_interactions(log):
    """What `to_interactions` would make of the log, without the cost of writing and reading a file."""
    user_codes, numbers = pd.factorize(log["user"])
    users = pd.Categorical(numbers.astype("str"))[user_codes]
    games = pd.Categorical(log["game"])
    n_games = len(games.categories)
    hours = log["hours"].groupby(users.codes.astype("int64") * n_games + games.codes).max()
    user_codes, game_codes = np.divmod(hours.index.to_numpy(), n_games)
    games = pd.Categorical.from_codes(game_codes, dtype=games.dtype)
    undated = pd.Series(pd.NaT, range(len(hours)), TIMESTAMP)
    return pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(user_codes, dtype=users.dtype),
            "game_id": games,
            "game": games,
            "relation": pd.Categorical.from_codes(np.zeros(len(hours), "int8"), ["owned"]),
            "hours": hours.round(4).to_numpy(),
            "bought": True,
            "liked": True,
            "first_seen": undated,
            "last_played": undated,
        }
    )


def as_history(log, anchor=None):
    return History(as_interactions(log), pd.Series(log["user"].unique()).astype("str"), anchor)


def as_export(log):
    events = pd.DataFrame({"user_id": pd.Categorical(log["user"]), "game": log["game"].array})
    events["user_id"] = events["user_id"].cat.rename_categories(
        events["user_id"].cat.categories.astype("str")
    )
    return Export(as_interactions(log), events)


def alarms(log, history, **limits):
    """The checks that fail when `log` is the next export, those that block first."""
    findings = skip_symptoms(check_export(as_export(log), history, ExportLimits(**limits)))
    return sorted((each for each in findings if not each.passed), key=lambda each: not each.blocks)


def some_users(log, share, rng):
    """The rows of a random share of the users."""
    users = log["user"].unique()
    return log["user"].isin(rng.permutation(users)[: round(share * len(users))])


def new_ids(log, count, rng):
    """Ids as a store gives them out: rising, with gaps."""
    return log["user"].max() + rng.integers(1, 1000, count).cumsum()


def under_new_ids(rows, log, rng):
    codes, users = pd.factorize(rows["user"])
    return rows.assign(user=new_ids(log, len(users), rng)[codes])


def add(log, users, game, hours):
    """The log with these pairs too, unless it has them. A log without hours stays without."""
    added = pd.DataFrame({"user": users, "game": game, "hours": np.round(hours, 1)}).astype(log.dtypes)
    if log["hours"].isna().all():
        added["hours"] = np.nan
    return pd.concat([log, added], ignore_index=True).drop_duplicates(["user", "game"])


def with_hours(log, rows, hours):
    """The log with other hours in the plays among `rows`."""
    return log.assign(hours=log["hours"].mask(rows & (log["hours"] > 0), hours))


def usual_hours(count, rng):
    """Spread like those of steam-200k.csv, whose median is 4.5."""
    return rng.lognormal(1.5, 1.8, count).round(1) % 2000 + 0.1


def top_titles(log, count, rng):
    """So many of the 30 titles with most owners."""
    return rng.permutation(log["game"].value_counts().index[:30].to_numpy())[:count]
