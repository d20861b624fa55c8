"""What Dagster's history and definitions say, which is what its UI shows."""

import os
from pathlib import Path

import dagster as dg
import pytest

from steamrec_dagster import build_definitions
from steamrec_dagster.definitions import defs
from steamrec_dagster.defs.history import open_instance
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import MATERIALIZE, steamrec, variables, write_log
from tests.logs import cut_short

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
TO_LABELS = [dg.AssetKey(name) for name in ("raw_events", "clean_events", "hour_ratings")]


def run_to_labels(instance, source):
    os.environ.update(variables(source=source))
    return defs.resolve_job_def("retrain").execute_in_process(QUIET, instance, asset_selection=TO_LABELS)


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
