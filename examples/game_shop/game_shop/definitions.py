from pathlib import Path

import dagster as dg


@dg.definitions
def defs() -> dg.Definitions:
    found = dg.load_from_defs_folder(path_within_project=Path(__file__).parent)
    # With Dagster's default executor each step has its own process, and imports PyTorch again.
    return dg.Definitions.merge(found, dg.Definitions(executor=dg.in_process_executor))
