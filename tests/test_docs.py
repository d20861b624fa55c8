"""The manual's commands are run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from steamrec_dagster.settings import Settings
from steamrec_dagster.validation.suite import log_checks
from tests.driving import BIN, steamrec

ROOT = Path(__file__).parent.parent
# The tests are already running in an installed environment, and the UI has a test of its own.
PRELUDE = f"""
source() {{ :; }}
make() {{ [ "$1" = ui ] || command make -C '{ROOT}' -o install BIN='{BIN}' "$@"; }}
"""


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return "\n".join(found)


def follow(page, **variables):
    ours = {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "BROWSER": "true",
        "STEAMREC_STORE": str(Path("data/store").absolute()),
    }
    printed = ""
    for command in (
        ["bash", "-ec", PRELUDE + blocks(page, "sh")],
        [sys.executable, "-c", blocks(page, "python")],
    ):
        done = subprocess.run(command, env=os.environ | ours | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2_000:] + done.stderr[-2_000:]
        printed += done.stdout
    return printed


def test_the_readme_leads_from_the_sample_to_the_real_log(real_data, tmp_path):
    first_rows = "".join((real_data / "steam-200k.csv").read_text().splitlines(keepends=True)[:20_000])
    for handle, name, text in [
        ("tamber/steam-video-games", "steam-200k.csv", first_rows),
        ("nikdavis/steam-store-games", "steam.csv", (real_data / "steam-store-games.csv").read_text()),
    ]:
        folder = tmp_path / "cache/datasets" / handle
        (folder / "versions/3").mkdir(parents=True)
        (folder / "versions/3" / name).write_text(text)
        (folder / "3.complete").touch()
    printed = follow("README.md", KAGGLEHUB_CACHE=str(tmp_path / "cache"))
    assert re.search("synthetic sample.*from kaggle.*For user 59945701.*report.html", printed, re.DOTALL)


def test_the_usage_page_runs_on_the_sample():
    assert "the hours are negative" in follow("docs/usage.md")
    assert len(pd.read_csv("lists.csv")) == 1_200 * 20


def test_the_example_check_blocks_a_small_log(store):
    store.mkdir()
    Path("mine.py").write_text(blocks("docs/architecture.md", "python"))
    Path("log.csv").write_text("user_id,game,hours\n1,A,2\n")
    assert "blocked: enough_users" in steamrec("validate", "log.csv", plugins="mine").stdout


@pytest.mark.parametrize(
    "names",
    [[check.__name__ for check in log_checks()], map(str.upper, Settings.model_fields)],
    ids=["checks", "settings"],
)
def test_the_manual_names_every_one(names):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert [name for name in names if name not in manual] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
