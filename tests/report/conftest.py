import cdep
import odd_runs
import pandas as pd
import pytest
import sheets


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("report")
    gene_sets = odd_runs.write_gmt(place / "sets.gmt")
    methods = ["cdep", "replicability", "rhodes"]
    options = {"permutations": 200, "gene_sets": gene_sets, "xlsx": True}
    cdep.run(odd_runs.studies(), place / "out", methods=methods, **options)
    return place / "out"


@pytest.fixture(scope="session")
def results(folder):
    return cdep.load_results(folder)


@pytest.fixture(scope="session")
def described(tmp_path_factory):
    """A run from a sheet whose samples have fields; with cutoffs, a moderator and validation."""
    place, rows = tmp_path_factory.mktemp("described"), []
    studies = cdep.simulate(genes=300, sizes=[(6, 8)] * 5, effect=1, q=0.15).studies
    for name, study in zip("ABCDE", studies, strict=True):
        row = sheets.write_study(place, name, study.expression, study.case)
        controls = ["healthy skin"] * 5 + ["healthy volunteer" if name == "B" else "healthy skin"]
        ages = [*range(70, 76), *range(34, 42)] if name == "C" else [30, 60, 41, 52, 47, 38, 55] * 2
        fields = {"state": ["psoriasis"] * 6 + controls + ["eczema"] * 2, "age": ages}
        samples = pd.DataFrame({"sample": study.case + study.control, **fields, "sex": [*"fm"] * 7})
        samples.to_csv(place / row["samples"], index=False)
        row |= {"case": "psoriasis", "control": "healthy*", "site": "arm" if name < "C" else "leg"}
        rows.append(
            row | {"covariates": "age" * (name == "A"), "role": "validation" * (name == "E")}
        )
    options = {"fdr": 0.02, "min_fold_change": 2, "moderator": "site", "permutations": 100}
    return cdep.run(sheets.write_sheet(place, rows), None, **options)
