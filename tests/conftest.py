import gzip
import os
from pathlib import Path

import pytest
from cdep.io import Sources
from cdep.ncbi import download
from cdep.sheet.plan import plan_row
from cdep.sheet.rows import make_row
from geo_server import serving
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def require():
    """Skip a test whose data or program is absent; in CI, fail it instead."""

    def check(available, reason):
        if not available:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def data(require):
    require(SHARED_DATA.is_dir(), "the real data (../shared/data) is not here")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """No test touches the user's cache or NCBI; a download test sets its own loopback server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CDEP_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CDEP_OFFLINE", "1")
        yield


@pytest.fixture
def server(monkeypatch, tmp_path):
    with serving() as running:
        for name, value in (running.environment | {"CDEP_CACHE_DIR": tmp_path / "cache"}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(download, "REQUESTS_A_SECOND", 1000)
        yield running


@pytest.fixture
def write(tmp_path):
    def save(name, content):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return save


@pytest.fixture
def load(tmp_path):
    """The study of one sheet row, whose paths are in the test's folder."""

    def load_row(expression, sources=None, **cells):
        cells = {
            "study": "S",
            "expression": expression,
            "case": "tumour",
            "control": "normal",
        } | cells
        row = make_row({column: str(cell) for column, cell in cells.items()}, tmp_path)
        return plan_row(row, sources or Sources()).load()[0]

    return load_row


@pytest.fixture
def sources(server):
    return Sources(backoff=0.001, timeout=5)
