"""CSV and TSV files as spreadsheets save them. pandas parses them.

The standard library's reader looks at the first rows, to find the heading and what each column
holds, and goes through the whole file only to find the line of a row.
"""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, cast

import numpy as np
import pandas as pd

from glebridge._arrays import Ints, Texts
from glebridge._wording import counted, error_at, listed, shown, warn
from glebridge.data import (
    Attribute,
    Dataset,
    ReadNotes,
    ReadRequest,
    Table,
    dataset_to_table,
    marked_labels,
    may_mean_absent,
)
from glebridge.errors import DataError, Notice
from glebridge.formats.arff.writing import format_rows
from glebridge.formats.csv_rows import DELIMITERS, long_cells, records
from glebridge.formats.side_files import find_xml
from glebridge.formats.spreadsheet_cells import (
    MISSING_NUMBERS,
    WordColumns,
    as_cell,
    decimal_mark,
    from_cell,
    is_number,
)
from glebridge.formats.text_files import text_opener, write_text

_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**14
_FEWEST_SAMPLE_ROWS = 25
_NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n]')
# Before 3.1, pandas rounds the last digit wrongly unless it is told not to.
_EXACT: dict[str, Any] = {}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
    _EXACT = {"float_precision": "round_trip"}


@dataclass(frozen=True)
class _Layout:
    """`skipped` counts the lines above the first row, and `sample` has the first rows' cells."""

    delimiter: str
    names: list[str]
    skipped: int
    sample: list[list[str]]
    width: int


class _Source:
    """A file's text, which is gone through several times but never held whole."""

    def __init__(self, path: Path, options: ReadRequest) -> None:
        self.path = path
        self._open = text_opener(path, options.encoding, options.max_unpacked)

    def lines(self) -> Iterator[str]:
        with self._open("") as stream:
            yield from stream

    @contextmanager
    def after(self, skipped: int) -> Iterator[TextIO]:
        with self._open("\n") as stream:  # which reads faster, but knows only one kind of line
            stream.read(sum(map(len, islice(self.lines(), skipped))))
            yield stream

    def count(self, mark: str, skipped: int) -> int:
        with self.after(skipped) as stream:
            chunks = iter(lambda: stream.read(2**18).encode(errors="replace"), b"")
            octets = (np.frombuffer(chunk, np.uint8) for chunk in chunks)
            return sum(int(np.count_nonzero(each == ord(mark))) for each in octets)


