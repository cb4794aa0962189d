"""The row in which a spreadsheet sums up its columns."""

import re

import numpy as np

from glebridge._arrays import Bools, Floats
from glebridge.data import Table
from glebridge.errors import DataError

_WORDS = (
    r"(sub-?)?totals?|totale|totaal|sum|summe|suma|soma|somme|gesamt(summe|ergebnis)?"
    r"|итого|合计|合計|mean|average|avg|mittelwert|moyenne"
)
_NAME = re.compile(rf"(?i)\s*(?:{_WORDS}|\S+ totals?)[\s:.]*")
_LONGEST_NAME = 30
_COLUMNS_LOOKED_AT = 30
_ROUNDING = 0.01


@np.errstate(all="ignore")
def check_totals(table: Table, tags: str | None) -> None:
    """Refuse a row that has no labels of its own and sums up the others, wherever it stands."""
    if len(table) < 3:
        return
    numeric = table.columns.where(lambda each: each.kind == "numeric")[:_COLUMNS_LOOKED_AT]
    cells, named = table.cells[:, numeric], _named_rows(table)
    sums, counts = np.nansum(cells[~named], axis=0), np.isfinite(cells[~named]).sum(axis=0)
    fits = [np.isclose(cells[named], each, _ROUNDING, 0) for each in (sums, sums / counts, counts)]
    is_summary = 2 * np.any(fits, axis=0).sum(axis=1) >= np.isfinite(cells[named]).sum(axis=1)
    for row in [*np.flatnonzero(named)[is_summary].tolist(), *_rows_of_sums(cells)]:
        if _lacks_labels(table, row, tags, has_numbers=bool(numeric)):
            raise DataError(
                f"{table.where(row)}: this row seems to hold the totals or means of the others. "
                "Remove it, and any subtotals. If it is data, write its tags in brackets ([] for "
                "none), or else fill its empty cells (? for unknown)"
            )


def _named_rows(table: Table) -> Bools:
    """Mark the rows with a word like `Total` in one of the first columns, unless it repeats."""
    named = np.zeros(len(table), bool)
    for column, attribute in enumerate(table.attributes[:3]):
        words = table.text[attribute.name].tolist() if attribute.is_text else attribute.values
        short = {word for word in words if word and len(word) <= _LONGEST_NAME}
        for word in filter(_NAME.fullmatch, short):
            if (has_it := table.column_as_text(column) == word).sum() == 1:
                named |= has_it
    return named


def _rows_of_sums(cells: Floats) -> list[int]:
    """List the rows that have the exact sums of the others, in two or more telling columns."""
    sums, summands = np.nansum(cells, axis=0), (abs(cells) > 0).sum(axis=0)
    telling = np.flatnonzero((summands > 3) & (abs(sums) < np.inf) & (sums != 0))
    if len(telling) < 2:
        return []
    rows = np.flatnonzero(np.isclose(2 * cells[:, telling[0]], sums[telling[0]], 1e-9, 0))
    is_half = np.isclose(2 * cells[rows], sums, 1e-9, 0)  # as the sums include this row
    fits = (is_half | np.isnan(cells[rows])).all(axis=1) & (is_half[:, telling].sum(axis=1) > 1)
    return list(rows[fits])


def _lacks_labels(table: Table, row: int, tags: str | None, *, has_numbers: bool) -> bool:
    """Whether there is nothing, or a count, where the other rows have their labels."""
    if tags is not None and tags in table.text:
        cell = table.text[tags][row] or ""
        is_count = cell.strip().isdigit() and (table.text[tags] == cell).sum() == 1
        return is_count or (has_numbers and table.text[tags][row] == "")
    is_known = ~np.isnan(table.cells)
    is_label = np.isin(table.cells, (-1, 0, 1))
    is_binary = np.delete(is_label | ~is_known, row, axis=0).all(axis=0)
    is_binary[table.columns.where(lambda each: each.is_text)] = False
    if len(own := is_label[row, is_binary & is_known[row]]):
        return bool(own.mean() < 0.5)
    return has_numbers and bool(table.blank_cells(table.columns.names)[row].any())
