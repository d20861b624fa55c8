"""A source that gains a day, watched by the real Dagster daemon."""

import os
import subprocess
from pathlib import Path

import dagster as dg
import numpy as np
import pytest
import sqlalchemy as sa

from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import BIN, variables
from tests.servers import eventually, service

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"
CONFIG = """
telemetry: {enabled: false}
run_coordinator: {module: dagster, class: QueuedRunCoordinator, config: {dequeue_interval_seconds: 1}}
"""


@pytest.mark.parametrize("kind", ["folder", "table"])
def test_a_new_day_is_retrained_once(kind, log, store, tmp_path, request):
    plays = log.loc[log["action"] == "play", ["user_id", "game", "value"]]
    sessions = plays.rename(columns={"value": "session_hours"})
    sessions["date"] = [f"2024-03-{day:02}" for day in np.random.default_rng(0).integers(1, 31, len(plays))]
    is_new = sessions["date"] == "2024-03-30"
    source = request.getfixturevalue("warehouse") if kind == "table" else tmp_path / "days"

    def deliver(rows):
        if kind == "table":
            engine = sa.create_engine(source.replace(":", "+psycopg2:", 1), poolclass=sa.NullPool)
            rows.to_sql("sessions", engine, index=False, if_exists="append")
            return
        source.mkdir(exist_ok=True)
        for date, day in rows.groupby("date"):
            day.to_csv(source / f"{date}.csv", index=False)

    def next_run(before):
        run = eventually(lambda: (run := runs.latest(store)) != before and run.finished_at and run)
        assert run.outcome == "published"
        eventually(lambda: f"unchanged since version {run.version}" in last_skip_reasons())
        return run

    def last_skip_reasons():
        (sensor,) = (each for each in instance.all_instigator_state() if each.name == "source_changed")
        ticks = instance.get_ticks(sensor.instigator_origin_id, sensor.selector_id, limit=2)
        return " ".join(tick.skip_reason or "" for tick in ticks)

    deliver(sessions[~is_new])
    Path("dagster.yaml").write_text(CONFIG)
    never = "0 0 29 2 *"  # Leave it to the sensor.
    os.environ.update(variables(source=source, settle_seconds=1, schedule=never), DAGSTER_HOME=str(tmp_path))
    store = Store(store)
    instance = dg.DagsterInstance.from_config(str(tmp_path))
    with instance, service(BIN / "dagster-daemon", "run", "-w", WORKSPACE):
        subprocess.run([BIN / "dagster", "sensor", "start", "source_changed", "-w", WORKSPACE], check=True)
        first = next_run(None)
        deliver(sessions[is_new])
        next_run(first)
        assert instance.get_runs_count() == 2
    hours = versions.read_interactions(store, versions.live(store))["hours"].sum()
    assert hours == pytest.approx(sessions["session_hours"].sum())
