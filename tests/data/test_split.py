import numpy as np
import pandas as pd
import pytest

from steamrec_dagster.data.cooccurrence import find_add_ons
from steamrec_dagster.data.split import hold_out
from tests.building import pairs_of, prepare
from tests.models.dated import with_dates


def split_by(data, priority):
    return hold_out(data.interactions, np.array(priority, float), find_add_ons(data.interactions))


@pytest.mark.parametrize(("played", "expected"), [(1, 0), (2, 1), (7, 1), (8, 2), (20, 4)])
def test_a_fifth_of_the_played_games_is_held_out(played, expected):
    others = {f"u{n}": {f"G{n}": 1} for n in range(played)}
    data = prepare(others | {"a": {f"G{n}": 1 for n in range(played)}})
    _, holdout = split_by(data, np.linspace(0, 0.9, len(data.ratings)))
    assert holdout.ground_truth.sizes.sum() == expected


def test_an_add_on_is_hidden_with_its_game():
    data = prepare({"a": {"Base": 5, "Base Pack": 0, "Other": 5}, "b": {"Base": 1}, "c": {"Other": 1}})
    rest, holdout = split_by(data, [0.1, 0, 0.9, 0, 0])
    assert (pairs_of(holdout.ground_truth), pairs_of(holdout.hidden), pairs_of(holdout.history)) == (
        {(0, 0)},
        {(0, 1)},
        {(0, 2)},
    )
    assert pairs_of(rest) == {(0, 2), (1, 0), (2, 2)}


def test_no_held_out_game_is_in_the_history_or_trained_on(sample):
    split = sample.split()
    train = set(zip(split.train.cohort[split.train.users], split.train.games, strict=True))
    for holdout in (split.validation, split.test):
        expected = set(
            zip(
                holdout.ground_truth.cohort[holdout.ground_truth.users],
                holdout.ground_truth.games,
                strict=True,
            )
        )
        assert len(expected) > 300
        assert not expected & train
        assert not pairs_of(holdout.ground_truth) & pairs_of(holdout.history)


def test_a_large_log_is_sampled(sample):
    split = sample.split(max_users=100)
    assert (len(split.train), split.n_users) == (100, 900)


def test_a_dated_log_is_split_into_the_past_and_what_came_next(sample):
    dated = with_dates(sample)
    split = dated.split()
    is_past = dated.ratings["first_seen"] < pd.Timestamp(split.cutoff)
    assert len(split.train.games) == is_past.sum() > 0.75 * len(is_past)
    for holdout in (split.validation, split.test):
        assert holdout.history.now <= split.train.now < holdout.ground_truth.times.min()
        assert (split.train.players[holdout.ground_truth.games] > 0).all()
    assert not set(split.validation.history.user_keys) & set(split.test.history.user_keys)


def test_the_scale_of_the_dates_plays_no_part(sample):
    order = np.random.default_rng(0).integers(500, size=len(sample.ratings))
    in_days = with_dates(sample, order).split()
    in_seconds = with_dates(sample, order, unit="s").split()
    assert pairs_of(in_days.test.ground_truth) == pairs_of(in_seconds.test.ground_truth)
    np.testing.assert_array_equal(in_days.train.times, in_seconds.train.times)


@pytest.mark.parametrize(
    ("dates", "shares", "by_time"),
    [
        ([1], [1], False),
        ([np.nan, 1], [0.9, 0.1], False),
        ([np.nan, 1, 2], [0.996, 0.002, 0.002], False),
        ([np.nan, 1, 2], [0.8, 0.1, 0.1], True),
    ],
    ids=["one date", "second export", "two quiet nights", "third export"],
)
def test_a_split_by_time_needs_a_dated_past_and_enough_users(sample, dates, shares, by_time):
    split = with_dates(sample, np.random.default_rng(0).choice(dates, len(sample.ratings), p=shares)).split()
    assert (split.cutoff is not None) == split.train.is_dated == by_time
