"""Which columns of numbers are samples, and which only describe the rows or a sample's values."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cdep._arrays import Floats

# All of these are matched against a name's words, in lower case with single spaces.
_ANNOTATION = re.compile(
    r"(?:(?:gene|transcript|tx|probe|exon|exonic|cds|feature|eff|effective|merged|genomic"
    r"|chr|chrom|chromosome|percentage|percent) )*"
    r"(?:chr|chrom|chromosome|seqnames?|start|end|stop|strand|len|length|width|size|position|pos"
    r"|coordinates?|locus|gc|description|biotype|type|version|name|count)"
    r"(?: (?:position|pos|bp|kb|content|name|site))*"
    r"|.*\b(?:entrez\w*|ensembl\w*|taxon|refseq|unigene)\b.*|(?:\D* |gene|probe|probeset|tax)?ids?"
    r"|gene|gi|row|col|column|block|index|unnamed 0|feature num(?:ber)?|control type|probe uid|hgnc"
    r"|stat|base mean|ave expr|log cpm|total|sum"
)
_DETAIL = (
    r"detection(?: (?:p|pval|p val|p value|pvalue|score|call))?|det p(?: ?val)?|(?:abs|pma) call"
    r"|(?:adj )?[pq] ?val(?:ue)?s?|p ?adj(?:ust(?:ed)?)?|fdr|log ?2? ?fc|(?:log ?2? ?)?fold ?change"
    r"|(?:conf|ci)(?: ?95)? (?:l|r|lo|hi|low|high|lower|upper)|(?:lower|upper) (?:ci|bound|limit)"
    r"|[gr] is [a-z ]+|(?:avg )?n ?beads|n ?arrays|std ?(?:err|error|dev)|stdev|(?:min|max) signal"
    r"|(?:eff|effective) length|vs .* fc"
)
_DETAILED = re.compile(rf"(?:.* )?(?:{_DETAIL})(?: \d+)?|(?:{_DETAIL}) .*")
# These are also ordinary labels (frontal cortex, a FLAG tag, stable disease, a low dose), so they
# count only alone, or joined to the name of another column.
_LOWER, _UPPER = "lo|low|lower|min|lcl", "hi|high|upper|max|ucl"
_DOUBTFUL = (
    r"p|fc|se|sem|sd|std|cv|var|variance|error|cov|coverage|length|weight|flags?|calls?|status"
    rf"|detected|present|quality|{_LOWER}|{_UPPER}"
)
_DOUBTED = re.compile(rf"(?:(.+) )?({_DOUBTFUL})|({_DOUBTFUL}) (.+)")
_STATISTIC = re.compile(r"[tbf]|lr")
_SUMMARY = re.compile(r"(?:.* )?(?:mean|average|avg|median)|(?:mean|average|avg|median) .*")
# The best measure of a sample comes first.
_MEASURES = (
    r"(?:raw |read |expected )?(?:counts?|readcounts?)|(?:num )?reads|raw",
    r"norm(?:ali[sz]ed)?(?: counts?)?",
    r"(?:avg )?signal|value|intensity",
    "tpm",
    "cpm",
    "[fr]pkm",
)
_MEASURE = "|".join(f"({measure})" for measure in _MEASURES)
_MEASURED = re.compile(rf"(?:{_MEASURE}) .+|.+? (?:{_MEASURE})")
SAMPLED_ROWS, _LEAST_ROWS = 200, 30


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_annotation(name: str) -> bool:
    """Whether a column's name says that it describes the rows, as an id or a length does."""
    return _ANNOTATION.fullmatch(_words(name)) is not None


def is_detail(name: str) -> bool:
    """Whether a column's name says that it qualifies values, as a p-value or a flag does."""
    return _DETAILED.fullmatch(_words(name)) is not None


def without_measure(name: str) -> str:
    """The sample in a name such as "liver1_FPKM", in plain words."""
    return _measured(name)[0]


def _measured(name: str) -> tuple[str, int | None]:
    words = _words(name)
    if not (match := _MEASURED.fullmatch(words)) or not match.lastindex:
        return words, None
    start, end = match.span(match.lastindex)
    return (words[:start] + words[end:]).strip(), (match.lastindex - 1) % len(_MEASURES)


