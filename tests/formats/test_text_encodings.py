import gzip

import pytest
from cdep import InputError, geo
from cdep.formats.files import head, read_text_bytes
from geo_server import series_matrix

# Longer than the first chunk, which ends inside a character.
TEXT = "gene\tµ\r\n" + "\U0001d6fc\t1.5\r\n" * 20_000


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_with_a_byte_order_mark_becomes_utf8(tmp_path, encoding, pack):
    path = tmp_path / "table.txt"
    path.write_bytes(pack(f"\ufeff{TEXT}".encode(encoding)))
    assert read_text_bytes(path) == TEXT.encode()
    assert head(path).startswith("gene\tµ".encode())


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_bytes_that_are_not_utf8_pass_unchanged(tmp_path, mark):
    path = tmp_path / "table.txt"
    path.write_bytes(mark + b"gene\t\xb5\n")
    assert read_text_bytes(path) == b"gene\t\xb5\n"


def test_a_series_matrix_saved_as_utf16(tmp_path):
    for encoding in ("utf-8", "utf-16"):
        (tmp_path / encoding).write_bytes(series_matrix().encode(encoding))
    assert geo.read(tmp_path / "utf-16").samples.equals(geo.read(tmp_path / "utf-8").samples)


def test_a_binary_file_is_not_taken_for_wide_text(tmp_path):
    path = tmp_path / "a.CEL"
    path.write_bytes(b"\x40\0\0\0\x04\0\0\0Cols=712\nRows=712\n")
    with pytest.raises(InputError, match="not text"):
        read_text_bytes(path)
