"""Damaged files end in an InputError or in finite values: never a panic, hang or huge array."""

import gzip
import struct
import tracemalloc
from contextlib import suppress

import affymetrix_files as files
import numpy as np
import pytest
from cdep import InputError
from cdep.affymetrix import read_cdf, read_cel, rma
from hypothesis import given, settings
from hypothesis import strategies as st

DESIGN = files.make_design(columns=20, rows=16, sizes=(5, 8), sets=20)
SCAN = next(files.make_scans(DESIGN, 1))
CELS = {f"{form}.CEL": write(DESIGN.name, SCAN) for form, write in files.CEL_WRITERS.items()}
CDFS = {f"{form}.CDF": write(DESIGN) for form, write in files.CDF_WRITERS.items()}
PLAIN = CELS | CDFS
FILES = PLAIN | {f"{name}.gz": gzip.compress(PLAIN[name], mtime=0) for name in PLAIN}

EXTREMES = [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", bytes(4), b"9" * 12]
PATCHES = st.binary(max_size=4) | st.sampled_from([*EXTREMES, b"\n", b"\t", b"[", b"-", b"e300"])
# Headers are where a wrong byte does the most harm.
EDITS = st.tuples(st.integers(0, 1600) | st.integers(0, 30_000), PATCHES, st.booleans())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    files.save(folder / "good.CEL", CELS["binary.CEL"])
    files.save(folder / "Toy-1A.CDF", CDFS["binary.CDF"])
    return folder


def run_with(folder, name, content):
    path = folder / name
    path.write_bytes(content)
    if ".CDF" in name:
        return rma([folder / "good.CEL"], cdf=path, threads=1)
    return rma([path], cdf=folder / "Toy-1A.CDF", threads=1)


@pytest.fixture
def small_allocations():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_is_refused(folder, name):
    assert len(run_with(folder, name, FILES[name])) == 20
    # What follows these in a text file holds no data.
    last = {"text.CEL": b"2\t0", "text.CDF": b"\tT"}.get(name, b"")
    needed = FILES[name].rindex(last) + len(last)
    lengths = np.random.default_rng(0).integers(needed - 100, size=100)
    for length in [*range(40), *lengths, needed - 1]:
        with pytest.raises(InputError, match=name):
            run_with(folder, name, FILES[name][:length])


@pytest.mark.parametrize("name", [*PLAIN, "text.CEL.gz", "binary.CDF.gz", "raw.tar"])
@settings(max_examples=120)
@given(edits=st.lists(EDITS, min_size=1, max_size=4))
def test_corruption_is_refused_or_harmless(folder, name, edits):
    members = {"a.CEL": CELS["binary.CEL"], "b.CEL.gz": CELS["text.CEL"]}
    content = bytearray(FILES.get(name) or files.save_tar(folder / name, members).read_bytes())
    for place, patch, inserts in edits:
        start = place % len(content)
        content[start : start + (0 if inserts else len(patch) or 1)] = patch
    with suppress(InputError):
        assert np.isfinite(run_with(folder, name, content)).all(axis=None)


@pytest.mark.usefixtures("small_allocations")
@pytest.mark.parametrize("side", [-1, 0, 3000, 60_000, 2**31 - 1])
def test_an_absurd_size_is_refused(tmp_path, side):
    sizes = f"Cols={side}\r\nRows={side}".encode()
    binary = bytearray(CELS["binary.CEL"])
    struct.pack_into("<2iI", binary, 8, side, side, side * side % 2**32)
    console = CELS["command_console.CEL"]
    for real in (20, 16):
        console = console.replace(struct.pack(">2i", 16, real), struct.pack(">2i", 16, side))
    for content in (CELS["text.CEL"].replace(b"Cols=20\r\nRows=16", sizes), binary, console):
        with pytest.raises(InputError, match=r"a\.CEL: "):
            read_cel(files.save(tmp_path / "a.CEL", content))


@pytest.mark.usefixtures("small_allocations")
@pytest.mark.parametrize("offset", [12, 16, 20, 24 + 68 * 20 + 7, 24 + 68 * 20 + 24])
def test_an_absurd_count_in_a_binary_cdf_is_refused(tmp_path, offset):
    content = bytearray(CDFS["binary.CDF"])
    struct.pack_into("<i", content, offset, 2**31 - 1)
    with pytest.raises(InputError, match="cut short or damaged"):
        read_cdf(files.save(tmp_path / "a.CDF", content))


@pytest.mark.usefixtures("small_allocations")
@pytest.mark.parametrize("name", CELS)
def test_an_endless_gzip_is_refused(tmp_path, name):
    path = tmp_path / "a.CEL.gz"
    path.write_bytes(gzip.compress(CELS[name]) + gzip.compress(bytes(1 << 20)) * 1000)
    with pytest.raises(InputError, match="too many for a file of its kind"):
        read_cel(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.CEL", b"", "empty"),
        ("a.CEL", b"<html>Not found</html>", "not a CEL file"),
        ("a.CEL", files.command_console_cel("Axiom", SCAN, "multi-intensity"), "one-channel"),
        ("a.CEL", CELS["text.CEL"].replace(b"  1\t  0\t", b"  0\t  0\t"), "line 26, .*repeats"),
        ("a.CEL", CELS["text.CEL"].replace(b".", b",").replace(b",1sq", b".1sq"), "line 25, "),
        ("a.CDF", CELS["text.CEL"], "not a text or binary CDF"),
        ("a.CDF", b"#%chip_type=HuGene-2_0-st\n", "PGF"),
        ("a.CDF", CDFS["text.CDF"].replace(b"1001_at", b"1000_at"), "more than once: '1000_at'"),
        ("a.CDF", CDFS["text.CDF"].replace(b"Cell3=", b"", 1), "fewer cells"),
        ("a.CDF", CDFS["text.CDF"].replace(b"PBASE", b"BASE"), "line 29, .*PBASE is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_messages_name_the_fault(folder, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        run_with(folder, name, content)
