import pandas as pd
import pytest

from steamrec_dagster.data.games import describe_games
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.titles import edition_key, is_extra, match_key, series, store_key
from steamrec_dagster.validation.catalog import catalog_match
from tests.building import prepare


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Harbor Lights Gold", "Harbor Lights™: GOLD", True),
        ("Baldurs Keep", "Baldur’s Keep(TM)", True),
        ("Harbor Lights 2", "Harbor Lights 3", False),
        ("Harbor Lights 1.5", "Harbor Lights 15", False),
        ("Harbor Lights II", "Harbor Lights III", False),
        ("三国志 2", "水滸伝 2", False),
        ("Метро", "Тетрис", False),
        ("किला", "केला", False),
        ("!!!", "???", False),
    ],
)
def test_titles_match_on_their_letters_and_digits(one, other, same):
    assert (match_key(one) == match_key(other)) is same


def test_a_series_ends_at_its_number():
    assert series("Portal") == series("Portal 2") == series("Portal III Gold")
    assert series("Call of Duty 4") == series("Call of Duty Ghosts") != series("Call of Juarez")


def test_placeholder_titles_are_no_series():
    assert prepare({"a": {f"Game {n}": 1 for n in range(150)}}).catalog["series"].is_unique


@pytest.mark.parametrize("title", ["Harbor Demo", "Harbor SDK", "Harbor - Soundtrack", "Harbor Test Server"])
def test_extras_are_not_games(title):
    assert is_extra(title)


@pytest.mark.parametrize("title", ["DLC Quest", "Test Drive", "Demolition Inc", "Lost Coast", "Ghost"])
def test_games_that_sound_like_extras_are_games(title):
    assert not is_extra(title)


def test_logged_games_come_first_with_what_the_catalogue_knows():
    catalog = {"title": ["Unsold", "Harbor: Lights", "Paint"], "genres": ["RPG", "Action", "Utilities"]}
    games = prepare({"a": {"Harbor Lights": 1, "Paint": 1, "Unknown": 1}}, catalog).catalog
    assert games[["title", "genres", "in_log", "is_game"]].to_numpy().tolist() == [
        ["Harbor Lights", "Action", True, True],
        ["Paint", "Utilities", True, False],
        ["Unknown", "", True, True],
        ["Unsold", "RPG", False, True],
    ]


def test_a_catalogue_of_other_games_warns():
    data = prepare({"a": {"X": 1, "Y": 1}, "b": {"X": 1, "Z": 1}}, {"title": ["Y", "Other"]})
    finding = catalog_match(data.catalog, PipelineConfig())
    assert (finding.passed, finding.value, finding.examples) == (False, 0.25, ["X", "Z"])


def test_a_game_that_the_store_renamed_to_an_edition_is_one_game():
    catalog = {"title": ["Harbor HD", "Keep: Gold Edition", "Keep 2"], "genres": ["RPG", "Action", "Racing"]}
    games = prepare({"a": {"Harbor HD Edition": 1, "Keep": 1}}, catalog).catalog
    assert games[["title", "genres"]].to_numpy().tolist() == [
        ["Harbor HD Edition", "RPG"],
        ["Keep", "Action"],
        ["Keep 2", "Racing"],
    ]
    assert Titles(games).find_all(["Keep", "Keep: Gold Edition", "harbor hd"]) == [1, 1, 0]


def test_of_unsold_games_with_one_title_the_most_reviewed_keeps_it():
    catalog = {"title": ["Taxi", "Taxi"], "app_id": [10, 20], "reviews": [5, 900]}
    games = prepare({"a": {"Harbor": 1}}, catalog).catalog
    assert games["title"].tolist() == ["Harbor", "Taxi", "Taxi (10)"]


@pytest.mark.parametrize(
    ("one", "other", "same_app", "same_game"),
    [
        ("Tundra Grand War", "Grand War: TUNDRA – Definitive Edition", True, True),
        ("The Warden Enhanced Edition", "The Warden: Enhanced Edition Director's Cut", True, True),
        ("Harbor II", "Harbor 2 Deluxe Edition", True, True),
        ("Harbor", "Harbor™ Remastered", False, True),
        ("Harbor", "Harbor Enchanted Edition", False, True),
        ("Harbor", "Harbor - Multiplayer", False, True),
        ("Harbor", "Harbor 2 Edition", False, False),
        ("Dead Space", "Space Dead", False, False),
        ("Harbor 2: Episode 3", "Harbor 3: Episode 2", False, False),
        ("Gold", "Deluxe", False, False),
    ],
)
def test_editions_are_told_from_renamed_apps_and_from_other_games(one, other, same_app, same_game):
    assert (store_key(one) == store_key(other)) is same_app
    assert (edition_key(one) == edition_key(other)) is same_game


@pytest.mark.parametrize("filler", ["-", "- ", "gold ", "7 "])
def test_a_title_of_any_length_is_matched(filler):
    """In quadratic time this would take hours."""
    title = "Harbor " + filler * 200_000 + "Lights"
    catalog = {"title": [title + " Gold Edition"], "app_id": [10]}
    games = prepare({"a": {"Harbor": 1}}, catalog).catalog
    assert Titles(games).find_all([title.upper() + " gold edition"]) == [1]


def test_films_and_the_betas_of_released_games_are_not_games():
    catalog = {"title": ["Harbor", "Making It"], "tags": ["", "Movie;Indie"], "genres": ["Early Access", ""]}
    titles = ["Alone Beta", "Early Access", "Harbor Beta", "Making It"]
    games = prepare({"a": dict.fromkeys(titles, 1)}, catalog).catalog
    assert games.loc[games["is_game"], "title"].tolist() == ["Alone Beta", "Harbor"]


def test_an_app_keeps_the_last_title_that_it_had():
    log = pd.DataFrame({"user_id": "a", "app_id": [10, 20, 30], "hours": 1.0})
    oldest = prepare(log, {"title": ["Harbor", "Keep"], "app_id": [10, 20]}).catalog
    newer = prepare(log, {"title": ["Harbor Lights"], "app_id": [10]}).catalog
    no_catalog = oldest.head(0)[["app_id", "title", "year", "studio", "genres", "tags", "price", "reviews"]]
    games = describe_games(prepare(log).ratings, no_catalog, [newer, oldest])
    assert games["title"].tolist() == ["Harbor Lights", "Keep", "App 30"]


def test_a_game_that_the_catalogue_has_only_with_a_subtitle_is_the_same_game_but_gets_no_app_id():
    catalog = {"title": ["Monaco: Yours Is Mine", "Keep", "Keep: Far Shores"], "app_id": [10, 20, 30]}
    games = prepare({"a": {"Monaco": 1, "Keep": 1}}, catalog).catalog.set_index("title")
    assert games["edition"]["Monaco"] == games["edition"]["Monaco: Yours Is Mine"]
    assert games["edition"]["Keep"] != games["edition"]["Keep: Far Shores"]
    assert pd.isna(games["app_id"]["Monaco"])
