"""The checks on the champion, and on the backtest of the live lists."""

from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.evaluation.variety import LIST_LENGTH, Variety
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.validation.finding import Finding

MIN_STARTED = 100
STANDARD_ERRORS = 2  # How far chance alone may take the backtest below its limit.
_READ_THE_REPORT = (
    "Compare the families in `steamrec report`, and check that the log joins the right titles to its users."
)


def beats_popularity(difference: PairedDifference, config: PipelineConfig) -> Finding:
    """The champion must beat a list of the most played games on test data, user by user."""
    too_few = difference.users < config.min_judged_users and difference.high >= 0
    return Finding(
        name="beats_popularity",
        passed=difference.low > 0,
        severity="WARN" if too_few else "ERROR",
        summary=f"NDCG@10 differs from popularity's by {difference}; the whole interval must lie above 0.",
        value=difference.low,
        limit=0,
        cause="Too few users played two or more games to tell."
        if too_few
        else "What users own says no more about their next game than the charts do.",
        advice="The lists are unproven until the log has more users." if too_few else _READ_THE_REPORT,
    )


def catalog_coverage(variety: Variety, config: PipelineConfig) -> Finding:
    """The lists must reach enough of the games that could be listed."""
    return Finding(
        name="catalog_coverage",
        passed=variety.coverage >= config.min_coverage,
        severity="ERROR",
        summary=f"Lists of {LIST_LENGTH} reach {variety.coverage:.1%} of the games that people play; "
        f"they must reach {config.min_coverage:.1%}.",
        value=variety.coverage,
        limit=config.min_coverage,
        cause="The model offers everyone the same few hits."
        if variety.coverage
        else "The lists are empty: everyone owns every game that could be listed.",
        advice=_READ_THE_REPORT,
    )


def personalization(variety: Variety, config: PipelineConfig) -> Finding:
    """Two users' lists must differ, even on the games that neither of them owns."""
    return Finding(
        name="personalization",
        passed=variety.personalization >= config.min_personalization,
        severity="ERROR",
        summary=f"Two users' lists differ by {variety.personalization:.1%} on games that neither owns; "
        f"they must differ by {config.min_personalization:.1%}.",
        value=variety.personalization,
        limit=config.min_personalization,
        cause="The model's order hardly depends on the user, or the log is too small to learn from.",
        advice=_READ_THE_REPORT,
    )


def backtest_holds(test: Backtest, earlier: dict[str, float], config: PipelineConfig) -> Finding:
    """Warns if the live lists foresaw fewer new games than popularity, or lost much of their lead."""
    if test.started < MIN_STARTED:
        summary = f"Known users have started {test.started} games since; {MIN_STARTED} are needed to judge."
        return Finding(
            name="backtest_holds", passed=True, severity="WARN", summary=summary, figures=test.figures
        )
    listed = test.listed / test.started
    popular = test.popular / test.started
    # Popularity takes up what changes for every model alike, such as a hit that no list could have known.
    earlier_lift = 0.0
    if earlier.get("backtest_popular"):
        earlier_lift = earlier["backtest_listed"] / earlier["backtest_popular"]
    expected = popular * max(1, earlier_lift * (1 - config.max_backtest_drop))
    standard_error = (expected * abs(1 - expected) / test.started) ** 0.5
    limit = max(expected - STANDARD_ERRORS * standard_error, 0)
    return Finding(
        name="backtest_holds",
        passed=listed >= limit,
        severity="WARN",
        summary=f"Of {test.started:,} games that users have started since, {listed:.1%} were on their lists "
        f"and {popular:.1%} on popularity's; at least {limit:.1%} were expected.",
        value=listed,
        limit=limit,
        cause="Tastes may have moved, or the version that was live was a poor one.",
        advice="The lists are refitted on this log. If the next backtest is low too, read `steamrec report`.",
        figures=test.figures,
    )
