"""`steamrec status`, and the lines about a version that `steamrec run` prints too."""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from steamrec_dagster.alerts.message import WARNING
from steamrec_dagster.alerts.outbox import read_outbox
from steamrec_dagster.cli import screen
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import repair, runs, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.root import Store, open_store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.store.versions import Version

SHOWN_DECISIONS = 3

Row = tuple[str, str]


def show_status(*, as_json: bool) -> None:
    store = open_store(load_settings())
    live = None
    earlier = []
    with suppress(Damaged):  # `find_damage` reports it.
        live_name = versions.live_name(store)
        earlier = [version.name for version in versions.history(store) if version.name != live_name]
        live = versions.live(store)
    if as_json:
        screen.print_json(_as_json(store, live, earlier))
    else:
        screen.table([(screen.text(label, "dim"), value) for label, value in _as_rows(store, live, earlier)])


def describe(version: Version) -> list[Row]:
    metrics = version.metrics
    source = "the synthetic sample" if version.origin.synthetic else version.origin.source
    why = version.why if version.why.startswith(version.family) else f"{version.family}. {version.why}"
    rows = [("Data", f"{version.users:,} users and {version.games:,} games, from {source}"), ("Model", why)]
    if version.exceptions:
        rows.append(("Mixed", f"Made earlier, with other settings or code: {', '.join(version.exceptions)}."))
    if "ndcg@10" in metrics:
        scores = [
            f"{label} {metrics[name]:.3f} (popularity {metrics[f'popularity {name}']:.3f})"
            for label, name in [("NDCG@10", "ndcg@10"), ("Recall@10", "recall@10")]
        ]
        rows.append(("On test", ", ".join(scores)))
    too_few = any(finding.skipped for finding in version.findings.get("backtest", []))
    if "backtest_listed" in metrics and not too_few:
        started = f"{metrics['backtest_started']:,.0f} games started since the version before"
        listed = f"{metrics['backtest_listed']:.1%} of the {started} were listed"
        rows.append(("Backtest", f"{listed} (popularity {metrics['backtest_popular']:.1%})"))
    return rows


def loose_ends(store: Store) -> list[Row]:
    """What would go wrong unnoticed if the store were left alone now."""
    rows = []
    for alert in read_outbox(store).undelivered:
        attempts = f"{'given up after' if alert.given_up else 'attempts:'} {alert.attempts}"
        rows.append(("Undelivered", f"{alert.title} ({_when(alert.at)}; {attempts}). {alert.trouble}"))
    source = store.state().source
    with suppress(Damaged):
        live = versions.live(store)
        if live and source and source != live.origin.source and not live.origin.synthetic:
            rows.append(
                ("Source", f"The next run reads {source}. The live lists are from {live.origin.source}.")
            )
    return rows


def _as_json(store: Store, live: Version | None, earlier: list[str]) -> dict[str, Any]:
    state = store.state()
    outbox = read_outbox(store)
    last = runs.latest(store)
    return {
        "store": str(store),
        "source": state.source,
        "catalog": state.catalog,
        "live": live and _version_as_json(live),
        "earlier_versions": earlier,
        "last_run": last and asdict(last) | {"stamp": last.cache_key, "verdict": last.verdict},
        "decisions": [asdict(decision) for decision in state.decisions],
        "standing_problems": list(outbox.standing),
        "undelivered_alerts": [asdict(alert) for alert in outbox.undelivered],
        "damage": repair.find_damage(store),
    }


def _version_as_json(version: Version) -> dict[str, Any]:
    manifest = asdict(version)
    del manifest["checksums"], manifest["superseded"]
    return manifest | {"stamp": version.cache_key, "family": version.family, "recipe": version.parameters}


def _as_rows(store: Store, live: Version | None, earlier: list[str]) -> list[Row]:
    last = runs.latest(store)
    damage = repair.find_damage(store)
    rows = [("Store", str(store))]
    if live:
        rows.append(("Live", f"{live.name}, published {_when(live.published_at)}"))
        rows += describe(live)
    elif damage:
        rows.append(("Live", "Not known."))
    else:
        rows.append(("Live", "Nothing yet." if last else "Nothing yet. Use `steamrec run`."))
    if earlier:
        rows.append(("Earlier", ", ".join(earlier)))
    rows += [("Damaged", problem) for problem in damage]
    for decision in store.state().decisions[-SHOWN_DECISIONS:]:
        rows.append(("Decision", f"{_when(decision.at)}: {decision.note}"))
    rows += loose_ends(store)
    if last:
        rows += _earlier_failures(store, last)
        source = store.state().source
        of_another = last.origin and source and last.origin.source != source
        if of_another and (own := runs.latest_of(store, source)) and own.refused:
            rows.append(("Own source", f"{_when(own.started_at)}, {source}: {own.verdict}"))
        which = f", {last.origin.source}" if last.origin and of_another else ""
        rows.append(("Last run", f"{_when(last.started_at)}{which}: {last.verdict}"))
        rows += [("Error", f"{asset}: {error}") for asset, error in last.errors.items()]
        for asset, finding in last.failed:
            rows.append(
                ("Blocked" if finding.blocks else "Warning", f"{finding.name} on {asset}: {finding.summary}")
            )
    return rows


def _earlier_failures(store: Store, last: RunRecord) -> list[Row]:
    """Failures that are not over, and that the last run did not get to see."""
    standing = {key for key, signature in read_outbox(store).standing.items() if signature != WARNING}
    unexplained = standing - _failures(last).keys()
    rows = []
    for run in runs.recent(store) if unexplained else []:
        for key, text in _failures(run).items():
            if key in unexplained:
                unexplained.remove(key)
                rows.append(("Unresolved", f"{_when(run.started_at)}: {text}"))
    return rows


def _failures(run: RunRecord) -> dict[str, str]:
    errors = {f"{asset}/error": f"{asset}: {error}" for asset, error in run.errors.items()}
    blocks = {
        f"{asset}/{finding.name}": f"{finding.name} on {asset}: {finding.summary}"
        for asset, finding in run.failed
        if finding.blocks
    }
    return errors | blocks


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
