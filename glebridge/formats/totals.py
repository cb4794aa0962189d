"""The row in which a spreadsheet sums up its columns."""

import re

import numpy as np

from glebridge._arrays import Bools
from glebridge._wording import warn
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
def row_of_totals(table: Table) -> int | None:
    """Find a row that is named like one, and has the sums of the others, wherever it stands.

    A row that only may be one is refused.
    """
    numeric = table.columns.where(lambda each: each.kind == "numeric")[:_COLUMNS_LOOKED_AT]
    if len(table) < 3 or not numeric:
        return None
    cells, named = table.cells[:, numeric], _named_rows(table)
    others = cells[~named] if named.any() else cells
    sums, summands = np.nansum(others, axis=0), (abs(others) > 0).sum(axis=0)
    if named.any():
        means = sums / np.isfinite(others).sum(axis=0)
        is_sum, is_mean = (np.isclose(cells[named], each, _ROUNDING, 0) for each in (sums, means))
        fits = 2 * (is_sum | is_mean).sum(axis=1) >= np.isfinite(cells[named]).sum(axis=1)
        is_sum, is_mean = is_sum & (summands > 1), is_mean & (means % 1 > 0)  # or else by chance
        rows = np.flatnonzero(named)[fits & (is_sum | is_mean).any(axis=1)]
        if len(rows) == named.sum() == 1 and is_sum.any():
            warn(f"{table.where(rows[0])}: this row has the totals of the others, and is left out")
            return int(rows[0])
    elif len(telling := np.flatnonzero((summands > 3) & (abs(sums) < np.inf) & (sums != 0))) > 1:
        rows = np.flatnonzero(np.isclose(2 * cells[:, telling[0]], sums[telling[0]], 1e-9, 0))
        is_half = np.isclose(2 * cells[rows], sums, 1e-9, 0)  # as the sums include this row
        rows = rows[
            (is_half | np.isnan(cells[rows])).all(axis=1) & (is_half[:, telling].sum(1) > 1)
        ]
        if len(rows) != 1 or not table.blank_cells(table.columns.names)[rows].any():
            return None
    else:
        return None
    if len(rows):
        raise DataError(
            f"{table.where(rows[0])}: this row seems to hold the totals or means of the others. "
            "Remove it, and any subtotals"
        )
    return None


def _named_rows(table: Table) -> Bools:
    """Mark the rows with a word like `Total` in one of the first columns."""
    named = np.zeros(len(table), bool)
    for column, attribute in enumerate(table.attributes[:3]):
        if attribute.is_text:
            cells = table.text[attribute.name]
            short = {cell for cell in cells.tolist() if cell and len(cell) <= _LONGEST_NAME}
            for word in filter(_NAME.fullmatch, short):
                named |= cells == word
        elif codes := [code for code, word in enumerate(attribute.values) if _NAME.fullmatch(word)]:
            named |= np.isin(table.column(column), codes)
    return named
