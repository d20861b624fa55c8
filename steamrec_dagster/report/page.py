"""The report of a run: one HTML file that needs nothing else, and can be passed on."""

import re
from typing import Any

from steamrec_dagster.alerts.message import what_is_live
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.headline import headline_of
from steamrec_dagster.report.rendering import render
from steamrec_dagster.store import files, runs
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

LIVE_NOTICE = re.compile(r'<aside id="live".*?</aside>', re.DOTALL)
"""The only part of a page that a later event can make untrue."""
WITHDRAWN_NOTICE = '<aside id="live" class="withdrawn">'


def write_report(store: Store, run: RunRecord) -> None:
    evidence = Evidence(store, run)
    sections, missing = _build_sections(evidence)
    _write(store, run, _render(run, evidence.findings, sections, missing, _live_notice(store)))


def refresh_reports(store: Store) -> None:
    """After a rollback or an erasure, make every report that is kept say what is live now."""
    rolled_back = [each.version for each in store.state().rolled_back]
    for run in runs.recent(store):
        try:
            page = files.read(runs.report_of(store, run)).decode(errors="replace")
        except FileNotFoundError:
            continue
        # The store forgets a rollback at the next publish, but the page does not.
        is_withdrawn = run.version in rolled_back or WITHDRAWN_NOTICE in page
        notice = _live_notice(store, withdrawn=run.version if is_withdrawn else None)
        if old_notice := LIVE_NOTICE.search(page):
            page = page.replace(old_notice[0], notice)
        else:  # It is from steamrec 0.1, whose pages name users.
            page = _render(run, run.findings, sections={}, missing=[], live_notice=notice)
        _write(store, run, page)


def _build_sections(evidence: Evidence) -> tuple[dict[str, Any], list[str]]:
    """The sections by name, and why any are missing."""
    # These import PyTorch and Matplotlib, which a rollback should not wait for.
    from steamrec_dagster.report.sections import SECTIONS

    sections = {}
    missing = []
    for name, build in SECTIONS.items():
        try:
            sections[name] = build(evidence)
        except Exception as error:  # The headline matters most when the store is damaged.
            missing.append(str(error) if isinstance(error, SteamrecError) else repr(error))
    return sections, list(dict.fromkeys(missing))


def _render(
    run: RunRecord,
    findings: dict[str, list[Finding]],
    sections: dict[str, Any],
    missing: list[str],
    live_notice: str,
) -> str:
    return render(
        "page.html",
        run=run,
        findings=findings,
        sections=sections,
        missing=missing,
        headline=headline_of(run, findings, sections.get("rows"), sections.get("leaderboard")),
        live_notice=live_notice,
    )


def _live_notice(store: Store, withdrawn: str | None = None) -> str:
    return render("live.html", live=what_is_live(store), withdrawn=withdrawn, now=now())


def _write(store: Store, run: RunRecord, page: str) -> None:
    files.write(runs.report_of(store, run), page.encode(errors="replace"))
