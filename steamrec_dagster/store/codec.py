"""Saves dataclasses of frames, arrays and plain values as Parquet, safetensors and JSON. Never as pickles."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from scipy import sparse
from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files

PACKAGE = "steamrec_dagster"
ROW_GROUP = 2**26  # Each group repeats the dictionaries of categorical columns.


def save(value: Any, folder: UPath, name: str) -> dict[str, str]:
    """Write `value` as files that start with `name`, and return the checksum of each."""
    checksums: dict[str, str] = {}
    arrays: dict[str, np.ndarray] = {}

    def keep(part: pd.DataFrame | np.ndarray, path: str) -> dict[str, Any]:
        if isinstance(part, np.ndarray):
            path = next((known for known, array in arrays.items() if array is part), path)
            arrays[path] = np.ascontiguousarray(part)
            return {"$array": path}
        content = part.to_parquet(index=False, row_group_size=ROW_GROUP, write_statistics=False)
        checksums[f"{path}.parquet"] = files.write(folder / f"{path}.parquet", content)
        return {"$frame": f"{path}.parquet", "categorical": list(part.select_dtypes("category"))}

    contents = {f"{name}.json": json.dumps(outline(value, name, keep), indent=1).encode()}
    if arrays:
        contents[f"{name}.safetensors"] = safetensors.numpy.save(arrays)
    return checksums | {file: files.write(folder / file, content) for file, content in contents.items()}


def load(folder: UPath, name: str, checksums: dict[str, str]) -> Any:
    def read(file: str) -> bytes:
        return files.read(folder / file, checksums[file])

    arrays = safetensors.numpy.load(read(f"{name}.safetensors")) if f"{name}.safetensors" in checksums else {}

    def fetch(kept: dict[str, Any]) -> Any:
        if "$array" in kept:
            return arrays[kept["$array"]]
        frame = pd.read_parquet(io.BytesIO(read(kept["$frame"])))
        # Parquet forgets that an empty column was categorical.
        return frame.astype(dict.fromkeys(kept["categorical"], "category"))

    return rebuild(json.loads(read(f"{name}.json")), fetch)


def outline(value: Any, path: str = "", keep: Callable[[Any, str], Any] = lambda part, path: part) -> Any:
    """`value` as JSON, with whatever `keep` returns in place of each frame and array."""
    if isinstance(value, pd.DataFrame | np.ndarray):
        return keep(value, path)
    if isinstance(value, sparse.csr_array):
        return {"$sparse": outline([value.data, value.indices, value.indptr, value.shape], path, keep)}
    if hasattr(value, "to_state"):
        kind = "champion.Champion" if is_dataclass(value) else "base.Model"
        return {"$model": kind, "state": outline(value.to_state(), path, keep)}
    if is_dataclass(value):
        kind = f"{type(value).__module__.removeprefix(f'{PACKAGE}.')}.{type(value).__name__}"
        parts = {
            each.name: outline(getattr(value, each.name), f"{path}.{each.name}", keep)
            for each in fields(value)
        }
        return {"$type": kind, **parts}
    if isinstance(value, dict):
        return {"$dict": {key: outline(part, f"{path}.{key}", keep) for key, part in value.items()}}
    if isinstance(value, list | tuple):
        return [outline(part, f"{path}.{at}", keep) for at, part in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def rebuild(tree: Any, fetch: Callable[[dict[str, Any]], Any] = lambda kept: kept) -> Any:
    match tree:
        case {"$type": kind}:
            values = {name: rebuild(part, fetch) for name, part in tree.items() if name != "$type"}
            return _instance(kind, values)
        case {"$model": kind, "state": state}:
            module, name = kind.split(".")
            return getattr(import_module(f"{PACKAGE}.models.{module}"), name).from_state(
                rebuild(state, fetch)
            )
        case {"$dict": parts}:
            return {key: rebuild(part, fetch) for key, part in parts.items()}
        case {"$sparse": parts}:
            *arrays, shape = rebuild(parts, fetch)
            return sparse.csr_array(tuple(arrays), shape=tuple(shape))
        case {"$array": _} | {"$frame": _}:
            return fetch(tree)
        case list():
            return [rebuild(part, fetch) for part in tree]
    return tree


def _instance(kind: str, values: dict[str, Any]) -> Any:
    module, _, name = kind.rpartition(".")
    found = getattr(import_module(f"{PACKAGE}.{module}"), name, None)
    if isinstance(found, type) and is_dataclass(found):
        with suppress(TypeError):
            return found(**values)
    raise SteamrecError(f"The store holds a {kind} that another version of steamrec wrote.")
