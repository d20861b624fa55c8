import numpy as np
import pandas as pd
import pytest

from benchmarks.pairs import add, some_users, with_hours
from steamrec_dagster.data.events import clean_rows, events_from_frame
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import Export, History, check_export
from tests.validation.checking import failed, only_block


@pytest.mark.parametrize(
    ("share", "hours", "check", "cause"),
    [
        (0.05, lambda hours: hours * 12, "modest_hours", "multiplied by about 12"),
        (0.3, lambda hours: hours * 8, "modest_hours", "multiplied by about 8"),
        (0.05, lambda hours: hours * 60, "modest_hours", "minutes"),
        (1, lambda hours: hours * 2, "modest_hours", "counted twice"),
        (1, lambda hours: hours + 0.5, "modest_hours", "about 0.5 h, was added"),
        (0.1, lambda hours: hours + 5, "modest_hours", "about 5 h, was added"),
        (1, lambda hours: hours * (2 + hours.index % 70 / 10), "modest_hours", "Nobody plays so much"),
        (1, lambda hours: hours / 60, "hours_kept", "divided by about 60"),
        (1, lambda hours: hours.round().clip(lower=1), "hours_kept", "rounded"),
        (1, np.ceil, "precise_hours", "rounded"),
        (1, lambda hours: hours.clip(upper=400), "hours_kept", "capped at, or reset to, 400"),
        (1, lambda hours: hours[hours > 0].shift(500, fill_value=1), "hours_kept", "shuffled"),
        (0.1, lambda hours: 0, "hours_kept", "too many to have hidden"),
    ],
)
def test_damaged_hours_give_one_block_that_names_the_cause(pairs, share, hours, check, cause, rng):
    finding = only_block(with_hours(pairs, some_users(pairs, share, rng), hours(pairs["hours"])), pairs)
    assert finding.name == check
    assert cause in finding.cause


def test_a_ratio_on_scattered_rows_blocks(pairs, rng):
    rows = rng.random(len(pairs)) < 0.03
    assert only_block(with_hours(pairs, rows, pairs["hours"] * 3), pairs).name == "modest_hours"


@pytest.mark.parametrize(("factor", "check"), [(2, "modest_hours"), (0, "hours_kept")])
def test_damage_to_one_lesser_title_blocks(real, factor, check):
    finding = only_block(with_hours(real, real["game"] == "Bastion", real["hours"] * factor), real)
    assert finding.name == check
    assert finding.examples[0].startswith("Bastion: ")


def test_purchases_read_as_an_hour_block(pairs):
    assert "Purchase flags" in only_block(pairs.assign(hours=pairs["hours"].replace(0, 1)), pairs).cause


@pytest.mark.parametrize("hours", [lambda hours: 0, lambda hours: hours + 3], ids=["hides", "idles"])
def test_the_largest_account_may_hide_or_idle_all_its_games(pairs, hours):
    collector = pairs["user"] == pairs["user"].mode()[0]
    assert failed(with_hours(pairs, collector, hours(pairs["hours"])), pairs) == {}


def test_playtime_is_not_hidden_in_order_of_id(grid, rng):
    assert failed(with_hours(grid, some_users(grid, 0.02, rng), 0), grid) == {}
    assert "neighbouring ids" in only_block(with_hours(grid, grid["user"] < 1020, 0), grid).cause


def test_minutes_saved_again_as_tenths_of_an_hour_have_not_fallen(pairs):
    exact = with_hours(pairs, True, (pairs["hours"] * 61).round() / 60)
    assert failed(exact.round({"hours": 1}), exact) == {}


@pytest.mark.parametrize("decimals", [0, 1, 4])
def test_a_year_of_play_passes_at_any_precision(pairs, decimals, rng):
    before = with_hours(pairs, True, (pairs["hours"] + 1).round(decimals))
    more = before["hours"] * rng.exponential(0.6, len(pairs)) + rng.exponential(2, len(pairs))
    after = with_hours(before, rng.random(len(pairs)) < 0.5, (before["hours"] + more).round(decimals))
    assert failed(after, before) == {}


@pytest.mark.parametrize("minutes", [1, 60], ids=["by the minute", "by the hour"])
def test_a_log_of_sessions_may_grow_from_its_first_day(pairs, minutes, rng):
    played = pairs[pairs["hours"] > 0]
    rows = played.sample(30_000, replace=True, weights=np.sqrt(played["hours"]), random_state=rng)
    sessions = pd.DataFrame(
        {
            "user_id": rows["user"],
            "game": rows["game"],
            "minutes": minutes * np.ceil(rng.lognormal(4, 0.8, len(rows)) / minutes),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.uniform(0, 20, len(rows)), unit="D"),
        }
    )
    baseline = None
    for day in (2, 3, 4, 5, 6, 20, 21):
        raw = events_from_frame(sessions[sessions["date"].dt.day < day], ReadOptions(hours="sessions"))
        interactions = to_interactions(clean_rows(raw))
        found = check_export(Export(interactions, sessions=True), History(baseline), ExportLimits())
        assert [each.description for each in found if not each.passed] == []
        baseline = interactions


def test_round_amounts_of_play_in_every_game_pass(grid, rng):
    assert failed(grid.assign(hours=grid["hours"] + rng.integers(1, 4, len(grid))), grid) == {}


def test_identical_accounts_may_play_on_identically(grid):
    log = add(grid, np.arange(50), "F", 10)
    assert failed(with_hours(log, log["game"] == "F", 25), log) == {}


def test_one_long_play_for_every_user_blocks(pairs):
    finding = only_block(add(pairs, pairs["user"].unique(), "Joined In", 500), pairs)
    assert (finding.name, finding.examples) == ("precise_hours", ["Joined In: 1,200 plays"])


def test_a_small_ratio_on_every_play_warns(pairs):
    assert failed(with_hours(pairs, True, pairs["hours"] * 1.2), pairs) == {"modest_hours": "WARN"}
