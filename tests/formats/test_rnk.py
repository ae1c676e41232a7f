import cdep
import pytest
from cdep.formats.rnk import read_rnk


@pytest.mark.parametrize(
    "text",
    [
        "TP53\t2.5\nMYC\t-1\nEGFR\t0\n",
        "ID\tt\r\nTP53\t2.5\r\nMYC\t-1\r\nEGFR\t0\r\n",
        "# ranked by t\nTP53\t2.5\nMYC\t-1\nEGFR\t0",
        "#gene\tscore\nTP53\t2.5\nMYC\t-1\nEGFR\t0\n",
        '"","x"\n"TP53",2.5\n"MYC",-1\n"EGFR",0\n',
        "\ufeffTP53;2,5\r\nMYC;-1\r\nEGFR;0\r\n",
    ],
)
def test_a_header_is_optional(write, text):
    assert read_rnk(write("a.rnk", text)).to_dict() == {"TP53": 2.5, "MYC": -1, "EGFR": 0}


def test_a_first_gene_with_an_infinite_value_is_no_header(write):
    assert read_rnk(write("a.rnk", "TP53\tInf\nMYC\t1\nEGFR\t0\n"))["TP53"] == float("inf")


def test_a_wider_table_is_refused(write):
    with pytest.raises(cdep.InputError, match="3 column"):
        read_rnk(write("a.rnk", "gene\tt\tp\nTP53\t2.5\t0.01\nMYC\t1\t0.3\n"))
