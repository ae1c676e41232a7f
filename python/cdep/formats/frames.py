"""Tables that are already in memory, as the text that a file would hold."""

import pandas as pd


def row_ids(index: pd.Index) -> list[str]:
    """An index as text; a missing id is empty."""
    if index.inferred_type == "string" and (index.dtype == object or not index.hasnans):
        return list(map(str.strip, index.tolist()))
    return [_as_text(label) for label in index.tolist()]


def _as_text(label: object) -> str:
    if label is None or label is pd.NA or label != label:
        return ""
    # One gap turns a column of Entrez ids into floats.
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        str(name): row_ids(pd.Index(column.astype(object))) for name, column in table.items()
    }
    return pd.DataFrame(columns, index=row_ids(table.index))


def with_columns(values: pd.DataFrame, beside: pd.DataFrame) -> pd.DataFrame:
    """A table of numbers with columns that describe its rows, and no copy of the numbers."""
    table = values.copy(deep=False)
    for name, column in beside.items():
        if name not in table:
            table[name] = column.to_numpy(object)
    return table
