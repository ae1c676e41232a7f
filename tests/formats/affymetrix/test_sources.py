import tarfile

import affymetrix_files as files
import pytest
from cdep import InputError
from cdep.affymetrix import cel_files, expression_from, is_cel_source, rma, sample_names

NAMES = ["GSM10_liver.CEL.gz", "gsm11.cel", "x_GSM9.1.Cel.gz", "pool 1.2.CEL.gz", "tumour.CEL"]
SAMPLES = ["GSM10", "GSM11", "GSM9", "pool 1.2", "tumour"]
CLUTTER = {"GSM10.CHP.gz": b"calls", "filelist.txt": b"list", "._tumour.CEL": b"\0\5\26\7"}


@pytest.fixture
def members(cels):
    return {name: path.read_bytes() for name, path in zip(NAMES, cels, strict=True)} | CLUTTER


@pytest.fixture
def expected(cels, cdf):
    return rma(cels, cdf=cdf).set_axis(SAMPLES, axis="columns")


def test_a_folder(tmp_path, members, cdf, expected):
    folder = tmp_path / "raw"
    (folder / "old.CEL").mkdir(parents=True)
    for name, content in members.items():
        files.save(folder / name, content)
    assert is_cel_source(folder)
    assert sample_names(folder) == SAMPLES
    assert cel_files(folder) == sorted(folder / name for name in NAMES)
    assert expression_from(folder, cdf).equals(expected)


@pytest.mark.parametrize("name", ["GSE1_RAW.tar", "raw.tar.gz"])
def test_a_tar(tmp_path, members, cdf, expected, name):
    archive = files.save_tar(tmp_path / name, dict(reversed(members.items())))
    assert is_cel_source(archive)
    assert not is_cel_source(cdf)
    assert sample_names(archive) == SAMPLES
    assert cel_files(archive) == [archive]
    assert expression_from(archive, cdf).equals(expected)
    assert list(rma(archive, cdf=cdf)) == NAMES[::-1]


def test_paths_in_a_tar_are_never_used(tmp_path, members, cdf, expected, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    folders = ["../", f"{tmp_path}/", "a/b/", "./", ""]
    placed = {folder + name: members[name] for folder, name in zip(folders, NAMES, strict=True)}
    archive = files.save_tar(tmp_path / "raw.tar", placed)
    before = set(tmp_path.rglob("*"))
    assert expression_from(archive, cdf).equals(expected)
    assert set(tmp_path.rglob("*")) == before


def test_a_link_in_a_tar_is_not_followed(tmp_path, cels, cdf):
    link = tarfile.TarInfo("GSM1.CEL")
    link.type, link.linkname = tarfile.SYMTYPE, str(cels[0])
    with tarfile.open(tmp_path / "raw.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match=r"GSM1\.CEL: it is a link"):
        expression_from(tmp_path / "raw.tar", cdf)


def test_samples_pick_one_chip_from_a_tar(tmp_path, members, cdf, scans, expected):
    members["GSM12.CEL.gz"] = files.text_cel("Toy-1B", scans[0])
    archive = files.save_tar(tmp_path / "raw.tar", members)
    assert expression_from(archive, cdf, samples=SAMPLES).equals(expected)
    with pytest.raises(InputError, match="different chips"):
        expression_from(archive, cdf)
    with pytest.raises(InputError, match=r"raw\.tar: these samples have no CEL file: 'GSM1'\."):
        expression_from(archive, cdf, samples=["GSM1", "GSM10"])


def test_two_files_for_one_column(tmp_path, members, cels, cdf):
    archive = files.save_tar(tmp_path / "raw.tar", members | {"GSM10_again.CEL": b""})
    with pytest.raises(InputError, match="2 files would all be the array 'GSM10'"):
        expression_from(archive, cdf)
    with pytest.raises(InputError, match=r"2 files would all be the array 'array0\.CEL'"):
        rma([*cels, cels[0]], cdf=cdf)


def test_a_tar_cut_anywhere_is_refused(tmp_path, members):
    path = files.save_tar(tmp_path / "raw.tar", members)
    with tarfile.open(path) as archive:
        starts = [member.offset for member in archive]
    content = path.read_bytes()
    for length in [start + extra for start in starts for extra in (0, 100, 514)]:
        with pytest.raises(InputError, match=r"raw\.tar: .*damaged"):
            sample_names(files.save(path, content[:length]))


def test_nothing_to_read(tmp_path, cdf):
    with pytest.raises(InputError, match="holds no CEL files"):
        expression_from(files.save_tar(tmp_path / "raw.tar", CLUTTER), cdf)
    with pytest.raises(InputError, match="at least one CEL file"):
        rma([], cdf=cdf)
    for absent in ("absent.CEL", "absent.tar"):
        with pytest.raises(InputError, match=f"{absent}: .*[Nn]o such file"):
            rma([tmp_path / absent], cdf=cdf)
