import cdep
import pytest
import sheets
from cdep.sheet.plan import Plan


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CDEP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def rows(tmp_path):
    return sheets.write_studies(tmp_path, sheets.simulated())


@pytest.fixture
def sheet(tmp_path, rows):
    return sheets.write_sheet(tmp_path, rows)


@pytest.fixture
def undisturbed(tmp_path, sheet):
    cdep.run(sheet, tmp_path / "undisturbed", cache=False)
    return sheets.contents(tmp_path / "undisturbed")


@pytest.fixture
def loads(monkeypatch):
    """The names of the studies that were read from their files."""
    names, load = [], Plan.load
    monkeypatch.setattr(Plan, "load", lambda plan: names.append(plan.row.name) or load(plan))
    return names
