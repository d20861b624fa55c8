"""A host's own asset check on one of our assets is a gate like ours."""

import os
import subprocess
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from steamrec_dagster import build_definitions
from steamrec_dagster.store import outputs, runs, versions
from steamrec_dagster.store.root import Store
from tests.defs.hosting import QUIET, failures, launch
from tests.driving import BIN, steamrec, variables, write_log

DESCRIPTION = "Too few customers."


def host(verdict, asset="ratings", blocking=True):
    """Our graph, with a check that calls `verdict`, and an asset that loads the checked one."""

    @dg.asset_check(asset=asset, blocking=blocking)
    def shop_check():
        return dg.AssetCheckResult(passed=verdict(), description=DESCRIPTION)

    @dg.asset(ins={"table": dg.AssetIn(asset)})
    def newsletter(table: pd.DataFrame):
        return len(table)

    return dg.Definitions.merge(build_definitions(), dg.Definitions([newsletter], asset_checks=[shop_check]))


def fail():
    return False


def succeed():
    return True


def crash():
    raise KeyError


def interrupt():
    raise KeyboardInterrupt


def test_a_failure_is_in_the_status_the_report_and_one_alert(live, webhook):
    before = versions.live(live)
    assert not launch(host(fail)).success
    assert versions.live(live) == before
    assert "blocked by shop_check on ratings" in steamrec("status").stdout
    assert DESCRIPTION in runs.latest_report(live).read_text()
    assert webhook.titles == ["run blocked"]
    assert DESCRIPTION in webhook.received[0]["message"]


@pytest.mark.parametrize("verdict", [fail, crash, interrupt])
def test_no_later_run_of_a_downstream_asset_passes_it_by(live, verdict):
    defs = host(verdict)
    assert not launch(defs, "ratings").success
    for asset in ("user_index", "recommendations", "newsletter"):
        assert "A check blocked ratings: shop_check" in failures(launch(defs, asset))


def test_the_check_alone_opens_the_gate_once_it_passes(live):
    assert not launch(host(fail), "ratings").success
    job = dg.define_asset_job(
        "checks", dg.AssetSelection.checks(dg.AssetCheckKey(dg.AssetKey("ratings"), "shop_check"))
    )
    defs = dg.Definitions.merge(host(succeed), dg.Definitions(jobs=[job]))
    assert defs.resolve_job_def("checks").execute_in_process(QUIET).success
    assert launch(defs, "user_index", "newsletter").success


@pytest.mark.parametrize(("verdict", "blocking"), [(succeed, True), (fail, False), (crash, False)])
def test_a_pass_or_a_warning_is_recorded_and_stops_nothing(live, verdict, blocking):
    defs = host(verdict, blocking=blocking)
    launch(defs, "ratings", "user_index", "newsletter")
    run = runs.latest(live)
    assert run.made == ["ratings", "user_index"]
    assert {each.name: each.passed for each in run.findings["ratings"]}["shop_check"] == blocking
    assert not run.refused
    assert launch(defs, "game_index").success


def test_lists_that_fail_a_check_are_withdrawn(live, webhook):
    before = versions.live(live)
    config = {"resources": {"steamrec": {"config": {"top_k": 3}}}}
    assert not launch(host(fail, "recommendations"), "recommendations", config=config).success
    assert versions.live(live).name == before.name
    assert runs.latest(live).outcome == "blocked"
    assert webhook.titles == ["run blocked"]


HOST_WITH_THE_DEFAULT_EXECUTOR = """
import dagster as dg
import steamrec_dagster

@dg.asset_check(asset=["shop", "clean_events"], blocking=True)
def shop_check():
    return dg.AssetCheckResult(passed=False, metadata={"customers": 3})

defs = dg.Definitions.merge(
    steamrec_dagster.build_definitions(key_prefix="shop"), dg.Definitions(asset_checks=[shop_check])
)
"""


def test_it_holds_when_each_step_has_its_own_process(log, store, webhook):
    Path("host.py").write_text(HOST_WITH_THE_DEFAULT_EXECUTOR)
    os.environ.update(variables(source=write_log(log, Path("log.csv"))))
    done = subprocess.run([BIN / "dagster", "asset", "materialize", "-f", "host.py", "--select", "*"])
    assert done.returncode == 1
    assert runs.latest(Store(store)).verdict == "Not published: blocked by shop_check on clean_events."
    assert outputs.stored(Store(store), "ratings") is None
    assert webhook.titles == ["run blocked"]
    assert "customers is 3" in webhook.received[0]["message"]
