import json

import pandas as pd
import pytest

from steamrec_dagster import SteamrecError, load
from steamrec_dagster.serving.diff import Change, Mover, Turnover, compare
from steamrec_dagster.store.root import Store
from tests.driving import steamrec

MONDAY = {"a": {"Harbor": 2, "Keep": 5}, "b": {"Harbor": 1}, "c": {"Harbor": 4, "Moor": 1}}
TUESDAY = {"a": {"Harbor": 3, "Keep": 4}, "b": {"Harbor": 1}, "d": {"Harbor": 1, "Fen": 6}}


def test_a_diff_counts_what_was_gained_and_lost(publish, store):
    old = publish(MONDAY).version
    new = publish(TUESDAY, seed=1).version
    diff = compare(Store(store), old, new)
    assert diff.data.users == diff.data.games == Turnover(old=3, new=3, gained=1, lost=1)
    assert diff.data.hours == Turnover(old=13, new=15, gained=8, lost=6)
    assert diff.model.settings == {"seed": Change(0, 1)}
    # a had [Moor] and has [Fen]. b had [Keep, Moor] and has [Keep, Fen].
    assert diff.lists.users_compared == 2
    assert diff.lists.places_changed == pytest.approx(2 / 3)
    assert (diff.lists.rose, diff.lists.fell) == ([Mover("Fen", 0, 2)], [Mover("Moor", 2, 0)])


def test_a_new_title_for_an_app_id_changes_nothing(publish, store):
    log = pd.DataFrame({"user_id": ["a", "a", "b"], "app_id": [10, 20, 10], "hours": 1.0})
    old = publish(log, {"app_id": [10, 20], "title": ["Harbor", "Keep"]}).version
    new = publish(log, {"app_id": [10, 20], "title": ["Harbor", "Castle"]}).version
    diff = compare(Store(store), old, new)
    assert (diff.data.games.gained, diff.lists.places_changed, diff.lists.rose) == (0, 0, [])


def test_the_command_compares_the_live_version_with_the_one_before(publish):
    old = publish(MONDAY).version
    assert "no earlier one" in steamrec("diff").stderr
    new = publish(TUESDAY).version
    assert "13 → 15 (8 gained, 6 lost)" in steamrec("diff").stdout
    backwards = json.loads(steamrec("diff", new.name, 1, "--json").stdout)
    assert (backwards["new"], backwards["data"]["hours"]["gained"]) == (old.name, 6)


def test_any_kept_version_can_be_loaded(publish, store):
    old = publish(MONDAY).version
    publish(TUESDAY)
    assert load(store, version=old.name).recommend("c")["game"].tolist() == ["Keep"]
    assert load(store, version=2).users == ["a", "b", "d"]
    with pytest.raises(SteamrecError, match=f"no version 9.*{old.name}"):
        load(store, version=9)
