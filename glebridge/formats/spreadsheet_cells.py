"""What the cells of a spreadsheet's column mean, and how text stays text in one."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glebridge._arrays import Floats, Ints, Texts
from glebridge._checks import TRUTH_WORDS
from glebridge._wording import nearest_hint, respellings, shown
from glebridge.data import Attribute, ReadNotes, ReadRequest, Table, categories, is_id_name
from glebridge.errors import DataError, Notice, Option
from glebridge.formats.totals import check_totals

MISSING_NUMBERS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"]
)

_AS_FLOATS = pc.CastOptions(pa.float64())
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


def _decimal_mark(columns: Sequence[Any], delimiter: str) -> str | None:
    """Return the mark that most columns prove; `1,234` and `1.234` prove neither."""

    def proves(column: Any, mark: str) -> bool:
        for chunk in _chunks_with(column, mark):
            for is_start in True, False:  # where the proof usually is
                cells = chunk[:4] if is_start else chunk.unique()
                for cell in map(str.strip, filter(None, cells.to_pylist())):
                    is_last = cell.rfind(mark) == max(cell.rfind(","), cell.rfind("."), 0)
                    is_whole = is_number(cell, mark) or _GROUPED[mark].fullmatch(cell)
                    if is_last and is_whole and not _THOUSANDS_OR_DECIMALS.fullmatch(cell):
                        return True
        return False

    points = (proves(column, ".") for column in columns)
    if delimiter == "," and any(points):
        return "."
    if commas := sum(proves(column, ",") for column in columns):
        return "," if commas > sum(points) else "."
    return "." if any(points) else None


def _chunks_with(column: Any, mark: str) -> Iterator[Any]:
    """The pieces of a column of strings in which a character may occur."""
    chunks = (chunk for chunk in getattr(column, "chunks", [column]) if chunk.buffers()[2])
    return (chunk for chunk in chunks if mark.encode() in chunk.buffers()[2].to_pybytes())


def _with_points(chunk: Any) -> Any:
    """As Arrow's `replace_substring`, which takes longer than parsing the numbers does."""
    nulls, ends, text = chunk.buffers()
    text = text and pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b",", b".")))
    return pa.Array.from_buffers(chunk.type, len(chunk), [nulls, ends, text], offset=chunk.offset)


def _plain_numbers(column: Any, decimal: str | None, delimiter: str) -> Floats | None:
    """Convert a column at once, if it has only plain numbers and gaps."""
    may_group = decimal == "," or (decimal is None and delimiter == ";")
    if may_group and next(_chunks_with(column, "."), None) is not None:
        return None
    first = column[0].as_py()
    if first is not None and first not in MISSING_NUMBERS and not is_number(first, decimal):
        return None
    if decimal == ",":
        column = pa.chunked_array(map(_with_points, getattr(column, "chunks", [column])))
    with suppress(pa.ArrowInvalid):
        return np.asarray(pc.call_function("cast", [column], _AS_FLOATS))
    with suppress(pa.ArrowInvalid):
        column = pc.if_else(pc.is_in(column, pa.array(MISSING_NUMBERS)), None, column)
        return np.asarray(pc.call_function("cast", [column], _AS_FLOATS))
    return None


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


def sheet_table(
    path: Path,
    names: Sequence[str],
    columns: list[Any],
    lines: Ints,
    options: ReadRequest,
    delimiter: str,
) -> Table:
    """Make a table of Arrow's columns of strings, in which an empty cell is null."""
    words = WordColumns(path, names, options)
    named = {
        name: column
        for name, heading, column in zip(words.names, names, columns, strict=True)
        if heading or column.null_count < len(column)  # or else it is left blank for space
    }
    free = [column for name, column in named.items() if not words.is_given(name)]
    trained = delimiter != "," and options.training and options.training.read_notes.decimal
    decimal = options.decimal or _decimal_mark(free, delimiter) or trained or None
    attributes, empty = [], []
    text: dict[str, Any] = {}
    cells = np.zeros((len(lines), len(named)), order="F")
    for position, (name, column) in enumerate(named.items()):
        values = None if words.is_given(name) else _plain_numbers(column, decimal, delimiter)
        attribute = Attribute(name)
        if values is None:
            strings = np.asarray(pc.ascii_ltrim(column, " "), dtype=object)
            attribute, values = words.convert(name, strings, lines, decimal, delimiter)
        attributes.append(attribute)
        if attribute.is_text:
            text[name] = values
        else:
            cells[:, position] = values
            if math.isnan(values[0]) and np.isnan(values).all():
                empty.append(name)

    def spelled(wanted: tuple[str, ...]) -> dict[str, Texts]:
        found = (name for name in wanted if name in named)
        return {n: np.asarray(pc.ascii_ltrim(named[n], " ").fill_null(""), object) for n in found}

    relation = path.name.partition(".")[0] or "data"
    notes = ReadNotes(("values",), tuple(empty), decimal="," if decimal == "," else None)
    table = Table(relation, tuple(attributes), cells, text, None, path, lines, spelled=spelled)
    check_totals(table, options.tag_column[0])
    _check_last_row(table, list(named.values()))
    return replace(table, read_notes=notes)


