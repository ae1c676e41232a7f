"""Finding the delimiter and the header of a table as people save it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from cdep._core import text
from cdep.errors import InputError
from cdep.formats.grid import Grid, Span

_SAMPLED_ROWS = 60
_COMMENTS = re.compile(rb"""(?:[ \t]*(?:"?#|```|sep=.\s)[^\n]*\n|\s*\n)*""")
_CLOSING_FENCE = re.compile(rb"\n```\s*\Z")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")

Rows = list[tuple[int, list[str]]]
Recognizer = Callable[[list[str]], int]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def find_grid(data: bytes, recognized: Recognizer | None = None) -> Grid:
    """`recognized` counts the cells of a row that the caller expects in the header."""
    fence = _CLOSING_FENCE.search(data, max(0, len(data) - 16))
    span = _delimited(Span(data, _after_comments(data), fence.start() if fence else len(data)))
    rows = text.rows(span, _SAMPLED_ROWS)
    if not rows:
        raise InputError("the file holds no table.")
    rows = _with_commented_header(span, rows, recognized)
    scores = [
        recognized(cells) if recognized and sum(map(bool, cells)) > 1 else 0 for _, cells in rows
    ]
    at = scores.index(max(scores)) if any(scores) else _header_row([cells for _, cells in rows])
    end, header = rows[at]
    body = [cells for _, cells in rows[at + 1 :]]
    return Grid(["", *header] if _is_one_short(header, body) else header, replace(span, start=end))


def _after_comments(data: bytes) -> int:
    comments = _COMMENTS.match(data)
    return comments.end() if comments else 0


def _delimited(span: Span) -> Span:
    """The delimiter that splits the most rows equally. Spaces count only if nothing else does."""
    spans = [replace(span, delimiter=mark, multiline=True) for mark in "\t;,| "]
    scores = []
    for candidate in spans:
        rows = text.rows(candidate, _SAMPLED_ROWS)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        split, equal = widths.total(), max(widths.values(), default=0)
        if split == len(rows) and candidate.delimiter == "\t":
            return candidate
        usable = 2 * split >= len(rows) > 0
        scores.append((usable, usable and candidate.delimiter not in "| ", split, equal))
    return spans[scores.index(max(scores))]


def _with_commented_header(span: Span, rows: Rows, recognized: Recognizer | None) -> Rows:
    """The last comment is the header if it is as wide as the table, and the next row is data."""
    start = span.data.rfind(b"\n", 0, max(span.start - 1, 0)) + 1
    for end, cells in text.rows(replace(span, start=start, stop=span.start), 1):
        names = [cells[0].lstrip("# "), *cells[1:]]
        if len(names) == len(rows[0][1]) > 1 and all(names[1:-1]) and names[1]:
            expected = recognized and recognized(names)
            if expected or any(map(is_number, rows[0][1])):
                return [(end, names), *rows]
    return rows


def _header_row(rows: list[list[str]]) -> int:
    """The first row that is about as full as the table's, passing titles and group labels."""
    filled = [sum(map(bool, cells)) for cells in rows]
    typical = sorted(filled)[len(filled) // 2]
    for at, count in enumerate(filled):
        if count >= min(typical, max(2, typical - 1)):
            below = rows[at + 1 : at + 2]
            outdone = below and filled[at + 1] > count and not any(map(is_number, below[0]))
            if not outdone or (at == 0 and count == typical - 1 and not _has_numbers(rows[2:])):
                return at
    return 0


def _has_numbers(rows: list[list[str]]) -> bool:
    return any(is_number(cell) for cells in rows for cell in cells)


def _is_one_short(header: list[str], body: list[list[str]]) -> bool:
    """R writes no name above the row names. A spreadsheet then pads that header at its end."""
    if not body or not header[0]:
        return False
    if all(len(cells) == len(header) + 1 for cells in body) and any(cells[-1] for cells in body):
        return True
    named = max(at + 1 for at, name in enumerate(header) if name)
    beyond = [cells[named] if len(cells) > named else "" for cells in body]
    return all(is_number(cell) or cell == "NA" for cell in beyond)
