"""The manual's example model works from outside the package."""

import importlib
import re
from pathlib import Path

import numpy as np

from steamrec_dagster.evaluation.tuning import tune
from steamrec_dagster.models import registry
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.ranking import top_k

MANUAL = Path(__file__).parents[2] / "docs/models.md"


def test_the_example_is_tuned_saved_and_loaded(sample, tmp_path, monkeypatch):
    (tmp_path / "devotion.py").write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_families", registry.registered_models())
    importlib.import_module("devotion")

    split = sample.split()
    candidate = tune(registry.build_model("devotion", {}), sample.training(split.train), split.validation)
    assert len(candidate.trials) > 1

    champion = Champion.fit({"devotion": candidate.model.spec}, "devotion", sample.training(), why="")
    loaded = Champion.from_state(champion.to_state())
    assert loaded.model.family == "devotion"
    np.testing.assert_array_equal(
        top_k(loaded.model, sample.interactions, 5).games, top_k(champion.model, sample.interactions, 5).games
    )
