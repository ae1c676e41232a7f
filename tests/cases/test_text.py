"""Sample tables as Excel saves them."""

import re

import cdep
import pytest
from gene_tables import SAMPLES, assert_true, logs


def samples(case):
    rows = (f"{name}\t{case if 'case' in name else 'normal'}\t5 µg" for name in SAMPLES)
    return "\r\n".join(["sample\tgroup\tnote", *rows])


@pytest.mark.parametrize(
    ("encoding", "case"), [("utf-16", "tumour"), ("utf-16", "Sjögren"), ("cp1252", "tumour")]
)
def test_what_can_be_decoded_is_read(encoding, case, write, load):
    table = write("a.txt", logs().to_csv(sep="\t").encode(encoding))
    assert_true(load(table, samples=write("s.txt", samples(case).encode(encoding)), case=case))


def test_a_label_that_cannot_be_decoded_names_the_cause(write, load):
    write("s.txt", samples("Sjögren").encode("cp1252"))
    with pytest.raises(cdep.InputError, match="could not be decoded"):
        load(write("a.csv", logs().to_csv()), samples="s.txt", case="Sjögren")


@pytest.mark.parametrize("renamed", [r"\d", "1"])
def test_a_samples_name_that_cannot_be_decoded_names_the_cause(renamed, write, load):
    write("s.txt", re.sub(f"({renamed})\t", "\\1é\t", samples("tumour")).encode("cp1252"))
    table = logs().rename(columns=lambda name: re.sub(f"({renamed})", r"\1é", name))
    with pytest.raises(cdep.InputError, match="could not be decoded"):
        load(write("a.csv", table.to_csv()), samples="s.txt")
