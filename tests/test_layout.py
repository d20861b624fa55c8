"""Imports point up the list on the architecture page."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "steamrec_dagster"
LAYERS = ["sources", "validation", "data", "models", "evaluation", "store", "serving", "defs", "cli"]


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_no_layer_imports_a_later_one(layer):
    later = "|".join(LAYERS[LAYERS.index(layer) + 1 :])
    imports = re.compile(rf"^\s*from steamrec_dagster\.({later})\b", re.MULTILINE)
    assert [path.name for path in (PACKAGE / layer).rglob("*.py") if imports.search(path.read_text())] == []
