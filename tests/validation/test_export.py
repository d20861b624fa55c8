"""Limits, severities and edge cases. `test_drill.py` has the faults, and the causes that they are given."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import wasserstein_distance

from steamrec_dagster import sample
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import EXPORT_CHECKS, check_export
from steamrec_dagster.validation.rows import ROW_CHECKS

NO_APP_ID = pd.Series(dtype="Int64")


def read(path):
    names = ["user_id", "game", "action", "value"]
    return pd.read_csv(path, names=names, usecols=range(4), dtype={"user_id": str}).assign(
        liked=True, app_id=NO_APP_ID
    )


def plays(user_id, game, value):
    return pd.DataFrame(
        {"user_id": user_id, "game": game, "action": "play", "value": value, "liked": True}
    ).assign(app_id=NO_APP_ID)


def findings(new, old=None, **limits):
    found = check_export(
        to_interactions(new), None if old is None else to_interactions(old), ExportLimits(**limits)
    )
    return {finding.name: finding for finding in found}


def alarms(new, old=None, **limits):
    return {name: found.severity for name, found in findings(new, old, **limits).items() if not found.passed}


def hours(log, change):
    return log.assign(value=log["value"].mask(log["action"] == "play", change(log["value"])))


@pytest.fixture(scope="module")
def log():
    return read(sample.LOG)


@pytest.fixture(scope="module")
def real(real_data):
    return read(real_data / "steam-200k.csv")


@pytest.fixture(scope="module")
def grid():
    """200 users, from 100 to 299, who all played the same 5 games."""
    return plays(np.repeat(np.arange(100, 300), 5).astype(str), list("ABCDE") * 200, np.arange(1000) / 10 + 1)


def test_there_is_one_finding_for_each_check_in_order(log):
    for baseline in (None, log):
        assert list(findings(log, baseline)) == [check.__name__ for check in EXPORT_CHECKS]


def test_comparisons_pass_unmeasured_without_a_baseline(log):
    found = findings(log)
    for name in ("users_kept", "modest_hours", "drift"):
        assert found[name].passed
        assert found[name].value is None
        assert "no earlier log" in found[name].summary


def test_the_docs_list_every_check_and_limit():
    page = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
    names = [check.__name__ for check in (*ROW_CHECKS, *EXPORT_CHECKS)]
    settings = [name.upper() for name in ExportLimits.model_fields]
    assert [name for name in names + settings if f"`{name}`" not in page] == []


def test_a_baseline_from_parquet_may_have_more_columns_and_another_order(log, tmp_path):
    pairs = to_interactions(log)
    pairs.assign(stars=3).sample(frac=1, random_state=0).to_parquet(tmp_path / "baseline.parquet")
    stored = pd.read_parquet(tmp_path / "baseline.parquet")
    assert all(finding.passed for finding in check_export(pairs, stored, ExportLimits()))


def test_a_log_of_one_row_can_be_checked():
    one = plays(["1"], "A", 2.5)
    assert alarms(one) == alarms(one, one) == {}


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(lambda log: log[log["action"] == "play"], id="plays only"),
        pytest.param(lambda log: log.drop_duplicates(["user_id", "game"], keep="last"), id="one row a pair"),
        pytest.param(lambda log: hours(log, lambda h: (6 * h).clip(upper=999.9)), id="reviews"),
        pytest.param(lambda log: hours(log, lambda h: (h * 61).round() / 60), id="whole minutes"),
        pytest.param(lambda log: hours(log, np.ceil), id="whole hours"),
        pytest.param(lambda log: hours(log, lambda h: h.mask(h > 4000, 60_000)), id="a few idlers"),
        pytest.param(
            lambda log: log.assign(
                user_id="Player " + log["user_id"], game=(10 + 10 * log["game"].factorize()[0]).astype(str)
            ),
            id="names and app ids",
        ),
    ],
)
def test_other_kinds_of_first_log_raise_no_alarm(log, other):
    assert alarms(other(log)) == {}


@pytest.mark.parametrize("users", [20, 100])
def test_a_few_real_users_raise_no_alarm_unless_in_minutes(real, users):
    for seed in range(5):
        few = real[real["user_id"].isin(real["user_id"].drop_duplicates().sample(users, random_state=seed))]
        assert alarms(few) == {}
        assert "plausible_hours" in alarms(hours(few, lambda h: (60 * h).round()))


def test_a_log_repeated_under_new_ids_raises_no_alarm(log):
    enlarged = pd.concat(log.assign(user_id=log["user_id"] + "0" * 10 * copy) for copy in range(10))
    assert alarms(enlarged) == alarms(enlarged, log) == {}


@pytest.mark.parametrize("known", ["oldest", "newest"])
def test_real_accounts_of_another_age_are_no_flood(real, known):
    # Ids grow with time. Old accounts hold the same unplayed bundles, and new ones the same free games.
    age = real["user_id"].astype(int).rank(method="dense", pct=True, ascending=known == "oldest")
    assert alarms(real, real[age < 0.7]) == {}


@pytest.mark.parametrize(
    ("damage", "check", "severity", "cause"),
    [
        (lambda log: hours(log, lambda h: h * 60), "plausible_hours", "ERROR", "minutes"),
        (lambda log: hours(log, lambda h: h * 3600), "plausible_hours", "ERROR", "seconds"),
        (lambda log: hours(log, lambda h: h / 60), "plausible_hours", "WARN", "divided by 60"),
        (lambda log: hours(log, lambda h: 5.0), "varied_accounts", "WARN", "one value"),
        (lambda log: log[log["action"] == "purchase"], "has_plays", "ERROR", "plays are missing"),
        (
            lambda log: log.assign(game=np.roll(log["game"], 5001)),
            "plays_match_purchases",
            "WARN",
            "shuffled",
        ),
        (
            lambda log: log.assign(user_id=log["game"], game=log["user_id"]),
            "columns_in_place",
            "ERROR",
            "swap",
        ),
    ],
)
def test_a_first_log_is_checked_by_itself(log, damage, check, severity, cause):
    assert alarms(damage(log)) == {check: severity}
    assert cause in findings(damage(log))[check].cause


@pytest.mark.parametrize(
    "garble",
    [
        lambda title: title.encode().decode("latin-1"),
        lambda title: title.encode().decode("cp1252"),
        lambda title: title.encode("cp1252").decode(errors="replace"),
        lambda title: title.encode("ascii", "xmlcharrefreplace").decode(),
    ],
)
def test_a_wrong_encoding_blocks_but_one_garbled_title_only_warns(log, garble):
    assert alarms(log.assign(game=log["game"].map(garble))) == {"readable_titles": "ERROR"}
    assert alarms(pd.concat([log, plays(["1"], garble("Séance™"), 2.5)])) == {"readable_titles": "WARN"}


def test_titles_in_other_scripts_are_not_garbled():
    assert alarms(plays("1", ["L’été", "Москва", "東方", "ÃO", "Brütal®", "Who? Me?!"], 2.5)) == {}


def test_lost_users_are_measured_against_a_limit_that_can_be_set(grid):
    fewer = grid[~grid["user_id"].str.endswith("0")]
    found = findings(fewer, grid)["users_kept"]
    assert (found.value, found.limit, found.blocks) == (20 / 200, 0.015, True)
    assert alarms(fewer, grid, max_lost_share=0.1) == {}


def test_five_deleted_accounts_pass_however_small_the_log(grid):
    assert alarms(grid[25:], grid) == {}
    assert alarms(grid[30:], grid) == {"users_kept": "ERROR"}


def test_a_few_lost_users_block_if_they_held_much_of_the_log(grid):
    collectors = plays(np.repeat(list("1234"), 60), list(map(str, range(60))) * 4, np.arange(240) + 0.5)
    assert findings(grid, pd.concat([grid, collectors]))["users_kept"].blocks


def test_a_gap_in_the_ids_blocks_below_the_limit(grid):
    found = findings(grid[~grid["user_id"].between("150", "175")], grid, max_lost_share=0.5)["users_kept"]
    assert found.blocks
    assert "from 150 to 175" in found.cause


def test_fallen_hours_are_counted_in_plays(grid):
    found = findings(grid.assign(value=grid["value"].mask(grid.index < 30, 0.5)), grid)["hours_kept"]
    assert (found.value, found.blocks) == (30 / 1000, True)
    assert found.examples[0] == "user 105, E: 3.9 h, now 0.5 h"


def test_minutes_saved_again_as_tenths_of_an_hour_have_not_fallen(log):
    exact = hours(log, lambda h: (h * 61).round() / 60)
    assert alarms(hours(exact, lambda h: h.round(1)), exact) == {}


def test_a_top_title_with_a_new_name_only_warns(log):
    renamed = log.assign(game=log["game"].replace("Lanternfall Arena", "Lanternfall 2"))
    assert alarms(renamed, log) == {"titles_kept": "WARN"}
    assert findings(renamed, log)["titles_kept"].examples == ["Lanternfall Arena is now Lanternfall 2"]


def test_another_data_set_is_not_taken_for_a_truncated_one(log, grid):
    assert "another data set" in findings(log, grid)["users_kept"].cause


def test_a_crowd_of_new_accounts_is_a_flood_only_if_their_hours_are_alike(log):
    ids = [f"new{number}" for number in range(200)]
    spread = np.geomspace(0.2, 150, 200).round(1)
    assert alarms(pd.concat([log, plays(ids, "Overnight Hit", spread)]), log) == {}
    flood = findings(pd.concat([log, plays(ids, "Overnight Hit", 3.3)]), log)["no_account_flood"]
    assert (flood.value, flood.blocks) == (200, True)


def test_a_flood_is_seen_among_the_many_real_accounts_of_the_same_game(real):
    bots = plays([f"new{number}" for number in range(300)], "Dota 2", 0.2)
    assert alarms(pd.concat([real, bots]), real) == {"no_account_flood": "ERROR", "newcomers_play": "WARN"}


@pytest.mark.parametrize(("liked", "value", "cause"), [(True, 0.2, "missing"), (False, 0.8, "inverted")])
def test_reviews_do_not_change_in_bulk(grid, liked, value, cause):
    found = findings(grid.assign(liked=liked), grid.assign(liked=grid["game"] != "A"))["reviews_kept"]
    assert (found.value, found.blocks) == (value, True)
    assert cause in found.cause


def test_the_drift_figures_are_the_standard_distances(grid):
    more = pd.concat([grid, plays(np.arange(500, 800).astype(str), "A", 0.5)])
    assert findings(more, grid)["drift"].figures == pytest.approx(
        {
            "hours_drift": wasserstein_distance(np.log1p(grid["value"]), np.log1p(more["value"])),
            "library_size_drift": 300 / 500 * (np.log(6) - np.log(2)),
            "popularity_drift": jensenshannon([200] * 5, [500, 200, 200, 200, 200], base=2),
        }
    )


def test_a_lesser_title_that_vanishes_warns(real):
    assert alarms(real[real["game"] != "Fallout 4"], real) == {"titles_kept": "WARN"}
