"""A store that the first release wrote keeps working."""

import itertools
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import filelock
import fsspec
import pandas as pd
import pytest

from steamrec_dagster import load, schemas, validate
from steamrec_dagster.alerts.outbox import read_outbox
from steamrec_dagster.cli.operating import roll_back
from steamrec_dagster.cli.status import show_status
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings
from steamrec_dagster.sources.listing import state_by_content
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.source import reason_to_skip
from tests.driving import live_lists, materialize
from tests.killing import Killed, killed_at_write

FIRST, SECOND = "0001-228555", "0002-9a43b7"
LISTS = "recommendations.parquet"


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def put_first_version_back(store):
    shutil.copy(store / "versions" / FIRST / LISTS, store / "published")
    edit_json(store / "state.json", committed=FIRST)


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_status_keeps_its_keys_and_all_that_the_store_knew(format_1, capsys):
    manifest = json.loads((format_1 / "versions" / SECOND / "version.json").read_text())
    last_run = json.loads(max(format_1.glob("runs/*/run.json")).read_text())
    show_status(as_json=True)
    status = json.loads(capsys.readouterr().out)

    assert manifest.keys() - status["live"].keys() == {"checksums"}
    for key in ("name", "settings", "stamp", "family", "why", "users", "metrics"):
        assert status["live"][key] == manifest[key]
    assert manifest["origin"].items() <= status["live"]["origin"].items()
    assert last_run.keys() <= status["last_run"].keys()
    assert status["last_run"]["id"] == last_run["id"]
    assert status["earlier_versions"] == [FIRST]
    assert "Dormant accounts were closed." in status["decisions"][0]["note"]
    assert [each["title"] for each in status["undelivered_alerts"]] == [
        "steamrec: run blocked",
        "steamrec: recovered",
    ]
    assert runs.latest_report(Store(format_1))


def test_old_and_new_players_get_lists(format_1):
    before = live_lists(format_1)
    live = load()
    user = before["user_id"].iloc[0]
    assert live.recommend(user)["game"].tolist() == before.loc[before["user_id"] == user, "game"].tolist()
    assert len(live.recommend(games=["Amber Dominion"])) == 20
    assert live_lists(format_1).equals(before)

    everyone = live.everyone()
    assert everyone["app_id"].dtype == "Int64"
    assert set(everyone.loc[everyone["game"] == "Amber Dominion", "app_id"]) == {9000140}


def test_the_ratings_survive_in_todays_schema(format_1):
    before = pd.read_parquet(format_1 / "versions" / SECOND / "ratings.parquet")
    store = Store(format_1)
    interactions = schemas.INTERACTIONS.validate(versions.read_interactions(store, versions.live(store)))
    schemas.GAMES.validate(versions.read_games(store, versions.live(store)))
    pd.testing.assert_frame_equal(interactions[before.columns], before)


