"""Published lists in memory, indexed so that one user's list costs the same however many users there are."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

TEXT = pd.StringDtype(na_value=np.nan)
DTYPES: dict[str, Any] = {
    "user_id": TEXT,
    "game": TEXT,
    "rank": np.int32,
    "score": np.float32,
    "reason_1": TEXT,
    "reason_2": TEXT,
    "reason_kind": TEXT,
    "app_id": pd.Int64Dtype(),
    "basis": TEXT,
}
"""The columns of a list."""
CODED_COLUMNS = ("game", "reason_1", "reason_2", "reason_kind")
SCORE_DECIMALS = 6
NO_ROWS = np.zeros(0, np.int64)


class PublishedLists:
    """The published file holds each user's rows together, in the order of their ranks."""

    def __init__(self, table: pa.Table) -> None:
        if "reason_kind" not in table.column_names:  # The lists are older than this column.
            table = table.append_column("reason_kind", pa.nulls(len(table), pa.string()))
        self._ranks = table["rank"].to_numpy()
        self._scores = table["score"].to_numpy()
        self._texts = {name: _Coded.of(table[name]) for name in CODED_COLUMNS}
        self._app_ids = self._texts["game"].per_label(table["app_id"])

        is_first = self._ranks == 1
        user_ids = table["user_id"].filter(is_first).cast(pa.string()).to_pylist()
        self._position = {user: position for position, user in enumerate(user_ids)}
        self._bounds = np.append(np.flatnonzero(is_first), len(table))

    def __contains__(self, user: str) -> bool:
        return user in self._position

    def everyone(self) -> pd.DataFrame:
        """All rows, with categorical columns."""
        users = np.repeat(np.arange(len(self._position), dtype=np.int32), np.diff(self._bounds))
        columns = {name: coded.to_categorical() for name, coded in self._texts.items()} | {
            "user_id": pd.Categorical.from_codes(users, pd.Index(list(self._position), dtype=TEXT)),
            "rank": self._ranks,
            "score": self._scores,
            "app_id": pd.array(self._app_ids, DTYPES["app_id"])[self._texts["game"].codes],
        }
        return pd.DataFrame({name: columns[name] for name in DTYPES if name in columns})

    def frame(self, users: list[str], k: int) -> pd.DataFrame:
        """The first k rows of each of these users who has a list."""
        rows = [self._rows(user, k) for user in users]
        user_ids = np.repeat(np.array(users, dtype=object), [len(each) for each in rows])
        columns = self._columns(np.concatenate([NO_ROWS, *rows]), user_ids)
        return pd.DataFrame({name: _with_dtype(columns[name], DTYPES[name]) for name in DTYPES}, copy=False)

    def records(self, user: str, k: int) -> list[dict[str, Any]]:
        """One user's rows as JSON values, in a tenth of the time that a frame takes."""
        rows = self._rows(user, k)
        return _records(self._columns(rows, np.full(len(rows), user, dtype=object)))

    def _rows(self, user: str, k: int) -> np.ndarray:
        position = self._position.get(user)
        if position is None:
            return NO_ROWS
        return np.arange(self._bounds[position], self._bounds[position + 1])[:k]

    def _columns(self, rows: np.ndarray, user_ids: np.ndarray) -> dict[str, np.ndarray]:
        return {name: coded.labels[coded.codes[rows]] for name, coded in self._texts.items()} | {
            "user_id": user_ids,
            "rank": self._ranks[rows],
            "score": self._scores[rows],
            "app_id": self._app_ids[self._texts["game"].codes[rows]],
            "basis": np.full(len(rows), "personal", dtype=object),
        }


class _Coded(NamedTuple):
    """A column of text. The labels end in None, which is what the code of a null, -1, picks."""

    codes: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "_Coded":
        values = column.to_pandas(strings_to_categorical=True).cat
        return cls(values.codes.to_numpy(), np.array([*values.categories.tolist(), None], dtype=object))

    def per_label(self, column: pa.ChunkedArray) -> np.ndarray:
        """The value that each label has in another column, which depends on nothing else."""
        any_row = np.zeros(len(self.labels) - 1, np.int64)
        any_row[self.codes] = np.arange(len(self.codes))
        return np.array(column.take(any_row).to_pylist(), dtype=object)

    def to_categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, pd.Index(self.labels[:-1], dtype=TEXT))


def to_records(lists: pd.DataFrame) -> list[dict[str, Any]]:
    """Any lists as `PublishedLists.records` gives them, with None in the columns that they lack."""
    columns = {str(name): _with_nones(column) for name, column in lists.items()}
    return _records(dict.fromkeys(DTYPES, np.full(len(lists), None)) | columns)


def _records(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    columns["score"] = columns["score"].astype(float).round(SCORE_DECIMALS)
    rows = zip(*(columns[name].tolist() for name in DTYPES), strict=True)
    return [dict(zip(DTYPES, row, strict=True)) for row in rows]


def _with_nones(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), np.array(None), column.to_numpy(object))


def _with_dtype(values: np.ndarray, dtype: Any) -> Any:
    return pd.array(values, dtype) if values.dtype == object else values
