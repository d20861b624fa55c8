"""One module for each section of the report, with a template of the same name."""

from collections.abc import Callable

from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.sections import (
    changes,
    history,
    labels,
    leaderboard,
    lists,
    rows,
    textbook,
    training,
)

SECTIONS: dict[str, Callable[[Evidence], object]] = {
    "rows": rows.build,
    "labels": labels.build,
    "leaderboard": leaderboard.build,
    "training": training.build,
    "textbook": textbook.build,
    "lists": lists.build,
    "changes": changes.build,
    "history": history.build,
}
"""Each gives None if the run did not get that far."""
