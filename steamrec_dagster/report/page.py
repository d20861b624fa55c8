"""The report of a run."""

from steamrec_dagster.store import files, runs
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord


def write_report(store: Store, run: RunRecord) -> None:
    files.write(runs.report_of(store, run), run.verdict.encode())
