from types import SimpleNamespace

import pytest

from steamrec_dagster.store import runs
from steamrec_dagster.store.root import Store
from tests.driving import isolation, materialize, write_log

AWKWARD = "<img src=x>$_^$戦国![a](b)"


@pytest.fixture(scope="session")
def awkward(tmp_path_factory, log):
    """A run in which every title looks like markup, and one row is bad."""
    folder, rows = tmp_path_factory.mktemp("awkward"), log.astype(object)
    rows.iloc[:, 1] = AWKWARD + rows.iloc[:, 1]
    rows.iloc[0, 1:3] = "<script>document.title = 1</script>" + "W" * 150, "gift"
    with isolation(folder):
        result = materialize(write_log(rows, folder / "log.csv"), train_textbook=True)
    assert result.success
    return SimpleNamespace(prefix=AWKWARD, result=result, report=runs.latest_report(Store(folder / "store")))