def sample_columns(
    header: Sequence[str], numbers: Mapping[int, Floats], wanted: str = ""
) -> list[int]:
    """The places of the samples, given the first values of each column that holds numbers.

    Where each sample has several measures, such as counts and FPKM, one is taken: that which
    the text `wanted` mentions, or else the best.
    """
    places = [at for at in numbers if not (is_annotation(header[at]) or is_detail(header[at]))]
    places = _of_one_measure(header, _without_details(header, places, numbers), wanted)
    if len(places) < 3 or len(numbers[places[0]]) < _LEAST_ROWS:
        return places
    places = _without_companions(places, numbers)
    while len(places) > 3 and (edge := _odd_edge(header, places, numbers)) is not None:
        places.remove(edge)
    return places


def samples_among(frame: pd.DataFrame) -> pd.Index:
    """The columns of a frame that are samples."""
    top = frame.head(SAMPLED_ROWS).select_dtypes("number")
    numbers = dict(enumerate(top.to_numpy(float, na_value=np.nan).T))
    return top.columns[sample_columns(list(map(str, top.columns)), numbers)]


def _without_details(
    header: Sequence[str], places: list[int], numbers: Mapping[int, Floats]
) -> list[int]:
    """Leave out A_se beside A, a t beside p-values, and the groups' few means."""
    words = {at: _words(header[at]) for at in places}
    samples = {without_measure(header[at]): numbers[at] for at in places}
    places = [at for at in places if not _qualifies(words[at], numbers[at], samples)]
    if any(map(is_detail, header)):
        places = [at for at in places if not _STATISTIC.fullmatch(words[at])]
    plain = [at for at in places if not _SUMMARY.fullmatch(without_measure(header[at]))]
    return plain if 2 * len(plain) > len(places) else places


def _qualifies(words: str, values: Floats, samples: Mapping[str, Floats]) -> bool:
    if not (match := _DOUBTED.fullmatch(words)):
        return False
    sample, word = match[1] or match[4], match[2] or match[3]
    if sample not in samples:
        return sample is None and len(word) > 1 and word not in f"{_LOWER}|{_UPPER}".split("|")
    side = (word in _UPPER.split("|")) - (word in _LOWER.split("|"))
    return not (side * (values - samples[sample]) < 0).any()


def _of_one_measure(header: Sequence[str], places: list[int], wanted: str) -> list[int]:
    measures: dict[str, dict[int, int]] = defaultdict(dict)
    for at in places:
        sample, measure = _measured(header[at])
        measures[sample][at] = len(_MEASURES) if measure is None else measure
    asked = _measured(f"x {wanted}")[1]
    asked = _measured(f"{wanted} x")[1] if asked is None else asked
    kept = []
    for columns in measures.values():
        best = asked if asked in columns.values() else min(columns.values())
        kept += [at for at, measure in columns.items() if measure == best]
    return sorted(kept)


def _without_companions(places: list[int], numbers: Mapping[int, Floats]) -> list[int]:
    """Whatever its name, a p-value or a flag for each sample keeps to a range that theirs pass."""
    narrow = {at for at in places if _is_narrow(numbers[at])}
    wide = [at for at in places if at not in narrow]
    if len(wide) > 1 and len(narrow) % len(wide) == 0:
        levels = np.nan_to_num([numbers[at] for at in wide])
        if np.quantile(levels, 0.75, axis=1).min() > 4:
            return wide
    return places


def _is_narrow(values: Floats) -> bool:
    values = values[np.isfinite(values)]
    return bool(((values >= 0) & (values <= 1)).all()) or len(np.unique(values)) <= 4


def _odd_edge(
    header: Sequence[str], places: list[int], numbers: Mapping[int, Floats]
) -> int | None:
    """A first or last column of whole numbers, neither named nor ranked as the others are."""
    stems = [re.sub(r"[\d ]+", "", _words(header[at]))[:3] for at in places]
    ranks = np.nan_to_num([numbers[at] for at in places]).argsort(kind="stable").argsort()
    for edge in (0, len(places) - 1):
        values = numbers[places[edge]][np.isfinite(numbers[places[edge]])]
        is_varied = 2 * len(np.unique(values)) > len(values) and values.min() > 0
        if stems.count(stems[edge]) > 1 or not is_varied or (values % 1).any():
            continue
        others = np.delete(ranks, edge, axis=0)
        agreement = np.corrcoef(np.median(others, axis=0), ranks)[0, 1:]
        level = np.nanmax(np.abs([numbers[at] for at in places if at != places[edge]]))
        is_apart = agreement[edge] < 0.5 and np.median(agreement) > 0.8
        if is_apart or np.median(values) > 10 * level:
            return places[edge]
    return None
