import gzip
import shutil
from pathlib import Path

import nbformat
import pandas as pd
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[2] / "examples" / "arthritis"


def test_the_notebook_goes_from_a_sheet_to_a_manuscript(data, server, tmp_path):
    server.add_arthritis(data)
    hallmark = gzip.decompress((data / "gene_sets/h.all.v7.0.symbols.gmt.gz").read_bytes())
    server.add_at("/sets/h.gmt", hallmark)
    shutil.copy(EXAMPLE / "studies.csv", tmp_path)
    notebook = nbformat.read(EXAMPLE / "manuscript.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", ())]
    assert sum("image/png" in output for output in outputs) == 6
    out = tmp_path / "manuscript"
    assert [path.read_bytes()[:4] for path in out.glob("*.pdf")] == [b"%PDF"] * 5
    studies = pd.read_csv(out / "table_1_studies.tsv", sep="\t")
    assert studies[["platform", "cases"]].to_numpy().tolist() == [
        ["GPL96", n] for n in (10, 13, 10)
    ]
    assert "CXCL13" in pd.read_csv(out / "table_2_genes.tsv", sep="\t")["symbol"].tolist()
    methods = (out / "methods.txt").read_text(encoding="utf-8")
    assert "between rheumatoid arthritis and osteoarthritis in 3 studies" in methods
