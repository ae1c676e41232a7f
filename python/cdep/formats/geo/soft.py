"""SOFT: entities, each with metadata lines and perhaps a table."""

import re
from dataclasses import dataclass

from cdep.errors import InputError
from cdep.formats.geo.fields import Lines
from cdep.formats.geo.matrix import CUT_SHORT
from cdep.formats.grid import Grid, Span

_ENTITY = re.compile(rb"\^(\w+)[ \t]*=?[ \t]*([^\r\n]*)")
_BEGIN = re.compile(rb"\n!\w+_table_begin[^\n]*\n", re.IGNORECASE)
_END = re.compile(rb"\n!\w+_table_end", re.IGNORECASE)
_UNMARKED_TABLE = re.compile(rb"\n(?=ID(?:_REF)?\t)")
_ATTRIBUTE = re.compile(r"\n![A-Za-z]+_([^=\n]+?)[ \t]*=([^\n]*(?:\n(?![!#^])[^\n]*)*)")
_COLUMN = re.compile(r"\n#([^=\n]+?)[ \t]*=[ \t]*([^\r\n]*)")
# A platform lists every sample that was ever measured on it.
_LISTED = re.compile(rb"(?:\n!Platform_(?:sample|series)_id[^\n]*)++")


@dataclass(frozen=True)
class Entity:
    kind: str
    name: str
    lines: Lines
    columns: dict[str, str]
    table: Grid | None

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.lines if name == key]

    def number(self, *keys: str) -> int:
        found = [value for key in keys for value in self.values(key) if value.isdecimal()]
        return int(found[0][:18]) if found else 0

    def require_rows(self, found: int, declared: int) -> None:
        if found < declared:
            raise InputError(
                CUT_SHORT.format(f"{self.name} declares {declared:,} rows, but has {found:,}")
            )


def entities(data: bytes, end: int | None = None) -> list[Entity]:
    found, end = [], end or len(data)
    start = data.find(b"^", 0, end)
    while start >= 0:
        stop = _next_entity(data, start, end)
        if head := _ENTITY.match(data, start):
            kind, name = (part.decode(errors="replace").strip() for part in head.groups())
            found.append(_entity(kind.lower(), name, Span(data, start, stop)))
        start = stop if stop < end else -1
    return found


def _next_entity(data: bytes, start: int, end: int) -> int:
    # Looking for the one rare byte is many times faster than for a line break followed by it.
    while (start := data.find(b"^", start + 1, end)) >= 0:
        if data[start - 1] == ord("\n"):
            return start
    return end


def _entity(kind: str, name: str, span: Span) -> Entity:
    data, start, stop = span.data, span.start, span.stop
    table, head_end = None, stop
    if kind in ("series", "database", "subset"):
        head_end = begin.start() if (begin := _BEGIN.search(data, start, stop)) else stop
    elif begin := _BEGIN.search(data, start, stop):
        end = _END.search(data, max(begin.end() - 1, stop - 256), stop) or _END.search(
            data, begin.end() - 1, stop
        )
        if not end:
            raise InputError(CUT_SHORT.format(f"the table of {name or kind} has no end marker"))
        table, head_end = Grid.starting(Span(data, begin.end(), end.start())), begin.start()
    elif begin := _UNMARKED_TABLE.search(data, start, stop):
        if data[stop - 1] != ord("\n"):
            raise InputError(CUT_SHORT.format(f"the table of {name or kind} ends within a line"))
        table, head_end = Grid.starting(Span(data, begin.end(), stop)), begin.start()
    header = _LISTED.sub(b"", data[start:head_end]).decode(errors="replace")
    lines = [(key.lower(), " ".join(value.split())) for key, value in _ATTRIBUTE.findall(header)]
    return Entity(kind, name, lines, dict(_COLUMN.findall(header)), table)
