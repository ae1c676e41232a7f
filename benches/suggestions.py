"""How often the suggested groups are those that curators chose.

    python benches/suggestions.py LABELS.tsv.gz [--held-out] [--show wrong]

The labels are the work of the curators of CREEDS (Wang et al. 2016; CC BY 4.0) and STARGEO (Hadley
et al. 2017; CC0). The samples' fields come from krishnanlab/meta-hq and dhimmel/stargeo.

A third of the families is held out: the rules and the vocabulary were written without reading it.
"""

import csv
import hashlib
import time
from collections import Counter
from pathlib import Path

import click
import pandas as pd
from cdep.formats.geo.fields import sample_table
from cdep.sheet.groups import choose_samples
from cdep.sheet.rows import make_row
from cdep.sheet.suggest import suggest

OUTCOMES = ("right", "wrong", "reversed", "unlabelled", "none")
RIGHT, REVERSED = 0.95, 0.25


def is_held_out(family):
    return int(hashlib.sha256(family.encode()).hexdigest(), 16) % 3 == 0


def comparisons(path, held_out):
    """Each comparison's name, question, sample table and labels."""
    table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, dtype=str, na_filter=False)
    table = table[table["family"].map(is_held_out) == held_out]
    for name, rows in table.groupby("comparison"):
        samples = sample_table({row.sample: lines_of(row) for row in rows.itertuples()})
        labels = dict(zip(rows["sample"], rows["label"], strict=True))
        yield name, rows["question"].iloc[0], samples, labels


def lines_of(row):
    return [
        ("title", row.title),
        ("source_name_ch1", row.source_name),
        ("source_name_ch2", row.source_name_ch2),
        *(("characteristics_ch1", cell.strip()) for cell in row.characteristics.split("|")),
        *(("characteristics_ch2", cell.strip()) for cell in row.characteristics_ch2.split("|")),
    ]


def picked(samples, row):
    """The role of each sample that a sheet's row selects."""
    chosen = choose_samples(samples, make_row({"expression": "GSE1"} | row, Path()))
    return {name: role for role in ("case", "control") for name in chosen.having(role)}


def outcome(roles, labels):
    """A pick of only unlabelled samples, such as the series' other tissue, cannot be judged."""
    agree = [labels[name] == role for name, role in roles.items() if labels[name] != "unlabelled"]
    if not agree:
        return "unlabelled"
    share = sum(agree) / len(agree)
    return "right" if share >= RIGHT else "reversed" if share <= REVERSED else "wrong"


@click.command()
@click.argument("path")
@click.option("--held-out", is_flag=True, help="Score the third that was set aside.")
@click.option("--show", multiple=True, type=click.Choice(OUTCOMES), help="List such comparisons.")
def main(path, held_out, show):
    if held_out and show:
        raise click.UsageError("Held-out comparisons are only counted.")
    cases = list(comparisons(path, held_out))
    for asked in (True, False):
        counts, slowest = Counter(), 0.0
        for name, question, samples, labels in cases:
            start = time.process_time()
            found = suggest(samples, question if asked else None)
            slowest = max(slowest, time.process_time() - start)
            result = outcome(picked(samples, found.row), labels) if found else "none"
            counts[result] += 1
            if result in show:
                print(result, name, repr(question), found and found.row)
        shares = ", ".join(f"{kind} {counts[kind] / len(cases):.1%}" for kind in OUTCOMES)
        title = "With the question" if asked else "Without it"
        print(f"{title}: {len(cases)} comparisons; {shares}; slowest {slowest * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
