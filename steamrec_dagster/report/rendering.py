"""The templates, and how they print numbers and users' text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from steamrec_dagster.report.headline import counted
from steamrec_dagster.report.privacy import short_name, without_paths
from steamrec_dagster.validation.finding import Finding

SIGNIFICANT_DIGITS = 3


def render(template: str, **variables: Any) -> str:
    return _environment().get_template(template).render(variables)


def measurement(number: float | None, finding: Finding) -> str:
    """A check's value or limit, as a percentage if the check speaks in those."""
    if number is None or finding.status == "skipped":
        return "–"
    if _is_share(finding):
        return f"{number:.1%}"
    if abs(number) >= 10 ** (SIGNIFICANT_DIGITS - 1):
        return f"{number:,.0f}"
    return f"{round(number, SIGNIFICANT_DIGITS):.{SIGNIFICANT_DIGITS}g}"


def result_of(finding: Finding) -> str:
    if finding.status != "failed":
        return finding.status
    if finding.blocks:
        return "blocked"
    return "accepted" if finding.accepted else "warning"


def setting(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{SIGNIFICANT_DIGITS + 1}g}"
    return ", ".join(map(setting, value)) if isinstance(value, list) else str(value)


def _is_share(finding: Finding) -> bool:
    if finding.value and f"{finding.value:.1%}" in finding.summary:
        return True
    return "%" in finding.summary and 0 < (finding.limit or 0) <= 1


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "as": format,
        "counted": counted,
        "measurement": measurement,
        "result": result_of,
        "setting": setting,
        "short_name": short_name,
        "without_paths": without_paths,
    }
    return environment
