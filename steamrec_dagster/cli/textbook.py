"""What `steamrec textbook` prints."""

from itertools import zip_longest
from typing import TYPE_CHECKING

from steamrec_dagster.cli import screen
from steamrec_dagster.store.runs import RunRecord

if TYPE_CHECKING:
    from steamrec_dagster.evaluation.textbook import TextbookReport


def show_textbook(report: "TextbookReport", record: RunRecord) -> None:
    if record.origin and record.origin.synthetic:
        screen.say(f"{screen.SYNTHETIC} The book's figures are for the real log.\n", "yellow")
    for heading, frame in [
        ("Training", report.losses),
        (f"By the book's protocol, on {report.judged_users:,} users", report.accuracy),
    ]:
        screen.say(heading, "bold")
        screen.table(
            [
                [f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row]
                for row in frame.itertuples(index=False)
            ],
            list(frame.columns),
        )
        screen.say()
    screen.say(f"User {report.user_id}", "bold")
    screen.table(zip_longest(report.favourites, report.listed, fillvalue=""), ["plays most", "is given"])
    screen.say()
    screen.say("Why it fails", "bold")
    for diagnosis in report.diagnoses:
        screen.say(diagnosis)
        screen.say()
    screen.findings({"hour_ratings": record.findings["hour_ratings"]})
