from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.pairs import add, alarms, as_history, as_interactions, some_users, under_new_ids
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import SourceNotes
from steamrec_dagster.validation.export.suite import Export, History, check_export
from tests.validation.checking import failed, findings, only_block

NOW = pd.Timestamp("2024-06-01", tz="UTC")


def without_users(log, users):
    return log[~log["user"].isin(users)]


@pytest.mark.parametrize(
    ("share", "expected"), [(0.05, {}), (0.07, {"users_kept": "WARN"}), (0.12, {"users_kept": "ERROR"})]
)
def test_scattered_users_may_leave_up_to_a_limit(grid, share, expected, rng):
    fewer = grid[~some_users(grid, share, rng)]
    assert failed(fewer, grid) == expected
    assert findings(fewer, grid)["users_kept"].value == pytest.approx(share)


@pytest.mark.parametrize(
    ("gone", "pattern"),
    [
        (lambda users: users[-10:], "next to each other"),
        (lambda users: np.sort(users)[300:310], "neighbouring ids"),
        (lambda users: users[users % 53 == 7], "remainder of the id over 53"),
    ],
)
def test_far_fewer_users_block_if_they_follow_a_pattern(grid, gone, pattern):
    finding = only_block(without_users(grid, gone(grid["user"].unique())), grid)
    assert finding.name == "users_kept"
    assert pattern in finding.cause


def test_the_largest_libraries_do_not_go_private_together(pairs):
    largest = pairs["user"].value_counts().index[:4]
    assert "largest libraries" in only_block(without_users(pairs, largest), pairs).cause


def test_five_deleted_accounts_pass_however_small_the_log(grid):
    assert failed(grid[25:100], grid[:100]) == {}


def test_the_limit_on_losses_can_be_raised_and_lowered(grid, rng):
    assert failed(grid[:2500], grid, max_lost_share=0.6) == {"users_kept": "WARN"}
    assert failed(grid[~some_users(grid, 0.02, rng)], grid, max_lost_share=0.001) == {"users_kept": "ERROR"}


def test_dormant_accounts_may_be_purged_but_active_ones_of_one_game_may_not(real):
    accounts = real.groupby("user")["hours"]
    purged = real[accounts.transform("sum") > 1]
    assert failed(purged, real) == {"users_kept": "WARN"}
    assert findings(purged, real)["users_kept"].cause == "Dormant accounts were purged."
    assert only_block(real[accounts.transform("size") > 1], real).name == "users_kept"


def test_profiles_that_the_reader_counted_as_private_are_not_a_truncation(grid):
    private = grid["user"].unique()[-100:]
    notes = SourceNotes(private_users=private.astype(str).tolist())
    assert findings(without_users(grid, private), grid, notes=notes)["users_kept"].status == "passed"

    notes = SourceNotes(private_users=grid["user"][100:].astype(str).tolist())
    finding = findings(grid[:100], grid, notes=notes)["users_kept"]
    assert finding.blocks
    assert "private" in finding.cause


def test_rekeyed_users_and_another_data_set_are_not_taken_for_a_truncation(pairs, grid, rng):
    assert "re-keyed" in only_block(under_new_ids(pairs, pairs, rng), pairs).cause
    assert "another data set" in only_block(pairs, grid).cause


@pytest.mark.parametrize("title", ["A", "Free This Weekend"])
def test_a_free_weekend_may_end(grid, title, rng):
    before = grid[(grid["game"] != "A") | (grid["user"] < 1300)]
    takers = np.arange(1300, 2200)  # The last 200 came for it, and go with it.
    during = add(before, takers, title, rng.uniform(0.1, 15, len(takers)))
    assert failed(before, during).keys() <= {"drift"}
    assert "free weekend" in findings(before, during)["titles_kept"].summary


@pytest.mark.parametrize("hours", [1.0, np.nan])
@pytest.mark.parametrize(("days", "blocks"), [(3, False), (300, True)])
def test_a_barely_played_title_may_go_only_while_it_is_new(grid, hours, days, blocks):
    old = as_interactions(grid.assign(hours=grid["hours"].where(grid["game"] != "A", 1) * hours))
    old["first_seen"] = NOW - pd.to_timedelta(np.where(old["game"] == "A", days, 0), unit="D")
    found = check_export(Export(old[old["game"] != "A"]), History(old), ExportLimits())
    assert [each.name for each in found if each.blocks] == (["titles_kept"] if blocks else [])


