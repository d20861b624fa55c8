"""Printing. Users' text is never read as markup, and never reaches the terminal with control characters."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from steamrec_dagster.sources.locations import redact
from steamrec_dagster.validation.finding import Finding

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
SYNTHETIC = "This is the synthetic sample: its users and titles are invented."

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def text(value: object, style: str = "") -> Text:
    return Text(_CONTROL_CHARACTERS.sub(" ", str(value)), style)


def say(line: object = "", style: str = "", console: Console = out) -> None:
    console.print(text(line, style), soft_wrap=True)


def complain(message: str) -> None:
    err.print(Text.assemble(("error: ", "bold red"), text(redact(message))), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    grid = Table(*header, box=None, show_header=bool(header), header_style="dim", pad_edge=False)
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    for column in grid.columns:
        column.overflow = "fold"
    out.print(grid)


def findings(by_asset: dict[str, list[Finding]]) -> None:
    """How many checks passed, and each one that failed, those that block first."""
    checks = [(asset, finding) for asset, of_asset in by_asset.items() for finding in of_asset]
    failed = [(asset, finding) for asset, finding in checks if not finding.passed]
    skipped = sum(finding.status == "skipped" for _, finding in checks)
    if checks:
        say(f"Checks: {len(checks) - len(failed) - skipped} passed, {len(failed)} failed, {skipped} skipped.")
    for asset, finding in sorted(failed, key=lambda check: not check[1].blocks):
        _print_failure(asset, finding)


def _print_failure(asset: str, finding: Finding) -> None:
    label = ("blocked: ", "bold red") if finding.blocks else ("warning: ", "bold yellow")
    out.print(Text.assemble("\n", label, (finding.name, "bold"), f" on {asset}"))
    examples = [f"e.g. {example}" for example in [*finding.examples, *finding.user_examples]]
    for line in [finding.summary, finding.cause, *examples, finding.advice]:
        if line:
            say(f"  {line}")
