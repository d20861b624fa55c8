"""The textbook's branch, which leads to no published list."""

from operator import attrgetter

import pandas as pd

from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.gate import HeldBack, gated
from steamrec_dagster.evaluation.textbook import TextbookReport, diagnose
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.textbook import TrainedTextbook, train_textbook
from steamrec_dagster.validation.labels import label_skew


@gated("textbook", table=TrainedTextbook.loss_table, describe=model_metadata.describe_textbook_model)
def textbook_model(run: Run, hour_ratings: pd.DataFrame) -> TrainedTextbook | HeldBack:
    """Two embeddings and one linear layer. Held back by skewed labels, unless `train_textbook` is set."""
    if hour_ratings.empty:
        return HeldBack("The log has no hours, and the textbook makes its labels from hours.")
    skew = label_skew(hour_ratings, run.settings, "WARN")
    if not skew.passed and not run.settings.train_textbook:
        return HeldBack(skew.summary)
    return train_textbook(hour_ratings, run.settings.seed)


@gated("textbook", table=attrgetter("accuracy"), describe=model_metadata.describe_textbook_report)
def textbook_report(run: Run, textbook_model: TrainedTextbook, hour_ratings: pd.DataFrame) -> TextbookReport:
    """The textbook model by the book's own protocol, and the two reasons why it fails."""
    return diagnose(textbook_model, hour_ratings)
