import pytest

from steamrec_dagster.sources import schemas
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.quarantine import clean_rows
from steamrec_dagster.sources.reader import read_events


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
        assert len(schemas.CLEAN_EVENTS.validate(clean_rows(raw))) + len(raw.rejected) == len(raw.rows)
        return raw

    return read


@pytest.fixture(scope="session")
def events():
    def events(raw):
        return list(clean_rows(raw).drop(columns=["app_id", "liked"]).itertuples(index=False, name=None))

    return events
