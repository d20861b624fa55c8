"""Which recipe is promoted. Only validation and training data have a say."""

from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.settings import PipelineConfig

BASELINE = "popularity"
INCUMBENT = "incumbent"


def choose(evaluation: Evaluation, config: PipelineConfig) -> tuple[str, str]:
    """The winner's name on the leaderboard, and why it won."""
    scores = evaluation.validation

    def standing(name: str) -> tuple[bool, float, float]:
        """A model that the gate would stop wins only if the gate would stop them all."""
        reach, personal = evaluation.variety[name].coverage, evaluation.variety[name].personalization
        sound = reach >= config.min_coverage and personal >= config.min_personalization
        return sound, float(scores[name].sum()), personal

    challenger = max((name for name in scores if name not in (BASELINE, INCUMBENT)), key=standing)
    if INCUMBENT not in scores or standing(INCUMBENT)[0] < standing(challenger)[0]:
        if not len(scores[challenger]):
            return challenger, f"{challenger} has the most personal lists; no user can be judged."
        return challenger, f"{challenger} is the best family on validation data."
    lead = PairedDifference.of(scores[challenger], scores[INCUMBENT])
    if lead.low > 0:
        return challenger, f"{challenger} beats the live recipe on validation data: NDCG@10 {lead}."
    return (
        INCUMBENT,
        f"The live recipe stays: the NDCG@10 of the best challenger, {challenger}, differs by {lead}.",
    )
