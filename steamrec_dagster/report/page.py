"""The report of a run: one HTML file that needs nothing else."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from steamrec_dagster.alerts.message import what_is_live
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.report import data, models
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.store import files, runs
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding

SIGNIFICANT_DIGITS = 3
PARTS: tuple[Callable[[Evidence], Any], ...] = (
    data.rows,
    data.findings,
    data.labels,
    data.history,
    models.leaderboard,
    models.training,
    models.textbook,
    models.players,
)
"""Each gives the template a variable of its name, which is empty if the run did not get that far."""


def write_report(store: Store, run: RunRecord) -> None:
    evidence = Evidence(store, run)
    parts = dict.fromkeys(part.__name__ for part in PARTS)
    unreadable = []
    for part in PARTS:
        try:
            parts[part.__name__] = part(evidence)
        except Exception as error:  # The verdict matters most when the store is damaged.
            unreadable.append(str(error) if isinstance(error, SteamrecError) else repr(error))
    parts["findings"] = parts["findings"] or run.findings
    page = _template().render(
        run=run, live=what_is_live(store), unreadable=dict.fromkeys(unreadable), **parts
    )
    files.write(runs.report_of(store, run), page.encode(errors="replace"))


def reading(number: float | None, finding: Finding) -> str:
    """A check's value or limit, as a percentage if the check speaks in those."""
    if number is None:
        return "–"
    if "%" in finding.summary and 0 < (finding.limit or 0) <= 1:
        return f"{number:.1%}"
    if abs(number) >= 10 ** (SIGNIFICANT_DIGITS - 1):
        return f"{number:,.0f}"
    return f"{round(number, SIGNIFICANT_DIGITS):.{SIGNIFICANT_DIGITS}g}"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"reading": reading, "as": format}
    return environment.get_template("page.html")
