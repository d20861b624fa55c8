"""The textbook's model, in a run that trained it. Its example user is left out."""

from dataclasses import dataclass

import pandas as pd

from steamrec_dagster.evaluation.textbook import TextbookReport
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence


@dataclass(frozen=True)
class Textbook:
    judged_users: int
    accuracy: pd.DataFrame
    diagnoses: list[str]
    loss_plot: str


def build(evidence: Evidence) -> Textbook | None:
    report = evidence.value("textbook_report", TextbookReport)
    if report is None:
        return None
    loss_plot = plots.training_curve(report.losses["mean loss"].tolist())
    return Textbook(report.judged_users, report.accuracy, report.diagnoses, loss_plot)
