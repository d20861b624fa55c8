"""The report of a run: one HTML file that needs nothing else, and can be passed on."""

import re
from typing import Any

from steamrec_dagster.alerts.message import what_is_live
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.headline import headline_of
from steamrec_dagster.report.rendering import render
from steamrec_dagster.store import files, runs, versions
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

LIVE_NOTICE = re.compile(r'<aside id="live".*?</aside>', re.DOTALL)
"""The only part of a page that a later event can make untrue."""


def write_report(store: Store, run: RunRecord) -> None:
    evidence = Evidence(store, run)
    sections, missing = _build_sections(evidence)
    _write(store, run, _render(store, run, evidence.findings, sections, missing))


def refresh_reports(store: Store) -> None:
    """After a rollback or an erasure, make every report that is kept say what is live now.

    A page without that notice is from steamrec 0.1, and names users. It is rewritten from the run's record.
    """
    for run in runs.recent(store):
        try:
            page = files.read(runs.report_of(store, run)).decode(errors="replace")
        except FileNotFoundError:
            continue
        if notice := LIVE_NOTICE.search(page):
            page = page.replace(notice[0], _live_notice(store, run))
        else:
            page = _render(store, run, run.findings, sections={}, missing=[])
        _write(store, run, page)


def _build_sections(evidence: Evidence) -> tuple[dict[str, Any], list[str]]:
    """The sections by name, and why any are missing."""
    # These import PyTorch and Matplotlib, which a rollback should not wait for.
    from steamrec_dagster.report.sections import history, labels, leaderboard, lists, rows, textbook, training

    sections = {}
    missing = []
    for module in (rows, labels, leaderboard, training, textbook, lists, history):
        try:
            sections[module.__name__.rpartition(".")[2]] = module.build(evidence)
        except Exception as error:  # The headline matters most when the store is damaged.
            missing.append(str(error) if isinstance(error, SteamrecError) else repr(error))
    return sections, list(dict.fromkeys(missing))


def _render(
    store: Store,
    run: RunRecord,
    findings: dict[str, list[Finding]],
    sections: dict[str, Any],
    missing: list[str],
) -> str:
    return render(
        "page.html",
        run=run,
        findings=findings,
        sections=sections,
        missing=missing,
        headline=headline_of(run, findings, sections.get("rows"), sections.get("leaderboard")),
        live_notice=_live_notice(store, run),
    )


def _live_notice(store: Store, run: RunRecord) -> str:
    withdrawn = run.version if _was_rolled_back(store, run) else None
    return render("live.html", live=what_is_live(store), withdrawn=withdrawn, now=now())


def _was_rolled_back(store: Store, run: RunRecord) -> bool:
    """Whether the run's version is no ancestor of the live one, and is too new to have been pruned."""
    if run.version is None:
        return False
    try:
        ancestors = [version.number for version in versions.history(store)]
    except (SteamrecError, OSError):  # The notice says that what is live is not known.
        return False
    number = versions.number_of(run.version)
    return number not in ancestors and number > min(ancestors, default=number)


def _write(store: Store, run: RunRecord, page: str) -> None:
    files.write(runs.report_of(store, run), page.encode(errors="replace"))
