"""Several pipelines in a host's code location."""

import os
from pathlib import Path

import dagster as dg
import pytest

from steamrec_dagster import SteamrecComponent, SteamrecError, build_definitions
from steamrec_dagster.defs.history import open_instance
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.store import outputs, runs
from steamrec_dagster.store.root import Store
from tests.defs.hosting import launch
from tests.driving import write_log


def test_without_a_prefix_the_released_names_stay():
    defs = build_definitions()
    assert [job.name for job in defs.jobs] == ["retrain"]
    assert [schedule.name for schedule in defs.schedules] == ["retraining"]
    assert [sensor.name for sensor in defs.sensors] == ["source_changed", "watchdog"]
    assert "steamrec" in defs.resources
    assert dg.AssetKey("recommendations") in defs.resolve_all_asset_keys()


def test_two_pipelines_leave_the_hosts_names_and_executor_alone():
    @dg.asset
    def ratings(): ...

    host = dg.Definitions(
        [ratings],
        jobs=[dg.define_asset_job("retrain", [ratings])],
        resources={"steamrec": object()},
        executor=dg.multiprocess_executor,
    )
    pipelines = [build_definitions(key_prefix=name, settings={"store": name}) for name in ("eu", "us")]
    defs = dg.Definitions.merge(host, *pipelines)
    dg.Definitions.validate_loadable(defs)
    assert defs.resolve_job_def("retrain").executor_def.name == "multiprocess"
    assert defs.resolve_job_def("eu_retrain").executor_def.name == "in_process"
    assert defs.resolve_schedule_def("us_retraining").job_name == "us_retrain"
    assert defs.resolve_sensor_def("us_source_changed").job_name == "us_retrain"


def test_each_pipeline_waits_for_its_upstream_and_keeps_to_its_store(log):
    @dg.asset
    def zipped_export():
        write_log(log, Path("eu.csv"))
        write_log(log.head(1_000), Path("us.csv"))

    pipelines = [
        build_definitions(
            key_prefix=["games", name],
            settings={"store": name, "source": f"{name}.csv"},
            deps=[zipped_export],
        )
        for name in ("eu", "us")
    ]
    defs = dg.Definitions.merge(dg.Definitions([zipped_export]), *pipelines)
    assert launch(defs, "zipped_export", "games/eu/raw_events", "games/us/raw_events").success
    assert len(defs.load_asset_value(["games", "eu", "raw_events"])) == len(log)
    assert len(defs.load_asset_value(["games", "us", "raw_events"])) == 1_000


def test_an_upstream_that_fails_is_reported(store, webhook):
    @dg.asset
    def export():
        raise ConnectionError

    assert not launch(
        dg.Definitions.merge(dg.Definitions([export]), build_definitions(deps=[export]))
    ).success
    assert "export" in runs.latest(Store(store)).verdict
    assert len(webhook.titles) == 1


def test_two_pipelines_with_one_store_are_refused_and_do_not_wait_for_each_other():
    defs = dg.Definitions.merge(build_definitions(key_prefix="eu"), build_definitions(key_prefix="us"))
    result = launch(defs, "eu/raw_events", "us/raw_events")
    assert "its own store" in " ".join(str(event.event_specific_data) for event in result.all_events)


@pytest.mark.parametrize("from_variable", [True, False])
def test_credentials_do_not_reach_dagsters_history(log, webhook, tmp_path, from_variable):
    webhook.file = log.to_csv(header=False, index=False).encode()
    os.environ["SHOP_LOG"] = f"http://127.0.0.1:{webhook.server_port}/log.csv?token=hunter2"
    source = dg.EnvVar("SHOP_LOG") if from_variable else os.environ["SHOP_LOG"]
    home = tmp_path / "history"
    home.mkdir()
    with open_instance(home) as instance:
        assert launch(build_definitions(settings={"source": source}), "raw_events", instance=instance).success
    history = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"log.csv" in history
    assert b"hunter2" not in history


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"topk": 5}, "no setting called topk"), ({"store": dg.EnvVar("UNSET")}, "UNSET, which is not set")],
)
def test_a_wrong_setting_is_refused_when_the_definitions_load(settings, message):
    with pytest.raises(SteamrecError, match=message):
        build_definitions(settings=settings)


def test_a_prefix_that_dagster_cannot_use_in_names_is_refused():
    with pytest.raises(SteamrecError, match="'eu-shop' may hold only"):
        build_definitions(key_prefix="eu-shop")


def test_settings_may_be_paths_and_lists():
    settings = Pipeline(overrides={"store": Path("mine"), "exclude": [570, "Papers, Please"]}).settings()
    assert settings.store.get_secret_value() == "mine"
    assert settings.exclude == "570;Papers, Please"


@pytest.mark.parametrize("deps", ["shop/plays", ["shop/plays"], dg.AssetKey(["shop", "plays"])])
def test_deps_may_be_one_key_or_several(deps):
    specs = {spec.key.path[-1]: spec for spec in build_definitions(deps=deps).resolve_all_asset_specs()}
    assert [dep.asset_key.path for dep in specs["raw_events"].deps] == [["shop", "plays"]]


def test_the_component_takes_its_attributes_from_yaml(log):
    write_log(log, Path("log.csv"))
    component = SteamrecComponent.resolve_from_yaml(
        "{key_prefix: shop, deps: [warehouse/plays], settings: {store: mine, source: log.csv, top_k: 7}}"
    )
    defs = component.build_defs(None)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    assert [dep.asset_key.path for dep in specs["shop/raw_events"].deps] == [["warehouse", "plays"]]
    assert launch(defs, "shop/raw_events").success
    assert outputs.stored(Store("mine"), "raw_events").made_with["top_k"] == 7
