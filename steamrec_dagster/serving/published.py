"""Published lists in memory, indexed so that one user's list costs the same however many users there are."""

from typing import Any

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
SCORE_DECIMALS = 6


class PublishedLists:
    """The published file holds each user's rows together, in the order of their ranks."""

    def __init__(self, table: pa.Table) -> None:
        self.everyone: pd.DataFrame = table.to_pandas(strings_to_categorical=True)
        if "reason_kind" not in self.everyone:  # The lists are older than this column.
            self.everyone["reason_kind"] = pd.Categorical.from_codes(
                np.full(len(table), -1), pd.Index([], dtype=TEXT)
            )
        lists = self.everyone
        self._ranks = lists["rank"].to_numpy()
        self._scores = lists["score"].to_numpy()
        self._labelled = {name: _codes_and_labels(lists[name]) for name in lists.select_dtypes("category")}
        self._labelled["app_id"] = self._labelled["game"][0], _app_id_of_each_game(lists)

        starts = np.flatnonzero(self._ranks == 1)
        user_codes, user_ids = self._labelled["user_id"]
        self._position = {user: position for position, user in enumerate(user_ids[user_codes[starts]])}
        self._bounds = np.append(starts, len(lists))

    def __contains__(self, user: str) -> bool:
        return user in self._position

    def frame(self, users: list[str], k: int) -> pd.DataFrame:
        """The first k rows of each of these users who has a list."""
        rows = [self._rows(user, k) for user in users if user in self]
        columns = self._columns(np.concatenate(rows or [np.zeros(0, int)]))
        typed = {name: _with_dtype(columns[name], dtype) for name, dtype in DTYPES.items()}
        return pd.DataFrame(typed, copy=False)

    def records(self, user: str, k: int) -> list[dict[str, Any]]:
        """One user's rows as JSON values, in a tenth of the time that a frame takes."""
        return _records(self._columns(self._rows(user, k)))

    def _rows(self, user: str, k: int) -> np.ndarray:
        position = self._position[user]
        return np.arange(self._bounds[position], self._bounds[position + 1])[:k]

    def _columns(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        columns = {name: labels[codes[rows]] for name, (codes, labels) in self._labelled.items()}
        basis = np.full(len(rows), "personal", dtype=object)
        return columns | {"rank": self._ranks[rows], "score": self._scores[rows], "basis": basis}


def to_records(lists: pd.DataFrame) -> list[dict[str, Any]]:
    """Any lists as `PublishedLists.records` gives them, with None in the columns that they lack."""
    columns = {str(name): _with_nones(column) for name, column in lists.items()}
    return _records(dict.fromkeys(DTYPES, np.full(len(lists), None)) | columns)


def _records(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    columns["score"] = columns["score"].astype(float).round(SCORE_DECIMALS)
    rows = zip(*(columns[name].tolist() for name in DTYPES), strict=True)
    return [dict(zip(DTYPES, row, strict=True)) for row in rows]


def _codes_and_labels(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The labels end in None, which is what the code of a null, -1, picks."""
    return column.cat.codes.to_numpy(), np.array([*column.cat.categories.tolist(), None], dtype=object)


def _app_id_of_each_game(lists: pd.DataFrame) -> np.ndarray:
    games = lists["game"].cat
    app_ids = lists["app_id"].groupby(games.codes).first().reindex(range(len(games.categories)))
    return _with_nones(app_ids)


def _with_nones(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), np.array(None), column.to_numpy(object))


def _with_dtype(values: np.ndarray, dtype: Any) -> Any:
    return pd.array(values, dtype) if values.dtype == object else values
