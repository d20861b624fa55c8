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

SYNTHETIC = "This is the synthetic sample: its users and titles are invented."

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def text(value: object, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value)), style)


def say(line: object = "", style: str = "", console: Console = out) -> None:
    console.print(text(line, style), soft_wrap=True)


def complain(message: str) -> None:
    err.print(Text.assemble(("error: ", "bold red"), text(redact(message))), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    grid = Table(box=None, show_header=bool(header), header_style="dim", pad_edge=False)
    cells = [[cell if isinstance(cell, Text) else text(cell) for cell in row] for row in rows]
    for name in header or [""] * len(cells[0] if cells else ()):
        grid.add_column(name, overflow="fold")
    for row in cells:
        grid.add_row(*row)
    out.print(grid)


def findings(found: dict[str, list[Finding]]) -> None:
    """How many checks passed, and each one that did not, those that block first."""
    checks = [(asset, each) for asset, of_asset in found.items() for each in of_asset]
    failed = sorted((pair for pair in checks if not pair[1].passed), key=lambda pair: not pair[1].blocks)
    if checks:
        say(f"{len(checks) - len(failed)} of {len(checks)} checks passed.")
    for asset, finding in failed:
        label = ("blocked: ", "bold red") if finding.blocks else ("warning: ", "bold yellow")
        out.print(Text.assemble("\n", label, (finding.name, "bold"), f" on {asset}"))
        examples = [f"e.g. {example}" for example in finding.examples]
        for line in filter(None, [finding.summary, finding.cause, *examples, finding.advice]):
            say(f"  {line}")
