"""Simulate ordinary life, sweep each kind of fault over its sizes, and see what the checks say.

    python -m benchmarks.drill [LOG] [--users N] [--without-hours] [--undated] [--seed N]

Exits with 1 if ordinary life is blocked or warns too often, or if a kind of fault passes at every size.
"""

import argparse
import sys
import zlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from benchmarks.faults import FAULTS, FAULTS_OF_HOURS
from benchmarks.life import a_night, simulate
from benchmarks.pairs import alarms, as_export, as_history, cut, read_log
from steamrec_dagster import sample
from steamrec_dagster.data.interactions import with_export_dates
from steamrec_dagster.store.anchor import ANCHOR_VERSIONS
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import History, check_inputs, export_checks
from steamrec_dagster.validation.registry import can_block, run_check

SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1)
MAX_MISS_RATE = 0.05
MAX_WARNING_RATE = 0.1
NIGHTS = 10
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Alarm:
    export: int
    events: list
    findings: list


def live_through(log, exports, rng, *, dated=True):
    """The exports of ordinary life that raised an alarm. Each is the baseline of the next.

    A store dates each pair by the export that it came in. `validate --baseline` has no such dates.
    """
    standing = {finding.name for finding in alarms(log, History())}
    history = as_history(log)
    anchor = history.baseline
    raised = []
    for number, (export, events) in enumerate(simulate(log, exports, rng), start=1):
        findings = [each for each in alarms(export, history) if each.blocks or each.name not in standing]
        if findings:
            raised.append(Alarm(number, events, findings))
        previous = history.baseline
        history = as_history(export, anchor)
        if dated:
            today = FIRST_DAY + timedelta(days=number)
            history = replace(history, baseline=with_export_dates(history.baseline, previous, today))
        if number % ANCHOR_VERSIONS == 0:
            anchor = history.baseline
    return raised


def smallest_blocked(fault, nights, history, trials, rng):
    """The smallest share at which the fault, on top of an ordinary night, is blocked 95 times in 100."""
    checks = [check for check in export_checks() if can_block(check)]
    for share in SHARES:
        misses = 0
        for trial in range(trials):
            damaged = fault(nights[trial % len(nights)], share, rng)
            inputs = check_inputs(as_export(damaged), history, ExportLimits())
            blocker = next((check for check in checks if run_check(check, inputs).blocks), None)
            if blocker is None:
                misses += 1
            else:  # It will probably block the next trial too, which spares running the others.
                checks.insert(0, checks.pop(checks.index(blocker)))
            if misses > MAX_MISS_RATE * trials:
                break
        else:
            return share
    return None


def sweep(log, trials, seed, names=None):
    """Yields each kind of fault that applies to the log, with its smallest blocked share."""
    history = as_history(log)
    nights = [a_night(log, np.random.default_rng([seed, night])) for night in range(NIGHTS)]
    for fault in FAULTS:
        if names and fault.__name__ not in names:
            continue
        if fault not in FAULTS_OF_HOURS or log["hours"].notna().any():
            rng = np.random.default_rng([seed, zlib.crc32(fault.__name__.encode())])
            yield fault, smallest_blocked(fault, nights, history, trials, rng)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", nargs="?", default=sample.LOG, help="default: the synthetic sample")
    parser.add_argument("--users", type=int, help="cut the log to so many users")
    parser.add_argument("--without-hours", action="store_true", help="drop the hours")
    parser.add_argument("--undated", action="store_true", help="compare as `validate --baseline` does")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--exports", type=int, default=100, help="successive exports of ordinary life")
    parser.add_argument("--trials", type=int, default=100, help="trials of each fault at each size")
    parser.add_argument("--fault", action="append", help="sweep only the fault with this function name")
    args = parser.parse_args(argv)

    rng = np.random.default_rng(args.seed)
    log = cut(read_log(args.log), args.users, rng)
    if args.without_hours:
        log["hours"] = np.nan
    if blocking := [finding for finding in alarms(log, History()) if finding.blocks]:
        print(f"The drill needs a sound log. {blocking[0].description}", file=sys.stderr)
        return 1

    raised = live_through(log, args.exports, rng, dated=not args.undated)
    for alarm in raised:
        first = alarm.findings[0]
        print(
            f"Export {alarm.export} ({', '.join(alarm.events)}): {first.severity} {first.name}. {first.cause}"
        )
    blocked = sum(alarm.findings[0].blocks for alarm in raised)
    print(f"Of {args.exports} ordinary exports, {blocked} were blocked and {len(raised) - blocked} warned.\n")

    missed = False
    for fault, share in sweep(log, args.trials, args.seed, args.fault) if args.trials else ():
        size = "NEVER BLOCKED" if share is None else f"{100 * share:g}% of {fault.__doc__}"
        print(f"{fault.__name__.replace('_', ' '):<32}{size}", flush=True)
        missed |= share is None
    return int(blocked > 0 or len(raised) > MAX_WARNING_RATE * args.exports or missed)


if __name__ == "__main__":
    sys.exit(main())
