"""What Dagster's history and definitions say, which is what its UI shows."""

import os
from pathlib import Path

import dagster as dg
import pandas as pd

from steamrec_dagster import build_definitions
from steamrec_dagster.definitions import defs
from steamrec_dagster.defs.history import open_instance
from steamrec_dagster.store import runs, versions
from tests.defs.hosting import failures, launch
from tests.driving import steamrec, variables, write_log
from tests.logs import cut_short


def run_to_labels(instance, source):
    os.environ.update(variables(source=source))
    return launch(defs, "raw_events", "clean_events", "hour_ratings", instance=instance)


def check_specs():
    return {spec.key.to_user_string(): spec for asset in defs.assets for spec in asset.check_specs}


def test_a_check_is_filed_against_the_output_that_it_checked(log):
    with dg.DagsterInstance.ephemeral() as instance:
        run_to_labels(instance, "sample")
        real = run_to_labels(instance, write_log(log, Path("log.csv")))
    assert {each.target_materialization_data.run_id for each in real.get_asset_check_evaluations()} == {
        real.run_id
    }


def test_a_check_with_nothing_to_measure_says_that_it_was_skipped():
    evaluations = run_to_labels(None, "sample").get_asset_check_evaluations()
    skipped = [each for each in evaluations if each.metadata["status"].value == "skipped"]
    assert skipped
    assert all(each.description.startswith("Skipped.") for each in skipped)


def test_only_checks_that_can_block_are_labelled_blocking():
    specs = check_specs()
    assert specs["clean_events:quarantined_share"].blocking
    assert specs["ratings:label_skew"].blocking
    assert not specs["clean_events:rows_valid"].blocking
    assert not specs["hour_ratings:label_skew"].blocking


def test_no_description_shows_a_backtick():
    described = [*defs.resolve_all_asset_specs(), *check_specs().values(), *defs.sensors, *defs.schedules]
    assert [each.description for each in described if "`" in (each.description or "")] == []


def test_a_table_gives_the_path_of_its_file(live):
    (event,) = launch(defs, "ratings").get_asset_materialization_events()
    shown = event.materialization.metadata
    assert len(pd.read_parquet(shown["path"].path)) == shown["dagster/row_count"].value


def test_a_later_asset_names_the_check_that_blocked(live, log):
    assert not run_to_labels(None, write_log(cut_short(log), Path("log.csv"))).success
    assert "A check blocked clean_events: users_kept" in failures(launch(defs, "champion"))


def test_after_a_rollback_recommendations_shows_the_live_version(live, tmp_path):
    first = versions.live(live).name
    shorter = {"resources": {"shop_steamrec": {"config": {"top_k": 3}}}}
    key = dg.AssetKey(["shop", "recommendations"])

    def shown_version():
        return instance.get_latest_materialization_event(key).asset_materialization.metadata["version"].value

    with open_instance(tmp_path) as instance:
        launch(build_definitions(key_prefix="shop"), key.to_user_string(), config=shorter, instance=instance)
        assert shown_version() != first
        assert steamrec("rollback").returncode == 0
        assert shown_version() == first


def test_terminate_is_recorded_as_a_cancellation(live, monkeypatch):
    def terminate(ratings):
        raise dg.DagsterExecutionInterruptedError

    monkeypatch.setattr("steamrec_dagster.defs.assets.features.index_users", terminate)
    assert not launch(defs, "user_index").success
    assert runs.latest(live).outcome == "cancelled"
