"""Tag counts in a file of their own: ARFF, or CSV as spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from glebridge._arrays import Floats
from glebridge._wording import error_at, folded, listed, shown
from glebridge.arff.files import is_arff, read_lines
from glebridge.arff.grammar import MISSING
from glebridge.arff.options import MAX_UNPACKED_BYTES
from glebridge.arff.rows import read_table
from glebridge.data import (
    Attribute,
    Dataset,
    Table,
    count_columns,
    dataset_to_table,
    format_number,
    parse_number,
)
from glebridge.errors import DataError

_WORKBOOKS = (".xls", ".xlsx", ".ods", ".numbers")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")

_HEADING_SEARCH_ROWS = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "'")


def read_counts(
    path: Path, data: Table, names: Sequence[str], Y: Floats, encoding: str, max_unpacked: int
) -> Floats:
    """Read the counts of the named labels, and check them against the data's rows."""
    if is_arff(path):
        table = read_table(path, encoding, max_unpacked)
        if absent := [name for name in names if name not in table.positions]:
            raise DataError(f"{path}: there is no column for label {listed(absent)}")
        _check_length(path, [] if table.lines is None else table.lines.tolist(), data)
    else:
        refuse_workbook(path, "counts")
        table = _read_csv(read_lines(path, encoding, max_unpacked), path, names, data)
    _check_order(table, data, set(names))
    return count_columns(table, [table.positions[name] for name in names], Y)


def read_costs(path: Path, data: Dataset, encoding: str) -> Floats:
    """Read a cost for each cell of the data's labels, from a file laid out like one of counts."""
    table, absent = dataset_to_table(data), np.zeros(data.Y.shape)  # so that any cost may be 0
    try:
        return read_counts(path, table, data.label_names, absent, encoding, MAX_UNPACKED_BYTES)
    except DataError as error:
        raise DataError(f"{error} (costs are read like tag counts)") from None


def refuse_workbook(path: Path, content: str) -> None:
    if path.suffix.lower() in _WORKBOOKS:
        raise DataError(f"{path}: a workbook is not read; save its sheet of {content} as CSV")


def format_counts(names: Sequence[str], counts: Floats) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(map(_as_heading, names))
    stream.writelines(",".join(map(format_number, row)) + "\n" for row in counts.tolist())
    return stream.getvalue()


def _check_length(path: Path, lines: Sequence[int], data: Table) -> None:
    if len(lines) == len(data):
        return
    cause = f"it has {len(lines)} rows of counts, but {data.origin} has {len(data)} rows"
    if len(lines) < len(data):
        raise DataError(f"{path}: {cause}")
    raise error_at(path, lines[len(data)], f"{cause}; remove any row of totals or notes")


def _check_order(table: Table, data: Table, labels: set[str]) -> None:
    """Refuse counts that have other IDs than the data, or the same in another order."""
    positions = {folded(name): column for name, column in data.positions.items()}
    for name, column in table.positions.items():
        twin = data.positions.get(name, positions.get(folded(name)))
        if name in labels or twin is None or data.attributes[twin].name in labels:
            continue
        if set(data.attributes[twin].values) == {"0", "1"}:  # no ID, but a label that is not in use
            continue
        ours = list(map(_id, table.column_as_text(column)))
        theirs = list(map(_id, data.column_as_text(twin)))
        if ours == theirs:
            continue
        row = next(row for row in range(len(ours)) if ours[row] != theirs[row])
        difference = (
            f"{table.where(row)}: {shown(name)} is {shown(ours[row])}, but "
            f"{shown(theirs[row])} in {data.where(row)}"
        )
        if sorted(ours) == sorted(theirs):
            raise DataError(f"{difference}; the rows must be in the same order")
        # A measurement may just be rounded, and a column left blank says nothing.
        if data.attributes[twin].kind != "numeric" and any(ours):
            raise DataError(
                f"{difference}, so the counts seem to belong to other rows. If they do not, remove "
                "that column from their file"
            )


def _id(cell: str | None) -> str:
    """The same for each spelling of a number."""
    text = (cell or "").strip()
    number = parse_number(text)
    return text if number is None or not abs(number) < 2**53 else format_number(number)