class _WithoutZeros(io.TextIOBase):
    """Refuses the zero bytes at which pandas would cut a cell short without a word."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def read(self, size: int | None = -1, /) -> str:
        text = self._stream.read(size or -1)
        if "\0" in text:
            raise ValueError("it has a zero byte")  # `_scan` then finds its line
        return text


def read_delimited(path: Path, options: ReadRequest) -> Table:
    source = _Source(path, options)
    with long_cells():
        layout = _find_layout(source, options)
        words = WordColumns(path, layout.names, options)
        free = [column for column, name in enumerate(layout.names) if not words.is_given(name)]
        sampled = {column: {row[column].strip() for row in layout.sample} for column in free}
        decimal = options.decimal or decimal_mark(chain(*sampled.values()), layout.delimiter)
        numeric = {
            column
            for column, cells in sampled.items()
            if all(is_number(cell, decimal, layout.delimiter) for cell in cells - MISSING_NUMBERS)
        }
        frame = _parse(source, layout, numeric, decimal or ".")
        lines = _plain_lines(source, layout, frame, decimal)
        lines = _scan(source, layout) if lines is None else lines
    if len(lines) != len(frame) or not isinstance(frame.index, pd.RangeIndex):
        raise DataError(f"{path}: not valid CSV: its quotes or line ends leave the rows in doubt")
    rows = np.flatnonzero(lines)
    frame = frame.iloc[: len(rows)] if rows[-1] < len(rows) else frame.iloc[rows]

    @cache
    def spelled(names: tuple[str, ...]) -> dict[str, Texts]:
        columns = {name: column for column, name in enumerate(words.names) if name in names}
        cells = _spelled(source, layout, frame, list(columns.values()))
        return {name: cells[column] for name, column in columns.items()}

    table = replace(_table(frame, lines[rows], layout, words, decimal), spelled=spelled)
    _check_last_row(table, frame)
    return table


def _spelled(
    source: _Source, layout: _Layout, frame: pd.DataFrame, columns: list[int]
) -> dict[int, Texts]:
    """Return the cells of these columns as written. Plain whole numbers need no second reading."""
    cells = {}
    for column in columns:
        if frame[column].dtype.kind in "iu":
            text = np.array(list(map(str, frame[column].tolist())), dtype=object)
            if all(row[column] == cell for row, cell in zip(layout.sample, text, strict=False)):
                cells[column] = text
    if others := [column for column in columns if column not in cells]:
        with source.after(layout.skipped) as stream:
            again = pd.read_csv(stream, usecols=others, dtype=object, **_dialect(layout))
        again = again.loc[frame.index].fillna("")
        cells |= {column: again[column].to_numpy(object) for column in others}
    return cells


def _check_last_row(table: Table, frame: pd.DataFrame) -> None:
    """Refuse what looks like a note under the table: the only row with just a first cell."""
    note, names = frame[0].iloc[-1], list(table.positions)[1:]
    if min(len(names), len(frame) - 1) < 2 or not isinstance(note, str):
        return
    if note == "?" or frame.iloc[-1, 1:].notna().any():
        return
    if np.flatnonzero(table.blank_cells(names).all(axis=1)).tolist() == [len(frame) - 1]:
        raise DataError(
            f"{table.where(len(frame) - 1)}: {shown(note)} stands alone in the last row. Remove "
            "it if it is a note, or write ? in one of its other cells if it is a row"
        )


def _filled(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell.strip()]


def _first_rows(source: _Source, delimiter: str) -> list[tuple[int, int, list[str]]]:
    rows, size = [], 0
    for record in records(source.lines(), delimiter, source.path):
        if any(map(str.strip, record[2])):
            rows.append(record)
            size += sum(map(len, record[2])) + len(record[2])
        if len(rows) >= (_FEWEST_SAMPLE_ROWS if size > _SAMPLE_CHARACTERS else _SAMPLE_ROWS):
            break
    return rows


def _find_layout(source: _Source, options: ReadRequest) -> _Layout:
    path, start = source.path, "".join(islice(filter(str.strip, source.lines()), _SAMPLE_ROWS))
    marks = options.delimiter or [mark for mark in DELIMITERS if mark in start] or ","
    samples = {mark: _first_rows(source, mark) for mark in marks}

    def evenness(mark: str) -> tuple[float, int]:
        widths = Counter(len(row) for *_, row in samples[mark] if len(row) > 1)
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        return rows / max(1, len(samples[mark])), width

    def merit(mark: str) -> tuple[float, bool, int]:
        share, width = evenness(mark)
        return share * (len(samples[mark]) > 1), mark == "\t", width

    delimiter = max(samples, key=merit)
    rows = samples[delimiter]
    if not rows:
        raise DataError(f"{path}: the file is empty")
    width = evenness(delimiter)[1]
    if options.heading is False:
        names = [f"x{column}" for column in range(len(rows[0][2]))]
        skipped = rows[0][0] - 1
    else:
        used = len({column for *_, row in rows if len(row) == width for column in _filled(row)})
        top = next((n for n, (*_, row) in enumerate(rows) if not _is_title(row, used, width)), 0)
        (line, skipped, heading), *rows = rows[top:]
        if not rows:
            raise error_at(path, line, "there are no rows under the heading")
        names = _names(heading, [row for *_, row in rows], options, path, line)
    for line, _, row in rows:
        _check_width(row, len(names), path, line)
    sample = [row for *_, row in rows]
    return _Layout(delimiter, names, skipped, sample, max(width, *map(len, sample)))


def _is_title(row: list[str], used: int, width: int) -> bool:
    filled = _filled(row)
    is_remark = row[0].startswith("#") and len(row) != width
    return is_remark or (2 * len(filled) <= used and filled != list(range(1, used)))


def _names(
    heading: list[str], sample: list[list[str]], options: ReadRequest, path: Path, line: int
) -> list[str]:
    """Return a name for each column up to the last named one; "" where it has none."""
    cells = [cell.strip() for cell in heading[: _filled(heading)[-1] + 1]]
    is_count = [cell for cell in cells if cell] == list(map(str, range(len(_filled(cells)))))
    above_numbers = [
        cell
        for cell, below in zip(cells, sample[0], strict=False)
        if cell and is_number(below.strip().replace(",", "."))
    ]
    is_row = above_numbers and all(is_number(cell.replace(",", ".")) for cell in above_numbers)
    if options.heading is None and is_row and not is_count:
        cause = (
            f"the first row must name the columns, but has the number {above_numbers[0]}; "
            + Notice.naming(
                "give {heading=False} if it is a row of data, or {heading=True} if those are the "
                "names"
            )
        )
        raise error_at(path, line, cause)
    names = [from_cell(cell, strip=True) for cell in heading[: len(cells)]]
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise error_at(path, line, f"two columns are named {listed(twice)}")
    return names


def _check_width(row: list[str], width: int, path: Path, line: int) -> None:
    if len(row) < width:
        hint = "leave a missing value empty and remove any notes; or the file may be cut off"
    elif any(map(str.strip, row[width:])):
        hint = "every column needs a name, and text or a decimal comma may need quotes"
    else:
        return
    raise error_at(path, line, f"{counted(len(row), 'cell')} under {width} headings; {hint}")


def _dialect(layout: _Layout) -> dict[str, Any]:
    return {
        "sep": layout.delimiter,
        "names": range(layout.width),
        "keep_default_na": False,
        "skip_blank_lines": False,
        "skipinitialspace": True,
    }


def _parse(source: _Source, layout: _Layout, numeric: set[int], decimal: str) -> pd.DataFrame:
    """Return every row under the heading. A column holds numbers, or else strings."""
    columns = range(layout.width)
    missing = {c: sorted(MISSING_NUMBERS) if c in numeric else [""] for c in columns}
    settings: dict[str, Any] = _EXACT | {
        **_dialect(layout),
        "decimal": decimal,
        "dtype": {column: object for column in columns if column not in numeric},
        "na_values": missing,
    }
    with source.after(layout.skipped) as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        try:
            frame: pd.DataFrame = pd.read_csv(cast(TextIO, _WithoutZeros(stream)), **settings)
        except ValueError as error:
            _scan(source, layout)
            raise DataError(f"{source.path}: not valid CSV: {error}") from None
    if surprises := {column for column in numeric if frame[column].dtype.kind not in "iuf"}:
        return _parse(source, layout, numeric - surprises, decimal)
    return frame


def _plain_lines(
    source: _Source, layout: _Layout, frame: pd.DataFrame, decimal: str | None
) -> Ints | None:
    """Return what `_scan` would, if each row is surely one line and has all its cells."""
    named, lines = len(layout.names), np.arange(len(frame)) + layout.skipped + 1
    if not isinstance(frame.index, pd.RangeIndex) or frame.iloc[:, named:].notna().any(axis=None):
        return None
    inside = 0
    for _, series in frame.items():
        if series.dtype == object:
            codes, cells = pd.factorize(series.to_numpy())
            if "\n" in (text := "".join(cells)) or "\r" in text:
                return None
            if layout.delimiter in text:
                inside += np.array([cell.count(layout.delimiter) for cell in [*cells, ""]])[
                    codes
                ].sum()
    gaps = np.flatnonzero(frame[named - 1].isna())
    if not len(gaps):  # pandas fills a short row with missing values
        return lines
    blank = gaps[frame.iloc[gaps].isna().all(axis=1)]
    lines[blank] = 0
    marks = source.count(layout.delimiter, layout.skipped) - inside
    is_whole = marks == (len(frame) - len(blank)) * (layout.width - 1)
    return lines if is_whole and named > 1 and decimal != layout.delimiter else None


def _scan(source: _Source, layout: _Layout) -> Ints:
    """Check each row's width and quotes, and return its line, or 0 if it is empty."""
    lines = chain(["\n"] * layout.skipped, islice(source.lines(), layout.skipped, None))
    path, numbers = source.path, []
    for line, _, row in records(lines, layout.delimiter, path, strict=True):
        if line > layout.skipped:
            numbers.append(line if any(map(str.strip, row)) else 0)
            if numbers[-1] or len(row) > layout.width:
                _check_width(row, len(layout.names), path, line)
            if len(row) > layout.width:
                raise error_at(path, line, f"{len(row)} cells, but the first rows have fewer")
    return np.array(numbers)


