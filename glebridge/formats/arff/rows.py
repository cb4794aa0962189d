"""Reading the rows of an ARFF file into a table."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from glebridge._arrays import Matrix, stack_rows
from glebridge._read_options import MAX_UNPACKED_BYTES
from glebridge._wording import error_at, shown
from glebridge.data import Attributes, Table, parse_number
from glebridge.errors import DataError
from glebridge.formats.arff.cells import BadCell, CellReader, Scanner, out_of_order
from glebridge.formats.arff.dialects import refuse_indices_from_one, with_marked_labels
from glebridge.formats.arff.grammar import SEPARATORS, parse_declarations, tokenize, unquote
from glebridge.formats.text_files import read_lines

# Rows are read in blocks that are large enough for NumPy and fit the processor's cache.
_BLOCK_CHARACTERS = 2**17


class _Row(NamedTuple):
    """The tokens of one row. A dense row has no indices."""

    indices: list[str] | None
    values: list[str]
    weight: float | None


def read_table(
    path: Path, encoding: str = "utf-8", max_unpacked: int = MAX_UNPACKED_BYTES
) -> Table:
    """Read every column of a file. The cells are sparse if any row is."""
    lines = read_lines(path, encoding, max_unpacked)
    declared = parse_declarations(lines, path)
    relation, attributes, data_line = declared.relation, declared.attributes, declared.data_line
    if declared.outputs:
        lines[data_line:] = (line.replace("<null>", "?") for line in lines[data_line:])  # KEEL's
    reader = CellReader(attributes)
    scanner = Scanner(attributes, reader)
    parser = _Parser(path, len(lines), len(attributes), reader)
    matrices = []
    numbers: list[int] = []
    try:
        for block in _blocks(lines, data_line):
            matrix = scanner.scan(list(block.values()))
            matrices.append(parser.parse(block) if matrix is None else matrix)
            numbers += block
    except DataError:
        refuse_indices_from_one(path, lines, data_line, len(attributes))
        raise
    if not matrices:
        raise error_at(path, data_line, "there are no rows after @data")
    _check_omitted(path, attributes, matrices)
    table = Table(relation, attributes, stack_rows(matrices), origin=path)
    texts = attributes.where(lambda attribute: attribute.is_text)
    table.check_expansion(len(texts), "text columns")
    strings = np.array(reader.strings, dtype=object)
    text = {attributes.names[at]: strings[table.column(at).astype(np.intp)] for at in texts}
    weights = np.array([parser.weights.get(n, 1.0) for n in numbers]) if parser.weights else None
    table = Table(relation, attributes, table.cells, text, weights, path, np.array(numbers))
    _check_dates(table)
    return with_marked_labels(table, declared)


def _check_omitted(path: Path, attributes: Attributes, matrices: list[Matrix]) -> None:
    """Refuse sparse rows that list just the ones of columns declared {1,0}.

    An omitted value is the first declared one, so every row would have every such label.
    """
    columns = attributes.where(lambda each: len(each.values) == 2 and each.is_present_first)
    if not columns or not all(map(sparse.issparse, matrices)):
        return
    listed = sparse.vstack([matrix[:, columns] for matrix in matrices], "csr")
    is_first, omits_some = listed.data == 0, listed.nnz < listed.shape[0] * len(columns)
    if omits_some and is_first.any() and not (listed.data == 1).any():
        attribute = attributes[columns[listed.indices[is_first.argmax()]]]
        present, absent = attribute.values
        raise DataError(
            f"{path}: {shown(attribute.name)} is declared {{{present},{absent}}}, so it is "
            f"{present} where a sparse row omits it, yet the rows list it only as {present}. "
            f"Declare it {{{absent},{present}}} if an omitted value means {absent}"
        )


def _blocks(lines: Sequence[str], data_line: int) -> Iterator[dict[int, str]]:
    """Yield the rows by line number, a block at a time, without blank lines and comments."""
    block, size = {}, 0
    for number, line in enumerate(lines[data_line:], data_line + 1):
        row = line.strip(SEPARATORS)
        if row and row[0] != "%":
            block[number] = row
            size += len(row)
            if size >= _BLOCK_CHARACTERS:
                yield block
                block, size = {}, 0
    if block:
        yield block


class _Parser:
    """The general path, which takes any row and gathers the weights by line number."""

    def __init__(self, path: Path, last_line: int, width: int, reader: CellReader) -> None:
        self.weights: dict[int, float] = {}
        self._path = path
        self._last_line = last_line
        self._width = width
        self._reader = reader
        self._column_number = cache(partial(_column_number, width))

    def parse(self, block: dict[int, str]) -> Matrix:
        rows = [self._split(number, line) for number, line in block.items()]
        ends = np.cumsum([0, *(len(row.values) for row in rows)])
        is_sparse = any(row.indices is not None for row in rows)
        try:
            if is_sparse:
                columns = self._sparse_columns(rows, ends)
            else:
                columns = np.tile(np.arange(self._width), len(rows))
            cells = self._reader.convert(list(chain(*(row.values for row in rows))), columns)
        except BadCell as error:
            row = int(np.searchsorted(ends, error.position, side="right")) - 1
            raise error_at(self._path, list(block)[row], error) from None
        shape = len(rows), self._width
        return (
            sparse.csr_matrix((cells, columns, ends), shape) if is_sparse else cells.reshape(shape)
        )

    def _split(self, number: int, line: str) -> _Row:
        try:
            row = _split_row(line, self._width)
        except DataError as error:
            note = "; the file may be cut off" if number == self._last_line else ""
            raise error_at(self._path, number, f"{error}{note}") from None
        if row.weight is not None:
            self.weights[number] = row.weight
        return row

    def _sparse_columns(self, rows: list[_Row], ends: NDArray[np.intp]) -> NDArray[np.intp]:
        tokens: list[str] = []
        for row in rows:
            tokens += map(str, range(self._width)) if row.indices is None else row.indices
        columns = np.fromiter(map(self._column_number, tokens), np.intp, len(tokens))
        if (columns < 0).any():
            at = int(columns.argmin())
            raise BadCell(
                at,
                f"the sparse index {shown(tokens[at])} is not a column from 0 to {self._width - 1}",
            )
        if (marks := out_of_order(columns, ends)).any():
            at = int(marks.argmax())
            raise BadCell(
                at, f"the sparse index {columns[at]} follows {columns[at - 1]}; indices must rise"
            )
        return columns


def _split_row(line: str, width: int) -> _Row:
    tokens = tokenize(line)
    if tokens[0] != "{":
        end = tokens.index("{") if "{" in tokens else len(tokens)
        if "}" in tokens[:end]:
            raise DataError("the row has a closing brace but no opening one")
        if end != width:
            raise DataError(_wrong_length(tokens[:end], width))
        return _Row(None, tokens[:end], _parse_weight(tokens[end:]))
    if "}" not in tokens:
        raise DataError("the sparse row lacks its closing brace")
    end = tokens.index("}")
    pairs = tokens[1:end]
    if len(pairs) % 2 or "{" in pairs:
        raise DataError("a sparse row must hold pairs of an index and a value, as in {0 1,7 2.5}")
    return _Row(pairs[::2], pairs[1::2], _parse_weight(tokens[end + 1 :]))


def _wrong_length(values: list[str], width: int) -> str:
    if values[0].lower() in ("@relation", "@attribute", "@data"):
        return f"{values[0]} stands among the rows; two files may have been joined"
    if len(values) > width:
        hint = "text with spaces or commas needs quotes, and numbers need a decimal point"
    elif any(";" in value for value in values):
        hint = "separate values with commas, not semicolons"
    else:
        hint = "write ? for a missing value"
    return f"the row has {len(values)} values but {width} columns are declared ({hint})"


def _parse_weight(tokens: list[str]) -> float | None:
    match tokens:
        case []:
            return None
        case ["{", token, "}"]:
            weight = parse_number(unquote(token))
            if weight is None or not 0 <= weight < math.inf:
                raise DataError(f"the row's weight {shown(token)} is not a number of 0 or more")
            return weight
    raise DataError(f"only a weight such as {{2}} may follow a row, not {shown(' '.join(tokens))}")


def _column_number(width: int, token: str) -> int:
    """The column that an index token names, or -1 if it names none."""
    digits = unquote(token).removeprefix("+")
    is_index = digits.isascii() and digits.isdigit() and len(digits) < 20
    return int(digits) if is_index and int(digits) < width else -1


def _check_dates(table: Table) -> None:
    for name in table.text:
        attribute = table.attributes[table.positions[name]]
        if attribute.date_format is None:
            continue
        text = table.text[attribute.name]
        dates = table.dates(name)
        for row in [] if dates is None else np.flatnonzero(dates.isna()).tolist():
            if text[row] is not None:
                raise DataError(
                    f"{table.where(row)}: {shown(text[row])} in column {shown(attribute.name)} "
                    f"is not a date of the form {attribute.date_format}"
                )
