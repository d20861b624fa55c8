"""A version's model: read from its weights, or else fitted again from its own tables."""

import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from pydantic import ValidationError
from upath import UPath

from steamrec_dagster.models.state import IncompatibleState, ModelState
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.store import files, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.versions import INTERACTIONS, WEIGHTS, StoredModel, Version

if TYPE_CHECKING:
    from steamrec_dagster.models.champion import Champion

REFITTED = "refitted"
"""The folder, within a version's, that caches its refitted model."""


@dataclass(frozen=True)
class _Refitted:
    model: StoredModel
    checksum: str
    fitted_to: str
    """The checksum of the interactions."""


def without_arrays(state: ModelState) -> StoredModel:
    return StoredModel(
        family=state.family,
        schema_version=state.schema_version,
        parameters=state.parameters,
        feature_names=state.feature_names,
        metadata=state.metadata,
    )


def to_safetensors(state: ModelState) -> bytes:
    return safetensors.numpy.save({key: np.asarray(array, order="C") for key, array in state.arrays.items()})


def read_state(store: Store, version: Version) -> ModelState | None:
    """The model as it was published, or None if the version has no weights. Nothing is fitted."""
    if WEIGHTS not in version.checksums:
        return None
    return _with_arrays(version.model, versions.read_file(store, version, WEIGHTS))


def read_champion(store: Store, version: Version) -> "Champion":
    from steamrec_dagster.models.champion import Champion  # Imports PyTorch.

    if state := read_state(store, version):
        with suppress(IncompatibleState):
            return Champion.from_state(state)

    cache = versions.folder_of(store, version) / REFITTED
    for folder in files.children(cache):
        with suppress(IncompatibleState, Damaged):
            return Champion.from_state(_read_refitted(folder, version))

    interactions = versions.read_interactions(store, version)
    games = versions.read_games(store, version)
    settings = _usable_settings(version.settings)
    champion = Champion.refit(version.family, version.parameters, interactions, games, settings, version.why)
    with suppress(OSError):  # A reader may have no right to write.
        files.remove(cache)
        # Readers hold no lock, so each writes a folder of its own.
        _write_refitted(cache / uuid.uuid4().hex, version, champion.to_state())
    return champion


def _with_arrays(model: StoredModel, content: bytes) -> ModelState:
    return ModelState(**asdict(model), arrays=safetensors.numpy.load(content))


def _write_refitted(folder: UPath, version: Version, state: ModelState) -> None:
    checksum = files.write(folder / WEIGHTS, to_safetensors(state))
    record = _Refitted(without_arrays(state), checksum, version.checksums[INTERACTIONS])
    files.write_record(folder / "model.json", record)


def _read_refitted(folder: UPath, version: Version) -> ModelState:
    record = files.read_record(folder / "model.json", _Refitted)
    if record is None or record.fitted_to != version.checksums.get(INTERACTIONS):
        raise IncompatibleState("The cached model is incomplete, or was fitted to other interactions.")
    return _with_arrays(record.model, files.read_verified(folder / WEIGHTS, record.checksum))


def _usable_settings(stored: dict[str, Any]) -> PipelineConfig:
    """A version's settings, with today's defaults in place of those that are no longer valid."""
    try:
        return PipelineConfig.model_validate(stored)
    except ValidationError as error:
        invalid = {problem["loc"][0] for problem in error.errors()}
        return PipelineConfig.model_validate({name: stored[name] for name in stored.keys() - invalid})
