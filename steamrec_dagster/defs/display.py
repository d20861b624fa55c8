"""What the Dagster UI shows of assets and checks. Titles go in tables and text, never in Markdown."""

import json
import re
from types import ModuleType
from typing import Any

import dagster as dg
import pandas as pd
from pandera.pandas import DataFrameSchema

from steamrec_dagster.data.split import Split
from steamrec_dagster.defs.run import Run
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.textbook import TextbookReport
from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.factorization import FactorizationModel
from steamrec_dagster.models.textbook import Textbook
from steamrec_dagster.sources.quarantine import reason_counts
from steamrec_dagster.sources.reader import RawEvents
from steamrec_dagster.steps import CleanEvents
from steamrec_dagster.store import codec, outputs, runs, versions
from steamrec_dagster.store.versions import Receipt
from steamrec_dagster.validation.finding import Finding

PREVIEW_ROWS = 10
ROWS = "dagster/row_count"
SYNTHETIC = "The synthetic sample: its users and titles are invented."


def table_of(value: Any) -> pd.DataFrame:
    """The table that an asset's schema is about."""
    match value:
        case (
            RawEvents(rows=table)
            | CleanEvents(events=table)
            | Evaluation(leaderboard=table)
            | Receipt(preview=table)
        ):
            return table
    assert isinstance(value, pd.DataFrame)
    return value


def of_schema(schema: DataFrameSchema | None) -> dict[str, Any]:
    if schema is None:
        return {}
    columns = [
        dg.TableColumn(name, str(each.dtype), each.description) for name, each in schema.columns.items()
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def of_asset(name: str, value: Any, run: Run) -> dict[str, Any]:
    """Dagster charts every number over runs."""
    label = {"synthetic": SYNTHETIC} if run.origin.synthetic else {}
    report = dg.MetadataValue.path(str(runs.report_of(run.store, run.record)))
    return label | _describe(name, value, run) | {"report": report}


def of_finding(finding: Finding) -> dict[str, Any]:
    numbers = {"value": finding.value, "limit": finding.limit, **finding.figures}
    shown: dict[str, Any] = {name: float(each) for name, each in numbers.items() if each is not None}
    if finding.name == "label_skew":
        shown = {"histogram": _image(_plots().label_histogram(finding))} | shown
    if not finding.passed:
        examples = finding.examples and _table(pd.DataFrame({"example": finding.examples}))
        words = {"cause": finding.cause, "examples": examples, "advice": finding.advice}
        shown |= {name: each for name, each in words.items() if each}
    return shown


def as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~#&!]", r"\\\g<0>", text)


def _describe(name: str, value: Any, run: Run) -> dict[str, Any]:
    match value:
        case RawEvents():
            read = {"source": run.origin.source, "fingerprint": value.fingerprint, "files": len(value.files)}
            return _rows(value.rows) | read | ({"notes": " ".join(value.notes)} if value.notes else {})
        case pd.DataFrame() if name == "quarantined_events":
            reasons = pd.DataFrame(reason_counts(value).items(), columns=["reason", "rows"])
            return _rows(value) | {"reasons": _table(reasons)}
        case CleanEvents():
            return _rows(value.events)
        case Split():
            return _split(value)
        case Candidate():
            return _candidate(value, run)
        case Evaluation():
            return _evaluation(value)
        case Champion(model=model):
            recipe = _recipe(model.recipe, int(model.candidates.listable.sum()))
            return recipe | {"family": model.recipe.family, "why": value.why}
        case Receipt():
            live = versions.live(run.store)
            scores = {key: each for key, each in live.metrics.items() if key.endswith("@10")} if live else {}
            lists = dg.MetadataValue.path(str(versions.live_lists(run.store)))
            return (
                _rows(value.preview) | {ROWS: value.rows, "version": value.version, "lists": lists} | scores
            )
        case Backtest():
            counts = {
                "started": value.started,
                "listed": value.listed,
                "on popularity's lists": value.popular,
            }
            return _rows(pd.DataFrame([counts])) | {ROWS: value.started} | value.figures
        case Textbook():
            losses = pd.DataFrame({"mean loss": value.mean_losses, "last batch": value.last_losses})
            curve = _image(_plots().training_curve(value.mean_losses))
            return _rows(losses) | {ROWS: int((~value.validation).sum()), "training curve": curve}
        case TextbookReport():
            return _rows(value.accuracy) | {"diagnosis": " ".join(value.diagnoses)}
    return _rows(value)


def _split(split: Split) -> dict[str, Any]:
    parts = {
        "train": split.train,
        "validation": split.validation.ground_truth,
        "test": split.test.ground_truth,
    }
    sizes = pd.DataFrame(
        [{"part": name, "users": len(each), "pairs": len(each.games)} for name, each in parts.items()]
    )
    return _rows(sizes) | {ROWS: int(sizes["pairs"].sum()), "judged users": len(split.test.history)}


def _candidate(candidate: Candidate, run: Run) -> dict[str, Any]:
    model = candidate.model
    shown = _recipe(model.recipe, int(model.candidates.listable.sum()))
    if candidate.trials:
        shown |= {"trials": len(candidate.trials), "best validation ndcg@20": max(candidate.trials)}
    if model.losses:
        curve = _image(_plots().training_curve(model.losses))
        shown |= {"final loss": float(model.losses[-1]), "training curve": curve}
    if isinstance(model, FactorizationModel):
        from steamrec_dagster.report.game_map import game_map  # As in `_plots`.

        if drawn := game_map(model, outputs.get(run.store, "game_catalog")):
            shown["map of the games"] = _image(drawn)
    return shown


def _recipe(recipe: Any, games: int) -> dict[str, Any]:
    """A model's rows are the games that it may list."""
    settings = pd.json_normalize(codec.outline(recipe)).filter(regex=r"^[^$]*$").iloc[0].astype(str)
    return {ROWS: games, "preview": _table(settings.rename_axis("setting").reset_index(name="value"))}


def _evaluation(evaluation: Evaluation) -> dict[str, Any]:
    board = evaluation.leaderboard
    top = board.query("split == 'test' and segment == 'all' and metric == 'ndcg' and k == 10")
    shown = {ROWS: len(board), "preview": _table(top.sort_values("value", ascending=False))}
    shown["note"] = evaluation.note
    if len(top):
        shown["recall against precision"] = _image(_plots().recall_against_precision(board))
    return shown | {f"{model} ndcg@10": each for model, each in zip(top["model"], top["value"], strict=True)}


def _rows(table: pd.DataFrame) -> dict[str, Any]:
    return {ROWS: len(table), "preview": _table(table.head(PREVIEW_ROWS))}


def _table(table: pd.DataFrame) -> dg.TableMetadataValue:
    """By way of JSON, since a record may hold only plain values."""
    table = table.astype({name: "str" for name, dtype in table.dtypes.items() if dtype == "object"})
    records = json.loads(table.to_json(orient="records", date_format="iso", double_precision=4))
    columns = [dg.TableColumn(str(name), str(dtype)) for name, dtype in table.dtypes.items()]
    return dg.MetadataValue.table([dg.TableRecord(each) for each in records], dg.TableSchema(columns))


def _image(uri: str) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(f"![plot]({uri})")


def _plots() -> ModuleType:
    """Matplotlib is slow to import, and loading the definitions draws nothing."""
    from steamrec_dagster.report import plots

    return plots
