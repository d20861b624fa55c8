import pytest

from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.sources import schemas
from steamrec_dagster.sources.catalog import read_catalog
from steamrec_dagster.sources.options import ReadOptions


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

    def read(source, catalog=None, **options):
        raw = read_events(str(source), catalog and str(catalog), ReadOptions(**options))
        schemas.RAW_EVENTS.validate(raw.rows)
        schemas.QUARANTINED_EVENTS.validate(raw.rejected)
        assert len(schemas.CLEAN_EVENTS.validate(clean_rows(raw))) + len(raw.rejected) == raw.records
        return raw

    return read


@pytest.fixture(scope="session")
def events():
    def events(raw):
        return list(clean_rows(raw).drop(columns=["app_id", "liked"]).itertuples(index=False, name=None))

    return events


@pytest.fixture(scope="session")
def catalog():
    def catalog(source, named=None, **options):
        games = read_catalog(source and str(source), named and str(named), ReadOptions(**options))
        return schemas.GAME_CATALOG.validate(games)

    return catalog
