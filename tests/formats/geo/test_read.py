"""Each peculiarity of GEO's files, on a small file."""

import gzip

import numpy as np
import pytest
from cdep import InputError, geo
from geo_server import ENTREZ, PROBES, SYMBOLS, family_soft, platform_soft, series_matrix

GROUPS = {"group": "tissue", "case": "tumour", "control": "normal"}
GDS = """^DATABASE = Geo
^DATASET = GDS1
!dataset_platform = GPL1
!dataset_sample_organism = Homo sapiens
^SUBSET = GDS1_1
!subset_description = tumour
!subset_sample_id = GSM1,GSM12
!subset_type = tissue
^SUBSET = GDS1_2
!subset_description = normal
!subset_sample_id = GSM2,GSM3
!subset_type = tissue
^DATASET = GDS1
#GSM1 = Value for GSM1: first; src: kidney
!dataset_table_begin
ID_REF\tIDENTIFIER\tGSM2\tGSM1\tGSM3\tGSM12
a_at\tTP53\t1\t2\t3\tnull
b_at\tMYC\t5\t6\t7\t8
c_at\tAI205180\t1\t1\t1\t1
d_at\t--Control\t1\t1\t1\t1
!dataset_table_end
"""


@pytest.fixture
def read(write):
    return lambda content: geo.read(write("file.txt.gz", content))


def characteristics(*rows):
    return [("characteristics_ch1", row) for row in rows]


@pytest.mark.parametrize("inside", ["\r", "\n", "\r\n!", "\t"])
def test_breaks_inside_quoted_metadata(inside, read):
    series = read(series_matrix(fields=[("title", [f"a{inside}b", 'say "x"', "c", "d"])]))
    assert series.samples["title"].str.replace("!", "").tolist() == ["a b", 'say "x"', "c", "d"]
    assert series.expression.index.tolist() == PROBES


def test_breaks_inside_soft_metadata(read):
    series = read(family_soft().replace("array 1", "array\rone\ncontinued"))
    assert series.samples.at["GSM1", "title"] == "array one continued"
    assert series.expression.shape == (8, 4)


def test_characteristics_split_cell_by_cell(read):
    fields = characteristics(
        ["Gender:F", "age: 7", "gender: M", "Old Control"],
        ["age: 5", "", "drug: a", "female"],
        ["", "time: 10:30; dose: 2", "drug: b; washed", ""],
    )
    samples = read(series_matrix(fields=fields)).samples
    assert samples["Gender"].tolist() == ["F", "", "M", ""]
    assert samples["age"].tolist() == ["5", "7", "", ""]
    assert samples.loc["GSM2", ["time", "dose"]].tolist() == ["10:30", "2"]
    assert samples.loc["GSM3", ["drug", "drug_2"]].tolist() == ["a", "b; washed"]
    assert samples.loc["GSM4", ["characteristics", "characteristics_2"]].tolist() == [
        "Old Control",
        "female",
    ]


def test_characteristics_named_like_geos_own_fields(read):
    fields = characteristics(["status: ill", "organism: human", "type: a", ""])
    samples = read(series_matrix(fields=[*fields, ("status", ["Public"] * 4)])).samples
    assert samples["status"].tolist() == ["ill", "", "", ""]
    assert (set(samples["geo_status"]), set(samples["organism"])) == ({"Public"}, {"Homo sapiens"})


def test_groups_in_title_source_name_or_channel_two(read):
    fields = [
        ("source_name_ch1", ["patient\u2019s", "patient's", "donor", "donor"]),
        ("characteristics_ch2", ["stage: IV", "stage: IV", "stage: I", "stage: I"]),
    ]
    series = read(series_matrix(fields=fields))
    for group, case, control in (
        ("title", "T*", "N*"),
        ("source_name_ch1", "patient's", "donor"),
        ("source name", "patient*", "donor"),
        ("stage", "iv", "i"),
        ("tissue:ch1", ["tumour"], ["normal"]),
    ):
        assert sorted(series.study(group=group, case=case, control=control).case) == [
            "GSM1",
            "GSM2",
        ]


def test_tumor_is_not_non_tumor(read):
    series = read(series_matrix(fields=characteristics(["t: Tumor"] * 2 + ["t: Non-Tumor"] * 2)))
    assert sorted(series.study(group="t", case="tumor", control="non-tumor").case) == [
        "GSM1",
        "GSM2",
    ]


def test_ids_stay_text_and_gaps_have_many_spellings(read):
    ids = [*map(str, range(50_000)), "NA", "007"]
    values = [["", "NA", "null", "NULL"]] + [[1, 2, 3, 4]] * (len(ids) - 1)
    expression = read(series_matrix(ids=ids, values=values)).expression
    assert expression.index.tolist() == ids
    assert expression.isna().sum(axis=1).tolist() == [4] + [0] * (len(ids) - 1)


