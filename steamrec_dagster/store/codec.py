"""Saves an asset's value as JSON, Parquet and safetensors, and never as a pickle.

The files name no Python module or class. A value is rebuilt from the type that the reader expects, by
following its annotations. These types are supported, nested in any way: data frames, arrays, sparse
matrices, JSON values, dataclasses, pydantic models, and classes with `to_state` and `from_state`.
"""

import json
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
import safetensors.numpy
from pydantic_core import to_jsonable_python
from scipy import sparse
from upath import UPath

from steamrec_dagster.data import parquet
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files

TREE = "value.json"
ARRAYS = "arrays.safetensors"


class Mismatch(SteamrecError):
    def __init__(self) -> None:
        super().__init__("It was stored by another version of steamrec.")


class Writer:
    """Writes one value into a folder."""

    def __init__(self, folder: UPath) -> None:
        self.folder = folder
        self.checksums: dict[str, str] = {}
        self._frames: dict[str, pd.DataFrame] = {}
        self._arrays: dict[str, np.ndarray] = {}

    def write(self, value: Any) -> None:
        tree = self._encode(value, "value")
        self._write_file(TREE, json.dumps(tree, indent=1).encode())
        if self._arrays:
            contiguous = {key: np.asarray(array, order="C") for key, array in self._arrays.items()}
            self._write_file(ARRAYS, safetensors.numpy.save(contiguous))

    def write_frame(self, frame: pd.DataFrame, path: str) -> str:
        """Returns the name of the frame's file. A frame that was written before is not written again."""
        name = _key_of(frame, self._frames)
        if name is None:
            name = f"{path}.parquet"
            self._frames[name] = frame
            self._write_file(name, parquet.to_parquet(frame))
        return name

    def _write_file(self, name: str, content: bytes) -> None:
        self.checksums[name] = files.write(self.folder / name, content)

    def _encode(self, value: Any, path: str) -> Any:
        """`value` as JSON, with a reference in place of each frame and array."""
        if hasattr(value, "to_state"):
            return self._encode(value.to_state(), path)
        if is_dataclass(value):
            return self._encode({each.name: getattr(value, each.name) for each in fields(value)}, path)
        match value:
            case pd.DataFrame():
                return {"$frame": self.write_frame(value, path)}
            case np.ndarray():
                key = _key_of(value, self._arrays) or path
                self._arrays[key] = value
                return {"$array": key}
            case sparse.csr_array():
                parts = [value.data, value.indices, value.indptr]
                return {"$sparse": self._encode(parts, path), "shape": self._encode(value.shape, path)}
            case dict():
                return {key: self._encode(part, f"{path}.{key}") for key, part in value.items()}
            case list() | tuple():
                return [self._encode(part, f"{path}.{index}") for index, part in enumerate(value)]
            case np.generic():
                return value.item()
        return to_jsonable_python(value)


class Reader:
    """Reads what a `Writer` left in a folder."""

    def __init__(self, folder: UPath, checksums: dict[str, str]) -> None:
        self.folder = folder
        self.checksums = checksums

    def read(self, kind: Any) -> Any:
        """The value as a `kind`. With `Any`, what was a dataclass is a dict."""
        try:
            return self._decode(self.read_tree(), kind)
        except (KeyError, TypeError, ValueError) as error:
            raise Mismatch from error

    def read_tree(self) -> Any:
        """The value's JSON, which holds all but its frames and arrays."""
        return json.loads(self._read_file(TREE))

    def read_frame(self, name: str) -> pd.DataFrame:
        return parquet.from_parquet(self._read_file(name))

    def _read_file(self, name: str) -> bytes:
        return files.read_verified(self.folder / name, self.checksums.get(name))

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return safetensors.numpy.load(self._read_file(ARRAYS))

    def _decode(self, tree: Any, kind: Any) -> Any:
        origin = get_origin(kind) or kind
        arguments = get_args(kind)
        if origin in (Union, UnionType):
            return self._decode_union(tree, arguments)
        if hasattr(kind, "from_state"):
            return kind.from_state(self._decode(tree, get_type_hints(kind.to_state)["return"]))
        if isinstance(kind, type) and is_dataclass(kind):
            return self._decode_dataclass(tree, kind)
        match tree:
            case {"$frame": name} if origin in (pd.DataFrame, Any):
                return self.read_frame(name)
            case {"$array": key} if origin in (np.ndarray, Any):
                return self._arrays[key]
            case {"$sparse": parts, "shape": shape} if origin in (sparse.csr_array, Any):
                return sparse.csr_array(tuple(self._decode(parts, Any)), shape=tuple(shape))
            case _ if origin in (pd.DataFrame, np.ndarray, sparse.csr_array):
                raise Mismatch
            case dict() if origin in (dict, Any):
                key_kind, value_kind = arguments or (Any, Any)
                return {self._decode(key, key_kind): self._decode(tree[key], value_kind) for key in tree}
            case list() if origin in (list, Any):
                return [self._decode(part, arguments[0] if arguments else Any) for part in tree]
        return tree if kind is Any else files.adapter(kind).validate_python(tree)

    def _decode_union(self, tree: Any, kinds: tuple[Any, ...]) -> Any:
        if tree is None and NoneType in kinds:
            return None
        for kind in kinds:
            with suppress(Mismatch, ValueError):
                return self._decode(tree, kind)
        raise Mismatch

    def _decode_dataclass(self, tree: Any, kind: type) -> Any:
        names = {each.name for each in fields(kind)}
        if not isinstance(tree, dict) or tree.keys() != names:
            raise Mismatch
        kinds = get_type_hints(kind)
        return kind(**{name: self._decode(tree[name], kinds[name]) for name in names})


def _key_of(value: object, known: dict[str, Any]) -> str | None:
    return next((key for key, other in known.items() if other is value), None)