def _check_last_row(table: Table, columns: list[Any]) -> None:
    """Refuse what looks like a note under the table: the only row with just a first cell."""
    note, names = columns[0][-1].as_py(), table.columns.names
    if min(len(names), len(table)) < 3 or note in (None, "?") or is_number(note):
        return
    if any(column[-1].is_valid for column in columns[1:]):
        return
    if table.blank_cells(names[1:]).all(axis=1).sum() == 1:
        raise DataError(
            f"{table.where(len(table) - 1)}: {shown(note)} stands alone in the last row. Remove "
            "it if it is a note, or write ? in one of its other cells if it is a row"
        )


class WordColumns:
    """Decides whether each column holds numbers, categories or text, unless an option does."""

    def __init__(self, path: Path, names: Sequence[str], options: ReadRequest) -> None:
        self.path = path
        self.names = [name or _unnamed(column, names) for column, name in enumerate(names)]
        self._tags = options.tag_column[0]
        trained = [each.name for each in options.training.attributes] if options.training else []
        wanted = {*trained, *options.named_columns}
        new = {own: n for n, own in respellings(wanted, self.names).items() if own not in wanted}
        self.names = [new.get(name, name) for name in self.names]
        for name in options.nominal:
            if name not in self.names:
                hint = nearest_hint(name, self.names)
                raise DataError(
                    Notice(
                        f"{path}: ", Option("nominal"), f" names {shown(name)}, not a column{hint}"
                    )
                )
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
        return name in self._text or name in self._nominal or name.startswith("Unnamed: 0")

    def convert(
        self, name: str, strings: Texts, lines: Ints | None, decimal: str | None, delimiter: str
    ) -> tuple[Attribute, Any]:
        """Return the column's declaration, and its cells or its text."""
        if name in self._text:
            return self._as_text(name, strings)
        codes, uniques = pd.factorize(strings)
        cells: list[str] = uniques.tolist()
        is_row_name = name.startswith("Unnamed: 0") and len(cells) == len(codes)
        if is_row_name and name not in self._settled:
            return self._as_text(name, strings)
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
            return self._as_text(name, strings)
        times = np.bincount(codes[codes >= 0], minlength=len(cells))
        times[[cell in MISSING_NUMBERS for cell in bare]] = 0
        amounts = [bool(_AMOUNT.fullmatch(cell) or _NUMBER.fullmatch(cell)) for cell in bare]
        if 2 * times[amounts].sum() >= times.sum():
            numbers = [_number(cell, decimal, delimiter) for cell in bare]
            if None not in numbers:
                return Attribute(name), np.array([*numbers, np.nan])[codes]
            if name not in self._empty:
                at = numbers.index(None)
                row = (codes == at).argmax()
                place = f"row {row + 1}" if lines is None else f"line {lines[row]}"
                raise DataError(f"{self.path}, {place}: " + _cause(name, bare[at]))
        is_id = is_id_name(name)
        is_free = len(known) > _MOST_CATEGORIES_OF_FEW_ROWS
        is_free |= max(map(len, known)) > _LONGEST_CATEGORY_OF_FEW_ROWS
        if name not in self._settled and 2 * len(known) > times.sum() and (is_id or is_free):
            return self._as_text(name, strings)
        return self._as_categories(name, cells, codes, self.path)

    def _as_text(self, name: str, cells: Texts) -> tuple[Attribute, Any]:
        def meaning(cell: str | None) -> str | None:
            if not cell:
                return "" if name == self._tags else None
            return None if cell == "?" else from_cell(cell, strip=False)

        words = [cell if cell and cell[0] not in "'?" else meaning(cell) for cell in cells.tolist()]
        return Attribute(name, "string"), np.array(words, dtype=object)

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
    if re.fullmatch(r"[0-9]++(?:[,;| ]++[0-9]++)++", cell):
        start += Notice(" may list the row's labels (give ", Option("tags", repr(name)), "). It")
    return start + Notice.naming(
        " is not a plain number, though the column looks numeric. Write numbers without units "
        "and with one decimal mark, and leave a missing value empty; or name the column in "
        "{nominal}, {as_text}, {tags} or {drop}"
    )
