"""CSV and TSV files as spreadsheets save them.

Arrow cuts a regular file into cells. The standard library's reader looks for the heading, and goes
through the whole of a file with ragged rows or loose quotes, since it can name the line of a fault.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from glebridge._arrays import Ints
from glebridge._wording import counted, error_at, listed, warn
from glebridge.data import (
    Attributes,
    Dataset,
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
    as_cell,
    from_cell,
    is_number,
    sheet_table,
)
from glebridge.formats.text_files import read_utf8, write_text

_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**14
_FEWEST_SAMPLE_ROWS = 5
_NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n]')
_LINE_END = r"\r\n|\r|\n"

_Record = tuple[int, int, list[str]]  # a row's first line, its last line and its cells


@dataclass(frozen=True)
class _Text:
    """A file's content as UTF-8, and how it is to be cut."""

    path: Path
    content: bytes
    delimiter: str
    quoting: bool

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.content), "utf-8", newline="")

    @cached_property
    def line_count(self) -> int:
        content = self.content
        returns = content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0
        feeds = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        return int(feeds) + returns + (not content.endswith((b"\r", b"\n")))

    def records(self, skipped: int = 0, *, strict: bool = False) -> Iterator[_Record]:
        lines = chain(["\n"] * skipped, islice(self.lines(), skipped, None))
        rows = records(lines, self.delimiter, self.path, strict=strict, quoting=self.quoting)
        return (row for row in rows if any(map(str.strip, row[2])))

    def first_records(self) -> list[_Record]:
        rows, size = [], 0
        for record in islice(self.records(), _SAMPLE_ROWS):
            rows.append(record)
            size += sum(map(len, record[2])) + len(record[2])
            if size > _SAMPLE_CHARACTERS and len(rows) >= _FEWEST_SAMPLE_ROWS:
                break
        return rows

    def possible_delimiters(self) -> list[str]:
        """Those that the first lines have outside of quotes."""
        start = "".join(islice(filter(str.strip, self.lines()), _FEWEST_SAMPLE_ROWS * 5))
        start = re.sub(r'"[^"\r\n]*+"', "", start)
        return [mark for mark in DELIMITERS if mark in start]

    def is_grid(self, skipped: int = 0) -> bool:
        """Whether every line is a whole row, if quotes mean nothing."""
        lines = filter(str.strip, islice(self.lines(), skipped, None))
        marks = (line.count(self.delimiter) for line in lines)
        first = next(marks, 0)
        return first > 0 and all(each == first for each in marks)

    def has_regular_quotes(self, start: int) -> bool:
        """Whether each quote is inside a bare cell, or else encloses a whole cell."""
        ends = re.escape(self.delimiter) + r"\r\n"
        inside = rf'(?<=[^ {ends}])"|(?<=[^ {ends}] )"'
        pattern = rf'(?:[^"]++|(?<![^{ends}])"(?:[^"]++|"")*+"(?![^{ends}])|{inside})*+'
        if not self.quoting or b'"' not in self.content:
            return True
        return re.compile(pattern.encode()).fullmatch(self.content, start) is not None


@long_cells()
@Attributes.in_bulk()
def read_delimited(path: Path, options: ReadRequest, content: bytes | None = None) -> Table:
    """Read a file, or in its place some `content` in UTF-8."""
    if content is None:
        content = read_utf8(path, options.encoding, options.max_unpacked)
    text = _Text(path, content, options.delimiter or "\t", options.quoting is not False)
    if b"\0" in content:
        all(text.records())  # which refuses it, with its line
    # Programs that write tabs often quote nothing, and then a text may start with a stray quote.
    may_be_bare = options.quoting is None and text.delimiter == "\t" and b'"' in content
    marks = options.delimiter or text.possible_delimiters()
    is_grid = may_be_bare and "\t" in marks and text.is_grid()
    learned = options.training.text_features if options.training else ()
    if not options.delimiter and next(text.lines(), "").strip('"\r\n') in learned:
        text = replace(text, delimiter="\t" if ".tsv" in path.suffixes else ",")  # only new texts
    elif not (is_grid or options.delimiter):
        text = _with_likeliest_delimiter(text, marks)
    try:
        names, columns, lines = _cut(text, options)
    except DataError:
        if not is_grid:
            raise
        names, columns, lines = _cut(text := replace(text, quoting=False), options)
    if options.quoting is None and b'"' in content:
        _check_swallowed_rows(text, lines)
    return sheet_table(path, names, columns, lines, options, text.delimiter)


def _with_likeliest_delimiter(text: _Text, marks: Iterable[str]) -> _Text:
    """That under which most of the first rows have one width."""

    def merit(each: _Text) -> tuple[float, bool, int]:
        rows = each.first_records()
        width, times = _usual_width(rows)
        return times / len(rows) if len(rows) > 1 else 0, each.delimiter == "\t", width

    texts = [replace(text, delimiter=mark) for mark in marks]
    return max(texts, key=merit) if len(texts) > 1 else (*texts, replace(text, delimiter=","))[0]


