from dataclasses import replace

import affymetrix_files as files
import numpy as np
import pytest
from cdep import InputError
from cdep.affymetrix import rma


@pytest.mark.parametrize("other", ["Toy-1B", "Toy-1A_2"])
def test_mixed_chips_are_listed(cels, cdf, scans, other):
    files.save(cels[4], files.command_console_cel(other, scans[4]))
    with pytest.raises(InputError, match=rf"different chips: Toy-1A .*; {other} .*'array4\.CEL'"):
        rma(cels, cdf=cdf)


def test_an_unnamed_chip_is_known_by_its_size(cels, cdf, scans):
    expected = rma(cels, cdf=cdf)
    files.save(cels[0], files.text_cel("", scans[0]))
    assert rma(cels, cdf=cdf).equals(expected)
    files.save(cels[0], files.text_cel("", scans[0][1:]))
    with pytest.raises(InputError, match=r"unnamed chip \(48 x 39 cells\)"):
        rma(cels, cdf=cdf)


@pytest.mark.parametrize(
    ("file", "other", "reason"),
    [
        ("a.CDF", {"columns": 50}, r"describes Toy-1A \(50 x 40"),
        ("a.CDF", {"columns": 40, "rows": 48}, "outside the chip"),
        ("a.CDF", {"name": "Toy-1B"}, "another chip, 'Toy-1B'"),
        ("Toy1B_Hs_ENTREZG.cdf.gz", {"name": ""}, "another chip"),
        ("a.CDF", {"name": "Plaything", "seed": 1}, "no more alike"),
    ],
)
def test_the_cdf_of_another_chip_is_refused(tmp_path, cels, file, other, reason):
    cdf = files.save(tmp_path / file, files.text_cdf(files.make_design(**other)))
    with pytest.raises(InputError, match=rf"{file}: .*are Toy-1A .*{reason}.*Toy-1A\.CDF"):
        rma(cels, cdf=cdf)


@pytest.mark.parametrize("form", files.CDF_WRITERS)
@pytest.mark.parametrize("name", ["TOY1A_Hs_ENTREZG", "Ty1_Hs_ENSG", "GPL1"])
def test_the_right_cdf_is_taken_under_any_name(tmp_path, cels, cdf, design, name, form):
    content = files.CDF_WRITERS[form](replace(design, name=name))
    assert rma(cels, cdf=files.save(tmp_path / f"{name}.cdf", content)).equals(rma(cels, cdf=cdf))


def test_a_renamed_cdf_of_real_arrays_is_judged_by_its_probes(data, tmp_path):
    folder = data / "affymetrix" / "Test3"
    right = files.save(tmp_path / "right.cdf", (folder / "cdf_xda/Test3.CDF").read_bytes())
    other = files.make_design(columns=126, rows=126, sets=345)
    wrong = files.save(tmp_path / "wrong.cdf", files.binary_cdf(other))
    for form in ("cel_v3", "cel_v4"):
        assert len(rma(folder / form, cdf=right)) == 345
        with pytest.raises(InputError, match="does not match"):
            rma(folder / form, cdf=wrong)


@pytest.mark.parametrize(
    ("chip", "advice"),
    [
        ("HG-U133_Plus_2", r"Supply HG-U133_Plus_2\.CDF"),
        ("HuGeneFL", r"Supply HuGeneFL\.CDF"),
        ("HuGene-2_0-st", "no CDF for this chip family"),
        ("MoEx-1_0-st-v1", "no CDF for this chip family"),
        ("HTA-2_0", "no CDF for this chip family"),
        ("Clariom_S_Human", "no CDF for this chip family"),
    ],
)
def test_a_missing_or_wrong_cdf_gets_advice(tmp_path, cdf, chip, advice):
    cel = files.save(tmp_path / "a.CEL", files.command_console_cel(chip, np.ones((9, 9))))
    for given in (None, cdf):
        with pytest.raises(InputError, match=f"{chip} .*{advice}"):
            rma([cel], cdf=given)
