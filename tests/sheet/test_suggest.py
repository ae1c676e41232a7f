from pathlib import Path

import pandas as pd
import pytest
from cdep import geo
from cdep.sheet.groups import choose_samples
from cdep.sheet.rows import make_row
from cdep.sheet.suggest import suggest
from hypothesis import given, settings
from hypothesis import strategies as st


def table(fields, *kinds, each=4):
    """`each` samples of each kind. A kind gives a value for each field; # is a serial number."""
    rows = [
        [value.replace("#", str(number)) for value in kind.split(" ~ ")]
        for kind in kinds
        for number in range(1, each + 1)
    ]
    return pd.DataFrame(rows, [f"GSM{n}" for n in range(len(rows))], fields.split(" ~ "))


def kinds_chosen(samples, question, each=4):
    """The places, among the table's kinds, of the cases and of the controls."""
    found = checked(samples, question)
    groups = [samples.index.get_indexer(group) // each for group in (found.case, found.control)]
    assert all(len(group) == each * len(set(group)) for group in groups)
    return [sorted(set(group)) for group in groups]


def checked(samples, question):
    """The suggestion, after a sheet's own matching has selected the same samples by its row."""
    if found := suggest(samples, question):
        chosen = choose_samples(samples, make_row({"expression": "GSE1"} | found.row, Path()))
        assert (chosen.having("case"), chosen.having("control")) == (found.case, found.control)
    return found


# A question, a field, the cases' value, the controls', and those to leave out.
CLEAR = """
kidney transplant rejection | status | acute rejection | no rejection
kidney transplant rejection | diagnosis | TCMR | non-rejecting
hepatocellular carcinoma | tissue | Liver Tumour | Liver Non-Tumour
hepatocellular carcinoma | title | HCC#_T | HCC#_NT
renal cell carcinoma | title | K#T | K#N
lung cancer | source_name | Smoker diagnosed with cancer | Smoker NOT diagnosed with cancer
lung adenocarcinoma | histology | ADC | nomarl | SCC | LCC
colorectal cancer | tissue | primary tumor | normal mucosa | liver metastasis | polyp
uterine fibroid | tissue | leiomyoma | myometrium
rheumatoid arthritis | title | RA_# | HC_# | OA_#
rheumatoid arthritis | disease state | rhuematoid arthritis | healthy | osteoarthritis
Crohn's disease | diagnosis | CD | Not IBD | UC
Crohn's disease vs ulcerative colitis | diagnosis | CD | UC | healthy
psoriasis | tissue | involved skin of cases | normal skin of controls | uninvolved skin of cases
tuberculosis | illness | active TB | healthy | latent TB infection
severe asthma | group | severe asthma | healthy | mild asthma
asthma | asthma | TRUE | FALSE
HIV infection | status | HIV+ | HIV-
influenza | treatment | influenza infected | mock infected
systemic lupus erythematosus | title | SLE_# | HD_#
Huntington's disease | title | HD# | N#
Huntington's disease | genotype | mutant | wild-type
cystic fibrosis | title | CF # | NCF #
Alzheimer's disease | disease state | incipient | control
Gaucher disease | title | GD_# | Ctrl_#
polycystic ovary syndrome | title | PCOS case # | PCOS control #
normal tension glaucoma | status | normal tension glaucoma | control
dermatomyositis | source_name | muscle | normal muscle
sepsis | grp | patient | control
smoking | smoker | current smoker | never smoker | former smoker
 | status | acute rejection | no rejection
 | tissue | tumor- | normal-
 | treatment | LPS | untreated
 | genotype | knockout | wild type
"""
UNCLEAR = """
rheumatoid arthritis | disease state | rheumatoid arthritis | osteoarthritis
rheumatoid arthritis | disease state | osteoarthritis | healthy
breast cancer | treatment | tamoxifen | vehicle
breast cancer | genotype | mutant | wild type
breast cancer | title | C# | P#
prostate cancer | tissue | tumor | normal kidney
asthma | title | #d | #h
asthma | title | A# B | B#
 | sex | male | female
 | batch | first | second
"""


@pytest.mark.parametrize("line", CLEAR.strip("\n").splitlines())
def test_cases_and_controls_are_found_in_either_order(line):
    question, field, *kinds = map(str.strip, line.split("|"))
    last = len(kinds) - 1
    assert kinds_chosen(table(field, *kinds), question) == [[0], [1]]
    assert kinds_chosen(table(field, *kinds[::-1]), question) == [[last], [last - 1]]


@pytest.mark.parametrize("line", UNCLEAR.strip("\n").splitlines())
def test_nothing_is_suggested_where_the_fields_do_not_answer(line):
    question, field, *kinds = map(str.strip, line.split("|"))
    assert suggest(table(field, *kinds), question) is None


def test_fields_that_contradict_each_other_give_nothing():
    assert suggest(table("title ~ status", "tumor # ~ normal", "normal # ~ tumor")) is None


def test_arrays_with_swapped_dyes_give_nothing():
    kinds = ["mutant ~ cells ~ vector", "mutant ~ vector ~ cells", "wild type ~ cells ~ vector"]
    assert suggest(table("title ~ source_name ~ source_name_ch2", *kinds)) is None
    assert suggest(table("title ~ source_name ~ source_name_ch2", *kinds[::2])) is not None


def test_an_experiment_on_a_cell_line_is_no_comparison_of_patients():
    samples = table("group ~ cell line", "mutant ~ HeLa", "control ~ HeLa")
    assert suggest(samples, "Huntington's disease") is None


@pytest.mark.parametrize("nothing", [pd.DataFrame(), table("status", "RA", "healthy", each=1)])
def test_too_few_samples_give_nothing(nothing):
    assert suggest(nothing) is None


@pytest.mark.parametrize(("tissue", "expected"), [("synovium", [[0], [1]]), ("blood", [[2], [3]])])
def test_the_question_chooses_among_tissues(tissue, expected):
    kinds = [f"{one} ~ {part}" for part in ("synovial tissue", "PBMC") for one in ("RA", "healthy")]
    samples, question = table("disease ~ tissue", *kinds), f"rheumatoid arthritis {tissue}"
    assert kinds_chosen(samples, question) == expected
    assert suggest(samples, question).row["where"].startswith("tissue")


def test_the_reason_says_when_the_tissue_is_another():
    samples = table("disease ~ tissue", "RA ~ blood", "healthy ~ blood")
    assert "blood, and not synovium" in suggest(samples, "rheumatoid arthritis synovium").reason


def test_treated_arms_are_left_out():
    kinds = [f"{one} ~ {arm}" for arm in ("none", "TNF") for one in ("RA", "healthy")]
    assert kinds_chosen(table("disease ~ treatment", *kinds), "arthritis") == [[0], [1]]


def test_a_patients_history_is_no_arm():
    samples = table("disease ~ lithium treatment", "bipolar ~ yes", "bipolar ~ no", "control ~ NA")
    assert kinds_chosen(samples, "bipolar disorder") == [[0, 1], [2]]


def test_pairs_are_noticed_and_a_sample_without_a_partner_is_left_out():
    samples = table("tissue ~ patient", "tumor ~ P#", "adjacent ~ P#", each=6).iloc[:-1]
    found = checked(samples, "gastric cancer")
    assert (found.row["block"], len(found.case), len(found.control)) == ("patient", 5, 5)


def test_people_who_are_numbered_alike_are_not_pairs():
    for control in ("healthy", "N"):
        assert "block" not in suggest(table("status ~ subject", "SLE ~ #", f"{control} ~ #")).row


@settings(max_examples=60)
@given(st.lists(st.text(" |*;&=<>![]?.'aA1\u00df", max_size=4), min_size=12, max_size=12))
def test_the_row_selects_exactly_its_samples_whatever_the_values_hold(endings):
    starts = ["tumor"] * 5 + ["normal"] * 5 + ["adenoma"] * 2
    titles = [f"{start} {ending}".strip() for start, ending in zip(starts, endings, strict=True)]
    samples = pd.DataFrame({"title": titles}, [f"GSM{n}" for n in range(12)])
    found = checked(samples, "cancer")
    assert (found.case, found.control) == (list(samples.index[:5]), list(samples.index[5:10]))


def test_a_series_suggests_a_row_that_it_can_analyse(write):
    names = [f"GSM{n}" for n in range(6)]
    states = ["state: no rejection"] * 3 + ["state: rejection"] * 3
    lines = [
        ["!Series_geo_accession", "GSE1"],
        ["!Sample_geo_accession", *names],
        ["!Sample_characteristics_ch1", *states],
        ["!series_matrix_table_begin"],
        ["ID_REF", *names],
        *([f"G{g}", *(f"{5 + g / 7 + (g * n % 5) / 9:.2f}" for n in range(6))] for g in range(40)),
        ["!series_matrix_table_end"],
    ]
    series = geo.read(write("GSE1_series_matrix.txt", "\n".join(map("\t".join, lines)) + "\n"))
    found = series.suggest()
    study = series.study(**found.row)
    assert (sorted(study.case), sorted(study.control)) == (names[3:], names[:3])
