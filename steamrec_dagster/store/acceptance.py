"""The log that the next one is compared with, and how a person overrules that comparison."""

from typing import TYPE_CHECKING

from steamrec_dagster.store import anchor, runs, versions
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.state import Decision
from steamrec_dagster.validation.finding import Finding

if TYPE_CHECKING:
    import pandas as pd


def baseline_tables(store: Store, origin: Origin) -> "tuple[pd.DataFrame, pd.DataFrame] | None":
    """The live version's interactions and games. Only publishing moves the baseline."""
    version = versions.baseline(store, origin)
    if version is None:
        return None
    return versions.read_interactions(store, version), versions.read_games(store, version)


def baseline_user_order(store: Store, origin: Origin) -> "pd.DataFrame | None":
    version = versions.baseline(store, origin)
    return versions.read_user_order(store, version) if version else None


def anchor_tables(store: Store, origin: Origin) -> "tuple[pd.DataFrame, pd.DataFrame] | None":
    """The interactions and games of a log that was published before the baseline."""
    version = versions.baseline(store, origin)
    found = anchor.read(store) if version else None
    if version is None or found is None or found.number >= version.number:
        return None
    return found.interactions, found.games


def accepted_findings(store: Store, origin: Origin) -> list[Finding]:
    return [] if origin.synthetic else versions.current_state(store).accepted_findings


def is_accepted(store: Store, origin: Origin) -> bool:
    """Whether this very log was accepted in format 1. That is spent once another log is live."""
    state = versions.current_state(store)
    live = versions.baseline(store, origin)
    if live and live.origin.fingerprint == origin.fingerprint:
        return any(each.kind == "accept" and each.subject == origin.fingerprint for each in state.decisions)
    return origin.fingerprint in state.accepted


def accept(store: Store, note: str) -> tuple[list[str], Origin]:
    """Accept what blocked the last log that was checked. Returns those checks, and the log."""
    from steamrec_dagster.validation.acceptance import to_accept  # Imports every check.

    run = next((each for each in runs.recent(store) if each.findings.keys() - {"raw_events"}), None)
    findings = [finding for found in run.findings.values() for finding in found] if run else []
    accepted = to_accept(findings)
    assert run and run.origin

    checks = [finding.name for finding in accepted]
    names = ", ".join(checks)
    decision = Decision("accept", now(), names, f"Accepted despite {names}. {note}".strip())
    state = versions.current_state(store).after_accept(accepted).after_decision(decision)
    # Its source becomes the store's own, so that the next run publishes it, unless that would hide a block.
    own = runs.latest_of(store, state.source)
    if own is None or own.id == run.id or not own.refused:
        state = state.following(run.origin)
    store.save_state(state)
    return checks, run.origin
