"""Which model is promoted. Only validation and training data have a say."""

from steamrec_dagster.evaluation.leaderboard import BASELINE, INCUMBENT, Evaluation
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.settings import PipelineConfig

__all__ = ["BASELINE", "choose"]


def choose(evaluation: Evaluation, config: PipelineConfig) -> tuple[str, str]:
    """The winner's name on the leaderboard, and why it won."""
    scores = evaluation.validation

    def is_varied(name: str) -> bool:
        variety = evaluation.variety[name]
        return (
            variety.coverage >= config.min_coverage and variety.personalization >= config.min_personalization
        )

    def merit(name: str) -> tuple[bool, float, float]:
        """A model that the gate would stop wins only if the gate would stop them all."""
        return is_varied(name), float(scores[name].sum()), evaluation.variety[name].personalization

    challenger = max((name for name in scores if name not in (BASELINE, INCUMBENT)), key=merit)
    if INCUMBENT not in scores or (is_varied(challenger) and not is_varied(INCUMBENT)):
        if not len(scores[challenger]):
            return challenger, f"{challenger} has the most personal lists; no user can be judged."
        return challenger, f"{challenger} is the best family on validation data."
    difference = PairedDifference.of(scores[challenger], scores[INCUMBENT])
    if difference.low > 0:
        return challenger, f"{challenger} beats the live config on validation data: NDCG@10 {difference}."
    why = f"The live config stays: the NDCG@10 of the best challenger, {challenger}, differs by {difference}."
    return INCUMBENT, why
