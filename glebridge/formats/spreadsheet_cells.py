"""What the cells of a spreadsheet's column mean, and how text stays text in one."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glebridge._arrays import Ints
from glebridge._checks import TRUTH_WORDS
from glebridge._wording import error_at, nearest_hint, shown
from glebridge.data import Attribute, ReadRequest, categories, is_id_name
from glebridge.errors import DataError, Notice, Option

MISSING_NUMBERS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"]
)

_FORMULA_STARTS = ("=", "+", "-", "@", "\ufeff")
_NUMBER = re.compile(
    r"[+-]?(([0-9]++\.?[0-9]*+|\.[0-9]++)(e[+-]?[0-9]++)?|inf(inity)?)", re.IGNORECASE | re.ASCII
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9][0-9]{0,2}([, '’\xa0\u202f][0-9]{3})+(\.[0-9]*)?"),
    ",": re.compile(r"[+-]?[1-9][0-9]{0,2}([. '’\xa0\u202f][0-9]{3})+(,[0-9]*)?"),
}
_AMOUNT = re.compile(r"[-+−(<>$€£¥\s]*+[.,]?[0-9][0-9.,'’\s]*+[-)%$€£¥]*+")
_DATE = re.compile(
    r"([0-9]{1,4}([-/.])[0-9]{1,2}\2[0-9]{1,4}(?![0-9.,])|[0-9]{1,2}:[0-9]{2}"
    r"|([0-9]{1,2}[- ][A-Z][a-z]{2,8}[- ]|[A-Z][a-z]{2,8} [0-9]{1,2}, )[0-9]{2,4}).*"
)
_MOST_CATEGORIES_OF_FEW_ROWS = 10
_LONGEST_CATEGORY_OF_FEW_ROWS = 40


def _needs_apostrophe(text: str) -> bool:
    core = text.lstrip("'")
    is_formula = core.startswith(_FORMULA_STARTS) and not (core[-1].isdigit() and is_number(core))
    return is_formula or core in MISSING_NUMBERS or core != core.strip()


def as_cell(text: str, *, strip: bool) -> str:
    """Put an apostrophe before what a spreadsheet would run, or `from_cell` would change.

    >>> [as_cell(text, strip=True) for text in ["=1+1", "-2", "?", "'tis"]]
    ["'=1+1", '-2', "'?", "'tis"]
    """
    is_safe = not strip and text[:1].isalnum()
    return f"'{text}" if not is_safe and _needs_apostrophe(text) else text


def from_cell(cell: str, *, strip: bool) -> str:
    """Undo `as_cell`. Spaces around a name or a category are padding, and `strip` drops them."""
    if cell.startswith("'") and _needs_apostrophe(cell):
        return cell[1:]
    return cell.strip() if strip else cell


def is_number(cell: str, decimal: str | None = ".", delimiter: str = ",") -> bool:
    """Tell whether a cell is a plain number. Where the decimal mark is open, `1.234` may not be."""
    if decimal == ",":
        return "." not in cell and is_number(cell.replace(",", "."))
    is_open = decimal is None and delimiter == ";" and _THOUSANDS_OR_DECIMALS.fullmatch(cell)
    return not is_open and _NUMBER.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """Return the mark that most of the cells prove; `1,234` and `1.234` prove neither."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        mark = "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else None
        if mark and not _THOUSANDS_OR_DECIMALS.fullmatch(cell):
            votes[mark] += is_number(cell, mark) or bool(_GROUPED[mark].fullmatch(cell))
    if delimiter == "," and votes["."]:
        return "."
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _number(cell: str, decimal: str | None, delimiter: str) -> float | None:
    cell = cell.replace("−", "-")
    if cell in MISSING_NUMBERS:
        return np.nan
    if decimal and _GROUPED[decimal].fullmatch(cell):
        if delimiter == "," == decimal and "," not in cell:
            return None
        cell = re.sub(rf"[^-0-9{decimal}]", "", cell)
    return float(cell.replace(",", ".")) if is_number(cell, decimal, delimiter) else None


def _unnamed(column: int, names: Sequence[str]) -> str:
    """The name that pandas gives a column without a heading."""
    name = f"Unnamed: {column}"
    choices = chain([name], (f"{name}.{number}" for number in count(1)))
    return next(each for each in choices if each not in names)


