"""A cache key is equal for two runs only if their data, settings and code are."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from steamrec_dagster.settings import Settings


@cache
def code_version() -> str:
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"{version('steamrec-dagster')}+{digest[:10]}"


def made_with(settings: Settings) -> dict[str, Any]:
    return settings.pipeline_config | {"code": code_version()}


def cache_key(fingerprint: str, settings: Settings) -> str:
    parts = [fingerprint, made_with(settings), settings.max_memory_gb]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
