import gzip

import cdep
import pytest
from cdep.enrichment import read_gmt

PLAIN = "first\tabout it\tA\tB\tC\nsecond set\t\tC\tD\n"


def read(tmp_path, content, name="sets.gmt"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_gmt(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\t\t\n\t\t\t\n").rstrip(),
        PLAIN.replace("\t", " \t "),
        "My sets\n# made\tby\tme\n" + PLAIN + "empty\tset\n",
        PLAIN.replace("second set", '"second set"').replace("B", '"B"'),
        PLAIN.replace("about it", '"about it'),
        PLAIN.replace("B", "B,1.0\tB"),
        PLAIN + PLAIN,
        PLAIN.replace("about", "à").encode("latin-1"),
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content).genes == {"first": ("A", "B", "C"), "second set": ("C", "D")}


def test_two_sets_of_one_name_are_both_kept(tmp_path):
    assert read(tmp_path, "a\t\tA\na\t\tB\n").genes == {"a": ("A",), "a (line 2)": ("B",)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (PLAIN.replace("\t", ","), "separated by tabs"),
        (PLAIN.encode("utf-16")[:-1], "not text"),
        ("<!DOCTYPE html>", "web page"),
        (PLAIN + "\tx\tA\n", "line 3 has genes but no name"),
        ("a\tb\tA,B,C,D,E,F\n", "line 1 has all its genes in one cell"),
    ],
)
def test_other_files_are_refused(tmp_path, content, cause):
    with pytest.raises(cdep.InputError, match=rf"sets\.gmt: .*{cause}"):
        read(tmp_path, content)


def test_a_gmx_file_and_a_missing_file_are_refused(tmp_path):
    with pytest.raises(cdep.InputError, match="a column a set"):
        read(tmp_path, PLAIN, "sets.gmx")
    with pytest.raises(cdep.InputError, match="no such file"):
        read_gmt(tmp_path / "absent.gmt")
