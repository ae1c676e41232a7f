"""The methods paragraph: what this run did, in a manuscript's words."""

from collections import Counter
from collections.abc import Iterator

from cdep.evaluation.signatures import GENES
from cdep.meta.registry import METHODS
from cdep.model.calls import USUAL_FDR
from cdep.model.results import MetaResult
from cdep.model.run import Results

_PREPARATIONS = {
    ("values", "RMA"): "CEL files were processed with RMA",
    ("scale", "linear"): "values were log2-transformed",
    ("scale", "counts"): "read counts were converted to log2 counts per million",
    ("normalize", "tmm"): "library sizes were scaled by TMM",
    ("normalize", "quantile"): "samples were quantile-normalised",
    ("collapse", "median"): "the probes of a gene were combined by their median",
    ("collapse", "mean"): "the probes of a gene were combined by their mean",
    ("collapse", "spread"): "each gene was represented by its most variable probe",
    ("collapse", "sum"): "the counts of a gene were summed",
    ("overlap", "counted once"): "samples that another study also holds were removed",
}
_MOST_NAMED = 12


def paragraph(results: Results) -> str:
    sentences = [*_data(results)]
    sentences += [_method(result, number) for number, result in enumerate(results.values(), 1)]
    sentences += _afterwards(results)
    return " ".join(sentences)


def references(results: Results) -> list[str]:
    return [METHODS[name].citation(result) for name, result in results.items()]


def counted(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _data(results: Results) -> Iterator[str]:
    used = results.studies[results.studies["status"] == "ok"]
    names = f"{_joined(used['study'].tolist())}; " if len(used) <= _MOST_NAMED else ""
    yield (
        f"We analysed {len(used):,} gene expression studies ({names}{used['cases'].sum():,} cases "
        f"and {used['controls'].sum():,} controls; {len(results.main.table):,} genes) with cdep "
        f"{results.record['versions']['cdep']}, using random seed {results.record['seed']}."
    )
    for status, why in (("failed", "could not be analysed"), ("duplicate", "repeated other data")):
        if count := int((results.studies["status"] == status).sum()):
            yield f"We left out {counted(count, 'further study', 'further studies')} that {why}."
    done: Counter[str] = Counter()
    for study in (results.record["studies"][name] for name in used["study"]):
        choices = [(decision["step"], decision["choice"]) for decision in study["decisions"]]
        done.update(words for choice, words in _PREPARATIONS.items() if choice in choices)
        done.update(["comparisons were made within blocks"] * ("block" in study["sheet"]))
    steps = [
        f"{words} ({'all studies' if count == len(used) else counted(count, 'study', 'studies')})"
        for words, count in done.items()
    ]
    if steps:
        yield f"Before testing, {_joined(steps)}."


def _method(result: MetaResult, number: int) -> str:
    options, text = result.options, METHODS[result.method].sentence(result, f"[{number}]")
    return text + (", with the original paper's choices." if options.get("as_published") else ".")


def _afterwards(results: Results) -> Iterator[str]:
    title = METHODS[results.main.method].title
    yield (
        "Up- and down-regulation were tested separately, and genes were called significant at a "
        f"false discovery rate (FDR) of {USUAL_FDR} in either direction."
    )
    if "enrichment" in results.tables:
        facts = results.tables["enrichment_summary"].iloc[0]
        yield (
            f"The up and the down genes of {title} were tested for over-representation in "
            f"{counted(facts['sets_tested'], 'gene set')} from {facts['file']} (those with "
            f"{facts['smallest']:,} to {facts['largest']:,} measured genes) by the hypergeometric "
            "test, with the testable genes as background and Benjamini-Hochberg correction."
        )
    if "signature_auc" in results.tables:
        table = results.tables["signature_auc"]
        singly = (table["chosen_from"] == len(table) - 1).all()
        yield (
            f"For validation, the studies were left out {'one' if singly else 'a tenth'} at a "
            f"time, and their samples scored by the mean signed z-score of the {GENES} best-ranked "
            f"up and {GENES} down genes of {title} on the remaining studies "
            f"(mean area under the ROC curve {table['auc'].mean():.2f})."
        )
    if any(name.startswith("leave_one_out_") for name in results.tables):
        yield "The analysis was repeated without each study, to find genes that rest on one study."
