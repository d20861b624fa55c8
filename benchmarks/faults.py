"""What goes wrong with exports.

Each fault takes a sound log, the share of it to damage, and a random generator from which it draws the rest:
which users, which title, what factor. Its docstring says what the share is a share of.
"""

import numpy as np
import pandas as pd

from benchmarks.life import newcomers
from benchmarks.pairs import add, new_ids, some_users, under_new_ids, with_hours

FAULTS = []
FAULTS_OF_HOURS = []


def fault(function):
    FAULTS.append(function)
    return function


def fault_of_hours(function):
    FAULTS_OF_HOURS.append(function)
    return fault(function)


@fault
def part_of_the_file_missing(log, share, rng):
    """users"""
    return log[~log["user"].isin(_stretch(log["user"].unique(), share, rng))]


@fault
def range_of_ids_missing(log, share, rng):
    """users"""
    return log[~log["user"].isin(_stretch(np.unique(log["user"]), share, rng))]


@fault
def shard_of_ids_missing(log, share, rng):
    """users"""
    shards = max(round(1 / share), 2)
    return log[log["user"] % shards != rng.integers(shards)]


@fault
def largest_libraries_missing(log, share, rng):
    """users"""
    sizes = log["user"].value_counts()
    return log[~log["user"].isin(sizes.index[: round(min(share, 0.5) * len(sizes))])]


@fault
def users_missing_at_random(log, share, rng):
    """users"""
    return log[~some_users(log, min(share, 0.9), rng)]


@fault
def rows_missing_at_random(log, share, rng):
    """rows"""
    return log[rng.random(len(log)) > min(share, 0.9)]


@fault
def libraries_cut_at_a_page_size(log, share, rng):
    """rows"""
    number = log.groupby("user").cumcount()
    return log[number <= number.quantile(1 - share)]


@fault
def rarest_titles_missing(log, share, rng):
    """rows"""
    rows = log["game"].value_counts(ascending=True).cumsum()
    return log[~log["game"].isin(rows.index[rows <= min(share, 0.5) * len(log)])]


@fault
def users_rekeyed(log, share, rng):
    """users"""
    rows = some_users(log, share, rng)
    return pd.concat([log[~rows], under_new_ids(log[rows], log, rng)])


@fault
def titles_shuffled_against_users(log, share, rng):
    """rows"""
    rows = rng.random(len(log)) < share
    games = log["game"].to_numpy(copy=True)
    games[rows] = rng.permutation(games[rows])
    return log.assign(game=games).drop_duplicates(["user", "game"])


@fault
def users_repeated_under_new_ids(log, share, rng):
    """users"""
    return pd.concat([log, under_new_ids(log[some_users(log, share, rng)], log, rng)])


@fault
def rows_lose_their_user_id(log, share, rng):
    """rows"""
    stand_in = rng.choice([-1, 999_999_999_999])
    return log.assign(user=log["user"].mask(rng.random(len(log)) < share, stand_in))


@fault_of_hours
def hours_multiplied(log, share, rng):
    """users"""
    return with_hours(log, some_users(log, share, rng), log["hours"] * _factor(rng))


@fault_of_hours
def hours_multiplied_unevenly(log, share, rng):
    """users"""
    return with_hours(log, some_users(log, share, rng), log["hours"] * rng.uniform(3, 9, len(log)))


@fault_of_hours
def longest_plays_missing(log, share, rng):
    """plays"""
    return log[log["hours"] <= log.loc[log["hours"] > 0, "hours"].quantile(1 - share)]


@fault_of_hours
def hours_divided(log, share, rng):
    """users"""
    return with_hours(log, some_users(log, share, rng), log["hours"] / _factor(rng))


@fault_of_hours
def constant_added_to_hours(log, share, rng):
    """users"""
    return with_hours(log, some_users(log, share, rng), log["hours"] + round(_factor(rng)))


@fault_of_hours
def hours_of_one_title_multiplied(log, share, rng):
    """users, who play the title"""
    return with_hours(log, log["game"] == _title_played_by(log, share, rng), log["hours"] * _factor(rng))


@fault_of_hours
def hours_of_one_title_zeroed(log, share, rng):
    """users, who play the title"""
    return with_hours(log, log["game"] == _title_played_by(log, share, rng), 0)


@fault_of_hours
def hours_zeroed(log, share, rng):
    """users"""
    return with_hours(log, some_users(log, share, rng), 0)


@fault_of_hours
def hours_capped(log, share, rng):
    """plays"""
    cap = log.loc[log["hours"] > 0, "hours"].quantile(1 - share)
    return with_hours(log, log["hours"] > cap, cap)


@fault_of_hours
def hours_rounded(log, share, rng):
    """users"""
    return with_hours(log, some_users(log, share, rng), log["hours"].round())


@fault_of_hours
def new_users_in_minutes(log, share, rng):
    """users, as many as arrive"""
    arrivals = newcomers(log, share, rng)
    return pd.concat([log, with_hours(arrivals, True, arrivals["hours"] * 60)])


@fault_of_hours
def flood_of_bots(log, share, rng):
    """users, as many as arrive"""
    bots = new_ids(log, round(share * log["user"].nunique()), rng)
    hours = rng.choice([0.5, 3, 20, 500]) * rng.uniform(1, rng.choice([1, 1.5]), len(bots))
    return add(log, bots, rng.choice(log["game"].unique()), hours)


def _stretch(users, share, rng):
    count = round(min(share, 0.9) * len(users))
    start = rng.integers(len(users) - count + 1)
    return users[start : start + count]


def _factor(rng):
    """From 1.5 to 100, evenly on a log scale."""
    return np.exp(rng.uniform(np.log(1.5), np.log(100)))


def _title_played_by(log, share, rng):
    """One of the five titles whose number of players is nearest to a share of the users."""
    players = log.loc[log["hours"] > 0, "game"].value_counts()
    return rng.choice((players - share * log["user"].nunique()).abs().nsmallest(5).index)
