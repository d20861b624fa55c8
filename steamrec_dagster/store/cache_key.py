"""A cache key is equal for two runs only if their data, settings and code are."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from steamrec_dagster.plugins import plugin_files
from steamrec_dagster.settings import Settings


def code_version() -> str:
    """The release, and a hash of the package's code and its plug-ins'."""
    return _code_version(tuple(plugin_files()))


@cache
def _code_version(plugins: tuple[Path, ...]) -> str:
    sources = [*sorted(Path(__file__).parent.parent.rglob("*.py")), *plugins]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"{version('steamrec-dagster')}+{digest[:10]}"


def made_with(settings: Settings) -> dict[str, Any]:
    return settings.pipeline_config | {"code": code_version()}


def cache_key(fingerprint: str, settings: Settings) -> str:
    parts = [fingerprint, made_with(settings), settings.max_memory_gb]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
