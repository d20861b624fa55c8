"""One alert for each run that has news: a problem that is new, or one that is over."""

import re
from dataclasses import dataclass

from steamrec_dagster.alerts.outbox import Alert, Kind, Outbox
from steamrec_dagster.alerts.text import escape
from steamrec_dagster.report.privacy import short_name
from steamrec_dagster.store import versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

STALE = "raw_events/source_is_fresh"
WARNING = "WARN"
DETAILED_PROBLEMS = 3
FINGERPRINT_LENGTH = 12
CAUSE_LENGTH = 100


@dataclass(frozen=True)
class Problem:
    signature: str
    """`WARN`, or `ERROR` with the log or the cause. A problem is news again when this changes."""
    text: str


def queue_run_alert(outbox: Outbox, run: RunRecord, live: str) -> None:
    """Add an alert if the run has a problem that was not reported before, or ends one that was."""
    if run.origin and run.origin.synthetic != outbox.synthetic:
        # A warning about the sample is no reason to keep quiet about real data.
        outbox.standing = {key: each for key, each in outbox.standing.items() if each != WARNING}
        outbox.synthetic = run.origin.synthetic

    before = outbox.standing
    problems = _problems(run)
    if _only_met_a_standing_block(run, before):
        return
    after = {key: signature for key, signature in before.items() if not _was_rechecked(run, key, signature)}
    after |= {key: problem.signature for key, problem in problems.items()}
    outbox.standing = after

    new = [problem.text for key, problem in problems.items() if before.get(key) != problem.signature]
    resolved = [key for key in before if key not in after]
    if run.outcome == "published":
        resolved += [key for key in before if before[key] != WARNING and after.get(key) == WARNING]
    if not new and not resolved:
        return

    paragraphs = [run.verdict, *new[:DETAILED_PROBLEMS]]
    paragraphs += [text.partition(";")[0] for text in new[DETAILED_PROBLEMS:]]
    if resolved:
        paragraphs.append(f"Over now: {', '.join(key.replace('/', ' ') for key in resolved)}.")
    if run.origin and not run.origin.synthetic:
        paragraphs.append(f"The log: {short_name(run.origin.source)}.")
    label = " (synthetic sample)" if run.origin and run.origin.synthetic else ""
    if run.outcome in ("blocked", "crashed"):
        queue_alert(outbox, "failure", f"run {run.outcome}{label}", paragraphs, live)
    elif new and all(before[key] == WARNING for key in resolved):
        queue_alert(outbox, "warning", f"warning{label}", paragraphs, live)
    else:
        queue_alert(outbox, "success", f"recovered{label}", paragraphs, live)


def queue_stale_alert(outbox: Outbox, freshness: Finding, live: str) -> None:
    if not freshness.passed and STALE not in outbox.standing:
        outbox.standing[STALE] = WARNING
        queue_alert(outbox, "warning", "stale data", [_describe("raw_events", freshness)], live)


def queue_alert(outbox: Outbox, kind: Kind, title: str, paragraphs: list[str], live: str) -> None:
    # What is live comes early, since a notification may show only the start.
    body = [paragraphs[0], live, *paragraphs[1:], "For more, run: steamrec status, steamrec report"]
    outbox.alerts.append(Alert(kind, f"steamrec: {title}", "\n\n".join(map(escape, body))))


def what_is_live(store: Store) -> str:
    try:
        live = versions.live(store)
    except Exception as error:  # A store that is out of reach is when an alert matters most.
        return f"What is live is not known: {error}"
    if live is None:
        return "Nothing is live."
    return f"Live: version {live.name}, from {live.published_at:%Y-%m-%d %H:%M} UTC."


def _problems(run: RunRecord) -> dict[str, Problem]:
    """By `asset/check`, or `asset/error`."""
    log = run.origin.fingerprint[:FINGERPRINT_LENGTH] if run.origin else ""
    problems = {}
    for asset, error in run.errors.items():
        cause = re.sub(r"\S*\d\S*", "", error)[:CAUSE_LENGTH]  # Times and request ids differ from try to try.
        problems[f"{asset}/error"] = Problem(f"ERROR {log or cause}", f"{asset}: {error}")
    for asset, finding in run.failed:
        signature = f"ERROR {log}" if finding.blocks else WARNING
        problems[f"{asset}/{finding.name}"] = Problem(signature, _describe(asset, finding))
    return problems


def _only_met_a_standing_block(run: RunRecord, standing: dict[str, str]) -> bool:
    """Whether a selection of later assets was refused because of a failure that has been reported."""
    read_the_source = "raw_events" in run.made or "raw_events" in run.errors
    reported = any(signature != WARNING for signature in standing.values())
    return run.outcome == "blocked" and not run.refused and not run.made and not read_the_source and reported


def _was_rechecked(run: RunRecord, key: str, signature: str) -> bool:
    """Whether the run would have met this problem again. A run of a few assets proves little."""
    if run.outcome != "published":
        return False
    place = key.partition("/")[0]
    is_asset = " " not in place and place.islower()  # Unlike "the store" and "Dagster".
    ran_from_the_source = "raw_events" in run.made
    return place in run.made or not is_asset or (ran_from_the_source and signature != WARNING)


def _describe(asset: str, finding: Finding) -> str:
    return f"{finding.severity} {finding.name} on {asset}: {finding.description}"
