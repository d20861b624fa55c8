"""Between a model's nested arrays and the flat ones that safetensors can hold."""

from typing import Any

import numpy as np
from scipy import sparse

StateDict = dict[str, Any]
"""NumPy arrays, SciPy CSR arrays, and further dictionaries of them. No key may hold a slash."""

CSR_PARTS = ("csr_data", "csr_indices", "csr_indptr", "csr_shape")


def flatten(state: StateDict, prefix: str = "") -> dict[str, np.ndarray]:
    """`{"ease": {"weights": array}}` becomes `{"ease/weights": array}`."""
    arrays: dict[str, np.ndarray] = {}
    for key, value in state.items():
        if sparse.issparse(value):
            matrix = sparse.csr_array(value)
            parts = (matrix.data, matrix.indices, matrix.indptr, matrix.shape)
            arrays |= flatten(dict(zip(CSR_PARTS, parts, strict=True)), f"{prefix}{key}/")
        elif isinstance(value, dict):
            arrays |= flatten(value, f"{prefix}{key}/")
        else:
            arrays[f"{prefix}{key}"] = np.asarray(value, order="C")
    return arrays


def unflatten(arrays: dict[str, np.ndarray]) -> Any:
    """The inverse of `flatten`."""
    if set(arrays) == set(CSR_PARTS):
        data, indices, indptr, shape = (arrays[part] for part in CSR_PARTS)
        return sparse.csr_array((data, indices, indptr), shape=tuple(shape))
    state: StateDict = {}
    groups: dict[str, dict[str, np.ndarray]] = {}
    for path, array in arrays.items():
        key, _, rest = path.partition("/")
        if rest:
            groups.setdefault(key, {})[rest] = array
        else:
            state[key] = array
    return state | {key: unflatten(group) for key, group in groups.items()}
