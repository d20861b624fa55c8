import json
from dataclasses import dataclass, make_dataclass

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel
from scipy import sparse
from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import codec, outputs
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store

ORIGIN = Origin("log.csv", "a", synthetic=False)


class Options(BaseModel):
    width: int


class Counter:
    def __init__(self, counts):
        self.counts = counts

    def to_state(self) -> dict[str, np.ndarray]:
        return {"counts": self.counts}

    @classmethod
    def from_state(cls, state):
        return cls(state["counts"])


@dataclass
class Everything:
    table: pd.DataFrame
    matrix: sparse.csr_array
    options: list[Options]
    counter: Counter | None
    absent: Counter | None
    by_length: dict[int, float]


def everything():
    table = pd.DataFrame({"game": pd.Categorical([], ["Portal"]), "app_id": pd.array([], "Int64")})
    counter = Counter(np.arange(6).reshape(2, 3).T)
    return Everything(table, sparse.csr_array(np.eye(2)), [Options(width=3)], counter, None, {10: np.inf})


def written(value, folder):
    writer = codec.Writer(UPath(folder))
    writer.write(value)
    return codec.Reader(UPath(folder), writer.checksums)


def test_a_value_is_rebuilt_from_the_type_that_the_reader_expects(tmp_path):
    value = written(everything(), tmp_path).read(Everything)
    assert value.table.dtypes.astype(str).tolist() == ["category", "Int64"]
    assert value.matrix.toarray().tolist() == [[1, 0], [0, 1]]
    assert value.options == [Options(width=3)]
    assert value.counter.counts.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert value.absent is None
    assert value.by_length == {10: np.inf}


@pytest.mark.parametrize(
    "fields",
    [[("rows", int)], [("size", int), ("more", int)], [("size", np.ndarray)], [("size", list[str])]],
    ids=["renamed", "added", "now an array", "now a list"],
)
def test_an_output_that_does_not_fit_todays_type_must_be_made_again(store, fields):
    outputs.put(Store(store), "split", make_dataclass("Split", ["size"])(3), [], ORIGIN, [], {})
    with pytest.raises(SteamrecError, match=r"another version of steamrec\. Materialize split again"):
        outputs.get(Store(store), "split", make_dataclass("Split", fields))


def test_a_table_that_is_part_of_the_value_is_written_once_and_outlasts_a_block(store):
    value = everything()
    outputs.put(Store(store), "split", value, [], ORIGIN, [], {}, value.table)
    outputs.block(Store(store), "split")
    assert len(list(store.rglob("*.parquet"))) == 1
    assert outputs.read_table(Store(store), "split").columns.tolist() == ["game", "app_id"]


def test_no_stored_file_names_a_module_or_a_class(published):
    for path in published.rglob("*.json"):
        text = json.dumps(json.loads(path.read_text()))
        assert not [word for word in ("steamrec_dagster", "$type", "models.", "RawEvents") if word in text]
