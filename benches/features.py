"""What each design, kind of row and option adds to a plain `cdep run`, small and large."""

import tempfile
from pathlib import Path

import anndata
import cdep
import inputs
import numpy as np
import pandas as pd
from measure import CDEP, command, note, target
from scipy import sparse

SIZES = {"small": (4, 3_000, 8), "large": (8, 20_000, 50)}
"""Studies, genes, and samples in each group."""
CELLS_A_DONOR, GENES_A_CELL = 100, 1000
GROUPS = {"group": "group", "case": "ill", "control": "well"}
DESIGNS = {
    "plain": GROUPS,
    "covariates": GROUPS | {"covariates": "age; sex"},
    "trait": {"trait": "age"},
    "survival": {"time": "time", "event": "event", "covariates": "age"},
}


def write_study(folder, name, genes, size, seed):
    table, rng = inputs.frame(genes, size, size, seed=seed), np.random.default_rng(seed)
    inputs.write_tsv(table, folder / f"{name}.tsv")
    fields = {
        "group": np.repeat(["ill", "well"], size),
        "age": rng.normal(50, 10, 2 * size).round(),
        "sex": np.resize(["f", "m"], 2 * size),
        "time": np.ceil(rng.exponential(30, 2 * size)),
        "event": np.resize([1, 1, 0], 2 * size),
    }
    pd.DataFrame(fields, table.columns).to_csv(folder / f"{name}.csv", index_label="sample")
    tested = cdep.moderated_t(inputs.study_of(table, size)).table
    limma = {"logFC": tested["log2_fold_change"], "t": tested["t"]}
    limma["P.Value"] = 2 * tested[["p_up", "p_down"]].min(axis=1)
    pd.DataFrame(limma).to_csv(folder / f"{name}.limma.csv")
    write_cells(folder / f"{name}.h5ad", table.index, size, rng)
    return table.index


def write_cells(path, genes, size, rng):
    donors = np.repeat(np.arange(2 * size), CELLS_A_DONOR)
    cells = np.repeat(np.arange(len(donors)), GENES_A_CELL)
    seen = (len(genes) * rng.random(len(cells)) ** 2).astype(int)
    counts = sparse.csr_matrix((rng.geometric(0.5, len(cells)).astype("f4"), (cells, seen)))
    counts.resize(len(donors), len(genes))
    fields = {"donor": donors.astype(str), "group": np.where(donors < size, "ill", "well")}
    obs = pd.DataFrame(fields, [f"cell{number}" for number in range(len(donors))])
    anndata.AnnData(counts, obs, pd.DataFrame(index=genes)).write_h5ad(path)


def write_inputs(folder, studies, genes, size):
    names = pd.Series([f"study{number}" for number in range(studies)])
    for seed, name in enumerate(names):
        ids = write_study(folder, name, genes, size, seed)
    files = {"expression": names + ".tsv", "samples": names + ".csv"}
    sheets = {design: files | cells for design, cells in DESIGNS.items()}
    sheets["tables"] = {"results": names + ".limma.csv"}
    sheets["cells"] = {"expression": names + ".h5ad", "subject": "donor"} | GROUPS
    for sheet, cells in sheets.items():
        rows = pd.DataFrame({"study": names, **cells, "year": 2000 + names.index})
        rows.to_csv(folder / f"{sheet}.csv", index=False)
    rng = np.random.default_rng(0)
    sets = (rng.choice(ids, size, replace=False) for size in rng.integers(15, 300, genes // 10))
    lines = ("\t".join([f"set{number}", "", *members]) for number, members in enumerate(sets))
    (folder / "sets.gmt").write_text("\n".join(lines) + "\n")


def commands(folder):
    def run(sheet, *options):
        return ["run", folder / f"{sheet}.csv", "-o", folder / "results", *options]

    return {
        **{sheet: run(sheet) for sheet in (*DESIGNS, "tables", "cells")},
        "--moderator": run("plain", "--moderator", "year"),
        "--gene-sets": run("plain", "--gene-sets", folder / "sets.gmt"),
        "--xlsx": run("plain", "--xlsx"),
        "--leave-one-out": run("plain", "--leave-one-out"),
        "inspect": ["inspect", folder / "covariates.csv"],
    }


def main():
    for label, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_inputs(folder := Path(scratch), *shape)
            costs = {name: command([*CDEP, *words]) for name, words in commands(folder).items()}
        note(f"{label}, plain: {(plain := costs.pop('plain'))}")
        for name, cost in costs.items():
            ratio = cost.seconds / plain.seconds
            target(f"{label}, {name}, over plain", ratio, most=2, detail=f"[{cost}]")


if __name__ == "__main__":
    main()
