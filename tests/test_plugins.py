"""Plug-ins, in processes of their own, since what they register stays registered."""

import json
import os
from pathlib import Path

import pandera.pandas as pa
import pytest

from steamrec_dagster import Model, SteamrecError, register
from steamrec_dagster.store import outputs, runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import steamrec, write_log

CHECKS = '''
import pandera.pandas as pa
from steamrec_dagster import Finding, register

register(pa.Check.ne("Banned Game"), column="game")

@register(reason="the account belongs to staff")
def no_staff(rows):
    return rows["user_id"] != "staff"

@register(blocking=False)
def has_a_million_users(interactions):
    """Warns of a small shop."""
    return Finding(passed=False, summary=f"The shop has {interactions['user_id'].nunique()} users.")
'''

STRICT_CHECK = """
from steamrec_dagster import Finding, register

@register
def never_good_enough(interactions):
    return Finding(passed=False, summary="The shop says no.")
"""

# The built-in families are made baselines, which are never published, so that this one wins.
MODEL = '''
import torch
from steamrec_dagster import register
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.registry import registered_models

for family in registered_models().values():
    family.is_baseline = True

@register
class Together(Model):
    """Games that are often owned together."""

    family = "together"

    def _fit(self, data):
        self.counts = (data.interactions.matrix().T @ data.interactions.matrix()).toarray()

    def score(self, interactions, games):
        return torch.tensor(interactions.matrix() @ self.counts[:, games], dtype=torch.float32)

    def state_dict(self):
        return {"counts": self.counts}

    def load_state_dict(self, state):
        self.counts = state["counts"]
'''


def install(**modules):
    for name, source in modules.items():
        Path(f"{name}.py").write_text(source)
    os.environ["STEAMREC_PLUGINS"] = ", ".join(modules)


@pytest.fixture
def source(log):
    path = write_log(log, Path("log.csv"))
    with path.open("a") as file:
        file.write("staff,Some Game,play,2.0,0\n1,Banned Game,play,2.0,0\n")
    return path


def test_validate_applies_the_rules_and_checks(source, store):
    store.mkdir()
    install(shop_checks=CHECKS, strict=STRICT_CHECK)
    done = steamrec("validate", source, "--json")
    result = json.loads(done.stdout)
    failed = {check["name"]: check["severity"] for check in result["checks"] if not check["passed"]}
    assert done.returncode == 1
    assert result["rows_quarantined"] == 2
    assert (failed["has_a_million_users"], failed["never_good_enough"]) == ("WARN", "ERROR")


def test_a_run_reports_the_checks_and_publishes_and_serves_the_model(source, store, webhook):
    install(shop_checks=CHECKS, shop_model=MODEL)
    done = steamrec("run", source)
    assert done.returncode == 0, done.stdout + done.stderr
    store = Store(store)
    assert versions.live(store).family == "together"
    assert "together" in set(outputs.read_table(store, "evaluation_report")["model"])
    report = runs.latest_report(store).read_text()
    assert "The shop has 150 users." in report
    assert "the account belongs to staff" in report
    assert "The shop has 150 users." in webhook.received[0]["message"]

    basket = ["recommend", "--games", "Lanternfall Arena", "--json"]
    assert steamrec(*basket).returncode == 0
    assert "STEAMREC_PLUGINS" in steamrec(*basket, plugins="").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        (STRICT_CHECK.replace("(interactions)", "(table)"), "asks for table"),
    ],
)
def test_a_broken_plugin_is_a_plain_error(text, message):
    install(broken=text)
    done = steamrec("validate", "sample", store="")
    assert done.returncode == 1
    assert "the module broken cannot be imported" in done.stderr
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("addition", "options", "message"),
    [
        (pa.Check.le(50), {"column": "value", "blocking": False}, "always quarantines"),
        (Model, {"column": "value"}, "takes no column"),
        (lambda interactions: None, {}, "define it with"),
        ("no_staff", {}, "takes a model"),
    ],
)
def test_register_refuses_what_does_not_apply(addition, options, message):
    with pytest.raises(SteamrecError, match=message):
        register(addition, **options)
