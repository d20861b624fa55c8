"""One message for each run that has news."""

import re

from steamrec_dagster.alerts.outbox import Alert, Kind, Outbox
from steamrec_dagster.sources.locations import redact
from steamrec_dagster.store import versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

STALE = "raw_events/source_is_fresh"
DETAILED = 3

# Look-alikes that no chat service reads as a mention, a link or markup.
_LOOK_ALIKES = str.maketrans("@<>[]*`~|#\\", "\uff20\u2039\u203a\uff3b\uff3d\u2217'\u223c\u2223\uff03\uff3c")
_DOMAIN_DOT = re.compile(r"(?<=\w)\.(?!(?:csv|tsv|json|parquet|gz|html)\b(?!\.\w))(?=[^\W\d_]{2})")


def tell_of_run(outbox: Outbox, run: RunRecord, live: str) -> None:
    """Add an alert if the run has a problem that was not told before, or ends one that was."""
    if run.origin and run.origin.synthetic != outbox.synthetic:
        # What was told of the sample is no reason to keep quiet about real data.
        outbox.standing = {key: gravity for key, gravity in outbox.standing.items() if gravity != "WARN"}
        outbox.synthetic = run.origin.synthetic
    before, problems = outbox.standing, _problems(run)
    new = [text for key, (gravity, text) in problems.items() if before.get(key) != gravity]
    now = {key: gravity for key, gravity in before.items() if not _would_show(run, key, gravity)}
    now |= {key: gravity for key, (gravity, _) in problems.items()}
    eased = [key for key in before if before[key] != "WARN" and now.get(key) == "WARN"]
    over = [key for key in before if key not in now] + eased * (run.outcome == "published")
    outbox.standing = now

    if not new and not over:
        return
    paragraphs = new[:DETAILED] + [text.partition(";")[0] for text in new[DETAILED:]]
    if over:
        paragraphs.append(f"Over now: {', '.join(key.replace('/', ' ') for key in over)}.")
    label = " (synthetic sample)" if run.origin and run.origin.synthetic else ""
    if run.outcome in ("blocked", "crashed"):
        outbox.alerts.append(_alert("failure", f"run {run.outcome}{label}", [run.verdict, *paragraphs], live))
    elif new and all(before[key] == "WARN" for key in over):
        outbox.alerts.append(_alert("warning", f"warning{label}", [run.verdict, *paragraphs], live))
    else:
        outbox.alerts.append(_alert("success", f"recovered{label}", [run.verdict, *paragraphs], live))


def tell_of_staleness(outbox: Outbox, finding: Finding, live: str) -> None:
    if not finding.passed and STALE not in outbox.standing:
        outbox.standing[STALE] = "WARN"
        outbox.alerts.append(_alert("warning", "stale data", [_describe("raw_events", finding)], live))


def what_is_live(store: Store) -> str:
    try:
        live = versions.live(store)
    except Exception as error:  # A store that is out of reach is when an alert matters most.
        return f"What is live is not known: {error}"
    return (
        f"Live: version {live.name}, from {live.published_at:%Y-%m-%d %H:%M} UTC."
        if live
        else "Nothing is live."
    )


def inert(text: str) -> str:
    """`text`, which may quote users' titles, as one line that mentions, links and formats nothing."""
    text = " ".join(redact(text).split()).translate(_LOOK_ALIKES).replace("://", "\u2236//")
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])", "\uff3f", _DOMAIN_DOT.sub("\u2024", text))


def _problems(run: RunRecord) -> dict[str, tuple[str, str]]:
    """By `asset/check`: its gravity and its text. A failure is news again with another log, or cause."""
    log = run.origin.fingerprint[:12] if run.origin else ""
    problems = {}
    for asset, error in run.errors.items():
        cause = re.sub(r"\S*\d\S*", "", error)[:100]  # Times and request ids differ from try to try.
        problems[f"{asset}/error"] = f"ERROR {log or cause}", f"{asset}: {error}"
    for asset, finding in run.failed:
        gravity = f"ERROR {log}" if finding.blocks else "WARN"
        problems[f"{asset}/{finding.name}"] = gravity, _describe(asset, finding)
    return problems


def _would_show(run: RunRecord, key: str, gravity: str) -> bool:
    """Whether the run proves that a problem which it did not meet is over. A few assets prove little."""
    where = key.split("/")[0]
    whole = "raw_events" in run.made and gravity != "WARN"
    no_asset = not re.fullmatch("[a-z_]+", where)  # Such as "the store".
    return run.outcome == "published" and (where in run.made or whole or no_asset)


def _describe(asset: str, finding: Finding) -> str:
    return f"{finding.severity} {finding.name} on {asset}: {finding.description}"


def _alert(kind: Kind, title: str, paragraphs: list[str], live: str) -> Alert:
    # What is live comes early, since some services cut long messages short.
    body = [paragraphs[0], live, *paragraphs[1:], "For more, run: steamrec status, steamrec report"]
    return Alert(kind, f"steamrec: {title}", "\n\n".join(map(inert, body)))
