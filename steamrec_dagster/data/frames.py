"""Some pandas operations, in forms that keep large categorical columns small and fast."""

import numpy as np
import pandas as pd


def concat(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat`, except that columns stay categorical although their categories differ.

    A column that some frames lack must have a type that allows nulls.
    """
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0].reset_index(drop=True)
    columns = {}
    dtypes = {name: dtype for frame in frames for name, dtype in frame.dtypes.items()}
    for name, dtype in dtypes.items():
        parts = [
            frame[name] if name in frame else pd.Series(index=frame.index, dtype=dtype) for frame in frames
        ]
        if isinstance(dtype, pd.CategoricalDtype):
            columns[name] = _union(parts)
        else:
            columns[name] = pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def rows_where(frame: pd.DataFrame, kept: np.ndarray) -> pd.DataFrame:
    """`frame[kept]`, numbered from 0, and with only the categories that still occur."""
    columns = {name: column.array[kept] for name, column in frame.items()}
    for name, values in columns.items():
        if isinstance(values, pd.Categorical):
            columns[name] = without_unused(values)
    return pd.DataFrame(columns, copy=False)


def without_unused(values: pd.Categorical) -> pd.Categorical:
    """`remove_unused_categories` without its sort of every row."""
    used = np.zeros(len(values.categories) + 1, bool)  # The last place takes the -1 of nulls.
    used[values.codes] = True
    return values if used[:-1].all() else _with_categories(values, np.flatnonzero(used[:-1]))


def with_sorted_categories(values: pd.Categorical) -> pd.Categorical:
    return _with_categories(values, values.categories.argsort())


def _with_categories(values: pd.Categorical, chosen: np.ndarray) -> pd.Categorical:
    """`set_categories` to those at the chosen positions, without looking each one up by its text."""
    renumbered = np.full(len(values.categories) + 1, -1, values.codes.dtype)
    renumbered[chosen] = np.arange(len(chosen))
    return pd.Categorical.from_codes(renumbered[values.codes], values.categories[chosen], validate=False)


def _union(parts: list[pd.Series]) -> pd.Series:
    """`union_categoricals` for text, four times as fast, since no category becomes a Python string."""
    texts = [pd.Series(part.cat.categories, dtype="str") for part in parts]
    indices, categories = pd.factorize(pd.concat(texts))
    code_type = np.min_scalar_type(-len(categories) - 1)
    renumbered = np.split(indices, np.cumsum([len(each) for each in texts[:-1]]))
    codes = [
        np.append(new, -1).astype(code_type).take(part.cat.codes)
        for new, part in zip(renumbered, parts, strict=True)
    ]
    return pd.Series(pd.Categorical.from_codes(np.concatenate(codes), categories, validate=False), copy=False)


def recurs(numbers: np.ndarray) -> np.ndarray:
    """`duplicated(keep=False)` by sorting, which needs no hash table of every row."""
    ordered = np.sort(numbers)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    return pd.Series(numbers, copy=False).isin(repeated).to_numpy()
