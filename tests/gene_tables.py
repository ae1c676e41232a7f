"""One true experiment, to be written in many ways: 20 genes are up, 20 down, and 160 unchanged."""

import numpy as np
import pandas as pd

FAMILIES = ("ZNF", "SLC", "TMEM", "KRT", "RAB", "ABC", "GPR", "HOX")
SYMBOLS = [f"{FAMILIES[n % 8]}{1 + n // 8}" for n in range(200)]
ENTREZ = [str(23_000 + 7 * n * n) for n in range(200)]
ENSEMBL = [f"ENSG{1000 + 13 * n:011}" for n in range(200)]
CASES, CONTROLS = ([f"{group}{n}" for n in range(1, 5)] for group in ("case", "ctrl"))
SAMPLES = CASES + CONTROLS
TRUTH = np.repeat([2.0, -2.0, 0.0], [20, 20, 160])
GENE_INFO = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\n" + "".join(
    f"9606\t{entrez}\t{symbol}\t-\tOLD{symbol}\tEnsembl:{ensembl}\n"
    for entrez, symbol, ensembl in zip(ENTREZ, SYMBOLS, ENSEMBL, strict=True)
)


def logs(seed=0, ids=SYMBOLS):
    rng = np.random.default_rng(seed)
    values = rng.normal(9, 1.5, (200, 1)) + rng.normal(0, 0.1, (200, 8))
    values[:, :4] += TRUTH[:, None]
    return pd.DataFrame(values.round(4), pd.Index(ids, name="gene"), SAMPLES)


def changes(study):
    values = study.expression
    return values[study.case].mean(axis=1) - values[study.control].mean(axis=1)


def assert_true(study, genes=SYMBOLS):
    assert (len(study.case), len(study.control)) == (4, 4)
    assert set(study.genes) == set(genes)
    np.testing.assert_allclose(changes(study)[list(genes)], TRUTH, atol=0.45)
