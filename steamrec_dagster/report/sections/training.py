"""How each family was tuned and trained."""

from dataclasses import dataclass
from typing import Any

from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.game_map import NARROW, game_map
from steamrec_dagster.store import outputs


@dataclass(frozen=True)
class Family:
    name: str
    trials: list[float]
    tuned_settings: dict[str, Any]
    loss_plot: str | None
    wide_map: str | None
    narrow_map: str | None


@dataclass(frozen=True)
class Training:
    families: list[Family]
    trials_plot: str | None


def build(evidence: Evidence) -> Training | None:
    families = [_family(evidence, name) for name in registered_models() if f"{name}_model" in evidence]
    if not families:
        return None
    trials = {family.name: family.trials for family in families}
    return Training(families, plots.tuning_trials(trials) if any(trials.values()) else None)


def _family(evidence: Evidence, name: str) -> Family:
    """The model is not kept, so that only one is in memory at a time."""
    candidate = outputs.get(evidence.store, f"{name}_model", Candidate)
    model = candidate.model
    wide_map = None
    narrow_map = None
    if isinstance(model, Factorization):
        games = outputs.read_table(evidence.store, "game_catalog")
        wide_map = game_map(model, games)
        narrow_map = game_map(model, games, NARROW)
    return Family(
        name=name,
        trials=candidate.trials,
        tuned_settings=candidate.tuned_settings,
        loss_plot=plots.training_curve(model.losses) if model and model.losses else None,
        wide_map=wide_map,
        narrow_map=narrow_map,
    )
