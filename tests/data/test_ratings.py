import pandas as pd
import pytest

from steamrec_dagster.data.stars import rate_like_the_textbook
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.validation.labels import label_skew
from tests.building import prepare

COLUMNS = ["user_id", "game", "action", "value"]


def test_a_purchase_has_no_stars_and_the_largest_hours_win():
    rows = [("a", "X", "purchase", 1), ("a", "Y", "play", 3), ("a", "Y", "play", 8), ("a", "Y", "play", 5)]
    ratings = prepare(pd.DataFrame(rows, columns=COLUMNS)).ratings
    assert ratings["hours"].tolist() == [0, 8]
    assert ratings["stars"].isna().tolist() == [True, False]


def test_the_same_hours_are_many_in_a_short_game_and_few_in_a_long_one():
    log = {f"u{n}": {"Short": 1 + n / 40, "Long": 200 + 10 * n} for n in range(40)}
    ratings = prepare(log | {"me": {"Short": 20, "Long": 20}}).ratings
    assert dict(ratings.query("user_id == 'me'")[["game", "stars"]].to_numpy()) == {"Short": 5, "Long": 1}


def test_a_game_with_one_player_is_judged_by_all_games():
    log = {f"u{n}": {"Common": 1 + n} for n in range(40)} | {"me": {"Rare": 900}}
    assert prepare(log).ratings.query("game == 'Rare'")["stars"].item() == 5


def test_a_negative_review_is_owned_and_not_liked():
    reviews = {"user_id": ["a", "b"], "app_id": [10, 10], "hours": [50, 50], "is_recommended": [True, False]}
    interactions = prepare(pd.DataFrame(reviews)).interactions
    assert (interactions.owners.tolist(), interactions.players.tolist()) == ([2], [1])


def test_textbook_stars_change_at_each_cutoff():
    events = prepare({"a": {f"G{hours}": hours for hours in (9.9, 10, 19.9, 20, 40, 59.9, 60)}}).events
    assert rate_like_the_textbook(events, [10, 20, 40, 60])["stars"].tolist() == [1, 2, 2, 3, 4, 4, 5]


def test_skew_names_both_of_the_textbooks_causes():
    rated = rate_like_the_textbook(prepare({"a": {"W": 0, "X": 2, "Y": 4, "Z": 70}}).events, [10, 20, 40, 60])
    finding = label_skew(rated, PipelineConfig(), "WARN")
    assert (finding.passed, finding.value) == (False, 0.75)
    assert "1 purchase flags" in finding.cause
    assert "median play of 4 hours" in finding.cause
    assert label_skew(rated, PipelineConfig(max_label_share=0.75), "WARN").passed


@pytest.mark.parametrize(("hours", "cause"), [(5, "exactly 5 hours"), (0, "Nobody played")])
def test_equal_hours_block(hours, cause):
    ratings = prepare({f"u{n}": {"X": hours, f"G{n}": hours} for n in range(60)}).ratings
    finding = label_skew(ratings, PipelineConfig(), "ERROR")
    assert finding.blocks
    assert cause in finding.cause


def test_accounts_are_aged_by_the_value_of_their_ids():
    users = prepare({"9": {"X": 1}, "10": {"X": 1}, "100": {"X": 1}}).users
    assert dict(users[["user_id", "cohort"]].to_numpy()) == {"9": 0, "10": 0.5, "100": 1}