def _usual_width(rows: list[_Record]) -> tuple[int, int]:
    """The commonest number of cells above 1, and how many rows have it."""
    widths = Counter(len(row) for *_, row in rows if len(row) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _cut(text: _Text, options: ReadRequest) -> tuple[list[str], list[Any], Ints]:
    """Return the names, the columns of strings or nulls, and the line of each row."""
    path, rows = text.path, text.first_records()
    if not rows:
        raise DataError(f"{path}: the file is empty")
    width = _usual_width(rows)[0]
    if options.heading is False and rows[0][2][0] != "x0":
        names, skipped = [f"x{column}" for column in range(len(rows[0][2]))], rows[0][0] - 1
    else:
        full = (row for *_, row in rows if len(row) == width)
        used = sum(any(map(str.strip, cells)) for cells in zip(*full, strict=True))
        top = next((n for n, (*_, row) in enumerate(rows) if not _is_title(row, used, width)), 0)
        (line, skipped, heading), *rows = rows[top:]
        if not rows:
            raise error_at(path, line, "there are no rows under the heading")
        names = _names(heading, [row for *_, row in rows], options, path, line)
    found = _regular_cells(text, skipped, max(width, len(names)), len(names))
    if found is None:
        rows = list(text.records(skipped, strict=True))
        for record in rows:
            _check_width(record, len(names), path)
        cells = islice(zip(*(row for *_, row in rows), strict=False), len(names))
        columns = [pa.array([cell or None for cell in each], pa.string()) for each in cells]
        found = columns, np.array([first for first, *_ in rows])
    return names, *found


def _regular_cells(
    text: _Text, skipped: int, width: int, named: int
) -> tuple[list[Any], Ints] | None:
    """Cut the rows, unless they are ragged, have loose quotes or have cells under no name."""
    start = sum(len(line.encode()) for line in islice(text.lines(), skipped))
    if not text.has_regular_quotes(start):
        return None
    keys = list(map(str, range(width)))
    try:
        columns = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text.content)[start:]),
            csv.ReadOptions(column_names=keys, use_threads=False, block_size=_block_size(width)),
            csv.ParseOptions(
                delimiter=text.delimiter,
                quote_char='"' if text.quoting else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).columns
    except pa.ArrowInvalid:
        return None
    if any(each.null_count < len(each) for each in columns[named:]):
        return None
    columns, heights = columns[:named], np.ones(len(columns[0]), int)
    if b'"' in text.content and text.line_count > skipped + len(heights):
        for each in columns:
            heights += pc.count_substring_regex(each, _LINE_END).fill_null(0).to_numpy()
    lines, is_filled = skipped + 1 + heights.cumsum() - heights, np.zeros(len(heights), bool)
    for each in columns:
        is_filled |= ~pc.utf8_is_space(each).fill_null(True).to_numpy()
        if is_filled.all():
            return columns, lines
    return [each.filter(pa.array(is_filled)) for each in columns], lines[is_filled]


def _block_size(width: int) -> int:
    """Small enough for the processor's cache, unless a block would then hold only a few rows."""
    return min(2**28, max(2**20, 2**12 * width))


def _check_swallowed_rows(text: _Text, lines: Ints) -> None:
    """Refuse a cell of several lines, if all lines could as well be rows with stray quotes."""
    skipped, mark = int(lines[0]) - 1, text.delimiter
    if text.line_count == skipped + len(lines) or not text.is_grid(skipped):
        return
    written = list(text.lines())
    is_spaced = mark == "\t" or f"{mark} " in written[max(0, skipped - 1)]
    for first, last, cells in text.records(skipped):
        row, inside = "".join(written[first - 1 : last]).rstrip("\r\n"), "".join(cells)
        is_prose = not is_spaced and 0 < inside.count(mark) == inside.count(f"{mark} ")
        if last > first and not is_prose and row != _all_quoted(row, mark):
            cause = (
                f"a quoted cell goes on to line {last}, and holds what look like whole rows. "
                + Notice.naming("Give {quoting=False} if they are, or else {quoting=True}")
            )
            raise error_at(text.path, first, cause)


def _all_quoted(row: str, delimiter: str) -> str:
    """The row with quotes around every cell, which shows that they are meant as quotes."""
    mark = re.escape(delimiter)
    cells = re.findall(rf'("(?:[^"]++|"")*+"|[^{mark}]*+){mark}', row + delimiter)
    return delimiter.join(cell if cell.startswith('"') else f'"{cell}"' for cell in cells)


def _filled(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell.strip()]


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

    def is_amount(cell: str) -> bool:
        return is_number(cell.strip().replace(",", "."))

    above_numbers = (
        cell
        for column, cell in enumerate(cells)
        if cell not in MISSING_NUMBERS
        if any(map(is_amount, below := [row[column] for row in sample if column < len(row)]))
        if is_amount(cell) or 2 * sum(map(is_amount, below)) >= len(below)
    )
    first = next(above_numbers, "")
    is_row = is_amount(first) and all(map(is_amount, above_numbers))
    if options.heading is None and is_row and not is_count:
        cause = (
            f"the first row must name the columns, but has the number {first}; "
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


def _check_width(record: _Record, width: int, path: Path) -> None:
    first, last, row = record
    if len(row) < width:
        hint = "leave a missing value empty and remove any notes; or the file may be cut off"
    elif any(map(str.strip, row[width:])):
        hint = "every column needs a name, and text or a decimal comma may need quotes"
    else:
        return
    if last > first:
        hint = f"a quote runs on to line {last}. " + Notice.naming(
            "If it is stray, give {quoting=False}"
        )
    raise error_at(path, first, f"{counted(len(row), 'cell')} under {width} headings; " + hint)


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
    row = f"{row}?" if width > 2 and row.endswith(delimiter * (width - 1)) else row
    return _all_quoted(row, delimiter) if "\n" in row or "\r" in row else row


def _quoted(text: str, strip: bool) -> str:
    cell = as_cell(text, strip=strip)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
