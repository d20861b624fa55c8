"""The checks on the champion, and on the backtest of the live lists."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from steamrec_dagster.data.split import AMPLE_USERS
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.evaluation.variety import LIST_LENGTH, Variety
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.validation.finding import Finding, skipped

MIN_STARTED = 100
STANDARD_ERRORS = 2  # How far chance alone may take the backtest below its limit.
_COMPARE = (
    "Compare the families on the leaderboard, and check that the log joins the right titles to its users."
)
_RETUNE = "STEAMREC_RETUNE=true tunes every family again."


@dataclass(frozen=True)
class ProvenLead:
    """The lead over popularity that was last proven: the low end of its interval.

    A version that proves none hands the earlier one on, so that a lead cannot fade in two steps.
    """

    low: float
    by_time: bool

    @classmethod
    def among(cls, findings: Iterable[Finding]) -> Self:
        """From the live champion's findings."""
        for finding in findings:
            if finding.name == beats_popularity.__name__:
                low = finding.figures.get("earlier_lead", finding.value or 0.0)
                return cls(low, bool(finding.figures.get("by_time")))
        return cls(0.0, by_time=False)


def beats_popularity(
    lead: PairedDifference, settings: PipelineConfig, live: ProvenLead | None = None, *, by_time: bool = False
) -> Finding:
    """The champion must beat a list of the most played games on test data, user by user."""
    measured = f"NDCG@10 differs from popularity's by {lead}"
    proven = Finding(
        name="beats_popularity",
        passed=True,
        summary=f"{measured}; the whole interval must lie above 0.",
        value=lead.low,
        limit=0,
        figures={"lead": lead.mean, "by_time": float(by_time)},
    )
    failed = replace(proven, passed=False)
    no_signal = "What users own says no more about their next game than the charts do."
    if lead.high < 0:
        return replace(failed, cause=no_signal, advice=f"{_COMPARE} {_RETUNE}")

    # By time, each run is judged on other weeks, and a lead that is still proven may well have halved.
    comparable = live is not None and live.by_time == by_time and not (by_time and lead.low > 0)
    if live and comparable and lead.high < live.low * (1 - settings.max_lead_drop):
        return replace(
            failed,
            summary=f"{measured}; the live version's lead was at least {live.low:+.3f}.",
            cause="The lead has clearly fallen: what users own says less about their next game than it did.",
            advice=f"{_COMPARE} To publish anyway, set STEAMREC_MAX_LEAD_DROP=1 for one run.",
        )
    if lead.low > 0:
        return proven

    is_thin = lead.users < AMPLE_USERS
    cause = "The log is too thin to prove a lead." if is_thin else no_signal
    if live and comparable:
        failed = replace(failed, figures=failed.figures | {"earlier_lead": live.low})
    if live or _is_promising(lead, settings.min_judged_users):
        advice = "The lists are unproven until the log has more users." if is_thin else _COMPARE
        return replace(failed, severity="WARN", cause=cause, advice=advice)
    override = f"To publish unproven lists anyway, set STEAMREC_MIN_JUDGED_USERS={lead.users + 1}."
    return replace(failed, cause=cause, advice=f"{_COMPARE} {override}")


def _is_promising(lead: PairedDifference, min_users: int) -> bool:
    """Whether a first log may publish without proof. The bar rises with the users, so it has no cliff.

    Below `min_users` there is no bar. At that number the lead must be positive, and at twice it, proven.
    """
    if lead.users < min_users:
        return True
    share_of_margin = min(lead.users / max(min_users, 1) - 1, 1)
    return lead.mean > share_of_margin * (lead.mean - lead.low)


def keeps_up_with_trending(lead: PairedDifference | None) -> Finding:
    """With dates, the champion must not be significantly behind a list of what people started lately."""
    if lead is None:
        return skipped("keeps_up_with_trending", "The log has too few dates to judge by time.")
    return Finding(
        name="keeps_up_with_trending",
        passed=lead.high >= 0,
        summary=f"NDCG@10 differs from trending's by {lead}; the interval must not lie below 0.",
        value=lead.high,
        limit=0,
        cause="The latest charts say more about a user's next game than this model does.",
        advice=f"Compare the families on the leaderboard, and check the log's dates. {_RETUNE}",
    )


def catalog_coverage(variety: Variety, settings: PipelineConfig) -> Finding:
    """The lists must reach enough of the games that could be listed."""
    return Finding(
        name="catalog_coverage",
        passed=variety.coverage >= settings.min_coverage,
        severity="ERROR",
        summary=f"Lists of {LIST_LENGTH} reach {variety.coverage:.1%} of the games that people play; "
        f"they must reach {settings.min_coverage:.1%}.",
        value=variety.coverage,
        limit=settings.min_coverage,
        cause="The model offers everyone the same few hits."
        if variety.coverage
        else "The lists are empty: everyone owns every game that could be listed.",
        advice=_COMPARE,
    )


def personalization(variety: Variety, settings: PipelineConfig) -> Finding:
    """Two users' lists must differ, even on the games that neither of them owns."""
    return Finding(
        name="personalization",
        passed=variety.personalization >= settings.min_personalization,
        severity="ERROR",
        summary=f"Two users' lists differ by {variety.personalization:.1%} on games that neither owns; "
        f"they must differ by {settings.min_personalization:.1%}.",
        value=variety.personalization,
        limit=settings.min_personalization,
        cause="The model's order hardly depends on the user, or the log is too small to learn from.",
        advice=_COMPARE,
    )


def backtest_holds(test: Backtest, earlier: dict[str, float], settings: PipelineConfig) -> Finding:
    """Warns if the live lists foresaw fewer new games than popularity, or lost much of their lead."""
    if test.started < MIN_STARTED:
        summary = f"Known users have started {test.started} games since; {MIN_STARTED} are needed to judge."
        return replace(skipped("backtest_holds", summary), figures=test.figures)
    listed = test.listed / test.started
    popular = test.popular / test.started
    # Popularity takes up what changes for every model alike, such as a hit that no list could have known.
    earlier_lift = 0.0
    if earlier.get("backtest_popular"):
        earlier_lift = earlier["backtest_listed"] / earlier["backtest_popular"]
    expected = popular * max(1, earlier_lift * (1 - settings.max_backtest_drop))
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
        advice="The lists are refitted on this log. If the next backtest is low too, read the leaderboard.",
        figures=test.figures,
    )
