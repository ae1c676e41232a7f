import pytest
from cdep import InputError
from cdep.genes import ids

SYMBOLS = ["TP53", "C1orf112", "HLA-A", "MYC", "KRT5", "NA", "EGFR"]


@pytest.mark.parametrize(
    ("genes", "kind"),
    [
        (SYMBOLS, ids.SYMBOL),
        (["7157", "1", "100287102"], ids.ENTREZ),
        (["ENSG00000141510.3", "ENSG00000136997", "ERCC-1"], ids.ENSEMBL),
        (["1007_s_at", "ILMN_1343291", "A_23_P100001"], ids.PROBE),
        (["7892501", "7892502"], "probe numbers"),
        (["Hs.100043", "Hs.2"], "UniGene ids"),
        ([f"g{number}" for number in range(50)], ids.UNKNOWN),
        ([f"G{number:05}" for number in range(50)], ids.UNKNOWN),
        ([], ids.UNKNOWN),
    ],
)
def test_kinds(genes, kind):
    assert ids.kind_of(genes) == kind


def test_only_recognised_kinds_can_clash():
    spaces = {
        "a": ids.describe_ids(SYMBOLS),
        "b": ids.describe_ids(SYMBOLS[1:], species="human"),
        "c": ids.describe_ids(["g1", "g2"]),
    }
    assert ids.shared_species(spaces) == "Homo sapiens"
    ids.require_one_namespace(spaces)
    with pytest.raises(InputError, match=r"symbols .* in 'a', 'b'.*Entrez ids .* in 'd'"):
        ids.require_one_namespace(spaces | {"d": ids.describe_ids(["1", "2"])})
