"""Damage is noticed, and is mended or passed over."""

import json
import os

import pytest

from steamrec_dagster import load
from steamrec_dagster.alerts.watch import recover_if_needed
from steamrec_dagster.cli.operating import roll_back
from steamrec_dagster.cli.status import show_status
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import repair, runs, versions
from tests.driving import materialize
from tests.store.damage import flip_a_bit


@pytest.fixture
def status(capsys):
    def read():
        capsys.readouterr()
        show_status(as_json=False)
        text = capsys.readouterr().out
        show_status(as_json=True)
        found = json.loads(capsys.readouterr().out)
        assert ("Damaged" in text) == bool(found["damage"])
        return found

    return read


def tick(store):
    recover_if_needed(store, load_settings())


def test_a_flipped_bit_anywhere_in_the_live_file_is_noticed_and_mended(live):
    path = versions.live_lists(live)
    sound = path.read_bytes()
    for where in [*(step / 30 for step in range(30)), *(1 - step / 400 for step in range(1, 11))]:
        flip_a_bit(path, where)
        assert repair.find_damage(live)
        tick(live)
        assert path.read_bytes() == sound


@pytest.mark.parametrize("damage", [flip_a_bit, os.unlink, lambda path: path.write_bytes(b"PAR1")])
def test_status_shows_damaged_live_lists_and_a_tick_restores_them_and_alerts(live, webhook, status, damage):
    damage(versions.live_lists(live))
    assert "damaged or missing" in status()["damage"][0]
    tick(live)
    tick(live)
    assert webhook.titles == ["store repaired"]
    assert status()["damage"] == []


@pytest.mark.parametrize("name", ["version.json", "weights.safetensors"])
def test_rollback_passes_over_a_damaged_version(live, republish, capsys, name):
    first = versions.live(live)
    second = republish(live)
    republish(live)
    (versions.folder_of(live, second) / name).write_text("{")
    roll_back()
    assert versions.live(live) == first
    assert f"Version {second.name} is damaged" in capsys.readouterr().out


def test_a_damaged_old_manifest_stops_neither_status_nor_publishing(live, republish, status):
    first = versions.live(live)
    second = republish(live)
    third = republish(live)
    (versions.folder_of(live, second) / "version.json").write_text("{")
    assert status()["earlier_versions"] == [first.name]
    assert second.name in status()["damage"][0]
    republish(live)
    assert status()["earlier_versions"] == [third.name, first.name]


def test_a_damaged_run_record_is_passed_over(live, status):
    first = runs.latest(live)
    runs.save(live, second := runs.RunRecord("second"))
    (runs.folder_of(live, second) / "run.json").write_text("{")
    assert status()["last_run"]["id"] == first.id
    assert "run.json is damaged" in status()["damage"][0]
    assert materialize(select=["user_index"]).success


@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_text("{")])
def test_a_damaged_state_is_rebuilt_from_the_live_version(live, webhook, status, damage):
    source = live.state().source
    damage(live.root / "state.json")
    assert "state.json is " in status()["damage"][0]
    tick(live)
    assert live.state().source == source
    assert webhook.titles == ["store repaired"]


def test_a_live_version_beyond_repair_gives_way_to_the_one_before(live, republish, webhook, status):
    first = versions.live(live)
    (versions.folder_of(live, republish(live)) / "version.json").write_text("{")
    assert status()["live"] is None
    tick(live)
    assert versions.live(live) == first
    assert webhook.titles == ["store repaired"]
    assert f"Live: version {first.name}" in runs.latest_report(live).read_text()


def test_with_no_sound_version_left_one_alert_goes_out(live, webhook):
    (versions.folder_of(live, versions.live(live)) / "version.json").write_text("{")
    for _ in range(2):
        with pytest.raises(SteamrecError, match="start afresh"):
            tick(live)
    assert webhook.titles == ["store damaged"]


def test_a_run_drops_damaged_live_weights_and_the_model_is_fitted_again(live, contents):
    flip_a_bit(versions.folder_of(live, versions.live(live)) / "weights.safetensors")
    assert materialize(select=["user_index"]).success
    assert len(load().recommend(games=[contents.games["title"][0]])) == 20
