"""Time and peak memory of reading a gene_orthologs file of 15 million rows, about NCBI's size."""

import resource
import sys
import tempfile
import time
from pathlib import Path

from cdep.genes.gene_info import SPECIES
from cdep.genes.orthologues import read_orthologues
from isal import igzip

GENES, TAXA = 20_000, 750


def write(path):
    known = [taxon for taxon, _ in SPECIES.values() if taxon != "9606"]
    taxa = [*known, *range(20_000, 20_000 + TAXA - len(known))]
    rows = "".join(
        f"9606\t@\tOrtholog\t{taxon}\t{100 + at}@\n" for at, taxon in enumerate(taxa)
    ).encode()
    with igzip.open(path, "wb") as file:
        file.write(b"#tax_id\tGeneID\trelationship\tOther_tax_id\tOther_GeneID\n")
        for gene in range(100_000, 100_000 + GENES):
            file.write(rows.replace(b"@", b"%d" % gene))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "gene_orthologs.gz"))
        start = time.process_time()
        pairs = read_orthologues(path, "mouse", "rat")
        seconds = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(f"{GENES * TAXA:,} rows, {len(pairs):,} pairs: {seconds:.1f} s, peak {peak:.0f} MB")
