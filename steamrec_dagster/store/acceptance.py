"""The log that the next one is compared with, and how a person overrules that comparison."""

from typing import TYPE_CHECKING

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.outputs import Origin
from steamrec_dagster.store.root import Decision, Store, now

if TYPE_CHECKING:
    import pandas as pd


def baseline_tables(store: Store, origin: Origin) -> "tuple[pd.DataFrame, pd.DataFrame] | None":
    """The live version's interactions and games. Only publishing moves the baseline."""
    version = versions.baseline(store, origin)
    if version is None:
        return None
    return versions.load(store, version, "ratings"), versions.load(store, version, "game_catalog")


def is_accepted(store: Store, origin: Origin) -> bool:
    """An acceptance is for one log, and is spent once another is live: by publishing, or by a rollback."""
    version, state = versions.baseline(store, origin), store.state()
    decisions = [each for each in state.accepted if each.subject == origin.fingerprint]
    if not version or version.origin.fingerprint == origin.fingerprint:
        return bool(decisions)
    live_since = max([version.published_at, *(each.at for each in state.rollbacks)])
    return any(each.at > live_since for each in decisions)


def accept(store: Store, acceptable: set[str], note: str) -> list[str]:
    """Vouch for the last log that was checked. Returns the checks that will now only warn."""
    run = next((each for each in runs.recent(store) if each.findings), None)
    blocking = [finding.name for _, finding in run.failed if finding.blocks] if run else []
    if not run or not run.origin or not blocking:
        raise SteamrecError("There is nothing to accept: no check blocked the last run.")
    if firm := [name for name in blocking if name not in acceptable]:
        raise SteamrecError(
            f"{', '.join(firm)} cannot be accepted. Fix the cause, or change the check's setting."
        )
    decision = Decision(
        now(), run.origin.fingerprint, f"Accepted despite {', '.join(blocking)}. {note}".strip()
    )
    store.update(accepted=[*store.state().accepted, decision], settled=None)
    return blocking
