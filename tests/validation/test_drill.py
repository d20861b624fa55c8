import pandas as pd
import pytest

from benchmarks import drill as drill_module
from benchmarks.drill import drill, main
from benchmarks.faults import FAULTS, HARMLESS, minutes_for_hours, purchases_missing, rows_reordered
from steamrec_dagster import sample

# For each fault, a check that must fire and the cause that it must name.
DIAGNOSES = {
    "last_5_percent_cut_off": ("users_kept", "truncated"),
    "last_percent_cut_off_within_a_line": ("users_kept", "so no loss is excused"),
    "a_hole_of_zero_bytes": ("rows_valid", "has a hole"),
    "one_file_of_eight_missing": ("users_kept", "one of its files is missing"),
    "a_tenth_of_the_rows_dropped": ("libraries_kept", "Rows are missing"),
    "block_of_users_gone": ("users_kept", "A block of users"),
    "one_game_accounts_filtered_out": ("users_kept", "filtered"),
    "top_game_gone": ("titles_kept", "left out"),
    "top_game_loses_half_its_owners": ("titles_kept", "left out"),
    "rarest_titles_filtered_out": ("titles_kept", "left out"),
    "libraries_cut_at_a_page_size": ("libraries_kept", "page size"),
    "plays_missing": ("has_plays", "plays are missing"),
    "plays_missing_for_some_users": ("hours_kept", "plays are missing"),
    "purchases_missing": ("libraries_kept", "purchases are missing"),
    "minutes_for_hours": ("plausible_hours", "minutes"),
    "seconds_for_hours": ("plausible_hours", "seconds"),
    "minutes_for_some_users": ("modest_hours", "minutes"),
    "minutes_for_one_game": ("modest_hours", "minutes"),
    "one_game_zeroed": ("hours_kept", "zeroed"),
    "new_users_in_minutes": ("ordinary_new_hours", "minutes"),
    "new_users_divided_by_60": ("newcomers_play", "divided"),
    "hours_filled_with_9999": ("no_filler_hours", "9,999 stands in"),
    "hours_divided_by_60": ("hours_kept", "divided by about 60"),
    "decimal_point_lost": ("modest_hours", "decimal point"),
    "hours_counted_twice": ("modest_hours", "twice"),
    "hours_rounded": ("hours_kept", "rounded"),
    "hours_rounded_up": ("precise_hours", "rounded"),
    "hours_zeroed": ("hours_kept", "zeroed"),
    "hours_capped": ("hours_kept", "capped"),
    "hours_reset_for_some_users": ("hours_kept", "reset"),
    "hours_shuffled": ("hours_kept", "shuffled"),
    "purchases_read_as_an_hour": ("precise_hours", "Purchase flags"),
    "users_and_games_swapped": ("columns_in_place", "swapped"),
    "actions_swapped": ("quarantined_share", "a purchase has a value"),
    "users_rekeyed": ("users_kept", "re-keyed"),
    "user_ids_shuffled": ("libraries_kept", "shuffled"),
    "titles_shuffled_against_users": ("libraries_kept", "shuffled"),
    "two_top_titles_swapped": ("titles_kept", "mixed up"),
    "titles_garbled": ("readable_titles", "encoding"),
    "titles_in_lower_case": ("titles_kept", "renamed"),
    "new_users_in_lower_case": ("sound_new_titles", "second spelling"),
    "new_rows_with_columns_swapped": ("sound_new_titles", "swapped"),
    "new_rows_with_null_titles": ("sound_new_titles", "null"),
    "top_game_called_null": ("titles_kept", "left out"),
    "titles_cut_short": ("titles_kept", "renamed"),
    "flood_of_identical_accounts": ("no_account_flood", "identical"),
    "flood_of_idling_accounts": ("no_account_flood", "idling"),
    "flood_that_only_buys": ("no_account_flood", "Shovelware Deluxe"),
    "flood_in_disguise": ("no_account_flood", "Shovelware Deluxe"),
    "wish_lists_joined_in": ("modest_libraries", "wish lists"),
    "another_population_added": ("drift", "another population"),
}
ONLY_WARNED = {
    "sample": ["another_population_added", "new_users_divided_by_60", "hours_filled_with_9999"],
    "real": ["another_population_added", "hours_filled_with_9999"],
}


@pytest.mark.parametrize("log", ["sample", "real"])
def test_every_fault_is_caught_and_named_with_no_false_alarm(log, request):
    path = sample.LOG if log == "sample" else request.getfixturevalue("real_data") / "steam-200k.csv"
    outcomes = list(drill(path))
    causes = {outcome.change: {alarm.name: alarm.cause for alarm in outcome.alarms} for outcome in outcomes}

    assert len(FAULTS) >= 20 and len(HARMLESS) >= 10
    assert {o.change: o.verdict for o in outcomes if o.verdict != "blocked"} == {
        **dict.fromkeys(ONLY_WARNED[log], "warned"),
        **{change.__name__: "passed" for change in HARMLESS},
    }
    misnamed = {
        fault: causes[fault]
        for fault, (check, cause) in DIAGNOSES.items()
        if cause not in causes[fault].get(check, "")
    }
    assert misnamed == {}
    assert "is cut off" in causes["last_percent_cut_off_within_a_line"]["rows_valid"]
    assert all(alarm.advice and alarm.examples for outcome in outcomes for alarm in outcome.alarms)


@pytest.mark.parametrize(
    ("faults", "harmless", "status", "shown"),
    [
        ([minutes_for_hours], [rows_reordered], 0, "Caught 1 of 1 faults, with 0 false alarms in 1"),
        ([rows_reordered], [], 1, "MISSED"),
        ([], [minutes_for_hours], 1, "FALSE ALARM"),
    ],
)
def test_a_miss_or_a_false_alarm_fails_the_drill(faults, harmless, status, shown, monkeypatch, capsys):
    monkeypatch.setattr(drill_module, "FAULTS", faults)
    monkeypatch.setattr(drill_module, "HARMLESS", harmless)
    assert main([]) == status
    assert shown in capsys.readouterr().out


def test_a_fault_with_nothing_to_damage_is_not_a_miss(tmp_path, monkeypatch):
    rows = pd.read_csv(sample.LOG, header=None)
    rows[rows[2] == "play"].to_csv(tmp_path / "plays.csv", header=False, index=False)
    monkeypatch.setattr(drill_module, "FAULTS", [purchases_missing])
    monkeypatch.setattr(drill_module, "HARMLESS", [])
    assert [(outcome.verdict, outcome.wrong) for outcome in drill(tmp_path / "plays.csv")] == [
        ("no effect", False)
    ]


def test_the_drill_refuses_to_start_from_a_damaged_log(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("1,Turnip Acres,purchase,1.0,0\n2,Turnip Acres,purchase,1.0,0\n")
    assert main([str(tmp_path / "log.csv")]) == 1
    assert "needs a sound log" in capsys.readouterr().err
