"""What a file says of its values. It is often wrong, so it only settles what shape cannot."""

import re
from dataclasses import dataclass

_VALUE_LINE = re.compile(r"\bVALUE\s*=([^;\n]*)")
_BASE = r"log(?:arithm\w*|ged)?[\s_(\[-]*(?:transform\w*[\s(]*)?(?:(?:to|with|in) )?(?:the )?"
_BASES = {
    name: re.compile(
        rf"\b(?:{_BASE}(?:base[\s=-]*(?:of )?)?{base}(?!\w|\.\d)|base[\s-]*{base}\)?[\s-]log{more})"
    )
    for name, base, more in (
        ("log", "2", ""),
        ("log10", "10", "|common log"),
        ("ln", "e", r"|natural[\s-]log|ln\b|log1p"),
    )
}
# Logs of p-values, and of the fold changes that were worked out later, are not the table's.
_OTHER_LOGS = re.compile(r"-?log\s?\d+[\s(\[]*(?:of )?(?:p\b|p-?val|padj|adj|fdr|q-?val)|lognormal")
_CHANGED_TO = re.compile(r"\b(?:convert|transform|chang|rescal|re-express)\w*[^.;]*?\b(?:in)?to\b")
_LOGGED = re.compile(r"\b(?:log(?:\d|arithm|ged|1p|\b)|ln\b|rlog|vst|voom)")
_UNLOGGED = re.compile(
    r"anti-?\s?log|\b(?:un|non|not|de)[\s-]?log|\blinear (?:scale|space|value)|exponentiat|"
    r"back[\s-]?transform|inverse log|to linear"
)
_Z_SCORES = re.compile(r"\bz[\s_-]?(?:scor|transform|normali|value)")


@dataclass(frozen=True)
class Claims:
    """`bases` holds each base of logarithm that may be the table's: "log", "log10" or "ln".

    `logged` is whether the last word on the matter is that values are logs; None if there is none.
    """

    bases: frozenset[str]
    logged: bool | None
    z_scores: bool


def claims_of(stated: str) -> Claims:
    """A `VALUE = ...` line describes the table itself, and so outranks the account of its making.

    Example:
        >>> claims_of("log10 ratios were converted to log2").bases
        frozenset({'log'})
    """
    value = " ".join(_VALUE_LINE.findall(stated)).lower()
    text = stated.lower()
    value, text = _OTHER_LOGS.sub("", value), _OTHER_LOGS.sub("", text)
    logged = _logged(value)
    return Claims(
        _bases(value) or _bases(text),
        _logged(text) if logged is None else logged,
        bool(_Z_SCORES.search(text)),
    )


def _bases(text: str) -> frozenset[str]:
    def named(part: str) -> frozenset[str]:
        return frozenset(name for name, pattern in _BASES.items() if pattern.search(part))

    bases = named(text)
    if len(bases) > 1:
        for change in reversed(list(_CHANGED_TO.finditer(text))):
            if len(last := named(text[change.end() : change.end() + 24])) == 1:
                return last
    return bases


def _logged(text: str) -> bool | None:
    undone = max((match.end() for match in _UNLOGGED.finditer(text)), default=-1)
    done = max((match.start() for match in _LOGGED.finditer(text)), default=-1)
    return None if undone == done == -1 else done >= undone
