"""One true matrix gives the same fold changes, however it is written."""

import numpy as np
import pandas as pd
import pytest
from cdep import Study
from cdep.errors import InputError
from cdep.genes.rows import assign_rows
from cdep.prepare import holds_counts, prepare
from cdep.sheet.studies import read_studies
from hypothesis import given, settings
from hypothesis import strategies as st

CASES, CONTROLS = [f"case{n}" for n in range(4)], [f"ctrl{n}" for n in range(4)]
TRUTH = np.repeat([2.0, -2.0, 0.0], [20, 20, 760])
GENES = [f"GENE{n}X" for n in range(len(TRUTH))]
DEPTHS = np.array([1, 1.2, 0.8, 1, 2, 2.5, 3, 2])


def true_logs(seed=0, spread=2.0):
    random = np.random.default_rng(seed)
    logs = random.normal(8, spread, (len(TRUTH), 1)) + random.normal(0, 0.1, (len(TRUTH), 8))
    logs[:40] += (9 - logs[:40].mean(axis=1, keepdims=True)) * 0.7
    logs[:, :4] += TRUTH[:, None]
    return logs


def reads_of(logs, seed=0):
    """The last third of the genes is all but silent."""
    means = 2**logs * DEPTHS
    means[-270:] /= 2000
    return np.random.default_rng(seed).poisson(means).astype(float)


def tpm_of(reads, seed=0):
    rates = reads / np.random.default_rng(seed).lognormal(0, 0.5, (len(reads), 1))
    return rates / rates.sum(axis=0) * 1e6


def frame_of(values):
    return pd.DataFrame(values, GENES[: len(values)], CASES + CONTROLS)


def study_of(values, **options):
    frame = values if isinstance(values, pd.DataFrame) else frame_of(values)
    return Study(frame, CASES, CONTROLS, **options)


def fold_changes(study):
    values = study.expression
    return values[study.case].mean(axis=1) - values[study.control].mean(axis=1)


def assert_true_changes(study):
    found = fold_changes(study).reindex(GENES)
    assert found[:40].notna().all()
    assert found.groupby(TRUTH).median().tolist() == pytest.approx([-2, 0, 2], abs=0.12)


def decision(study, step):
    return next((made for made in study.decisions if made.step == step), None)


def with_cells(values, *cells):
    values = values.copy()
    values[100 + np.arange(len(cells)), np.arange(len(cells)) % 8] = cells
    return values


