import affymetrix_files as files
import pytest


@pytest.fixture(scope="session")
def design():
    """Not square, so that a mix-up of rows and columns shows."""
    return files.make_design()


@pytest.fixture(scope="session")
def scans(design):
    """Whole numbers, which every format holds exactly."""
    return list(files.make_scans(design, 5, decimals=0))


@pytest.fixture
def cdf(tmp_path, design):
    return files.save(tmp_path / "layout.CDF", files.text_cdf(design))


@pytest.fixture
def cels(tmp_path, design, scans):
    return [
        files.save(tmp_path / f"array{number}.CEL", files.binary_cel(design.name, scan))
        for number, scan in enumerate(scans)
    ]