def _table(
    frame: pd.DataFrame, lines: Ints, layout: _Layout, words: WordColumns, decimal: str | None
) -> Table:
    path, text, empty = words.path, {}, []
    attributes: list[Attribute] = []
    cells = np.zeros((len(frame), len(layout.names)), order="F")
    for column, name in enumerate(words.names):
        series = frame[column]
        if not layout.names[column] and series.isna().all():  # a column left blank for space
            continue
        attribute, values = words.convert(name, series, lines, decimal, layout.delimiter)
        if attribute.is_text:
            text[name] = values
        else:
            cells[:, len(attributes)] = values
            if np.isnan(values[0]) and np.isnan(values).all():
                empty.append(name)
        attributes.append(attribute)
    return Table(
        path.name.partition(".")[0] or "data",
        tuple(attributes),
        cells[:, : len(attributes)],
        text,
        origin=path,
        lines=lines.astype(np.intp),
        read_notes=ReadNotes(("values",), tuple(empty)),
    )


def write_delimited(path: Path, stem: str, dataset: Dataset, delimiter: str) -> None:
    table = dataset_to_table(dataset)
    if recoded := _recoded(table, dataset):
        warn(
            f"{path}: the file cannot list a nominal column's possible values, so to get the same "
            f"features from {listed(recoded)} again, read it with like="
        )
    if (xml := find_xml(path, stem)) and {*marked_labels(table, xml)} != {*dataset.label_names}:
        warn(
            f"{path}: {xml.name} beside it names other labels; "
            + Notice.naming("give {labels} when you read it")
        )
    missing = "?" if may_mean_absent(dataset.Y, np.isnan(dataset.Y)) else ""
    write_table(path, table, delimiter, missing)


