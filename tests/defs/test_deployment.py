"""docs/deployment.md, with its own files and commands, against a real PostgreSQL."""

import os
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import pytest

from steamrec_dagster.definitions import defs
from tests.driving import BIN, live_lists, write_log
from tests.servers import eventually, free_ports, graphql, postgresql, service

PAGE = Path(__file__).parents[2] / "docs/deployment.md"
THEIRS = """
import dagster as dg

@dg.asset(deps=["recommendations"])
def newsletter(): ...
"""


@pytest.fixture
def postgres():
    """The folder of its programs. Where it listens is in the environment."""
    with postgresql() as (programs, port):
        os.environ.update(PGHOST="127.0.0.1", PGPORT=str(port), PGUSER="postgres")
        yield programs


def test_the_pages_services_publish_on_schedule_beside_another_code_location(postgres, log, tmp_path):
    (port,) = free_ports(1)
    page = PAGE.read_text().replace("/srv/steamrec", str(tmp_path)).replace("/opt/steamrec/bin", str(BIN))
    page = page.replace("--port 3000", f"--port {port}").replace("0 3 * * *", "* * * * *")
    for path, content in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        Path(Path(path).name).write_text(content)
    for name, *arguments in map(str.split, re.findall("^sudo -u postgres (.*)", page, re.MULTILINE)):
        subprocess.run([postgres / name, *arguments], check=True)
    variables = dict(line.split("=", 1) for line in shlex.split(Path("environment").read_text()))
    os.environ.update(variables, PGUSER="steamrec")
    Path("exports").mkdir()
    os.utime(write_log(log, Path("exports/log.csv")), (1, 1))
    Path("theirs.py").write_text(THEIRS)
    Path("workspace.yaml").write_text(Path("workspace.yaml").read_text() + "  - python_file: theirs.py\n")

    with ExitStack() as running:
        for command in re.findall("^ExecStart=(.*)", page, re.MULTILINE):
            running.enter_context(service(*command.split()))
        nodes = eventually(lambda: graphql(port, "{assetNodes {assetKey {path} dependencyKeys {path}}}"))
        newsletter = {"assetKey": {"path": ["newsletter"]}, "dependencyKeys": [{"path": ["recommendations"]}]}
        assert newsletter in nodes["assetNodes"]

        def statuses():
            query = "select status from runs where pipeline_name = 'retrain'"
            return set(subprocess.check_output([postgres / "psql", "-Atc", query], text=True).split())

        assert eventually(lambda: statuses() & {"SUCCESS", "FAILURE"}) == {"SUCCESS"}
    assert live_lists(tmp_path / "store")["user_id"].nunique() == 150


def test_merging_works_unless_the_other_definitions_set_an_executor():
    @dg.asset(deps=["recommendations"])
    def newsletter(): ...

    merged = dg.Definitions.merge(dg.Definitions([newsletter]), defs)
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_implicit_global_asset_job_def().executor_def.name == "in_process"
    with pytest.raises(dg.DagsterInvariantViolationError, match="executor"):
        dg.Definitions.merge(dg.Definitions(executor=dg.multiprocess_executor), defs)
