"""The rows in which a spreadsheet sums up its columns."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats
from glebridge.data import Table
from glebridge.errors import DataError

_TOTALS = (
    r"(sub-?)?totals?|totale|totaal|sum|summe|suma|soma|somme|gesamt(summe|ergebnis)?"
    r"|итого|合计|合計|mean|average|avg|mittelwert|moyenne|count|anzahl|\S+ totals?"
)
# These may be a row's own name too, so each counts only with its own figure in every cell.
_SPREAD = r"s\.?d|std?\.? ?dev(\.?[sp])?|std|stabw|standard deviation"
_FIGURES: list[tuple[str, Callable[..., Any]]] = [
    (r"max(imum)?|highest", np.nanmax),
    (r"min(imum)?|lowest", np.nanmin),
    (r"m[eé]dian[ae]?", np.nanmedian),
    *((_SPREAD, partial(np.nanstd, ddof=ddof)) for ddof in (0, 1)),
    *((r"var(iance|\.?[sp])?", partial(np.nanvar, ddof=ddof)) for ddof in (0, 1)),
]
_NAME = re.compile("|".join([_TOTALS, *dict(_FIGURES)]))
_FAILED_FORMULAS = ("#DIV/0!", "#NUM!", "#VALUE!")
_LONGEST_NAME = 30
_COLUMNS_LOOKED_AT = 30
_ROUNDING = 0.01
_MANY_ONES = 10


def check_totals(table: Table, tags: str | None) -> None:
    """Refuse a row that sums up the others, wherever it stands."""
    if len(table) < 3:
        return
    numeric = table.columns.where(lambda each: each.kind == "numeric")
    cells, names = table.cells[:, numeric[:_COLUMNS_LOOKED_AT]], _named_rows(table)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        rows = [*_named_totals(cells, names), *_rows_of_sums(cells), *_last_means(table, cells)]
        figures = _named_figures(table, numeric, names, tags)
    for row in rows:
        if _lacks_labels(table, row, tags, has_numbers=bool(numeric)):
            raise DataError(
                f"{table.where(row)}: this row seems to hold the totals or means of the others. "
                "Remove it, and any subtotals. If it is data, write its tags in brackets ([] for "
                "none), or else fill its empty cells (? for unknown)"
            )
    if figures:
        raise DataError(
            f"{table.where(min(figures))}: this row seems to hold the {names[min(figures)]!r} of "
            "each column. Remove it, and any other summary rows. If it is data, rename it"
        )


def _named_rows(table: Table) -> dict[int, str]:
    """The rows with a word like `Total` in one of the first columns, unless that is a category."""
    names = {}
    for column, attribute in enumerate(table.attributes[:3]):
        words = table.text[attribute.name].tolist() if attribute.is_text else attribute.values
        for word in {word for word in words if word and len(word) <= _LONGEST_NAME}:
            if _NAME.fullmatch(name := word.lower().strip().rstrip(" :.")):
                cells = table.column_as_text(column)
                rows = np.flatnonzero(cells == word).tolist()
                # A person Max may stand above the row of maxima.
                has_namesake = len(rows) == 2 and 2 * len(set(cells)) > len(cells)
                if len(rows) == 1 or (has_namesake and not re.fullmatch(_TOTALS, name)):
                    names[rows[-1]] = name
    return names


def _named_totals(cells: Floats, names: dict[int, str]) -> Iterator[int]:
    """Those that have the others' sum, mean or count in half of their cells."""
    for row, name in sorted(names.items()):
        if re.fullmatch(_TOTALS, name):
            for others in _summed_up(cells, row, names):
                sums, counts = np.nansum(others, axis=0), np.isfinite(others).sum(axis=0)
                fits = np.isclose(cells[row], [sums, sums / counts, counts], _ROUNDING, 0)
                if 2 * fits.any(axis=0).sum() >= np.isfinite(cells[row]).sum():
                    yield row


def _summed_up(cells: Floats, row: int, names: dict[int, str]) -> list[Floats]:
    """The rows that this one may be about. One with a name like `Max` may be among them."""
    choices = np.delete(cells, list(names), axis=0), cells[:row]
    return [others for others in choices if len(others) > 1]


def _named_figures(
    table: Table, numeric: list[int], names: dict[int, str], tags: str | None
) -> list[int]:
    """Those that hold nothing but their name and its figure of each column, labels included.

    A few cells of 0 and 1 often fit by chance, so they count only next to another such row.
    """
    is_telling = {}
    for row, name in names.items():
        figures = [figure for words, figure in _FIGURES if re.fullmatch(words, name)]
        if not figures or _has_words(table, row, tags):
            continue
        cells = table.cells[:, numeric]
        for others in _summed_up(cells, row, names):
            if any(_shows(cells[row], figure(others, axis=0)) for figure in figures):
                is_graded = (_are_graded(others) | (cells[row] % 1 > 0)) & ~np.isnan(cells[row])
                is_telling[row] = is_graded.any() or (cells[row] == 1).sum() >= _MANY_ONES
    return [row for row in is_telling if is_telling[row] or {row - 1, row + 1} & {*is_telling}]


def _has_words(table: Table, row: int, tags: str | None) -> bool:
    """Whether the row has tags, or any other text besides its name."""
    if tags in table.text and not _lacks_labels(table, row, tags, has_numbers=True):
        return True
    columns = table.columns.where(lambda each: each.kind != "numeric")
    cells = (table.column_as_text(c)[row] for c in columns if table.attributes[c].name != tags)
    return sum(cell not in (None, "", "0", *_FAILED_FORMULAS) for cell in cells) > 1


def _are_graded(cells: Floats) -> Bools:
    """Mark the columns that vary, and not just between 0 and 1. Others fit a row by chance."""
    is_binary = (np.isin(cells, (-1, 0, 1)) | np.isnan(cells)).all(axis=0)
    return np.asarray(~is_binary & (np.nanmax(cells, axis=0) > np.nanmin(cells, axis=0)))


def _shows(row: Floats, figures: Floats) -> bool:
    """Whether each filled cell is its figure, rounded to its own decimals but not to one digit."""
    for cell, figure in zip(row.tolist(), figures.tolist(), strict=True):
        decimals = next((d for d in range(abs(cell) < 10, 9) if round(cell, d) == cell), 9)
        if not (np.isnan(cell) or abs(cell - figure) <= 0.501 * 10**-decimals + 1e-9 * abs(cell)):
            return False
    return True


def _last_means(table: Table, cells: Floats) -> Iterator[int]:
    """The last row, if it has the others' means and that cannot well be chance."""
    others, last = cells[:-1], cells[-1]
    if _shows(last, np.nanmean(others, axis=0)):
        telling = _are_graded(others) & ~np.isnan(last)
        blanks = table.blank_cells(table.columns.names[:1])[:, 0]
        is_nameless = blanks[-1] and not blanks[:-1].any()
        if telling.sum() + is_nameless > 1 and (telling & (others != last).all(axis=0)).any():
            yield len(others)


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
        return is_count or (has_numbers and table.text[tags][row] in ("", *_FAILED_FORMULAS))
    is_known = ~np.isnan(table.cells)
    is_label = np.isin(table.cells, (-1, 0, 1))
    is_binary = np.delete(is_label | ~is_known, row, axis=0).all(axis=0)
    is_binary[table.columns.where(lambda each: each.is_text)] = False
    if len(own := is_label[row, is_binary & is_known[row]]):
        return bool(own.mean() < 0.5)
    return has_numbers and bool(table.blank_cells(table.columns.names)[row].any())
