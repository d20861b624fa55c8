"""`steamrec validate`."""

from pathlib import Path

from steamrec_dagster.cli import screen
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.validation import validate
from steamrec_dagster.spreadsheet import write_csv


def check_source(source: str, quarantine: Path | None, *, baseline: str | None = None, as_json: bool) -> bool:
    if quarantine and quarantine.resolve() in [Path(log).resolve() for log in (source, baseline) if log]:
        raise SteamrecError("The quarantine would overwrite the log. Name another file.")
    with screen.err.status("Validating"):
        result = validate(source, baseline=baseline)
    if quarantine:
        write_csv(result.quarantined, quarantine)
    if as_json:
        screen.print_json(result.to_dict())
        return result.passed
    verdict, colour = ("passes", "green") if result.passed else ("is blocked", "red")
    screen.say(f"The log {verdict}.", f"bold {colour}")
    clean, bad = len(result.clean), len(result.quarantined)
    screen.say(f"{result.rows_read:,} rows read: {clean:,} clean, {bad:,} quarantined.")
    screen.say(f"{result.users:,} users, {result.games:,} games, {result.hours:,.1f} hours.")
    for note in [*result.layouts, *result.notes]:
        screen.say(note, "dim")
    if result.synthetic:
        screen.say(screen.SYNTHETIC, "dim")
    screen.findings(result.findings)
    return result.passed