def _recoded(table: Table, dataset: Dataset) -> list[str]:
    """List the nominal features whose declaration a reader could not work out from the cells."""
    names = []
    for attribute, _ in dataset.header.encoding:
        if attribute.values not in ((), ("0", "1")):
            used = set(table.column_as_text(table.positions[attribute.name])) - {None}
            if list(attribute.values) != sorted(used) or any(map(is_number, used)):
                names.append(attribute.name)
    return names


def write_table(path: Path, table: Table, delimiter: str, missing: str = "") -> None:
    """Write a heading and the rows. Excel needs a byte order mark to see what is not ASCII."""
    words = chain(table.positions, *(a.values for a in table.attributes), *table.text.values())
    every_word = "".join(filter(None, words))
    if "" in table.positions:
        raise DataError(f"{path}: a column has an empty name, which CSV cannot hold")
    if "\0" in every_word:
        raise DataError(f"{path}: a name or text has a zero byte, which CSV cannot hold")

    def pieces() -> Iterator[str]:
        yield "" if every_word.isascii() else "\ufeff"
        yield delimiter.join(_quoted(name, strip=True) for name in table.positions) + "\n"
        for rows in format_rows(replace(table, weights=None), False, _quoted, missing, delimiter):
            yield "".join(f"{_as_row(row, delimiter, len(table.attributes))}\n" for row in rows)

    write_text(path, pieces())


def _as_row(row: str, delimiter: str, width: int) -> str:
    """A row of empty cells would be taken for spacing, and one with just a first for a note."""
    if not row.strip(delimiter):
        return f"?{row}"
    return f"{row}?" if width > 2 and row.endswith(delimiter * (width - 1)) else row


def _quoted(text: str, strip: bool) -> str:
    cell = as_cell(text, strip=strip)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
