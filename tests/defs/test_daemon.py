"""Five nights of an export, watched by the real Dagster daemon."""

import os
import subprocess
from pathlib import Path

import dagster as dg

from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import BIN, variables, write_log
from tests.logs import cut_short, grown
from tests.servers import eventually, service

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"
CONFIG = """
telemetry: {enabled: false}
run_coordinator:
  module: dagster
  class: QueuedRunCoordinator
  config: {dequeue_interval_seconds: 1}
"""


def test_the_daemon_publishes_skips_blocks_and_recovers(log, store, webhook, tmp_path):
    Path("dagster.yaml").write_text(CONFIG)
    os.environ.update(variables(source=tmp_path / "log.csv", settle_seconds=1), DAGSTER_HOME=str(tmp_path))
    os.environ["STEAMREC_SCHEDULE"] = "0 0 29 2 *"  # Leave it to the sensor.
    store, instance = Store(store), dg.DagsterInstance.from_config(str(tmp_path))

    def export(log):
        """Returns the run that the daemon makes of it."""
        before = runs.latest(store)
        write_log(log, Path("next")).rename("log.csv")
        return eventually(lambda: (run := runs.latest(store)) != before and run.finished_at and run)

    def skipped(why):
        (sensor,) = (each for each in instance.all_instigator_state() if each.name == "source_changed")
        ticks = instance.get_ticks(sensor.instigator_origin_id, sensor.selector_id, limit=2)
        return any(why in (tick.skip_reason or "") for tick in ticks)

    with instance, service(BIN / "dagster-daemon", "run", "-w", WORKSPACE):
        subprocess.run([BIN / "dagster", "sensor", "start", "source_changed", "-w", WORKSPACE], check=True)

        first = export(log)
        assert first.outcome == "published"
        assert webhook.titles == ["warning"]
        eventually(lambda: skipped(f"unchanged since version {first.version}"))

        second = export(grown(log))
        assert (versions.live(store).name, versions.live(store).previous) == (second.version, first.version)
        assert versions.live(store).metrics["backtest_started"] == 20
        lists, told = versions.live_lists(store).read_bytes(), len(webhook.received)
        assert not any("label_skew" in alert["message"] for alert in webhook.received[1:])

        assert export(cut_short(log)).outcome == "blocked"
        assert webhook.titles[told:] == ["run blocked"]
        assert versions.live_lists(store).read_bytes() == lists

        assert export(grown(log)).outcome == "published"
        assert webhook.titles[told:] == ["run blocked", "recovered"]
        assert instance.get_runs_count() == 4
