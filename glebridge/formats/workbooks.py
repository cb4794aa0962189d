"""Excel's workbooks. calamine reads a sheet, whose cells then follow the rules for CSV files."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine as calamine
from defusedxml import ElementTree

from glebridge._wording import folded, listed, shown
from glebridge.data import Attributes, ReadRequest, Table
from glebridge.errors import DataError, Notice, Option
from glebridge.formats.delimited import read_delimited
from glebridge.formats.text_files import read_bytes

_MOST_CELLS = 2**24
_BREAK = "\u2028"  # stands for a line break in a cell, so that a line of the text is a row
_PLACE = re.compile(rb'\br="([A-Z]+)([0-9]+)"')
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3}|[Q-Z])[0-9]+"[^>/]*>')
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_FAULTS = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError)


@Attributes.in_bulk()
def read_workbook(path: Path, options: ReadRequest) -> Table:
    content = bytes(read_bytes(path, options.max_unpacked))
    try:
        sheet = _chosen_sheet(content, path, options)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.PasswordError:
        raise DataError(f"{path}: it has a password; save a copy without one") from None
    except DataError:
        raise
    except (*_FAULTS, EOFError, KeyError, NotImplementedError, RuntimeError, ValueError) as error:
        raise DataError(f"{path}: damaged, cut off, or not a workbook: {error}") from None
    where = f"{path}, sheet {shown(sheet.name)}"
    _unmerge(rows, sheet.merged_cell_ranges, where)
    _check_errors(rows, where, options.dropped)
    # Numbers that are stored as text may show their own decimal mark, unless real ones need it.
    has_fractions = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
    mark = options.decimal or "."
    text = "".join(["\t".join([_spelled(cell, mark) for cell in row]) + "\n" for row in rows])
    decimal = mark if has_fractions else options.decimal
    options = replace(options, delimiter="\t", decimal=decimal, quoting=True)
    table = read_delimited(path, options, content=text.encode())
    return _with_line_breaks(table) if _BREAK in text else table


def _chosen_sheet(content: bytes, path: Path, options: ReadRequest) -> calamine.CalamineSheet:
    """The one that is named, or else the only one that is visible and holds a table."""
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if archive and sum(part.file_size for part in archive.infolist()) > options.max_unpacked:
        raise DataError(
            f"{path}: it unpacks to more than the limit of {options.max_unpacked:,} bytes; "
            + Notice.naming("if it really is that large, raise {max_unpacked}")
        )
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [
        each.name
        for each in book.sheets_metadata
        if each.typ == calamine.SheetTypeEnum.WorkSheet
        if folded(each.name) == folded(options.sheet or each.name)
        if options.sheet or each.visible == calamine.SheetVisibleEnum.Visible
    ]
    if options.sheet and not names:
        cause = f" names {shown(options.sheet)}, but the sheets are {listed(book.sheet_names, 10)}"
        raise DataError(Notice(f"{path}: ", Option("sheet"), cause))
    sources = _sheet_sources(archive, names) if archive else {}
    for name, xml in sources.items():
        _check_extent(xml, f"{path}, sheet {shown(name)}")
    sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    sheets = [sheet for sheet in sheets if sheet.start is not None]
    sheets = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1] or sheets
    if not sheets:
        raise DataError(f"{path}: the sheet is empty")
    if len(sheets) > 1:
        raise DataError(
            f"{path}: it has the sheets {listed((sheet.name for sheet in sheets), 10)}; "
            + Notice.naming("say with {sheet} which to read")
        )
    _check_formulas(sources.get(sheets[0].name, b""), f"{path}, sheet {shown(sheets[0].name)}")
    return sheets[0]


def _sheet_sources(archive: zipfile.ZipFile, names: list[str]) -> dict[str, bytes]:
    """The XML of these sheets, for the two things that calamine does not tell."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    return {
        sheet.attrib["name"]: archive.read(f"xl/{parts[link]}")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and sheet.get("name") in names
    }


