"""The log that the next one is compared with, and how a person overrules that comparison."""

from typing import TYPE_CHECKING

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.state import Decision

if TYPE_CHECKING:
    import pandas as pd


def baseline_tables(store: Store, origin: Origin) -> "tuple[pd.DataFrame, pd.DataFrame] | None":
    """The live version's interactions and games. Only publishing moves the baseline."""
    version = versions.baseline(store, origin)
    if version is None:
        return None
    return versions.read_interactions(store, version), versions.read_games(store, version)


def is_accepted(store: Store, origin: Origin) -> bool:
    """An acceptance is for one log. It is spent once another is live, by a publish or by a rollback."""
    state = versions.current_state(store)
    live = versions.baseline(store, origin)
    if live and live.origin.fingerprint == origin.fingerprint:
        return any(each.kind == "accept" and each.subject == origin.fingerprint for each in state.decisions)
    return origin.fingerprint in state.accepted


def accept(store: Store, acceptable: set[str], note: str) -> list[str]:
    """Accept the last log that was checked. Returns the checks that will now only warn."""
    run = next((each for each in runs.recent(store) if each.findings), None)
    blocking = [finding.name for _, finding in run.failed if finding.blocks] if run else []
    if not run or not run.origin or not blocking:
        raise SteamrecError("There is nothing to accept: no check blocked the last run.")
    if unacceptable := [name for name in blocking if name not in acceptable]:
        raise SteamrecError(
            f"{', '.join(unacceptable)} cannot be accepted. Fix the cause, or change the check's setting."
        )
    note = f"Accepted despite {', '.join(blocking)}. {note}".strip()
    decision = Decision("accept", now(), run.origin.fingerprint, note)
    store.save_state(versions.current_state(store).after_accept(decision))
    return blocking
