import doctest
import importlib
import pkgutil
import subprocess
import sys

import cdep
import pytest

MODULES = [
    m.name for m in pkgutil.walk_packages(cdep.__path__, "cdep.") if "__main__" not in m.name
]
HEAVY = {"arviz", "distributed", "matplotlib", "plotly", "pymc", "requests", "scipy"}


def test_every_public_name_resolves():
    assert all(getattr(cdep, name) is not None for name in cdep.__all__)
    with pytest.raises(AttributeError):
        _ = cdep.nothing


@pytest.mark.parametrize(
    "code", ["import cdep", "import cdep.cli", "import cdep; cdep.Study, cdep.meta"]
)
def test_importing_loads_nothing_heavy(code):
    listed = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not HEAVY & set(listed.split())


def test_the_docstrings_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(outcome.attempted for outcome in outcomes) > 30
    assert sum(outcome.failed for outcome in outcomes) == 0


@pytest.mark.parametrize("wrong", [5, None, [1, 2]])
def test_an_argument_of_the_wrong_type_gets_a_plain_message(wrong):
    for call in (cdep.load_results, cdep.geo.read, cdep.run, cdep.read_studies, cdep.meta.cdep):
        with pytest.raises(cdep.InputError):
            call(wrong)
