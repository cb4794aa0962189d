"""Tag counts in a CSV or ARFF file of their own."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from glebridge.arff._counts import check_count_cells, number_columns
from glebridge.arff._files import is_arff, read_lines
from glebridge.arff._header import Attribute
from glebridge.arff._messages import error_at, listed, shown, warn
from glebridge.arff._rows import read_table
from glebridge.arff._table import Floats, Table
from glebridge.arff._tokens import MISSING, format_number, parse_number
from glebridge.errors import DataError

_HEADING_SEARCH_ROWS = 20
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "'")


def read_counts(
    path: Path, data: Table, names: Sequence[str], Y: Floats, encoding: str, max_unpacked: int
) -> Floats:
    """Read the counts of the named labels, and check them against the data's rows."""
    if is_arff(path):
        table = read_table(path, encoding, max_unpacked)
        if absent := [name for name in names if name not in table.positions]:
            raise DataError(f"{path}: there is no column for label {listed(absent)}")
    else:
        table = _read_csv(read_lines(path, encoding, max_unpacked), path, names)
    if len(table) != len(data):
        raise DataError(
            f"{path}: it has {len(table)} rows of counts, but {data.origin} has {len(data)} rows"
        )
    _check_order(table, data, set(names))
    counts = number_columns(table, [table.positions[name] for name in names])
    check_count_cells(
        counts, Y, lambda row, label: f"{table.where(row)}: the count of {shown(names[label])}"
    )
    return counts


def format_counts(names: Sequence[str], counts: Floats) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(map(_as_text, names))
    stream.writelines(",".join(map(format_number, row)) + "\n" for row in counts.tolist())
    return stream.getvalue()


def _as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula, or changing a line end inside it."""
    name = name.replace("\r", "\\r")
    return f"'{name}" if name.startswith(_FORMULA_STARTS) or not name.strip() else name


def _check_order(table: Table, data: Table, labels: set[str]) -> None:
    """Refuse counts that have the data's IDs in another order, and warn of other IDs."""
    positions = {name.casefold(): column for name, column in data.positions.items()}
    for name, column in table.positions.items():
        twin = data.positions.get(name, positions.get(name.casefold()))
        if name in labels or twin is None or data.attributes[twin].name in labels:
            continue
        ours = list(map(str, table.column_as_text(column)))
        theirs = list(map(str, data.column_as_text(twin)))
        if ours == theirs:
            continue
        row = next(row for row in range(len(ours)) if ours[row] != theirs[row])
        difference = (
            f"{table.where(row)}: {shown(name)} is {shown(ours[row])}, but "
            f"{shown(theirs[row])} in {data.where(row)}"
        )
        if sorted(ours) == sorted(theirs):
            raise DataError(f"{difference}; the rows must be in the same order")
        # A number may just be spelled another way, and a column left blank says nothing.
        if data.attributes[twin].kind != "numeric" and set(ours) - {"", str(None)}:
            warn(f"{difference}; counts are matched by position, so check that they belong here")


def _read_csv(lines: list[str], path: Path, names: Sequence[str]) -> Table:
    delimiter, heading_line, heading, columns = _find_heading(lines, path, names)
    rows = [(n, row) for n, row in _records(lines, delimiter, path) if n > heading_line]
    counts = np.empty((len(rows), len(names)))
    for position, (number, row) in enumerate(rows):
        if any(cell.strip() for cell in row[len(heading) :]):
            raise error_at(path, number, f"{len(row)} cells under {len(heading)} headings")
        row += [""] * (len(heading) - len(row))
        for label, column in enumerate(columns):
            try:
                counts[position, label] = _parse_count(row[column].strip(), delimiter)
            except DataError as error:
                raise error_at(
                    path, number, f"the count of {shown(names[label])} {error}"
                ) from None
    others = {name.strip(): column for column, name in enumerate(heading) if column not in columns}
    text = {
        name: np.array([row[column].strip() for _, row in rows], dtype=object)
        for name, column in others.items()
        if name not in names
    }
    attributes = (*map(Attribute, names), *(Attribute(name, "string") for name in text))
    cells = np.hstack([counts, np.zeros((len(rows), len(text)))])
    return Table("counts", attributes, cells, text, None, path, np.array([n for n, _ in rows]))


def _records(lines: list[str], delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not empty, with their line numbers."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    except csv.Error as error:
        raise error_at(path, reader.line_num, f"not valid CSV: {error}") from None


def _find_heading(
    lines: list[str], path: Path, names: Sequence[str]
) -> tuple[str, int, list[str], list[int]]:
    """Find the delimiter and the row that name every label; titles may stand above that row."""
    fewest_absent, nearest_line, unreadable = list(names), 1, []
    for delimiter in ",;\t":
        try:
            candidates = list(islice(_records(lines, delimiter, path), _HEADING_SEARCH_ROWS))
        except DataError as error:
            unreadable.append(error)
            continue
        for number, heading in candidates:
            found = _label_columns(heading, names)
            absent = [name for name, columns in zip(names, found, strict=True) if not columns]
            if len(absent) < len(fewest_absent):
                fewest_absent, nearest_line = absent, number
            if absent:
                continue
            if twice := [name for name, at in zip(names, found, strict=True) if len(at) > 1]:
                raise error_at(path, number, f"there are two columns for label {listed(twice)}")
            return delimiter, number, heading, [columns[0] for columns in found]
    if unreadable and len(fewest_absent) == len(names):
        raise unreadable[0]
    raise error_at(
        path,
        nearest_line,
        f"there is no column for label {listed(fewest_absent)}; the first row must name the "
        "labels, separated by commas, semicolons or tabs",
    )


def _label_columns(heading: list[str], names: Sequence[str]) -> list[list[int]]:
    """List the columns for each label, under the strictest comparison that finds the most."""
    best: list[list[int]] = [[] for _ in names]
    for cells, keys in [
        (heading, list(map(_as_text, names))),
        (heading, names),
        ([cell.strip().casefold() for cell in heading], [n.strip().casefold() for n in names]),
    ]:
        columns: dict[str, list[int]] = {}
        for column, cell in enumerate(cells):
            columns.setdefault(cell, []).append(column)
        found = [columns.get(key, []) for key in keys]
        if len(set(keys)) == len(names) and found.count([]) < best.count([]):
            best = found
    return best


def _parse_count(cell: str, delimiter: str) -> float:
    if cell in ("", MISSING):
        return math.nan
    if (match := _THOUSANDS.fullmatch(cell)) and (match[1] == "," or delimiter == ";"):
        raise DataError(
            f"is {shown(cell)}, which may be thousands or decimals; leave out a thousands mark, "
            "or add a fourth decimal"
        )
    number = parse_number(cell.replace(",", "."))
    if number is None:
        raise DataError(f"is {shown(cell)}, not a number")
    return number
