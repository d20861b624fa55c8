"""`steamrec textbook`: the book's model and why it fails, or what a repair is worth."""

import tempfile
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from steamrec_dagster.cli import screen
from steamrec_dagster.cli.launch import explain, export_settings, materialize
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import outputs
from steamrec_dagster.store.root import Store, open_store
from steamrec_dagster.store.runs import RunRecord

if TYPE_CHECKING:
    import pandas as pd

BOOK_ASSETS = ["raw_events", "clean_events", "hour_ratings", "textbook_model", "textbook_report"]
REPAIR_ASSETS = ["raw_events", "clean_events", "hour_ratings", "ratings", "game_catalog"]


def run_textbook(source: str | None, **options: str | int | None) -> bool:
    """`options` are the fields of `RepairsConfig`. The run is made in a temporary store."""
    repairs = {name: value for name, value in options.items() if value is not None}
    assets = REPAIR_ASSETS if repairs else BOOK_ASSETS
    settings = load_settings(source=source)
    source, catalog = open_store(settings).sources(settings)
    with tempfile.TemporaryDirectory(prefix="steamrec-") as folder:
        export_settings(source=source, catalog=catalog, store=folder, train_textbook="true", alert_urls=" ")
        record = materialize(None, assets)
        if record.errors or record.refused:
            screen.say(record.verdict, "bold red")
            explain(record)
            return False
        if outputs.read_table(Store(folder), "hour_ratings").empty:
            raise SteamrecError("The log has no hours, and the textbook makes its labels from hours.")
        if record.origin and record.origin.synthetic:
            screen.say(screen.SYNTHETIC, "yellow")
            screen.say()
        if repairs:
            _show_repairs(Store(folder), repairs)
        else:
            _show_the_book(Store(folder), record)
    return True


def _show_the_book(store: Store, record: RunRecord) -> None:
    from steamrec_dagster.evaluation.textbook import TextbookReport  # Imports PyTorch.

    report = outputs.get(store, "textbook_report", TextbookReport)
    _show_table("Training", report.losses)
    if report.judged_users:
        by_cutoff = report.accuracy.set_index("k").T.add_prefix("@").reset_index(names="")
        _show_table(f"By the book's protocol, on {report.judged_users:,} users", by_cutoff)
    else:
        screen.say("The log is too small for the book's protocol, which finds no user to judge.")
        screen.say()
    screen.say(f"User {report.user_id}", "bold")
    screen.table(zip_longest(report.favourites, report.listed, fillvalue=""), ["plays most", "is given"])
    screen.say()
    screen.say("Why it fails", "bold")
    for diagnosis in report.diagnoses:
        screen.say(diagnosis)
        screen.say()
    # The check's advice is to run this command.
    screen.findings({"hour_ratings": [replace(each, advice="") for each in record.findings["hour_ratings"]]})


def _show_repairs(store: Store, options: dict[str, str | int]) -> None:
    from steamrec_dagster.evaluation.repairs import compare_repairs  # Imports PyTorch.
    from steamrec_dagster.models.repairs import RepairsConfig

    screen.say("Training the book's model and the repaired one.", console=screen.err)
    ratings = outputs.read_table(store, "ratings")
    games = outputs.read_table(store, "game_catalog")
    scores, users = compare_repairs(RepairsConfig.model_validate(options), ratings, games, load_settings())
    _show_table(f"On the held-out games of {users:,} users", scores)
    screen.say("Personalization is how much two users' lists differ, on the games that neither owns.")


def _show_table(heading: str, table: "pd.DataFrame") -> None:
    screen.say(heading, "bold")
    rows = [
        [f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row]
        for row in table.itertuples(index=False)
    ]
    screen.table(rows, list(table.columns))
    screen.say()