def test_it_blocks_a_bad_export_retrains_sends_its_alerts_and_rolls_back(format_1, webhook):
    first_lists = (format_1 / "versions" / FIRST / LISTS).read_bytes()
    rows = Path("log.csv").read_text().splitlines(keepends=True)
    Path("cut.csv").write_text("".join(rows[: len(rows) // 2]))
    assert not materialize("cut.csv", catalog="catalog.csv").success
    assert "users_kept" in runs.latest(Store(format_1)).verdict
    assert webhook.titles == ["run blocked", "recovered", "run blocked"]

    Path("grown.csv").write_text("".join([*rows, "1,Amber Dominion,play,2.5,0\n"]))
    assert materialize("grown.csv", catalog="catalog.csv").success
    assert [each.number for each in versions.history(Store(format_1))] == [3, 2, 1]
    roll_back()
    roll_back()
    assert (format_1 / "published" / LISTS).read_bytes() == first_lists


@pytest.mark.parametrize("accepted", [True, False])
def test_an_acceptance_that_was_not_yet_used_still_counts(format_1, accepted):
    put_first_version_back(format_1)
    if not accepted:
        edit_json(format_1 / "state.json", accepted=[])
    os.environ["STEAMREC_CATALOG"] = "catalog.csv"
    assert validate("log.csv").passed == accepted


def test_ticks_respect_a_rollback_although_the_code_is_new(format_1):
    put_first_version_back(format_1)
    rollback = {"at": "2027-01-05T00:00:00Z", "subject": "487d625c6a19ee38", "note": "Rolled back."}
    edit_json(format_1 / "state.json", rollbacks=[rollback])
    store = Store(format_1)
    fingerprint = state_by_content("log.csv", "catalog.csv", load_settings()).fingerprint
    assert "rolled back" in reason_to_skip(store, fingerprint, load_settings())
    assert reason_to_skip(store, fingerprint, load_settings(top_k=5)) is None
    assert not store.state().accepted


def test_titles_are_merged_and_app_ids_are_recovered(format_1):
    folder = format_1 / "versions" / SECOND
    renames = {
        "Alpine Derby": "Pirate's Bay",
        "Amber Dominion": "Pirate’s Bay",
        "Cañón Sprint": "App 570",
        "Granite Squadron": "Amber Senate (730)",
        "Bramble Acres": "Amber Senate (2016)",
    }
    ratings = pd.read_parquet(folder / "ratings.parquet")
    ratings["game"] = ratings["game"].cat.rename_categories(renames)
    ratings.to_parquet(folder / "ratings.parquet")
    pd.read_parquet(folder / "game_catalog.parquet").replace({"title": renames}).to_parquet(
        folder / "game_catalog.parquet"
    )
    checksums = {path.name: sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    edit_json(folder / "version.json", checksums=checksums)

    store = Store(format_1)
    schemas.INTERACTIONS.validate(versions.read_interactions(store, versions.live(store)))
    games = versions.read_games(store, versions.live(store)).set_index("game_id")
    pirates = ratings.loc[ratings["game"].str.startswith("Pirate"), "user_id"]
    assert games.loc["Pirate's Bay", "owners"] == pirates.nunique()
    assert games["title"].str.startswith("Pirate").sum() == 1
    assert games.loc[["App 570", "Amber Senate (730)"], "app_id"].tolist() == [570, 730]
    assert pd.isna(games.loc["Amber Senate (2016)", "app_id"])


def test_a_kill_at_any_write_changes_nothing_in_the_end(format_1, tmp_path):
    expected = contents_of(Path(Store(shutil.copytree(format_1, tmp_path / "whole")).root))
    for write in itertools.count():
        copy = shutil.copytree(format_1, tmp_path / str(write))
        try:
            with killed_at_write(write):
                Store(copy)
        except Killed:
            Store(copy)
            assert contents_of(copy) == expected
        else:
            break
    assert write > 20


def test_two_may_open_it_at_once(format_1):
    with ThreadPoolExecutor() as pool:
        names = list(pool.map(lambda _: versions.live(Store(format_1)).name, range(3)))
    assert names == [SECOND] * 3
    assert [run.number for run in runs.recent(Store(format_1))] == [3, 2, 1]


def test_a_store_that_cannot_be_written_is_read_from_a_copy(format_1, monkeypatch):
    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    before = contents_of(format_1)
    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    assert len(load().recommend(games=["Amber Dominion"])) == 20
    with pytest.raises(SteamrecError, match="cannot be written: Read-only"):
        roll_back()
    assert contents_of(format_1) == before


def test_it_migrates_on_s3(format_1, bucket):
    for path, content in contents_of(format_1).items():
        fsspec.filesystem("s3").pipe_file(f"{bucket}/store/{path}", content)
    store = Store(f"{bucket}/store")
    assert [each.name for each in versions.history(store)] == [SECOND, FIRST]
    assert len(read_outbox(store).pending) == 2
    assert len(list(runs.recent(store))) == 3
    assert len(load(str(store)).recommend(games=["Amber Dominion"])) == 20
