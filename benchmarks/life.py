"""Ordinary life: a night of play, and the events that happen now and then. None of it may block.

An event is a generator. It is sent each night's log, and yields that log as the event leaves it.
"""

import numpy as np
import pandas as pd

from benchmarks.pairs import add, new_ids, some_users, top_titles, under_new_ids, usual_hours, with_hours

EVENTS = []


def event(function):
    EVENTS.append(function)
    return function


def a_night(log, rng):
    """Some users play, buy, refund or leave, and a few arrive."""
    playing = some_users(log, rng.uniform(0.05, 0.4), rng) & (rng.random(len(log)) < 0.3)
    log = with_hours(log, playing, log["hours"] + rng.lognormal(0.3, 0.9, len(log)).round(1))
    log = log[~some_users(log, rng.uniform(0, 0.002), rng)]
    log = log[~(log["hours"] < 2) | (rng.random(len(log)) > 0.001)]
    count = len(log) // 300
    buyers = log["user"].sample(count, random_state=rng).to_numpy()
    games = log["game"].sample(count, random_state=rng).to_numpy()
    log = add(log, buyers, games, usual_hours(count, rng) * rng.integers(2, size=count))
    return pd.concat([log, newcomers(log, rng.uniform(0, 0.008), rng)], ignore_index=True)


def newcomers(log, share, rng):
    """New users with the tastes of known ones, but with games and hours of their own."""
    rows = log[some_users(log, share, rng)]
    other_games = log["game"].sample(len(rows), random_state=rng).to_numpy()
    rows = rows.assign(game=rows["game"].mask(rng.random(len(rows)) < 0.4, other_games))
    rows = with_hours(rows, True, usual_hours(len(rows), rng))
    return under_new_ids(rows, log, rng).drop_duplicates(["user", "game"])


def simulate(log, exports, rng):
    """Yields each successive export, with the names of the events that shaped it.

    An event starts before every second export, and each kind comes up once before any comes up again.
    """
    running = []
    waiting = []
    for number in range(exports):
        if number % 2 == 0:
            waiting = waiting or list(rng.permutation(EVENTS))
            running.append(waiting.pop()(rng))
            next(running[-1])
        log = a_night(log, rng)
        names = []
        for each in list(running):
            try:
                log = each.send(log)
                names.append(each.__name__)
            except StopIteration:
                running.remove(each)
        yield log, names


@event
def free_weekend(rng):
    log = yield
    title = top_titles(log, 1, rng)[0] if rng.random() < 0.5 else _new_title(rng)
    owners = log.loc[log["game"] == title, "user"]
    takers = _takers(log, rng.uniform(0.03, 0.3), rng.uniform(0, 0.05), rng)
    log = yield add(log, takers, title, rng.lognormal(0.7, 0.9, len(takers)) + 0.1)
    buyers = [*owners, *takers[rng.random(len(takers)) < rng.uniform(0, 0.1)]]
    yield log[(log["game"] != title) | log["user"].isin(buyers)]


@event
def launch_and_refunds(rng):
    log = yield
    title = _new_title(rng)
    buyers = _takers(log, rng.uniform(0.05, 0.3), rng.uniform(0.01, 0.15), rng)
    log = yield add(log, buyers, title, rng.lognormal(0.3, 0.7, len(buyers)) + 0.1)
    refunding = (log["game"] == title) & ~(log["hours"] > 2) & (rng.random(len(log)) < rng.uniform(0.2, 0.8))
    yield log[~refunding]


@event
def first_month_of_a_hit(rng):
    log = yield
    title = _new_title(rng)
    for _ in range(4):
        more = log["hours"] + rng.lognormal(3, 1, len(log)).round(1)
        log = with_hours(log, log["game"] == title, more)
        buyers = _takers(log, 0.08, 0.01, rng)
        log = yield add(log, buyers, title, rng.lognormal(1, 1, len(buyers)) + 0.1)


@event
def giveaway(rng):
    log = yield
    title = top_titles(log, 1, rng)[0] if rng.random() < 0.5 else _new_title(rng)
    takers = _takers(log, rng.uniform(0.1, 0.5), rng.uniform(0.02, 0.15), rng)
    yield add(log, takers, title, rng.exponential(1, len(takers)) * (rng.random(len(takers)) < 0.2))


@event
def users_go_private(rng):
    log = yield
    yield log[~some_users(log, rng.uniform(0.01, 0.05), rng)]


@event
def dormant_accounts_purged(rng):
    log = yield
    accounts = log.groupby("user")["hours"]
    dormant = (accounts.transform("sum") < rng.uniform(0.1, 5)) & (accounts.transform("size") == 1)
    yield log[~(dormant & some_users(log, rng.uniform(0.1, 0.6), rng))]


@event
def top_titles_renamed(rng):
    log = yield
    titles = top_titles(log, rng.integers(2, 9), rng)
    yield log.assign(game=log["game"].replace({title: f"{title} Remastered" for title in titles}))


@event
def playtime_hidden_and_shown(rng):
    log = yield
    hidden = log[some_users(log, rng.uniform(0.001, 0.02), rng)]
    log = yield with_hours(log, log["user"].isin(hidden["user"]), 0)
    log = yield log
    former = log[["user", "game"]].merge(hidden, how="left")["hours"].to_numpy()
    yield log.assign(hours=np.fmax(log["hours"], former))


def _takers(log, known_share, new_share, rng):
    users = log["user"].unique()
    known = rng.permutation(users)[: round(known_share * len(users))]
    return np.concatenate([known, new_ids(log, round(new_share * len(users)), rng)])


def _new_title(rng):
    return f"New Release {rng.integers(10**9)}"
