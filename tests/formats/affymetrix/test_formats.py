import struct

import affymetrix_files as files
import numpy as np
import pytest
from cdep import InputError
from cdep.affymetrix import read_cdf, read_cel

CDF_FORMS = {
    **files.CDF_WRITERS,
    "binary 2": lambda design: files.binary_cdf(design, 2),
    "binary 3": lambda design: files.binary_cdf(design, 3),
}
TEXT_CHANGES = {
    "unix lines": lambda text: text.replace(b"\r\n", b"\n"),
    "doubled returns": lambda text: text.replace(b"\r\n", b"\r\r\n"),
    "blank lines": lambda text: text.replace(b"\r\n", b"\r\n\r\n"),
    "trailing tabs": lambda text: text.replace(b"\r\n", b"\t\t\r\n"),
    "byte order mark": lambda text: b"\xef\xbb\xbf" + text,
    "no last line end": lambda text: text.rstrip(),
}


def probes_of(cdf):
    groups = np.split(cdf.y * cdf.chip.columns + cdf.x, np.cumsum(cdf.sizes)[:-1])
    return {name: group.tolist() for name, group in zip(cdf.probe_sets, groups, strict=True)}


@pytest.mark.parametrize("name", ["a.CEL", "a.CEL.gz"])
@pytest.mark.parametrize("form", files.CEL_WRITERS)
def test_cel_formats(tmp_path, scans, form, name):
    cel = read_cel(files.save(tmp_path / name, files.CEL_WRITERS[form]("Toy-1A", scans[0])))
    assert str(cel.chip) == "Toy-1A (48 x 40 cells)"
    np.testing.assert_array_equal(cel.intensities, scans[0])


@pytest.mark.parametrize("name", ["a.CDF", "a.CDF.gz"])
@pytest.mark.parametrize("form", CDF_FORMS)
def test_cdf_formats(tmp_path, design, form, name):
    for layout in (design, files.make_custom_design(design, "Toy1A_Hs_ENTREZG")):
        cdf = read_cdf(files.save(tmp_path / name, CDF_FORMS[form](layout)))
        assert probes_of(cdf) == layout.perfect_matches()


def test_text_files_of_many_pieces(tmp_path):
    design = files.make_design(columns=200, rows=150, sets=900)
    scan = next(files.make_scans(design, 1))
    cel, cdf = files.text_cel("Toy", scan), files.text_cdf(design)
    np.testing.assert_array_equal(read_cel(files.save(tmp_path / "a.gz", cel)).intensities, scan)
    assert probes_of(read_cdf(files.save(tmp_path / "b.gz", cdf))) == design.perfect_matches()
    line = cel[: cel.index(b"199\t149\t")].count(b"\n") + 1
    with pytest.raises(InputError, match=f"line {line}, .*outside the chip"):
        read_cel(files.save(tmp_path / "c", cel.replace(b"199\t149\t", b"200\t149\t")))


@pytest.mark.parametrize("change", TEXT_CHANGES.values(), ids=TEXT_CHANGES)
def test_text_as_other_programs_save_it(tmp_path, design, scans, change):
    cel = read_cel(files.save(tmp_path / "a", change(files.text_cel("Toy", scans[0]))))
    cdf = read_cdf(files.save(tmp_path / "b", change(files.text_cdf(design))))
    np.testing.assert_array_equal(cel.intensities, scans[0])
    assert probes_of(cdf) == design.perfect_matches()


def test_binary_cel_with_columns_before_rows(tmp_path, scans):
    content = bytearray(files.binary_cel("Toy", scans[0]))
    struct.pack_into("<2i", content, 8, 48, 40)
    cel = read_cel(files.save(tmp_path / "a", content))
    np.testing.assert_array_equal(cel.intensities, scans[0])


def test_real_cel_formats_hold_the_same_scan(data):
    text, console = (
        read_cel(data / "affymetrix/Test3" / form / "Test3-1-121502.CEL")
        for form in ("cel_v3", "cel_calvin")
    )
    assert text.chip == console.chip
    np.testing.assert_array_equal(text.intensities.astype(np.float32), console.intensities)


def test_real_full_size_files(data):
    cel = read_cel(data / "affymetrix/HG-Focus-1-121502.CEL")
    assert str(cel.chip) == "HG-Focus (448 x 448 cells)"
    assert cel.intensities.min() > 0
    cdf = read_cdf(data / "affymetrix/Hu6800.CDF.gz")
    assert (len(cdf.probe_sets), len(cdf.x)) == (7129, 140_983)