def _check_extent(xml: bytes, where: str) -> None:
    """calamine reserves the whole rectangle, even for one stray cell in the far corner."""
    last = _PLACE.search(xml, xml.rfind(b"<c ", 0, xml.rfind(b"</c>")))
    height = int(last[2]) if last else 0
    if height * 2**14 <= _MOST_CELLS:
        return
    letters = max(set(_FAR_COLUMN.findall(xml)), key=lambda each: (len(each), each), default=b"P")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    if height * width > _MOST_CELLS:
        raise DataError(
            f"{where}: it reaches row {height} and column {letters.decode()}, which is more than "
            f"the limit of {_MOST_CELLS:,} cells. Delete any stray cell, or save it as CSV"
        )


def _check_formulas(xml: bytes, where: str) -> None:
    """A formula that was never calculated would be read as an empty cell."""
    for formula in _NO_RESULT.finditer(xml):
        cell = xml[xml.rfind(b"<c ", 0, formula.start()) : formula.start()]
        if b't="str"' not in cell and (place := _PLACE.search(cell)):  # or its result is ""
            raise DataError(
                f"{where}, cell {(place[1] + place[2]).decode()}: the formula has no stored "
                "result; open the workbook in a spreadsheet, and save it again"
            )


def _cell_name(row: int, column: int) -> str:
    """As in `AB12`."""
    letters = ""
    while column >= 0:
        letters, column = chr(65 + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def _unmerge(rows: list[list[Any]], merged: list[Any], where: str) -> None:
    """Give each row the value that it shares with others, and clear the titles over the heading."""
    if not merged:
        return
    is_used = [any(cell != "" for cell in column) for column in zip(*rows, strict=True)]
    titles: list[int] = []
    for (top, left), (bottom, right) in sorted(merged):
        if top >= len(rows) or left >= len(is_used) or (value := rows[top][left]) == "":
            continue
        if any(is_used[left + 1 : right + 1]):
            above = (row for number, row in enumerate(rows[:top]) if number not in titles)
            if any(2 * (len(row) - row.count("")) > sum(is_used) for row in above):
                raise DataError(
                    f"{where}, cells {_cell_name(top, left)}:{_cell_name(bottom, right)}: they are "
                    "merged across columns of the table. Unmerge them, or delete a row of notes"
                )
            titles.append(top)
        else:
            for row in rows[top : bottom + 1]:
                row[left] = value
    for top in titles:
        rows[top] = [""] * len(is_used)


def _check_errors(rows: list[list[Any]], where: str, dropped: tuple[str, ...]) -> None:
    """#N/A is a missing value. Any other error is refused, unless its column is dropped."""
    for column, cells in enumerate(zip(*rows, strict=True)):
        if calamine.CellError not in map(type, cells) or any(name in cells for name in dropped):
            continue
        for row, cell in enumerate(cells):
            if isinstance(cell, calamine.CellError) and cell.type != calamine.CellErrorType.NA:
                raise DataError(
                    f"{where}, cell {_cell_name(row, column)}: it holds the error {cell.value}. "
                    + Notice.naming("Mend or clear it, or name its column in {drop}")
                )


def _spelled(cell: object, decimal: str) -> str:
    """The cell as a spreadsheet would save it in a CSV file, but with all its digits."""
    if type(cell) is float:
        if cell.is_integer():
            return str(int(cell))
        return repr(cell) if decimal == "." else repr(cell).replace(".", decimal)
    if isinstance(cell, str):
        text = cell.replace("\r\n", _BREAK).replace("\n", _BREAK).replace("\r", _BREAK)
        return text and '"' + text.replace('"', '""') + '"'
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return "?" if isinstance(cell, calamine.CellError) else str(cell)


def _with_line_breaks(table: Table) -> Table:
    def restored(text: Any) -> Any:
        return text and text.replace(_BREAK, "\n")

    attributes = tuple(
        replace(each, name=restored(each.name), values=tuple(map(restored, each.values)))
        for each in table.attributes
    )
    text = {restored(name): np.frompyfunc(restored, 1, 1)(t) for name, t in table.text.items()}
    return replace(table, attributes=attributes, text=text)
