"""What Dagster has planned and recorded for a run.

Its public API cannot list a run's checks or read their results. This module alone goes beyond that API, with
`DagsterInstance.get_records_for_run` and `JobDefinition.asset_layer`.
"""

from dataclasses import dataclass
from typing import Any, Self

import dagster as dg


@dataclass(frozen=True)
class RunEvents:
    instance: dg.DagsterInstance
    run_id: str

    @classmethod
    def of(cls, context: dg.InitResourceContext) -> Self | None:
        """None where an asset is loaded outside a run."""
        return cls(context.instance, context.run.run_id) if context.instance and context.run else None

    def planned_assets(self) -> dict[dg.AssetKey, str]:
        """The step of each planned asset."""
        events = self._read(dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED)
        return {event.asset_key: event.step_key for event in events}

    def planned_checks(self) -> dict[dg.AssetCheckKey, str]:
        """The step of each planned check."""
        events = self._read(dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED)
        return {event.event_specific_data.asset_check_key: event.step_key for event in events}

    def evaluations(self) -> dict[dg.AssetCheckKey, dg.AssetCheckEvaluation]:
        events = self._read(dg.DagsterEventType.ASSET_CHECK_EVALUATION)
        return {event.event_specific_data.asset_check_key: event.event_specific_data for event in events}

    def failed_steps(self) -> list[str]:
        return [event.step_key for event in self._read(dg.DagsterEventType.STEP_FAILURE)]

    def _read(self, event_type: dg.DagsterEventType) -> list[Any]:
        records = self.instance.get_records_for_run(self.run_id, of_type=event_type).records
        return [record.event_log_entry.get_dagster_event() for record in records]


def blocking_checks(job: dg.JobDefinition) -> set[dg.AssetCheckKey]:
    graph = job.asset_layer.asset_graph
    return {check for check in graph.asset_check_keys if graph.get_check_spec(check).blocking}
