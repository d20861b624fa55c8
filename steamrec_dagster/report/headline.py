"""The top of the report: one of three states, and its cause in plain words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from steamrec_dagster.report.evidence import find
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

if TYPE_CHECKING:
    from steamrec_dagster.report.sections.leaderboard import Leaderboard
    from steamrec_dagster.report.sections.rows import Rows

Status = Literal["sound", "doubtful", "stopped"]

STANDING_WARNING = ("hour_ratings", "label_skew")
"""The textbook's labels are skewed on nearly every log, and no published list is made from them."""
SMALL_LOG_ROWS = 100
FEW_JUDGED_USERS = 200


@dataclass(frozen=True)
class Headline:
    state: Status
    title: str
    notes: list[str]
    failed: list[tuple[str, Finding]]
    """The checks that bear on the lists, with their assets. Those that block come first."""
    standing_warning: Finding | None


def headline_of(
    run: RunRecord,
    findings: dict[str, list[Finding]],
    rows: "Rows | None" = None,
    leaderboard: "Leaderboard | None" = None,
) -> Headline:
    failed = [
        (asset, finding)
        for asset, of_asset in findings.items()
        for finding in of_asset
        if not finding.passed and (asset, finding.name) != STANDING_WARNING
    ]
    failed.sort(key=lambda pair: (not pair[1].blocks, not pair[1].accepted))
    state, title = _state_and_title(run, [finding for _, finding in failed], rows, leaderboard)
    skew = find(findings, *STANDING_WARNING)
    return Headline(
        state=state,
        title=title,
        notes=_notes(run, rows, leaderboard),
        failed=failed,
        standing_warning=skew if skew and not skew.passed else None,
    )


def _state_and_title(
    run: RunRecord, failed: list[Finding], rows: "Rows | None", leaderboard: "Leaderboard | None"
) -> tuple[Status, str]:
    blocking = [finding for finding in failed if finding.blocks]
    if run.outcome == "blocked" and blocking:
        return "stopped", f"Not published: {_checks(blocking)} blocked the run."
    if run.outcome in ("blocked", "crashed", "cancelled"):
        return "stopped", run.verdict
    is_dry_run = run.outcome == "partial" and not run.publish
    if run.outcome != "published" and not is_dry_run:
        return "doubtful", run.verdict
    doubt = _gravest_doubt(failed, rows, leaderboard)
    if doubt is None:
        return "sound", run.verdict
    if is_dry_run:
        return "doubtful", f"Not published, as asked. No check would block, but {doubt}."
    return "doubtful", f"{run.verdict.removesuffix('.')}, but {doubt}."


def _gravest_doubt(
    failed: list[Finding], rows: "Rows | None", leaderboard: "Leaderboard | None"
) -> str | None:
    if accepted := [finding for finding in failed if finding.accepted]:
        return f"the log failed {_checks(accepted)}, and someone accepted it"
    if rows and rows.torn_files:
        return "the export is cut off or has a hole"
    if leaderboard and (ahead := leaderboard.baselines_ahead()):
        return f"the lists score below {' and '.join(ahead)} on test"
    if leaderboard and not leaderboard.judged_users:
        return "the log is too small to judge the lists"
    if any(finding.name == "beats_popularity" for finding in failed):
        return "the lists are not proven to beat popularity"
    if rows and [finding.name for finding in failed] == ["rows_valid"]:
        return f"the log has {counted(rows.quarantined, 'bad row')}"
    if failed:
        return f"{_checks(failed)} gave a warning"
    return None


def _notes(run: RunRecord, rows: "Rows | None", leaderboard: "Leaderboard | None") -> list[str]:
    notes = []
    if rows and 0 < rows.clean < SMALL_LOG_ROWS:
        notes.append(f"The log is too small to learn from: it has only {counted(rows.clean, 'clean row')}.")
    elif leaderboard and not leaderboard.judged_users:
        notes.append("No model could be judged, because no user has a game to hold out and another to go by.")
    elif leaderboard and leaderboard.judged_users < FEW_JUDGED_USERS:
        judged = counted(leaderboard.judged_users, "user")
        why = "Few users came back after the cut-off" if leaderboard.evaluation.cutoff else "The log is small"
        notes.append(f"{why}: only {judged} could be judged, so the scores are rough.")
    if leaderboard and leaderboard.is_thin and leaderboard.baselines_ahead():
        notes.append("The test score is from one hold-out, while beats_popularity may average several.")
    if leaderboard and leaderboard.why:
        notes.append(leaderboard.why)
    if not run.version:
        notes.append("This run changed no published list.")
    return notes


def _checks(findings: list[Finding]) -> str:
    return "a check" if len(findings) == 1 else f"{len(findings)} checks"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
