"""`cdep report`: add the report and the exports to a saved results folder."""

from collections.abc import Collection, Iterator
from pathlib import Path

from cdep.enrichment import load_gene_sets
from cdep.pipeline.extras import FILES, Extras, exports_of
from cdep.pipeline.pathways import with_pathways
from cdep.store.atomic import RECORD, own_files, require_room
from cdep.store.folder import load_results, save_results


def add_reports(folder: Path, kinds: Collection[str], gene_sets: Path | None) -> Iterator[Path]:
    """For a results folder, or for each question's folder within it."""
    sets = None if gene_sets is None else load_gene_sets(gene_sets)
    extras = Extras(report=True, xlsx=False, gene_sets=sets)
    questions = sorted(record.parent for record in folder.glob(f"[!.]*/{RECORD}"))
    for each in questions if questions and not (folder / RECORD).exists() else [folder]:
        yield from _add(each, kinds, extras)


def _add(folder: Path, kinds: Collection[str], extras: Extras) -> list[Path]:
    """Write the files of `kinds`, and return them.

    The folder is saved again as a run would save it, so that it changes whole or not at all.
    """
    results = load_results(folder)
    asked = {**extras.exports(), **exports_of(kinds)}
    require_room(folder, asked)
    if extras.gene_sets is not None:
        results = with_pathways(results, extras.gene_sets)
    own = own_files(folder)
    earlier = exports_of(kind for kind, name in FILES.items() if name in own)
    save_results(results, folder, {**earlier, **asked})
    return [folder / name for name in asked]
