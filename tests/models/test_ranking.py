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


def test_another_edition_of_an_owned_or_listed_game_gives_way():
    listed = chart("Mine (RU)", "Harbor", "Harbor - Gold Edition", "Other")
    assert listed == ["Harbor", "Other", "Mine (RU)", "Harbor - Gold Edition"]
