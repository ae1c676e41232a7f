"""Results for their readers: one HTML page, one workbook, and a manuscript's table and methods."""

from cdep.report.methods import methods_paragraph, references
from cdep.report.page import render, write_html
from cdep.report.studies import study_table, write_study_table
from cdep.report.workbook import write_effects, write_xlsx

__all__ = [
    "methods_paragraph",
    "references",
    "render",
    "study_table",
    "write_effects",
    "write_html",
    "write_study_table",
    "write_xlsx",
]
