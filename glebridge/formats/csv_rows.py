"""The rows of a CSV file as spreadsheets save it, whether it holds data, counts or prices."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from glebridge._read_options import ReadOptions
from glebridge._wording import error_at, folded, listed, shown
from glebridge.data import parse_number
from glebridge.errors import DataError, Notice
from glebridge.formats.arff.grammar import MISSING
from glebridge.formats.text_files import read_lines

DELIMITERS = ",;\t|"
THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")

_WORKBOOKS = (".xls", ".xlsx", ".ods", ".numbers")
_LONGEST_CELL = 2**24
_HEADING_SEARCH_ROWS = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "'")


def refuse_workbook(path: Path, content: str) -> None:
    if path.suffix.lower() in _WORKBOOKS:
        raise DataError(f"{path}: a workbook is not read; save its sheet of {content} as CSV")


@contextmanager
def long_cells() -> Iterator[None]:
    """In this block `records` takes cells that are as long as a document."""
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def records(
    lines: Iterable[str], delimiter: str, path: Path, *, strict: bool = False, quoting: bool = True
) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each row, even an empty one, after its first and last line."""
    quotes: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quotes
    )
    last = 0
    try:
        for row in reader:
            if "\0" in "".join(row):
                cause = Notice.naming(
                    "it has a zero byte, so it is not text; if it is UTF-16, say so with {encoding}"
                )
                raise error_at(path, last + 1, cause)
            yield last + 1, (last := reader.line_num), row
    except csv.Error as error:
        fault = f"not valid CSV ({error}); a cell that starts with a quote must end with one"
        remedy = Notice.naming(". If quotes are just text in this file, give {quoting=False}")
        raise error_at(path, last + 1, fault + remedy) from None


@dataclass(frozen=True)
class Sheet:
    """A CSV file, from the row that names some wanted `columns`. Titles may stand above that."""

    path: Path
    lines: list[str]
    delimiter: str
    heading_line: int
    heading: list[str]
    columns: list[int]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line, and its stripped cell under each heading."""
        width = len(self.heading)
        for line, row in _filled_rows(self.lines, self.delimiter, self.path):
            if line <= self.heading_line:
                continue
            if any(map(str.strip, row[width:])):
                raise error_at(self.path, line, f"{len(row)} cells under {width} headings")
            yield line, [cell.strip() for cell in row[:width]] + [""] * (width - len(row))

    def amount(self, cell: str) -> float:
        """The number in a cell, or NaN. The error is the end of a sentence about the cell."""
        if cell in ("", MISSING):
            return math.nan
        if (match := THOUSANDS.fullmatch(cell)) and (match[1] == "," or self.delimiter == ";"):
            raise DataError(thousands_or_decimals(cell))
        number = parse_number(cell.replace(",", "."))
        if number is None:
            raise DataError(f"is {shown(cell)}, not a number")
        return number


def read_sheet(
    path: Path, names: Sequence[str], options: ReadOptions, *, of_labels: bool = True
) -> Sheet:
    """Find the delimiter and the row that have all these names, which are those `of_labels`."""
    lines = read_lines(path, options.counts_encoding or options.encoding, options.max_unpacked)
    fewest_absent, nearest_line, unreadable = list(names), 1, []
    kind, wanted = ("for label", "the labels") if of_labels else ("named", ", ".join(names))
    for delimiter in DELIMITERS + (options.delimiter or ""):
        try:
            candidates = list(islice(_filled_rows(lines, delimiter, path), _HEADING_SEARCH_ROWS))
        except DataError as error:
            unreadable.append(error)
            continue
        for number, heading in candidates:
            found = _named_columns(heading, names)
            absent = [name for name, columns in zip(names, found, strict=True) if not columns]
            if len(absent) < len(fewest_absent):
                fewest_absent, nearest_line = absent, number
            if absent:
                continue
            if twice := [name for name, at in zip(names, found, strict=True) if len(at) > 1]:
                raise error_at(path, number, f"there are two columns {kind} {listed(twice)}")
            return Sheet(path, lines, delimiter, number, heading, [columns[0] for columns in found])
    if unreadable and len(fewest_absent) == len(names):
        raise unreadable[0]
    raise error_at(
        path,
        nearest_line,
        f"there is no column {kind} {listed(fewest_absent)}; the first row must name {wanted}, "
        "separated by commas, semicolons, tabs or |",
    )


def _named_columns(heading: list[str], names: Sequence[str]) -> list[list[int]]:
    """List the columns for each name, under the strictest comparison that finds the most."""
    best: list[list[int]] = [[] for _ in names]
    for cells, keys in [
        (heading, list(map(as_heading, names))),
        (heading, names),
        (list(map(folded, heading)), list(map(folded, names))),
    ]:
        columns: dict[str, list[int]] = {}
        for column, cell in enumerate(cells):
            columns.setdefault(cell, []).append(column)
        found = [columns.get(key, []) for key in keys]
        if len(set(keys)) == len(names) and found.count([]) < best.count([]):
            best = found
    return best


def _filled_rows(lines: list[str], delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    rows = records((f"{line}\n" for line in lines), delimiter, path)
    return ((first, row) for first, _, row in rows if any(map(str.strip, row)))


def thousands_or_decimals(cell: str) -> str:
    return (
        f"is {shown(cell)}, which may be thousands or decimals; leave out a thousands mark, or add "
        "a fourth decimal"
    )


def as_heading(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula, or changing a line end inside it."""
    name = name.replace("\r", "\\r")
    return f"'{name}" if name.startswith(_FORMULA_STARTS) or not name.strip() else name
