import itertools
import os
import shutil
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from steamrec_dagster import load, schemas, validate
from steamrec_dagster.cli.operating import erase_users, roll_back
from steamrec_dagster.defs.direct import materialize as run_with_history
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import erasure, repair, runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import live_lists, materialize, variables, write_log
from tests.killing import Killed, killed_at_write
from tests.logs import cut_short


def files_naming(user, folder):
    def names(path):
        if path.suffix == ".parquet":
            table = pd.read_parquet(path)
            categories = [table[name].cat.categories.tolist() for name in table.select_dtypes("category")]
            return user in f"{table.to_csv()} {categories}"
        return user.encode() in path.read_bytes()

    return [str(path) for path in Path(folder).rglob("*") if path.is_file() and names(path)]


def test_nothing_in_the_store_or_in_dagsters_history_names_an_erased_user(log, live, published, republish):
    os.environ.update(variables(source="log.csv"))
    home = published / "dagster"
    home.mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    republish(live)
    write_log(cut_short(log), Path("log.csv"))
    blocked = run_with_history(home, ["raw_events", "clean_events"], lambda *_: None)
    examples = " ".join(blocked.failed[0][1].user_examples)
    in_a_finding = next(str(user) for user in log["user_id"].unique() if str(user) in examples)
    in_a_preview = str(log["user_id"].iloc[0])
    users = [in_a_finding, in_a_preview]
    assert all(files_naming(user, home) for user in users)

    others = live_lists(published).query("user_id not in @users").reset_index(drop=True)
    published = published.rename(published.with_name("moved"))
    live = Store(published)
    os.environ.update(variables(store=published), DAGSTER_HOME="")
    erase_users(users)
    assert [files_naming(user, published) for user in users] == [[], []]
    pd.testing.assert_frame_equal(live_lists(published), others)
    assert runs.latest_report(live)
    with dg.DagsterInstance.get() as instance:
        assert not instance.get_run_records()

    roll_back()
    with pytest.raises(SteamrecError, match="no user"):
        load().recommend(in_a_finding)
    assert len(load().recommend(others["user_id"][0], k=25)) == 25


def test_later_exports_drop_erased_users_with_a_count_and_do_not_miss_them(log, live, published):
    users = log["user_id"].unique()[:40]
    erase_users([str(user) for user in users])
    assert validate(write_log(log[~log["user_id"].isin(users)], Path("without.csv"))).passed

    bad_row = pd.DataFrame([(users[0], "Portal", "play", -1, 0)], columns=log.columns)
    export = write_log(pd.concat([log, bad_row]), Path("with.csv"))
    checked = validate(export)
    assert checked.passed
    assert f"dropped: {log['user_id'].isin(users).sum() + 1:,}. Erased users in the export: 40" in str(
        checked.notes
    )
    assert materialize(export).success
    assert not files_naming(str(users[0]), published)


def test_a_game_that_only_an_erased_user_owned_leaves_the_log(live, contents):
    rare = contents.games.query("owners == 1")["game_id"].iloc[0]
    erase_users([contents.interactions.query("game_id == @rare")["user_id"].iloc[0]])
    interactions = schemas.INTERACTIONS.validate(versions.read_interactions(live, versions.live(live)))
    games = schemas.GAMES.validate(versions.read_games(live, versions.live(live)))
    logged = interactions["game_id"].cat.categories.tolist()
    assert rare not in logged
    assert games["game_id"][: len(logged)].tolist() == logged
    assert games["owners"].sum() == len(interactions)


def test_an_erasure_that_is_killed_leaves_whole_files_and_is_finished_by_the_next_writer(
    published, contents, tmp_path
):
    user = contents.lists["user_id"].iloc[0]
    shutil.rmtree(published / "assets")
    for write in itertools.count(1):
        store = Store(shutil.copytree(published, tmp_path / str(write)))
        try:
            with killed_at_write(write):
                erasure.erase(store, [user])
        except Killed:
            versions.verify(store, versions.live(store))
            assert not repair.find_damage(store)
            assert repair.repair(store) == []
            assert not files_naming(user, store.root.path)
        else:
            break
    assert write > 10


def test_users_of_a_format_1_store_are_erased_from_its_old_reports_and_alerts(format_1):
    user = "119951059"
    assert {"report.html", "alerts.json"} <= {Path(path).name for path in files_naming(user, format_1)}
    erase_users([user])
    assert not files_naming(user, format_1)


def test_a_mistyped_store_is_an_error(store):
    with pytest.raises(SteamrecError, match="no store"):
        erase_users(["1"])
    assert not store.exists()


def test_a_short_id_leaves_figures_and_reports_alone(live):
    before = versions.live(live).findings
    erase_users(["20"])
    assert [each.summary for each in versions.live(live).all_findings] == [
        each.summary for found in before.values() for each in found
    ]
    assert runs.latest_report(live)


def test_losing_the_list_of_erased_users_stops_runs_until_they_are_erased_again(live):
    erase_users(["1"])
    (live.root / "erased.json").unlink()
    assert "erased.json is missing" in repair.find_damage(live)[0]
    assert not materialize(select=["raw_events"]).success
    erase_users(["1"])
    assert materialize(select=["raw_events"]).success