def test_refunds_that_the_log_records_are_excused(grid):
    refunded = (grid["game"] == "A") & (grid["user"] < 1500)
    notes = SourceNotes(
        refunded=pd.DataFrame({"user_id": grid["user"][refunded].astype(str), "game_id": "A"})
    )
    assert only_block(grid[~refunded], grid).name == "titles_kept"
    assert findings(grid[~refunded], grid, notes=notes)["titles_kept"].status == "passed"


def test_a_wish_list_may_be_emptied(grid):
    old = as_interactions(grid)
    old["relation"] = np.where(old["game"] == "A", "wishlist", "owned")
    found = check_export(Export(old[old["game"] != "A"]), History(old), ExportLimits())
    assert all(each.passed for each in found)


def test_a_lesser_title_that_vanishes_warns_and_a_top_one_blocks(real):
    assert failed(real[real["game"] != "Fallout 4"], real) == {"titles_kept": "WARN"}
    assert only_block(real[real["game"] != "Unturned"], real).examples[0].startswith("Unturned lost")


def test_top_titles_may_be_renamed_even_if_they_have_the_same_owners(grid):
    grid = grid.assign(hours=grid["hours"] * grid["game"].map({"A": 1, "B": 2, "C": 3, "D": 1, "E": 1}))
    assert failed(grid.assign(game=grid["game"].replace({"A": "Z", "B": "Y", "C": "X"})), grid) == {}


@pytest.mark.parametrize("spoil", [str.lower, lambda title: title[:12]])
def test_titles_may_not_be_renamed_in_bulk(pairs, spoil):
    finding = only_block(pairs.assign(game=pairs["game"].map(spoil)), pairs)
    assert finding.name == "titles_kept"
    assert "renamed in bulk" in finding.cause


def test_lost_games_are_a_share_of_all_but_the_largest_loss(grid):
    finding = only_block(grid[grid.index % 21 != 0], grid)
    assert (finding.name, finding.value) == ("libraries_kept", 238 / 5000)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda log: log[log["hours"] > 0], "purchases are missing"),
        (lambda log: log[log.groupby("user").cumcount() < 37], "cut off at 37 games"),
        (lambda log: log.assign(game=np.roll(log["game"], 500)), "shuffled"),
    ],
)
def test_the_cause_of_lost_games_is_named(pairs, damage, cause):
    assert cause in only_block(damage(pairs), pairs).cause


@pytest.mark.parametrize("lose", ["users", "rows"])
def test_small_losses_that_add_up_are_warned_about(pairs, lose, rng):
    anchor = as_interactions(pairs)
    log = pairs
    for _ in range(30):
        last = log
        log = log[~some_users(log, 0.01, rng) if lose == "users" else rng.random(len(log)) > 0.01]
    history = replace(as_history(last), anchor=anchor)
    assert [(each.name, each.severity) for each in alarms(log, history)] == [("no_gradual_loss", "WARN")]
    assert alarms(last, history) == []


def test_a_renamed_title_may_draw_new_owners(grid):
    before = grid[(grid["game"] != "A") | (grid["user"] < 1200)]
    assert failed(grid.assign(game=grid["game"].replace("A", "A 2")), before).keys() <= {"drift"}


def test_a_free_weekend_may_have_many_titles_and_a_few_heavy_players(pairs, rng):
    during = pairs
    for title in range(14):
        takers = pairs.loc[some_users(pairs, 0.1, rng), "user"].unique()
        during = add(during, takers, f"Free {title}", rng.lognormal(1.8, 1.3, len(takers)).clip(0.1, 96))
    assert "ERROR" not in failed(pairs, during).values()


def test_users_who_went_with_their_only_game_are_not_taken_for_a_truncation(real):
    assert only_block(real[real["game"] != "Dota 2"], real).name == "titles_kept"


def test_a_few_large_accounts_at_the_end_of_the_file_are_a_truncation(grid):
    log = add(grid, np.repeat([1, 50_000, 7_000], 40), [f"Game {number}" for number in range(120)], 5)
    log = add(log, 1500, [f"Game {number}" for number in range(120)], 5)
    assert "3 who stood at the end" in only_block(without_users(log, [1, 50_000, 7_000]), log).cause
