"""Tag counts in a file of their own: ARFF, or CSV as spreadsheets save it."""

import csv
import io
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from glebridge._arrays import Floats
from glebridge._read_options import ReadOptions
from glebridge._wording import error_at, folded, listed, shown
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
from glebridge.formats.arff.rows import read_table
from glebridge.formats.csv_rows import (
    THOUSANDS,
    Sheet,
    as_heading,
    long_cells,
    read_sheet,
    refuse_workbook,
    thousands_or_decimals,
)
from glebridge.formats.side_files import is_arff


@long_cells()
def read_counts(
    path: Path, data: Table, names: Sequence[str], Y: Floats, options: ReadOptions
) -> Floats:
    """Read the counts of the named labels, and check them against the data's rows."""
    # A file of tags has no column for one that is in none of its rows, so its counts need none.
    occurring = list(compress(names, (Y == 1).any(axis=0)))
    needed = occurring if occurring and "labels" in data.read_notes.undeclared else list(names)
    if is_arff(path):
        table = read_table(path, options.counts_encoding or options.encoding, options.max_unpacked)
        if absent := [name for name in needed if name not in table.positions]:
            raise DataError(f"{path}: there is no column for label {listed(absent)}")
        _check_length(path, [] if table.lines is None else table.lines.tolist(), data)
    else:
        refuse_workbook(path, "counts")
        sheet = read_sheet(path, needed, options)
        if len(needed) < len(names):
            headed = set(map(folded, sheet.heading))
            needed = [n for n in names if headed & {folded(n), folded(as_heading(n))}]
            sheet = read_sheet(path, needed, options)
        table = _read_csv(sheet, needed, data)
    _check_order(table, data, set(names))
    found = [label for label, name in enumerate(names) if name in table.positions]
    counts = np.zeros(Y.shape)
    counts[:, found] = count_columns(table, [table.positions[names[j]] for j in found], Y[:, found])
    return counts


@long_cells()
def read_counts_by_id(path: Path, names: Sequence[str], id_column: str) -> tuple[Table, Floats]:
    """Read a file's columns, among them its IDs, and its counts, whatever rows they are for."""
    absent = DataError(f"{path}: there is no column {shown(id_column)}, which -id names")
    options = ReadOptions()
    if is_arff(path):
        table = read_table(path)
        if id_column not in table.positions:
            raise absent
    else:
        read_sheet(path, names, options)  # so that a lacking label is reported as one
        try:
            sheet = read_sheet(path, [*names, id_column], options)
        except DataError:
            raise absent from None
        ids = {line: row[sheet.columns[-1]] for line, row in sheet.rows()}
        text = {id_column: np.array(list(ids.values()), dtype=object)}
        cells, lines = np.zeros((len(ids), 1)), np.array(list(ids))
        table = Table("counts", (Attribute(id_column, "string"),), cells, text, None, path, lines)
    unknown = np.full((len(table), len(names)), np.nan)
    return table, read_counts(path, table, names, unknown, options)


def read_costs(path: Path, data: Dataset, encoding: str) -> Floats:
    """Read a cost for each cell of the data's labels, from a file laid out like one of counts."""
    table, absent = dataset_to_table(data), np.zeros(data.Y.shape)  # so that any cost may be 0
    try:
        return read_counts(path, table, data.label_names, absent, ReadOptions(encoding=encoding))
    except DataError as error:
        raise DataError(f"{error} (costs are read like tag counts)") from None


def format_counts(names: Sequence[str], counts: Floats) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(map(as_heading, names))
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


def _read_csv(sheet: Sheet, names: Sequence[str], data: Table) -> Table:
    """Return the counts, and as text the other columns that the data has too, such as an ID."""
    path, columns = sheet.path, sheet.columns
    shared, counted = set(map(folded, data.positions)), set(columns)
    others = {
        name.strip(): column
        for column, name in enumerate(sheet.heading)
        if column not in counted and folded(name) in shared
    }
    for name in names:
        others.pop(name, None)
    data.check_expansion(len(others), f"columns in {path}")
    counts = np.empty((len(data), len(names)))
    text = {name: np.empty(len(data), dtype=object) for name in others}
    numbers: list[int] = []
    with_points: dict[str, int] = {}
    for number, row in sheet.rows():
        position = len(numbers)
        numbers.append(number)
        if position >= len(data):
            continue
        for name, column in others.items():
            text[name][position] = row[column]
        for label, column in enumerate(columns):
            try:
                counts[position, label] = sheet.amount(row[column])
            except DataError as error:
                cause = f"the count of {shown(names[label])} {error}"
                raise error_at(path, number, cause) from None
            if sheet.delimiter not in ",;" and "." in (cell := row[column]):
                with_points.setdefault(cell, number)
    # Spreadsheets of every country save with tabs, so only , and ; say what a point means.
    if with_points and all(map(THOUSANDS.fullmatch, with_points)):
        cell, number = next(iter(with_points.items()))
        raise error_at(path, number, f"a count {thousands_or_decimals(cell)}")
    _check_length(path, numbers, data)
    attributes = (*map(Attribute, names), *(Attribute(name, "string") for name in text))
    cells = np.hstack([counts, np.zeros((len(data), len(text)))])
    return Table("counts", attributes, cells, text, None, path, np.array(numbers))
