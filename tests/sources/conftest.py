import subprocess
import uuid

import pytest

from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.schemas import INTERACTIONS
from steamrec_dagster.sources import schemas
from steamrec_dagster.sources.catalog import read_catalog
from steamrec_dagster.sources.options import ReadOptions
from tests.servers import postgresql


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read():
    """Reads a source, and holds whatever comes of it to the schemas."""

    def read(source, catalog=None, remembered=None, cache=None, **options):
        raw = read_events(str(source), catalog and str(catalog), ReadOptions(**options), remembered, cache)
        schemas.RAW_EVENTS.validate(raw.rows)
        schemas.QUARANTINED_EVENTS.validate(raw.rejected)
        assert len(schemas.CLEAN_EVENTS.validate(clean_rows(raw))) + len(raw.rejected) == raw.records
        return raw

    return read


@pytest.fixture(scope="session")
def events():
    def events(raw):
        return list(
            clean_rows(raw)[["user_id", "game", "action", "value"]].itertuples(index=False, name=None)
        )

    return events


@pytest.fixture(scope="session")
def catalog():
    def catalog(source, named=None, **options):
        games = read_catalog(source and str(source), named and str(named), ReadOptions(**options))
        return schemas.GAME_CATALOG.validate(games)

    return catalog


@pytest.fixture(scope="session")
def pairs():
    """One column of the interactions, by user and title."""

    def pairs(raw, column="hours"):
        table = INTERACTIONS.validate(add_stars(to_interactions(clean_rows(raw))))
        values = table[column].astype(object).where(table[column].notna(), None)
        return dict(zip(zip(table["user_id"], table["game"], strict=True), values, strict=True))

    return pairs


@pytest.fixture(scope="session")
def postgres_server():
    with postgresql() as server:
        yield server


@pytest.fixture
def warehouse(postgres_server):
    """The URL of an empty PostgreSQL database."""
    programs, port = postgres_server
    name = f"test_{uuid.uuid4().hex}"
    subprocess.run(
        [programs / "createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "postgres", name], check=True
    )
    return f"postgresql://postgres@127.0.0.1:{port}/{name}"