LOGS = true_logs()
READS = reads_of(LOGS)
RATIOS = LOGS - LOGS[:, 4:].mean(axis=1, keepdims=True)
FLOODED = READS + np.outer(np.isin(np.arange(len(TRUTH)), range(50, 54)), [0] * 4 + [1] * 4) * 1e6
FORMS = {
    "scaled counts": (READS * np.random.default_rng(1).uniform(0.95, 1.05, READS.shape), ""),
    "counts over size factors that miss": (READS / np.linspace(0.7, 1.3, 8), ""),
    "TPM that four genes fill": (tpm_of(FLOODED), ""),
    "rounded FPKM that four genes fill": ((tpm_of(FLOODED) / 40).round(2), ""),
    "log2(TPM + 1) that four genes fill": (np.log2(tpm_of(FLOODED) + 1), ""),
    "counts without the low genes": (READS[:500] + 10 * (READS[:500] == 0), ""),
    "TPM without the low genes": (tpm_of(FLOODED)[:500], ""),
    "logs with -99": (with_cells(LOGS, -99), ""),
    "logs with many of 9999": (with_cells(LOGS, *[9999] * 300), ""),
    "intensities with -1": (with_cells(2**LOGS, *[-1] * 30), ""),
    "counts with -999": (with_cells(READS, -999, -999), ""),
    "log10 ratios": (RATIOS * np.log10(2), "Lowess, then log10(test/reference)"),
    "log10 intensities": (LOGS * np.log10(2), "VALUE = logarithm to the base 10 of the signal"),
    "natural logs": (LOGS * np.log(2), "Signals were natural-log transformed"),
    "linear up to 45": (2**LOGS / (2**LOGS).max() * 45, ""),
    "linear near 1, with zeros": (with_cells(2 ** (LOGS - 8), *[0] * 200), ""),
    "ratios": (2**RATIOS, ""),
    "linear values said to be logs": (2**LOGS, "RMA, log2"),
    "log ratios with wild cells": (with_cells(RATIOS, 12000, -9000, 800), ""),
    "logs with a lost decimal point": (with_cells(LOGS, 8125, 71.5), ""),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_true_changes(form):
    values, stated = FORMS[form]
    assert_true_changes(study_of(values, stated=stated))


WRITERS = {
    "counts": lambda logs, size: (reads_of(logs), ""),
    "TPM": lambda logs, size: (tpm_of(reads_of(logs)), ""),
    "linear": lambda logs, size: (2 ** (logs - 8) * size, ""),
    "log2": lambda logs, size: (logs, ""),
    "log10": lambda logs, size: (logs * np.log10(2), "log10 signal"),
}


@settings(max_examples=150)
@given(
    seed=st.integers(0, 1000),
    spread=st.floats(1, 3),
    form=st.sampled_from(list(WRITERS)),
    power=st.floats(-2, 4),
    codes=st.lists(st.sampled_from([-99, -999, -9999, 99999]), max_size=3),
    tally=st.sampled_from([None, "Total", "__no_feature", "N_unmapped"]),
)
def test_no_way_of_writing_a_matrix_changes_its_answer(seed, spread, form, power, codes, tally):
    values, stated = WRITERS[form](true_logs(seed, spread), 10**power)
    frame = frame_of(with_cells(values, *codes))
    if tally:
        frame.loc[tally] = values.sum(axis=0)
    assert_true_changes(study_of(frame, stated=stated))


@pytest.mark.parametrize(
    "folder",
    [
        *("scaled-counts-depth", "tpm-composition", "filtered-counts-as-linear"),
        *("missing-value-code", "total-row", "log10-stated", "natural-log-anndata"),
        *("small-linear-as-log", "log-ratios-with-outliers"),
    ],
)
def test_the_shared_cases(data, folder):
    (study,) = read_studies(data.parent / "cases" / folder / "studies.csv")
    found = fold_changes(study)
    assert (found.between(1.5, 2.6).sum(), found.between(-2.6, -1.5).sum()) == (20, 20)
    assert abs(found.median()) < 0.03
    assert found.abs().max() < 4


def test_salmons_tpm_agrees_with_its_counts(data):
    counts, tpm = (
        pd.read_csv(data / "tables" / f"salmon.merged.gene_{kind}.tsv.gz", sep="\t", index_col=0)
        .drop(columns="gene_name")
        .set_axis(CASES[:3] + CONTROLS[:3], axis=1)
        for kind in ("counts", "tpm")
    )
    both = pd.concat(
        [fold_changes(Study(f, CASES[:3], CONTROLS[:3])) for f in (counts, tpm)], axis=1
    )
    both = both.reindex(counts.index[counts.mean(axis=1) >= 100]).dropna()
    assert len(both) > 13_800
    assert abs((both[1] - both[0]).mean()) < 0.08
    assert np.polyfit(both[0], both[1], 1)[0] == pytest.approx(1, abs=0.2)


def test_cells_that_become_gaps_are_named():
    values, rows = with_cells(RATIOS, 12000, -99), assign_rows(GENES, None, "study")
    prepared = prepare(
        values, rows, scale=None, normalize=None, collapse="median", samples=CASES + CONTROLS
    )
    assert np.isnan(prepared.values).sum() == 2
    assert "GENE100X in case0 (12000), GENE101X in case1 (-99)" in decision(prepared, "gaps").reason


def test_a_code_among_numbers_like_it_is_a_number():
    background = np.random.default_rng(0).normal(0, 60, LOGS.shape)
    for values in (with_cells(READS, 99, 999), (2**LOGS + background).round()):
        assert np.isin(values, [-9, -99, 99, 999]).any()
        assert decision(study_of(values), "gaps") is None


@pytest.mark.parametrize("axis", [0, 1])
def test_z_scores_are_named(axis):
    scores = (LOGS - LOGS.mean(axis, keepdims=True)) / LOGS.std(axis, ddof=1, keepdims=True)
    assert "not log2 units" in decision(study_of(scores), "units").reason
    assert decision(study_of(LOGS - LOGS.mean(axis, keepdims=True)), "units") is None


@pytest.mark.parametrize(
    ("values", "stated", "right"),
    [
        (LOGS, "log10 signal", "log2"),
        (LOGS * np.log10(2), "log2 for clustering; log10 for export", "log10"),
        (2 ** (LOGS - 10), "log2 ratios", "linear"),
    ],
)
def test_conflicting_evidence_asks_for_the_scale(values, stated, right):
    with pytest.raises(InputError, match="Set scale to"):
        study_of(values, stated=stated)
    assert_true_changes(study_of(values, stated=stated, scale=right))


def test_samples_on_two_scales_are_refused():
    with pytest.raises(InputError, match=r"4 sample\(s\) look like logs, and 4 like linear"):
        study_of(np.hstack([LOGS[:, :4], 2 ** LOGS[:, 4:]]))


def test_counts_are_known_before_they_are_prepared():
    rows = assign_rows(GENES, None, "study")
    found = [
        holds_counts(values, rows, scale=scale, from_array=False, stated="")
        for values, scale in ((READS, None), (LOGS, None), (tpm_of(READS), None), (READS, "linear"))
    ]
    assert found == [True, False, False, False]


def test_logs_of_small_abundances_are_not_logged_again():
    random = np.random.default_rng(0)
    fpkm = 2 ** (random.normal(0.4, 1.8, (800, 1)) + random.normal(0, 0.4, (800, 8)))
    assert study_of(np.log2(fpkm + 1)).scale == "log"