def _read_csv(lines: list[str], path: Path, names: Sequence[str], data: Table) -> Table:
    """Return the counts, and as text the other columns that the data has too, such as an ID."""
    delimiter, heading_line, heading, columns = find_heading(lines, path, names)
    shared, counted = set(map(folded, data.positions)), set(columns)
    others = {
        name.strip(): column
        for column, name in enumerate(heading)
        if column not in counted and folded(name) in shared
    }
    for name in names:
        others.pop(name, None)
    data.check_expansion(len(others), f"columns in {path}")
    counts = np.empty((len(data), len(names)))
    text = {name: np.empty(len(data), dtype=object) for name in others}
    numbers: list[int] = []
    with_points: dict[str, int] = {}
    for number, row in records(lines, delimiter, path):
        if number <= heading_line:
            continue
        position = len(numbers)
        numbers.append(number)
        if position >= len(data):
            continue
        if any(cell.strip() for cell in row[len(heading) :]):
            raise error_at(path, number, f"{len(row)} cells under {len(heading)} headings")
        for name, column in others.items():
            text[name][position] = cell_at(row, column)
        for label, column in enumerate(columns):
            try:
                counts[position, label] = parse_amount(cell_at(row, column), delimiter)
            except DataError as error:
                cause = f"the count of {shown(names[label])} {error}"
                raise error_at(path, number, cause) from None
            if delimiter == "\t" and "." in (cell := cell_at(row, column)):
                with_points.setdefault(cell, number)
    # Spreadsheets of every country save with tabs, so tabs do not say what a point means.
    if with_points and all(map(_THOUSANDS.fullmatch, with_points)):
        cell, number = next(iter(with_points.items()))
        raise error_at(path, number, f"a count {_thousands_or_decimals(cell)}")
    _check_length(path, numbers, data)
    attributes = (*map(Attribute, names), *(Attribute(name, "string") for name in text))
    cells = np.hstack([counts, np.zeros((len(data), len(text)))])
    return Table("counts", attributes, cells, text, None, path, np.array(numbers))


def _thousands_or_decimals(cell: str) -> str:
    return (
        f"is {shown(cell)}, which may be thousands or decimals; leave out a thousands mark, or add "
        "a fourth decimal"
    )


def parse_amount(cell: str, delimiter: str) -> float:
    if cell in ("", MISSING):
        return math.nan
    if (match := _THOUSANDS.fullmatch(cell)) and (match[1] == "," or delimiter == ";"):
        raise DataError(_thousands_or_decimals(cell))
    number = parse_number(cell.replace(",", "."))
    if number is None:
        raise DataError(f"is {shown(cell)}, not a number")
    return number


def _as_heading(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula, or changing a line end inside it."""
    name = name.replace("\r", "\\r")
    return f"'{name}" if name.startswith(_FORMULA_STARTS) or not name.strip() else name


def records(lines: list[str], delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not empty, with their line numbers."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    except csv.Error as error:
        raise error_at(path, reader.line_num, f"not valid CSV: {error}") from None


def find_heading(
    lines: list[str], path: Path, names: Sequence[str], *, of_labels: bool = True
) -> tuple[str, int, list[str], list[int]]:
    """Find the delimiter and the row that name every label; titles may stand above that row."""
    fewest_absent, nearest_line, unreadable = list(names), 1, []
    kind, wanted = ("for label", "the labels") if of_labels else ("named", ", ".join(names))
    for delimiter in ",;\t":
        try:
            candidates = list(islice(records(lines, delimiter, path), _HEADING_SEARCH_ROWS))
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
                raise error_at(path, number, f"there are two columns {kind} {listed(twice)}")
            return delimiter, number, heading, [columns[0] for columns in found]
    if unreadable and len(fewest_absent) == len(names):
        raise unreadable[0]
    raise error_at(
        path,
        nearest_line,
        f"there is no column {kind} {listed(fewest_absent)}; the first row must name {wanted}, "
        "separated by commas, semicolons or tabs",
    )


def _label_columns(heading: list[str], names: Sequence[str]) -> list[list[int]]:
    """List the columns for each label, under the strictest comparison that finds the most."""
    best: list[list[int]] = [[] for _ in names]
    for cells, keys in [
        (heading, list(map(_as_heading, names))),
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


def cell_at(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""
