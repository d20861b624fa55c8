"""Damage a sound log in many ways, change it harmlessly in others, and see what the checks say.

    python -m benchmarks.drill [LOG] [--seed N]

Exits with 1 if a fault is missed or a harmless change raises an alarm.
"""

import argparse
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from rich.console import Console
from rich.table import Table

from benchmarks.faults import FAULTS, HARMLESS, to_bytes
from steamrec_dagster import sample
from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.suite import ACCEPTABLE, check_log


@dataclass(frozen=True)
class Outcome:
    change: str
    is_fault: bool
    applies: bool
    """False where the log lacks what the fault would damage, such as purchases."""
    alarms: list[Finding]
    """Those that block come first."""

    @property
    def verdict(self) -> str:
        if not self.applies:
            return "no effect"
        if not self.is_fault:
            return "FALSE ALARM" if self.alarms else "passed"
        if not self.alarms:
            return "MISSED"
        return "blocked" if self.alarms[0].blocks else "warned"

    @property
    def wrong(self) -> bool:
        return self.applies and self.is_fault != bool(self.alarms)


def drill(log: Path, seed: int = 0) -> Iterator[Outcome]:
    """Accept `log`, then offer each changed copy of it as the next export."""
    events = clean_rows(read_events(str(log), None, ReadOptions()))
    rows = events.drop(columns=["app_id", "liked"]).astype({"user_id": "str", "game": "str", "action": "str"})
    with TemporaryDirectory() as folder:
        export = Path(folder) / "export.csv"
        export.write_bytes(to_bytes(rows))
        baseline, standing = _validate(export, None)
        if blocking := [finding for finding in standing if finding.blocks]:
            raise SteamrecError(f"The drill needs a sound log. {blocking[0].description}")
        # What the log itself is warned about neither catches a fault nor counts against a change.
        known = {finding.name for finding in standing}
        for change in FAULTS + HARMLESS:
            changed = change(rows, np.random.default_rng([seed, zlib.crc32(change.__name__.encode())]))
            export.write_bytes(changed if isinstance(changed, bytes) else to_bytes(changed))
            _, alarms = _validate(export, baseline)
            alarms = [alarm for alarm in alarms if alarm.blocks or alarm.name not in known]
            applies = isinstance(changed, bytes) or not changed.equals(rows)
            yield Outcome(change.__name__, change in FAULTS, applies, alarms)


def _validate(export: Path, baseline: pd.DataFrame | None) -> tuple[pd.DataFrame | None, list[Finding]]:
    options = Settings.model_construct()  # The defaults, whatever the environment says.
    try:
        raw = read_events(str(export), None, options)
    except SteamrecError as error:
        return None, [Finding(name="reader", passed=False, severity="ERROR", summary="", cause=str(error))]
    clean = clean_rows(raw)
    pairs = to_interactions(clean)
    failed = [
        each for each in check_log(raw, clean, pairs, baseline, options, accepted=False) if not each.passed
    ]
    return pairs, sorted(failed, key=lambda finding: (not finding.blocks, finding.name not in ACCEPTABLE))


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", nargs="?", type=Path, default=sample.LOG, help="default: the synthetic sample")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    try:
        outcomes = list(drill(args.log, args.seed))
    except SteamrecError as error:
        print(error, file=sys.stderr)
        return 1

    table = Table("Change", "Verdict", "Checks that fired", "Named cause", box=None)
    for outcome in outcomes:
        table.add_row(
            outcome.change.replace("_", " "),
            outcome.verdict,
            ", ".join(alarm.name for alarm in outcome.alarms),
            outcome.alarms[0].cause if outcome.alarms else "",
            style="bold red" if outcome.wrong else None,
        )
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table)
    faults = [outcome.wrong for outcome in outcomes if outcome.applies and outcome.is_fault]
    harmless = [outcome.wrong for outcome in outcomes if outcome.applies and not outcome.is_fault]
    print(
        f"\nCaught {faults.count(False)} of {len(faults)} faults, "
        f"with {sum(harmless)} false alarms in {len(harmless)} harmless changes."
    )
    return int(any(faults + harmless))


if __name__ == "__main__":
    sys.exit(main())
