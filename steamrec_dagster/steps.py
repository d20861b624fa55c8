"""The steps from raw events to the interactions and games tables, each with its checks.

The asset graph and `steamrec validate` both run `data_steps`, so they cannot disagree about a log.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Generic, Self, TypeVar

import pandas as pd
from pandera.pandas import DataFrameSchema

from steamrec_dagster import schemas
from steamrec_dagster.data.events import RawEvents, clean_rows
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.identity import with_current_ids
from steamrec_dagster.data.interactions import refunded_pairs, to_interactions, with_export_dates
from steamrec_dagster.data.stars import add_stars, rate_like_the_textbook
from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.catalog import load_catalog, read_catalog
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.schemas import CLEAN_EVENTS
from steamrec_dagster.store import acceptance, versions
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.validation.acceptance import Acceptances
from steamrec_dagster.validation.catalog import catalog_match
from steamrec_dagster.validation.export.measures.comparison import SourceNotes
from steamrec_dagster.validation.export.suite import Export, History
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.labels import label_skew
from steamrec_dagster.validation.suite import check_log, log_checks

Value = TypeVar("Value")


@dataclass(frozen=True)
class Checked(Generic[Value]):
    """An output, and what its checks found. The output is stored only if no finding blocks."""

    value: Value
    findings: list[Finding] = field(default_factory=list)

    @property
    def blocked(self) -> bool:
        return any(finding.blocks for finding in self.findings)


@dataclass(frozen=True)
class Earlier:
    """What is known from before this export. Each log is its interactions and its games."""

    baseline: tuple[pd.DataFrame, pd.DataFrame] | None = None
    user_order: pd.DataFrame | None = None
    anchor: tuple[pd.DataFrame, pd.DataFrame] | None = None
    acceptances: Acceptances | None = None

    @classmethod
    def from_store(cls, store: Store, origin: Origin) -> Self:
        return cls(
            baseline=acceptance.baseline_tables(store, origin),
            user_order=acceptance.baseline_user_order(store, origin),
            anchor=acceptance.anchor_tables(store, origin),
            acceptances=Acceptances(
                findings=acceptance.accepted_findings(store, origin),
                whole_log=acceptance.is_accepted(store, origin),
            ),
        )

    @classmethod
    def from_export(cls, raw: RawEvents) -> Self:
        events = clean_rows(raw)
        interactions = add_stars(to_interactions(events))
        games = describe_games(interactions, read_catalog(None, None, ReadOptions()))
        return cls((interactions, games), _user_order(events))

    def history(self, interactions: pd.DataFrame) -> History:
        """The earlier interactions, under the game ids that these ones use."""

        def aligned(log: tuple[pd.DataFrame, pd.DataFrame] | None) -> pd.DataFrame | None:
            if log is None:
                return None
            earlier, earlier_games = log
            return with_current_ids(earlier, earlier_games, interactions)

        user_order = None if self.user_order is None else self.user_order["user_id"]
        return History(aligned(self.baseline), user_order, aligned(self.anchor))


@dataclass(frozen=True)
class StepContext:
    """What a step knows besides its inputs."""

    settings: Settings
    store: Store | None
    origin: Origin
    source: str | None
    """None for a data frame."""
    catalog: str | None
    baseline: RawEvents | None = None
    """An earlier export to compare with, where there is no store."""

    def earlier(self) -> Earlier:
        if self.store is not None:
            return Earlier.from_store(self.store, self.origin)
        return Earlier() if self.baseline is None else Earlier.from_export(self.baseline)

    def published_games(self) -> Iterator[pd.DataFrame]:
        """The games of each kept version, newest first, read only when they are asked for."""
        if self.store is not None:
            for version in versions.history(self.store):
                if version.origin.synthetic == self.origin.synthetic:
                    yield versions.read_games(self.store, version)


@dataclass(frozen=True)
class Step:
    """A function of the context and of earlier steps' outputs, whose names its parameters have."""

    run: Callable[..., Checked[Any]]
    group: str
    schema: DataFrameSchema
    checks: Sequence[Callable[..., Finding]]
    blocking: bool = True
    table: Callable[[Any], pd.DataFrame] | None = None
    """Picks the table that `schema` describes from an output that holds more."""

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def inputs(self) -> list[str]:
        return list(inspect.signature(self.run).parameters)[1:]


@dataclass(frozen=True)
class CleanEvents:
    events: pd.DataFrame
    interactions: pd.DataFrame
    """The checks need them before `ratings` exists, so they are computed here and handed on."""
    user_order: pd.DataFrame
    """Each `user_id` in the order of the source, by which the next export's checks tell a truncation."""


def clean_events(context: StepContext, raw_events: RawEvents) -> Checked[CleanEvents]:
    """Every valid row, typed. The log is checked by itself, and against the last one published."""
    events = clean_rows(raw_events)
    interactions = to_interactions(events)
    notes = SourceNotes(
        private_users=raw_events.private_users,
        refunded=refunded_pairs(events),
        quarantined_users=raw_events.quarantined_users["user_id"].tolist(),
        torn=bool(raw_events.torn),
    )
    export = Export(interactions, events, raw_events.hours == "sessions", notes)
    earlier = context.earlier()
    history = earlier.history(interactions)
    findings = check_log(raw_events, events, export, history, context.settings, earlier.acceptances)
    if not events.empty:
        interactions = with_export_dates(interactions, history.baseline, now())
    return Checked(CleanEvents(events, interactions, _user_order(events)), findings)


def _user_order(events: pd.DataFrame) -> pd.DataFrame:
    return events[["user_id"]].drop_duplicates(ignore_index=True).astype("str")


def hour_ratings(context: StepContext, clean_events: CleanEvents) -> Checked[pd.DataFrame]:
    """The textbook's labels: every row, purchases too, cut into stars at fixed numbers of hours."""
    rated = rate_like_the_textbook(clean_events.events, context.settings.cutoffs)
    return Checked(rated, [label_skew(rated, context.settings, "WARN")])


def ratings(context: StepContext, clean_events: CleanEvents) -> Checked[pd.DataFrame]:
    """The interactions: one row per user and game. A play has stars, and a purchase has none."""
    rated = add_stars(clean_events.interactions)
    return Checked(rated, [label_skew(rated, context.settings, "ERROR")])


def game_catalog(context: StepContext, ratings: pd.DataFrame) -> Checked[pd.DataFrame]:
    """The games: those of the log with their tags, studio, year and price, then the catalogue's others."""
    catalog = load_catalog(context.source, context.catalog, context.settings)
    games = describe_games(ratings, catalog.games, context.published_games())
    return Checked(games, [catalog_match(games, context.settings, catalog)])


def data_steps() -> list[Step]:
    """The steps in order, with the checks that are registered by now."""
    return [
        Step(
            clean_events, group="ingest", schema=CLEAN_EVENTS, checks=log_checks(), table=attrgetter("events")
        ),
        Step(
            hour_ratings, group="textbook", schema=schemas.HOUR_RATINGS, checks=[label_skew], blocking=False
        ),
        Step(ratings, group="prepare", schema=schemas.INTERACTIONS, checks=[label_skew]),
        Step(game_catalog, group="prepare", schema=schemas.GAMES, checks=[catalog_match], blocking=False),
    ]
