"""How each family was tuned and trained."""

from dataclasses import dataclass

from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.hybrid.model import Hybrid
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.game_map import NARROW, game_map
from steamrec_dagster.store import outputs


@dataclass(frozen=True)
class Family:
    name: str
    trials: list[float]
    tuned_settings: dict[str, float]
    loss_plot: str | None


@dataclass(frozen=True)
class Training:
    families: list[Family]
    trials_plot: str | None
    wide_map: str | None
    narrow_map: str | None


def build(evidence: Evidence) -> Training | None:
    families = []
    factorization = None
    for name in registered_models():  # Only one model is in memory at a time, besides the factorization.
        if candidate := evidence.value(f"{name}_model", Candidate):
            model = candidate.model
            loss_plot = plots.training_curve(model.losses) if model and model.losses else None
            families.append(Family(name, candidate.trials, candidate.tuned_settings, loss_plot))
            factorization = factorization or _factorization_in(model)
    if factorization is None and not any(family.trials or family.loss_plot for family in families):
        return None

    trials = {family.name: family.trials for family in families}
    trials_plot = plots.tuning_trials(trials) if any(trials.values()) else None
    if factorization is None:
        return Training(families, trials_plot, wide_map=None, narrow_map=None)
    games = outputs.read_table(evidence.store, "game_catalog")
    return Training(
        families, trials_plot, game_map(factorization, games), game_map(factorization, games, NARROW)
    )


def _factorization_in(model: Model | None) -> Factorization | None:
    if isinstance(model, Hybrid):
        return model.factorization
    return model if isinstance(model, Factorization) else None
