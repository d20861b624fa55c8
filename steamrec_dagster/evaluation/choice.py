"""Which model is promoted. Only validation and training data have a say."""

from steamrec_dagster.evaluation.leaderboard import INCUMBENT, Evaluation
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.settings import PipelineConfig


def choose(evaluation: Evaluation, settings: PipelineConfig) -> tuple[str, str]:
    """The winner's name on the leaderboard, and why it won."""
    scores = evaluation.validation
    challenger, why = _best_family(evaluation, settings)
    if INCUMBENT not in scores:
        return challenger, why
    stays = f"The live config stays ({evaluation.specs[INCUMBENT].family})"
    if not evaluation.is_contest:
        return INCUMBENT, f"{stays}: the log has changed too little to tune and compare every family again."
    if evaluation.specs[challenger] == evaluation.specs[INCUMBENT]:
        return INCUMBENT, f"{stays}: tuning found it again."
    if _is_varied(evaluation, challenger, settings) and not _is_varied(evaluation, INCUMBENT, settings):
        return challenger, why
    difference = PairedDifference.of(scores[challenger], scores[INCUMBENT])
    if difference.low > 0:
        return challenger, f"{challenger} beats the live config on validation data: NDCG@10 {difference}."
    return INCUMBENT, f"{stays}: the NDCG@10 of the challenger, {challenger}, differs by {difference}."


def _best_family(evaluation: Evaluation, settings: PipelineConfig) -> tuple[str, str]:
    scores = evaluation.validation
    families = {name: family for name, family in registered_models().items() if name in scores}
    personal = [name for name, family in families.items() if not family.is_baseline]
    # A model that the gate would stop wins only if the gate would stop them all.
    eligible = [name for name in personal if _is_varied(evaluation, name, settings)] or personal

    def merit(name: str) -> tuple[float, float]:
        """The total NDCG, and to break a tie, how personal the lists are."""
        return float(scores[name].sum()), evaluation.variety[name].personalization

    best = max(eligible, key=merit)
    if not len(scores[best]):
        return best, f"{best} has the most personal lists; no user can be judged."
    # Few users come back in a short span of time, so a model that ignores dates often leads by luck.
    dated = [name for name in eligible if families[name].uses_dates]
    if evaluation.cutoff and dated and best not in dated:
        best_dated = max(dated, key=merit)
        if PairedDifference.of(scores[best], scores[best_dated]).low <= 0:
            return (
                best_dated,
                f"{best_dated} uses the dates, and no family is clearly better on validation data.",
            )
    if leaders := [name for name in evaluation.baselines if name in scores and merit(name) >= merit(best)]:
        return best, f"{best} is the best personal model on validation data, but no better than {leaders[0]}."
    return best, f"{best} is the best family on validation data."


def _is_varied(evaluation: Evaluation, name: str, settings: PipelineConfig) -> bool:
    variety = evaluation.variety[name]
    return (
        variety.coverage >= settings.min_coverage and variety.personalization >= settings.min_personalization
    )
