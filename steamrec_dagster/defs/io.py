"""All that passes between assets passes through here, which is why there is no way round a gate."""

from typing import Any

import dagster as dg
import pyarrow as pa

from steamrec_dagster.defs.gate import RUN
from steamrec_dagster.defs.run import Run
from steamrec_dagster.store import outputs
from steamrec_dagster.store.cache_key import made_with


class StoreIO(dg.IOManager):
    def __init__(self, run: Run) -> None:
        self.run = run

    def load_input(self, context: dg.InputContext) -> Any:
        name, record = context.asset_key.path[-1], self.run.record
        with self.run.attempt(context.op_def.name):
            record.origin = outputs.current(self.run.store, name).origin
            return outputs.get(self.run.store, name)

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        name, run = context.asset_key.path[-1], self.run
        inputs = [each.name for each in context.op_def.input_defs if not each.dagster_type.is_nothing]
        with run.attempt(name):
            findings = run.record.findings[name]
            outputs.put(run.store, name, obj.pop(), inputs, run.origin, findings, made_with(run.settings))
            run.record.made.append(name)
        pa.default_memory_pool().release_unused()  # NumPy and PyTorch cannot reuse what Arrow keeps.


@dg.io_manager(
    required_resource_keys={RUN}, description="Parquet and safetensors in the store, with lineage."
)
def store_io(context: dg.InitResourceContext) -> StoreIO:
    return StoreIO(getattr(context.resources, RUN))
