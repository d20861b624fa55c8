"""The textbook's model with each of its three repairs: labels, dot product and objective."""

from steamrec_dagster.models.repairs import RepairedTextbook, RepairsConfig

VARIANTS = {
    "The textbook's model": {},
    "with our labels": {"labels": "quintiles"},
    "with a dot product": {"scoring": "dot"},
    "with a ranking loss": {"loss": "bpr"},
    "with all three": {"labels": "quintiles", "scoring": "dot", "loss": "bpr"},
}


def score(judge, **options):
    return judge.score_model(RepairedTextbook(RepairsConfig(**options)).fit(judge.train.training()))
