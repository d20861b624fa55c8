"""A game is its id, and its title is a label."""

import pandas as pd
import pytest

from steamrec_dagster.data.identity import with_current_ids
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import Export, History, check_export
from tests.building import prepare


def log_of(*rows):
    return (
        pd.DataFrame(rows, columns=["user_id", "app_id", "game"]).astype({"app_id": "Int64"}).assign(hours=2)
    )


def games_of(data, *columns):
    return data.catalog[list(columns)].astype(object).fillna("-").to_numpy().tolist()


@pytest.fixture(scope="module")
def plays(log):
    rows = log[log["action"] == "play"].rename(columns={"value": "hours"})
    return rows[["user_id", "game", "hours"]].assign(app_id=10 + 10 * rows["game"].factorize()[0])


def alarms(new, old, catalog=None):
    new, old = prepare(new), prepare(old, catalog)
    baseline = with_current_ids(old.ratings, old.catalog, new.ratings)
    return [
        each.name
        for each in check_export(Export(new.ratings), History(baseline), ExportLimits())
        if not each.passed
    ]


@pytest.mark.parametrize("other", ["Miner’s Keep - II", "Miner's Keep™ – II", "Miner's  Keep - II"])
def test_titles_that_differ_in_typography_are_one_game(other):
    data = prepare({"a": {"Miner's Keep - II": 1}, "b": {other: 2}, "c": {other: 3}})
    assert games_of(data, "game_id", "title", "owners") == [["Miner's Keep - II", other, 3]]


@pytest.mark.parametrize("order", [1, -1])
def test_an_app_id_with_several_titles_is_one_game(order):
    rows = [("a", 10, "Drift HD"), ("b", 10, "Drift"), ("c", 10, None), ("d", None, "Drift HD")]
    assert games_of(prepare(log_of(*rows[::order])), "game_id", "title", "owners") == [
        ["app:10", "Drift HD", 4]
    ]


def test_app_ids_that_share_a_title_stay_apart():
    data = prepare(log_of(("a", 100, "Drift"), ("a", 20, "Drift"), ("a", 30, None)))
    assert games_of(data, "app_id", "title") == [[100, "Drift (100)"], [20, "Drift"], [30, "App 30"]]


def test_the_catalogue_names_an_app_id_and_never_changes_who_owns_what():
    log = log_of(("a", 10, "Drift"), ("a", 20, "Sea"))
    data = prepare(log, {"app_id": [10, 99], "title": ["Drift: Reborn", "Sea"]})
    assert games_of(data, "app_id", "title", "other_titles", "in_log") == [
        [10, "Drift: Reborn", ["Drift"], True],
        [20, "Sea", [], True],
        [99, "Sea (99)", [], False],
    ]
    pd.testing.assert_frame_equal(data.ratings, prepare(log).ratings)


def test_a_log_of_titles_gets_app_ids_from_the_catalogue():
    data = prepare({"a": {"Drift Reborn": 1, "Sea": 1}}, {"app_id": [10], "title": ["Drift: Reborn"]})
    assert games_of(data, "game_id", "app_id") == [["Drift Reborn", 10], ["Sea", "-"]]


def test_retitling_games_with_unchanged_ids_raises_no_alarm(plays):
    retitled = plays.assign(game="The " + plays["game"])
    assert alarms(retitled, plays) == []
    assert "titles_kept" in alarms(retitled.drop(columns="app_id"), plays.drop(columns="app_id"))


@pytest.mark.parametrize("column", ["game", "app_id"])
def test_a_log_may_gain_titles_or_app_ids(plays, column):
    assert alarms(plays, plays.drop(columns=column)) == []


def test_a_log_may_trade_titles_for_the_app_ids_that_the_catalogue_gave_them(plays):
    catalog = plays[["app_id", "game"]].drop_duplicates().rename(columns={"game": "title"})
    assert alarms(plays.drop(columns="game"), plays.drop(columns="app_id"), catalog) == []


def test_other_app_ids_under_the_same_titles_are_other_games(plays):
    assert "titles_kept" in alarms(plays.assign(app_id=plays["app_id"] + 1), plays)
