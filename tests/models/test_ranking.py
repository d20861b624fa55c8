import pytest

from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from tests.building import prepare


def chart(*titles, also=None):
    """A log in which each title has one player more than the next."""
    log = {f"u{n}": dict.fromkeys(titles[: n + 1], 1) for n in range(len(titles))}
    data = prepare(log | {"me": {"Mine": 1}} | (also or {}))
    return data.titles(top_k(Popularity().fit(data.training()), data.interactions, 20), "me")


def test_a_series_gives_way_after_three():
    assert chart("Kick 1", "Kick 2", "Kick 3", "Kick 4", "Other") == [
        "Kick 1",
        "Kick 2",
        "Kick 3",
        "Other",
        "Kick 4",
    ]


def test_demos_and_test_builds_are_not_listed_but_a_game_in_beta_is():
    assert chart("Harbor", "Harbor Demo", "Harbor Beta", also={"x": {"Alone Beta": 1}}) == [
        "Harbor",
        "Alone Beta",
    ]


def listed_for(mine, others):
    """The list of someone who plays `mine`, beside six players of each library in `others`."""
    log = {f"u{n}-{copy}": dict.fromkeys(games, 1) for n, games in enumerate(others) for copy in range(6)}
    data = prepare(log | {"me": dict.fromkeys(mine, 1)})
    return set(data.titles(top_k(Popularity().fit(data.training()), data.interactions, 20), "me"))


def test_another_edition_of_an_owned_or_listed_game_is_left_out():
    listed = chart("Mine (RU)", "Harbor", "Harbor - Gold Edition", "Other", "Mine Remastered")
    assert listed == ["Harbor", "Other"]


def test_a_game_stands_for_the_modes_that_are_sold_with_it():
    front = ["Front II", "Front II - Multiplayer", "Front II - Zombies"]
    assert listed_for(["Mine"], [front]) == {"Front II"}


def test_a_sequel_is_no_mode_even_in_a_bundle():
    assert listed_for(["Mine"], [["Front", "Front 2"]]) == {"Front", "Front 2"}


@pytest.mark.parametrize(
    "seasons",
    [
        ("Kick 2012", "Kick 2013", "Kick 2014"),
        ("Hoop 2K9", "Hoop 2K10", "Hoop 2K11"),
        ("Farm 99", "Farm 2011", "Farm 15"),
    ],
)
def test_an_owner_of_an_annual_game_is_offered_only_later_seasons(seasons):
    assert listed_for([seasons[1]], [[season] for season in seasons]) == {seasons[2]}


@pytest.mark.parametrize(
    "titles", [("Anno 1404", "Anno 2070"), ("Saga 9", "Saga 10", "Saga 11"), ("Act 01", "Act 12")]
)
def test_other_numbers_are_not_seasons(titles):
    assert listed_for([titles[-1]], [[title] for title in titles]) == set(titles[:-1])


@pytest.mark.parametrize("add_on", ["Harbor Co-op Mod", "Harbor: The Lost Fleet"])
def test_a_mod_or_an_add_on_goes_only_to_owners_of_its_game(add_on):
    others = [["Harbor"], ["Harbor", add_on], ["Harry's Mod"]]
    assert listed_for(["Mine"], others) == {"Harbor", "Harry's Mod"}
    assert listed_for(["Harbor"], others) == {add_on, "Harry's Mod"}
