"""A published version outlives the code that wrote it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import steamrec_dagster
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.store import versions, weights
from tests.driving import live_lists

RECOMMEND = """
import json, sys
import steamrec_dagster
live = steamrec_dagster.load()
known, new = live.recommend(sys.argv[1]), live.recommend(games=[sys.argv[2]])
print(json.dumps([steamrec_dagster.__file__, known["game"].tolist(), len(new)]))
"""


def test_a_version_loads_after_a_module_is_moved_and_a_field_is_renamed(live, published, tmp_path):
    package = shutil.copytree(Path(steamrec_dagster.__file__).parent, tmp_path / "steamrec_dagster")
    (package / "models/ease.py").rename(package / "models/linear.py")
    for path in package.rglob("*.py"):
        code = (
            path.read_text().replace("models.ease", "models.linear").replace("purchase_weight", "own_weight")
        )
        path.write_text(re.sub(r'(BUILT_IN_MODULES = \([^)]*)"ease"', r'\1"linear"', code))
    assert "purchase_weight" in (versions.folder_of(live, versions.live(live)) / "version.json").read_text()

    lists = live_lists(published)
    user, game = lists.iloc[0][["user_id", "game"]]
    done = subprocess.run([sys.executable, "-c", RECOMMEND, user, game], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    imported, known, new = json.loads(done.stdout)
    assert Path(imported).parent == package
    assert known == lists.loc[lists["user_id"] == user, "game"].tolist()
    assert new == 20


def test_weights_of_another_schema_are_refitted_once(live, monkeypatch):
    manifest = versions.folder_of(live, versions.live(live)) / "version.json"
    stored = json.loads(manifest.read_text())
    stored["model"]["schema_version"] = 99
    manifest.write_text(json.dumps(stored))

    refitted = weights.read_champion(live, versions.live(live))
    monkeypatch.setattr(Champion, "refit", lambda *_: pytest.fail("It was fitted again."))
    assert weights.read_champion(live, versions.live(live)).model.spec == refitted.model.spec
    assert refitted.model.spec.parameters == stored["model"]["parameters"]
