"""Ways to drive the product: in this process, which is quick, or as its commands."""

import os
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

import pandas as pd

BIN = Path(sys.executable).parent
MATERIALIZE = [str(BIN / "dagster"), "asset", "materialize", "-m", "steamrec_dagster.definitions", "--select"]


@contextmanager
def isolation(folder):
    ours = ("STEAMREC_", "DAGSTER_")
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(ours) or "_TEST_" in name
    }
    fresh = {"STEAMREC_STORE": str(folder / "store"), "DAGSTER_DISABLE_TELEMETRY": "1", "COLUMNS": "200"}
    with chdir(folder), mock.patch.dict(os.environ, kept | fresh, clear=True):
        yield


def variables(**settings):
    return {f"STEAMREC_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


def materialize(source=None, select=None, launchpad=None, **settings):
    """Run the graph, or the assets named in `select`, in this process."""
    import dagster as dg

    from steamrec_dagster.definitions import defs

    config = {
        "loggers": {"console": {"config": {"log_level": "ERROR"}}},
        "resources": {"steamrec": {"config": launchpad or {}}},
    }
    with mock.patch.dict(os.environ, variables(source=source, **settings)):
        return defs.resolve_job_def("retrain").execute_in_process(
            config, raise_on_error=False, asset_selection=select and [dg.AssetKey(name) for name in select]
        )


def steamrec(*arguments, **settings):
    command = [BIN / "steamrec", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables(**settings), capture_output=True, text=True)


def write_log(log, path):
    log.to_csv(path, header=False, index=False)
    return path


def live_lists(store):
    return pd.read_parquet(Path(store, "published/recommendations.parquet"))
