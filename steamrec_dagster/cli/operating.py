"""`steamrec status`, `report`, `rollback`, `accept` and `settings`."""

import tempfile
import webbrowser
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from steamrec_dagster.alerts.outbox import read_outbox
from steamrec_dagster.cli import screen
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, load_settings
from steamrec_dagster.sources.locations import redact
from steamrec_dagster.store import files, publishing, runs, versions
from steamrec_dagster.store.root import Store, open_store
from steamrec_dagster.store.versions import Version


def show_status(*, as_json: bool) -> None:
    store = open_store(load_settings())
    history, last = list(versions.history(store)), runs.latest(store)
    state, outbox = store.state(), read_outbox(store)
    decisions = state.decisions
    if as_json:
        screen.print_json(
            {
                "store": str(store),
                "source": state.source,
                "catalog": state.catalog,
                "live": _public(history[0]) if history else None,
                "earlier_versions": [version.name for version in history[1:]],
                "last_run": last and asdict(last) | {"stamp": last.cache_key, "verdict": last.verdict},
                "decisions": [asdict(decision) for decision in decisions],
                "standing_problems": list(outbox.standing),
                "undelivered_alerts": [asdict(alert) for alert in outbox.pending],
            }
        )
        return
    rows = [("Store", str(store))]
    if history:
        rows += [
            ("Live", f"{history[0].name}, published {_when(history[0].published_at)}"),
            *describe(history[0]),
        ]
    else:
        rows.append(("Live", "Nothing yet." if last else "Nothing yet. Use `steamrec run`."))
    rows += [("Earlier", ", ".join(version.name for version in history[1:]))] * (len(history) > 1)
    rows += [("Decision", f"{_when(each.at)}: {each.note}") for each in decisions[-3:]]
    rows += loose_ends(store)
    if last:
        rows.append(("Last run", f"{_when(last.started_at)}: {last.verdict}"))
        rows += [("Error", f"{asset}: {error}") for asset, error in last.errors.items()]
        rows += [
            ("Blocked" if each.blocks else "Warning", f"{each.name} on {asset}: {each.summary}")
            for asset, each in last.failed
        ]
    screen.table([(screen.text(label, "dim"), value) for label, value in rows])


def loose_ends(store: Store) -> list[tuple[str, str]]:
    """What would go wrong unnoticed if the store were left alone now."""
    rows = [
        ("Undelivered", f"{each.title} ({_when(each.at)}; attempts: {each.attempts}). {each.trouble}")
        for each in read_outbox(store).pending
    ]
    live, source = versions.live(store), store.state().source
    if live and source and source != live.origin.source and not live.origin.synthetic:
        rows.append(("Source", f"The next run reads {source}. The live lists are from {live.origin.source}."))
    return rows


def describe(version: Version) -> list[tuple[str, str]]:
    metrics = version.metrics
    source = "the synthetic sample" if version.origin.synthetic else version.origin.source
    rows = [
        ("Data", f"{version.users:,} users and {version.games:,} games, from {source}"),
        (
            "Model",
            version.why if version.why.startswith(version.family) else f"{version.family}. {version.why}",
        ),
    ]
    if version.exceptions:
        rows.append(("Mixed", f"Made earlier, with other settings or code: {', '.join(version.exceptions)}."))
    if "ndcg@10" in metrics:
        both = (
            f"{label} {metrics[name]:.3f} (popularity {metrics[f'popularity {name}']:.3f})"
            for label, name in [("NDCG@10", "ndcg@10"), ("Recall@10", "recall@10")]
        )
        rows.append(("On test", ", ".join(both)))
    if "backtest_listed" in metrics:
        listed, popular = metrics["backtest_listed"], metrics["backtest_popular"]
        share = f"{listed:.1%} of the games started since the version before were listed"
        rows.append(("Backtest", f"{share} (popularity {popular:.1%})"))
    return rows


def show_report(*, browser: bool) -> None:
    store = open_store(load_settings())
    page = runs.latest_report(store)
    if page is None:
        raise SteamrecError(f"The store {store} has no report yet. Use `steamrec run` first.")
    local = Path(page.path) if files.is_local(page) else Path(tempfile.mkdtemp(prefix="steamrec-"), page.name)
    if not local.exists():
        local.write_bytes(page.read_bytes())
    screen.say(local)
    if browser:
        webbrowser.open(local.as_uri())


def roll_back() -> None:
    store = open_store(load_settings())
    with store.locked(waiting=_waiting):
        left, restored = publishing.rollback(store)
    screen.say(f"Version {restored.name} is live again, in place of {left.name}.", "bold green")
    screen.say("The schedule keeps the rollback until the data, settings or code change.")


def accept_log(note: str) -> None:
    from steamrec_dagster.store.acceptance import accept
    from steamrec_dagster.validation.suite import ACCEPTABLE  # Slow to import.

    store = open_store(load_settings())
    with store.locked(waiting=_waiting):
        checks = accept(store, ACCEPTABLE, note)
    screen.say(f"Accepted. For this log only, {', '.join(checks)} will warn and not block.", "bold green")
    screen.say("Use `steamrec run` to publish it now, or leave it to the schedule.")


def show_settings() -> None:
    settings = load_settings()
    for name, field in sorted(Settings.model_fields.items()):
        value = getattr(settings, name)
        shown = (
            redact(value.get_secret_value())
            if isinstance(value, SecretStr) and name != "alert_urls"
            else value
        )
        screen.say(f"STEAMREC_{name.upper()}={'' if shown is None else shown}", "bold")
        screen.say(f"  {field.description}")


def _public(version: Version) -> dict[str, Any]:
    manifest = {name: value for name, value in asdict(version).items() if name != "checksums"}
    return manifest | {"stamp": version.cache_key, "family": version.family, "recipe": version.parameters}


def _waiting() -> None:
    screen.say("A run is using the store. Waiting for it to finish.", "yellow", screen.err)


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