class WordColumns:
    """Decides whether each column holds numbers, categories or text, unless an option does."""

    def __init__(self, path: Path, names: Sequence[str], options: ReadRequest) -> None:
        self.path = path
        self.names = [name or _unnamed(column, names) for column, name in enumerate(names)]
        for name in options.nominal:
            if name not in self.names:
                hint = nearest_hint(name, self.names)
                raise DataError(
                    Notice(
                        f"{path}: ", Option("nominal"), f" names {shown(name)}, not a column{hint}"
                    )
                )
        self._tags = options.tag_column[0]
        self._text = {*options.as_text, *options.text_features, *options.dropped, self._tags}
        self._nominal = set(options.nominal)
        self._settled = set(options.as_feature)
        if (training := options.training) is not None:
            self._settled |= {attribute.name for attribute in training.attributes}
            self._text |= {each.name for each in training.attributes if each.is_text}
            self._nominal |= {each.name for each, _ in training.encoding if each.values}
            self._empty = set(training.read_notes.empty_columns)
        else:
            self._empty = set()

    def is_given(self, name: str) -> bool:
        """Tell whether a column is to be read as it is spelled, even if it looks numeric."""
        return name in self._text or name in self._nominal or not name

    def convert(
        self, name: str, series: "pd.Series[Any]", lines: Ints, decimal: str | None, delimiter: str
    ) -> tuple[Attribute, Any]:
        """Return the column's declaration, and its cells or its text."""
        if series.dtype != object:
            return Attribute(name), series.to_numpy()
        codes, uniques = pd.factorize(series.to_numpy())
        cells: list[str] = uniques.tolist()
        is_row_name = name.startswith("Unnamed: 0") and len(cells) == len(codes)
        if name in self._text or (is_row_name and name not in self._settled):
            return self._as_text(name, cells, codes)
        bare = list(map(str.strip, cells))
        if name in self._nominal:
            return self._as_categories(name, cells, codes)
        known = set(bare) - MISSING_NUMBERS
        if all(cell.lower() in TRUTH_WORDS or cell in ("0", "1") for cell in known):
            meanings = {cell: TRUTH_WORDS.get(cell.lower(), cell == "1") for cell in known}
            if known - {"0", "1"}:
                is_mixed = len(set(meanings.values())) < len(meanings) or known & {"0", "1"}
                spelled = {
                    c: f"{meaning:.0f}" if is_mixed else c for c, meaning in meanings.items()
                }
                return self._as_categories(name, [spelled.get(c, "?") for c in bare], codes)
        if all(map(_DATE.fullmatch, known)) and known and name not in self._settled:
            return self._as_text(name, cells, codes)
        times = np.bincount(codes[codes >= 0], minlength=len(cells))
        times[[cell in MISSING_NUMBERS for cell in bare]] = 0
        amounts = [bool(_AMOUNT.fullmatch(cell) or _NUMBER.fullmatch(cell)) for cell in bare]
        if 2 * times[amounts].sum() >= times.sum():
            decimal = decimal or decimal_mark(bare, delimiter)
            numbers = [_number(cell, decimal, delimiter) for cell in bare]
            if None not in numbers:
                return Attribute(name), np.array([*numbers, np.nan])[codes]
            if name not in self._empty:
                at = numbers.index(None)
                raise error_at(self.path, lines[(codes == at).argmax()], _cause(name, bare[at]))
        is_id = is_id_name(name)
        is_free = len(known) > _MOST_CATEGORIES_OF_FEW_ROWS
        is_free |= max(map(len, known)) > _LONGEST_CATEGORY_OF_FEW_ROWS
        if name not in self._settled and 2 * len(known) > times.sum() and (is_id or is_free):
            return self._as_text(name, cells, codes)
        return self._as_categories(name, cells, codes, self.path)

    def _as_text(self, name: str, cells: list[str], codes: Ints) -> tuple[Attribute, Any]:
        words = [None if cell == "?" else from_cell(cell, strip=False) for cell in cells]
        empty = "" if name == self._tags else None
        return Attribute(name, "string"), np.array([*words, empty], dtype=object)[codes]

    @staticmethod
    def _as_categories(
        name: str, cells: list[str], codes: Ints, guessed_in: Path | None = None
    ) -> tuple[Attribute, Any]:
        words = (None if c.strip() in ("", "?") else from_cell(c, strip=True) for c in cells)
        attribute, positions = categories(name, [*words, None], guessed_in)
        return attribute, positions[codes]


def _cause(name: str, cell: str) -> str:
    start = f"{shown(cell)} in column {shown(name)}"
    if _THOUSANDS_OR_DECIMALS.fullmatch(cell):
        return start + Notice.naming(
            " may have thousands or decimals; say which with {decimal='.'} or {decimal=','}"
        )
    return start + Notice.naming(
        " is not a plain number, though the column looks numeric. Write numbers without units "
        "and with one decimal mark, and leave a missing value empty; or name the column in "
        "{nominal}, {as_text}, {tags} or {drop}"
    )