def test_id_case_unlike_the_platforms(read, write):
    series = read(series_matrix(ids=[probe.upper() for probe in PROBES]))
    study = series.study(**GROUPS, platform=write("gpl.txt", platform_soft()))
    assert study.symbols.to_dict() == dict(zip(ENTREZ, SYMBOLS, strict=True))


def test_bytes_that_are_not_utf8(read):
    series = read(series_matrix().encode().replace(b"T1", b"5 \xb5g"))
    assert series.samples.at["GSM1", "title"] == "5 \ufffdg"


def test_centred_values_stay_as_they_are(read):
    values = np.random.default_rng(0).normal(0, 2, (8, 4)).round(2)
    series = read(series_matrix(values=values))
    assert series.study(**GROUPS).expression.sort_index(axis=1).equals(series.expression)


def test_whole_intensities_are_not_counts_and_infinity_is_a_gap(read):
    values = [[0, 256, 512, 1024]] * 7 + [["-Inf", 1, 2, 3]]
    study = read(series_matrix(values=values)).study(**GROUPS)
    assert (study.scale, np.isnan(study.values).sum()) == ("linear", 1)


@pytest.fixture
def two_colour(read):
    def series(titles, signs):
        fields = [
            ("title", titles),
            ("source_name_ch1", ["x", "pool", "y", "pool"]),
            ("source_name_ch2", ["pool", "x", "pool", "y"]),
        ]
        return read(series_matrix(fields=fields, values=np.outer(np.arange(8) - 3.5, signs)))

    return series


@pytest.mark.parametrize("signs", [[1, -1, 1, -1], [1, 1, 1, 1]])
def test_marked_dye_swaps_end_up_oriented(signs, two_colour):
    study = two_colour(["a", "a dye swap", "b", "b dye-swap"], signs).study(**GROUPS)
    assert (study.values == np.arange(8) - 3.5).all()


def test_unmarked_dye_swaps_are_asked_about(two_colour):
    series = two_colour(list("abcd"), [1, -1, 1, -1])
    with pytest.raises(InputError, match=r"`swapped` column.*source_name=pool"):
        series.study(**GROUPS)
    assert (series.study(**GROUPS, swapped="source_name=pool").values == np.arange(8) - 3.5).all()
    assert series.study(**GROUPS, swapped="none").values.sum(axis=0).tolist() == [0] * 8


def test_family_with_two_platforms(read):
    series = read(family_soft(["GPL1", "GPL2"]).replace("!sample_table", "!Sample_Table"))
    assert series.platforms == ["GPL1", "GPL2"]
    assert series.expression.at["1003_at", "GSM6"] == 6.3
    assert series.annotation("GPL2")["Gene Symbol"].tolist() == SYMBOLS
    with pytest.raises(InputError, match="several platforms"):
        series.study(**GROUPS)
    study = series.study(**GROUPS, platform="GPL2")
    assert study.expression.loc["3852"].to_dict() == {f"GSM{n}": n + 0.3 for n in (5, 6, 7, 8)}


def test_family_samples_join_on_probe_not_position(read):
    first, second = "1000_at\tP\t2.0\n", "1001_at\tP\t2.1\n"
    assert read(family_soft().replace(first + second, second + first)).expression.equals(
        read(family_soft()).expression
    )


def test_data_set(read):
    series = read(GDS)
    assert series.samples.loc["GSM1", ["title", "source_name"]].tolist() == ["first", "kidney"]
    study = series.study(**GROUPS)
    assert (sorted(study.case), study.genes.tolist()) == (["GSM1", "GSM12"], ["MYC", "TP53"])
    obsolete = "".join(line for line in GDS.splitlines(True) if "_table_" not in line)
    assert read(obsolete.replace("^DATASET", "^dataset")).expression.equals(series.expression)


def test_platform_without_a_table(read):
    with pytest.raises(InputError, match="no platform table"):
        read("^PLATFORM = GPL17021\n!Platform_data_row_count = 0\n").annotation()


def test_own_labels_for_a_series(read, write):
    labels = write("labels.csv", "id,state\ngsm1,ill\nN1,ill\nGSM2,well\nGSM4,well\n")
    study = read(series_matrix()).study(samples=labels, group="state", case="ill", control="well")
    assert (sorted(study.case), study.species) == (["GSM1", "GSM3"], "Homo sapiens")


def test_mixed_species_within_a_series(read):
    series = read(series_matrix(fields=[("organism_ch1", ["Homo sapiens", "Mus musculus"] * 2)]))
    with pytest.raises(InputError, match="several species"):
        series.study(**GROUPS)


@pytest.mark.parametrize("text", [series_matrix(), family_soft(), GDS, platform_soft()])
def test_a_cut_file_is_never_read_as_whole(text, write):
    content = text.encode()
    for length in range(len(content) - 1):
        with pytest.raises(InputError):
            geo.read(write("cut.txt", content[:length]))
    with pytest.raises(InputError, match="cut short"):
        geo.read(write("cut.txt", gzip.compress(content)[:-9]))
