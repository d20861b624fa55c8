"""`steamrec run` and `ui`: the commands that start Dagster."""

import os
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock
from pydantic import SecretStr
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)
from upath import UPath

from steamrec_dagster.alerts.watch import alert_on_failure
from steamrec_dagster.cli import screen
from steamrec_dagster.cli.status import Row, describe, loose_ends
from steamrec_dagster.settings import Settings, load_settings, reveal
from steamrec_dagster.sources.locations import is_url, portable
from steamrec_dagster.store import files, outputs, versions
from steamrec_dagster.store.root import Store, open_store
from steamrec_dagster.store.runs import RunRecord

DAGSTER_YAML = b"""\
telemetry: {enabled: false}
nux: {enabled: false}
python_logs: {python_log_level: INFO}
retention:
  sensor: {purge_after_days: 7}
  schedule: {purge_after_days: 90}
"""
FIRST_DAGSTER_YAML = b"telemetry:\n  enabled: false\nnux:\n  enabled: false\n"
"""What version 0.1.0 wrote. Nobody has edited such a file, so it is brought up to date."""


def run_graph(source: str | None, catalog: str | None, *, publish: bool = True) -> bool:
    started = time.monotonic()
    export_settings(source=source, catalog=catalog)
    settings = load_settings()
    with alert_on_failure(settings):
        store = open_store(settings)
        home = _prepared_dagster_home(store)
    record = materialize(home, None, publish=publish)
    succeeded = record.outcome not in ("blocked", "crashed", "cancelled")
    screen.say(
        f"{record.verdict} ({time.monotonic() - started:.0f} s)", "bold green" if succeeded else "bold red"
    )
    explain(record)
    live = versions.live(store)
    rows = describe(live) if live and record.version else [("Still live", live.name if live else "nothing")]
    if succeeded and not publish:
        rows = _describe_trial(store) + rows
    if live:
        rows.append(("Lists", str(versions.live_lists(store))))
    rows += loose_ends(store)
    screen.say()
    screen.table(
        [(screen.text(label, "dim"), value) for label, value in [*rows, ("Report", "steamrec report")]]
    )
    return succeeded


def open_ui(host: str, port: int) -> NoReturn:
    settings = load_settings()
    store = open_store(settings)
    home = _prepared_dagster_home(store)
    # Dagster lets a `.env` file override the shell, which no other command does. So it starts in an empty
    # folder, with every setting spelled out.
    export_settings(**_spelled_out(settings) | {"store": str(store)})
    os.environ.update(DAGSTER_HOME=str(home), PYTHONWARNINGS="ignore")
    if settings.plugins:  # They may lie in the working folder.
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), str(Path.cwd())]))
    (home / "steamrec").mkdir(exist_ok=True)
    os.chdir(home / "steamrec")
    screen.say(f"Starting the Dagster UI at http://{host}:{port}. Stop it with Ctrl-C.", "bold")
    options = ["--module-name=steamrec_dagster.definitions", f"--host={host}", f"--port={port}"]
    os.execv(sys.executable, [sys.executable, "-m", "dagster", "dev", *options, "--log-level=warning"])


def tell_dagster_of_live_version(store: Store) -> None:
    """After a rollback, the UI would otherwise show the version that was withdrawn."""
    home = dagster_home(store)
    if home.is_dir():
        from steamrec_dagster.defs.history import open_instance, show_live_version  # Slow to import.

        with open_instance(home) as instance:
            show_live_version(instance, store)


def materialize(home: Path | None, assets: list[str] | None, *, publish: bool = True) -> RunRecord:
    columns = (
        SpinnerColumn(),
        BarColumn(20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    with Progress(
        *columns, console=screen.err, transient=True, disable=not screen.err.is_terminal
    ) as progress:
        task = progress.add_task("Starting Dagster", total=None)
        from steamrec_dagster.defs import direct  # Slow to import.

        def show(doing: str, done: int, total: int) -> None:
            progress.update(task, description=doing, completed=done, total=total)
            if progress.disable:
                screen.say(f"[{done + 1}/{total}] {doing}", console=screen.err)

        return direct.materialize(home, assets, show, publish=publish)


def explain(record: RunRecord) -> None:
    for asset, error in record.errors.items():
        screen.complain(error if record.outcome == "blocked" else f"{asset}: {error}")
    for finding in record.findings.get("clean_events", []):
        if finding.name == "rows_accounted_for" and finding.passed:
            screen.say(finding.summary)
    screen.findings(record.findings)


def export_settings(**settings: str | None) -> None:
    """Runs read their settings from the environment: in run config, Dagster would store credentials."""
    os.environ.update(
        {f"STEAMREC_{name.upper()}": value for name, value in settings.items() if value is not None}
    )


def _describe_trial(store: Store) -> list[Row]:
    """The model that a run would have published."""
    from steamrec_dagster.evaluation.leaderboard import BASELINE, Evaluation  # Imports PyTorch.
    from steamrec_dagster.models.champion import Champion

    champion = outputs.get(store, "champion", Champion)
    evaluation = outputs.get(store, "evaluation_report", Evaluation)
    rows = [("Model", champion.why)]
    if scores := evaluation.headline(champion.name):
        popularity = evaluation.headline(BASELINE)
        rows.append(("On test", f"NDCG@10 {scores['ndcg@10']:.3f} (popularity {popularity['ndcg@10']:.3f})"))
    return rows


def _spelled_out(settings: Settings) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in settings.model_fields_set}
    texts = {
        name: reveal(value) if isinstance(value, SecretStr) else str(value) for name, value in values.items()
    }
    for name in texts.keys() & {"source", "catalog"}:
        if (location := texts[name]) and location != "none" and not is_url(location):
            texts[name] = portable(location)
    return texts


def dagster_home(store: Store) -> Path:
    """`DAGSTER_HOME`, or else a folder of the store's, so that `run` and `ui` share one history."""
    if chosen := os.environ.get("DAGSTER_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path(store.root.path, "dagster") if files.is_local(store.root) else Path("data/dagster").absolute()


def _prepared_dagster_home(store: Store) -> Path:
    """The folder of Dagster's history. Unless it is the user's own, it is made, with telemetry off."""
    home = dagster_home(store)
    if os.environ.get("DAGSTER_HOME"):
        return home
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / ".lock"):
        config = UPath(home / "dagster.yaml")
        if not config.exists() or config.read_bytes() == FIRST_DAGSTER_YAML:
            files.write(config, DAGSTER_YAML)
    return home
