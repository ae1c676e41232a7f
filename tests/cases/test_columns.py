"""Columns that are not samples are never taken as samples."""

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.cli.inspect import inspect
from cdep.sheet.matrices import own_samples
from click.testing import CliRunner
from gene_tables import CASES, CONTROLS, ENTREZ, SAMPLES, assert_true, logs

RNG = np.random.default_rng(1)
LINEAR = np.exp2(logs()).round(1)
COUNTS = LINEAR.round().astype(int)
WHOLE = RNG.integers(300, 9000, 200)


def p_values(_):
    return (RNG.random(200) ** 4).round(4)


def flags(_):
    return RNG.choice([0, -50, -100], 200)


def each(table, name="{}", **details):
    """Every sample's column, followed by those that qualify it."""
    columns = []
    for sample, values in table.items():
        columns.append(values.rename(name.format(sample)))
        for label, make in details.items():
            columns.append(pd.Series(make(values), table.index, name=label.format(sample)))
    return pd.concat(columns, axis=1)


def before(table, **columns):
    return pd.concat([pd.DataFrame(columns, table.index), table], axis=1)


BOUNDS = {"{}_conf_lo": lambda v: 0.8 * v, "{}_conf_hi": lambda v: 1.2 * v}
FORMS = {
    "GenomeStudio": each(LINEAR, "{}.AVG_Signal", **{"{}.Detection Pval": p_values}),
    "GenomeStudio in full": each(
        LINEAR,
        "{}.AVG_Signal",
        **{"{}.BEAD_STDERR": lambda v: v / 9, "{}.Avg_NBEADS": lambda v: WHOLE // 200},
    ),
    "repeated detection": each(LINEAR, **{"Detection Pval": p_values}),
    "detection as R renames it": each(LINEAR, **{"Detection.Pval.{}": p_values}),
    "p-values under any name": each(logs(), **{"{}_dtp": p_values}),
    "flags under any name": each(LINEAR, **{"{}_qc": flags}),
    "calls": each(LINEAR, **{"{}_call": lambda v: ["P"] * 200, "{}_p": p_values}),
    "Cuffdiff": each(LINEAR, "{}_FPKM", **BOUNDS, **{"{}_status": lambda v: ["OK"] * 200}),
    "bounds": each(logs(), **{"{} lower": lambda v: v - 1, "{} upper": lambda v: v + 1}),
    "errors": each(logs(), **{"{}.SE": lambda v: v / 3}),
    "Entrez ids": before(logs(), EntrezID=ENTREZ),
    "ids under any name": before(logs(), cas=ENTREZ).rename(columns={"cas": "NCBI"}),
    "lengths under any name": COUNTS.assign(bases=WHOLE),
    "coordinates": before(
        COUNTS, chrom=1, start_position=WHOLE, txEnd=WHOLE + 9, gene_length=WHOLE
    ),
    "statistics": logs().assign(logFC=1.5, t=WHOLE / 7, PValue=p_values(0), case_vs_ctrl_FC=2.5),
    "means": logs().assign(case_mean=logs()[CASES].mean(axis=1), ctrl_mean=WHOLE / 999),
    "counts and FPKM": each(LINEAR / 7, "{}_FPKM").join(each(COUNTS, "{}_count")),
}


@pytest.mark.parametrize("form", FORMS)
def test_only_the_samples_are_taken(form, write, load):
    path = write("a.tsv", FORMS[form].to_csv(sep="\t"))
    assert_true(load(path, case="case*", control="ctrl*"))
    assert "a.tsv: 8 samples" in CliRunner().invoke(inspect, [str(path)]).output


@pytest.mark.parametrize("form", ["GenomeStudio", "repeated detection", "Cuffdiff", "errors"])
def test_a_sample_table_finds_the_values(form, write, load):
    groups = "".join(f"{name},{name[:4]}\n" for name in SAMPLES)
    samples = write("samples.csv", f"sample,group\n{groups}")
    path = write("a.csv", FORMS[form].to_csv())
    assert_true(load(path, samples=samples, case="case", control="ctrl"))


def test_a_pattern_may_choose_the_measure(write, load):
    path = write("a.csv", FORMS["counts and FPKM"].to_csv())
    assert load(path, case="case*", control="ctrl*").case[0].endswith("_count")
    assert load(path, case="case*_FPKM", control="ctrl*_FPKM").case[0].endswith("_FPKM")


@pytest.mark.parametrize("details", [BOUNDS, {"{}_min": lambda v: v / 2, "{}_sd": np.sqrt}])
def test_one_value_a_group_is_refused(details, write, load):
    path = write("a.csv", each(LINEAR[[CASES[0], CONTROLS[0]]], "{}_FPKM", **details).to_csv())
    with pytest.raises(cdep.InputError, match="matches 1 sample"):
        load(path, case="case*", control="ctrl*")


@pytest.mark.parametrize(
    "names",
    [
        "FC_1 FC_2 FLAG_1 FLAG_2 SD1 SD2 STD_1 STD_2",
        "A B C D E F G T",
        "low_1 low_2 high_1 high_2 start_1 start_2 end_1 end_2",
        "drug drug_low drug_high none none_low none_high P_1 P_2",
        "full_length_1 full_length_2 ID_1 ID_2 lower_lobe upper_lobe Total_1 Total_2",
        "1 2 3 4 5 6 7 8",
    ],
)
@pytest.mark.parametrize("table", [logs(), COUNTS])
def test_samples_with_doubtful_names_stay(names, table, write):
    path = write("a.csv", table.set_axis(names.split(), axis=1).to_csv())
    assert own_samples(path).index.tolist() == names.split()


def test_a_failed_sample_stays_to_be_seen(write):
    assert len(own_samples(write("a.csv", COUNTS.assign(other=0).to_csv()))) == 9


def test_ratios_leave_a_frames_other_numbers_out():
    ratios = (logs()[CASES] - logs()[CONTROLS].to_numpy()).assign(entrez=list(map(int, ENTREZ)))
    assert sorted(cdep.Study.of_ratios(ratios).samples) == CASES
