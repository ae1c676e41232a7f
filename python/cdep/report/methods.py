"""The methods paragraph: what this run did, in a manuscript's words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cdep.evaluation.signatures import GENES
from cdep.meta.registry import METHODS
from cdep.model.design import CORRELATION, HAZARD
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.plots.comparison import Comparison, Described, discovery
from cdep.prepare.counts import LEAST_READS
from cdep.report import validation
from cdep.report.pathways import facts_of
from cdep.report.sources import as_run
from cdep.report.studies import adjustments, left_out, platform_of, unbalanced
from cdep.report.words import counted, joined, studies_counted

# By a decision's step and choice; None stands for any choice.
_PREPARATIONS = {
    ("values", "RMA"): "CEL files were processed with RMA",
    ("subject", "paired"): "samples were paired by subject",
    ("replicates", None): "technical replicates were averaged",
    ("scale", "linear"): "values were log2-transformed",
    ("low counts", None): f"genes were kept if enough samples had {LEAST_READS} reads",
    ("low values", None): "genes that were hardly expressed were removed",
    ("scale", "counts"): "read counts were converted to log2 counts per million",
    ("normalize", "tmm"): "library sizes were scaled by TMM",
    ("normalize", "quantile"): "samples were quantile-normalised",
    ("normalize", "shift"): "differences in the samples' overall level were subtracted",
    ("collapse", "median"): "the probes of a gene were combined by their median",
    ("collapse", "mean"): "the probes of a gene were combined by their mean",
    ("collapse", "spread"): "each gene was represented by its most variable probe",
    ("collapse", "sum"): "the counts of a gene were summed",
    ("gene ids", None): "gene ids were translated to a common kind",
    ("orthologues", None): "genes were mapped to their orthologues",
    ("overlap", None): "samples that another study also holds were removed",
}
_FITS = {
    "groups": "a linear model with moderated variances",
    "ratios": "the mean log ratio with moderated variances",
    "trait": "its correlation with the trait",
    "survival": "Cox regression on standardised expression",
    "results": "the study's own table of results",
}
_MOST_REASONS = 4


def methods_paragraph(results: Results | MetaResult) -> str:
    """What was compared, and how. Numbers in brackets refer to `references`."""
    results = as_run(results)
    sentences = [*_data(results), *_exclusions(results), *_preparation(results)]
    sentences += [_method(result, number) for number, result in enumerate(results.values(), 1)]
    return " ".join([*sentences, _calls(results.main), *_afterwards(results)])


def references(results: Results | MetaResult) -> list[str]:
    """One for each method, in the order that they were run."""
    return [METHODS[name].citation(result) for name, result in as_run(results).items()]


def sizes_in_words(results: Results, words: Comparison) -> tuple[int, str]:
    """The number of samples that were pooled, and of what kinds."""
    cases, controls = map(int, results.main.per_study.sizes.sum(axis=0))
    if results.main.effect == HAZARD:
        return cases + controls, counted(cases, "event")
    if results.main.effect == CORRELATION or not controls:
        return cases + controls, ""
    return cases + controls, f"{cases:,} {words.case} and {controls:,} {words.control}"


def _data(results: Results) -> Iterator[str]:
    words, main, record = Comparison.of(results), results.main, results.record
    total, kinds = sizes_in_words(results, words)
    tables = int((~main.per_study.sizes.any(axis=1)).sum())
    seed = "" if record["seed"] is None else f" (random seed {record['seed']})"
    yield (
        f"We {words.asked} in {len(main.studies):,} studies ({joined(sorted(main.studies))}) "
        f"with cdep {record['versions']['cdep']}{seed}."
    )
    held = [counted(total, "sample") + f" ({kinds})" * bool(kinds)] * bool(total)
    held += [counted(tables, "table") + " of results"] * bool(tables)
    yield f"They held {joined(held)}, and measured {len(main.per_study.genes):,} genes in all."
    if any(platforms := [platform_of(study) for study in discovery(results)]):
        named = _tally(results, ([each or "platforms that were not stated"] for each in platforms))
        yield f"The data came from {named}."


def _exclusions(results: Results) -> Iterator[str]:
    for status, what in (
        ("failed", "We left out {} that could not be analysed"),
        ("duplicate", "We left out {} that repeated other data"),
        ("validation", "We kept {} apart, for validation"),
    ):
        if names := results.studies["study"][results.studies["status"] == status].tolist():
            further = counted(len(names), "further study", "further studies")
            yield f"{what.format(further)} ({joined(names)})."
    reasons: Counter[str] = Counter()
    for study in discovery(results):
        reasons.update(left_out(study))
    if reasons:
        parts = [f"{count:,} because {reason}" for reason, count in reasons.most_common()]
        why = joined(parts, _MOST_REASONS, "smaller groups")
        yield f"Of the studies' other samples, we excluded {why}."


def _preparation(results: Results) -> Iterator[str]:
    studies = discovery(results)
    if done := _tally(results, map(_prepared, studies), most=len(_PREPARATIONS)):
        yield f"Before testing, {done}."
    if fits := _tally(results, ([_FITS.get(s.get("design", ""), "")] for s in studies)):
        yield f"Each gene's effect in a study came from {fits}."
    if adjusted := _tally(results, map(adjustments, studies)):
        yield f"Effects were adjusted for {adjusted}."
    elif all(study.get("design", "results") != "results" for study in studies):
        yield "No covariate was adjusted for."
    if differing := _tally(results, map(unbalanced, studies)):
        yield f"The groups differed, without adjustment, in {differing}."


def _prepared(study: Described) -> list[str]:
    made = {(d["step"], choice) for d in study["decisions"] for choice in (d["choice"], None)}
    return [words for decided, words in _PREPARATIONS.items() if decided in made]


def _tally(results: Results, things: Iterable[list[str]], most: int = 8) -> str:
    """Each thing that some studies have, and how many they are."""
    counts, studies = Counter(t for own in things for t in own if t), len(results.main.studies)
    parts = (
        f"{thing} ({'all studies' if count == studies else studies_counted(count)})"
        for thing, count in counts.items()
    )
    return joined(parts, most)


def _method(result: MetaResult, number: int) -> str:
    options, text = result.options, METHODS[result.method].sentence(result, f"[{number}]")
    return text + (", with the original paper's choices." if options.get("as_published") else ".")


def _calls(result: MetaResult) -> str:
    fdr, fold = result.cutoffs.fdr, result.cutoffs.min_fold_change
    # Folders from before the pooled test have an FDR for each direction.
    scope = "in either direction" if result.pooled_z is None else "over both directions together"
    size = f", if their pooled change was at least {fold:g}-fold" * (fold > 1)
    return f"Genes were called at a false discovery rate (FDR) of {fdr:g} {scope}{size}."


def _afterwards(results: Results) -> Iterator[str]:
    title, facts = METHODS[results.main.method].title, facts_of(results)
    if "enrichment" in results.tables:
        source = f" from {facts['file']}" if "file" in facts else ""
        yield (
            f"The up and the down genes of {title} were tested for over-representation in "
            f"{counted(facts['sets_tested'], 'gene set')}{source} (those with "
            f"{facts['smallest']:,} to {facts['largest']:,} genes) by the hypergeometric test, "
            "with the testable genes as background and Benjamini-Hochberg correction."
        )
    if "enrichment_ranked" in results.tables:
        yield f"Gene sets were also tested on the pooled ranking. {facts['ranked_null']}"
    if "moderator" in results.tables:
        by = results.record["options"]["moderator"]
        yield f"Each gene's effect was tested for dependence on {by} by meta-regression."
    for name, found in validation.signatures(results).items():
        yield (
            f"The samples of each {validation.SIGNATURES[name]} study were scored by the mean "
            f"signed z-score of the {GENES} best-ranked up and {GENES} down genes of {title} in "
            f"{studies_counted(found.table['chosen_from'].min())} that did not include it; "
            f"the mean {validation.measure(results)}, with its 95% interval, was "
            f"{validation.auc_in_words(found)}."
        )
    if any(name.startswith("leave_one_out_") for name in results.tables):
        yield "The analysis was repeated without each study, to find genes that rest on one study."
