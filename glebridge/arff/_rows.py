"""Reading the rows of an ARFF file into a table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from glebridge.arff._cells import BadCell, CellReader
from glebridge.arff._dates import parse_dates
from glebridge.arff._declarations import parse_declarations
from glebridge.arff._files import read_lines
from glebridge.arff._limits import MAX_UNPACKED_BYTES
from glebridge.arff._messages import error_at, shown
from glebridge.arff._table import Matrix, Table, stack_rows
from glebridge.arff._tokens import parse_number, tokenize, unquote
from glebridge.errors import DataError

# Tokens are converted in batches that are large enough for NumPy and fit the processor's cache.
_BATCH_TOKENS = 2**14
_ORDINARY_BYTES = bytes(set(b"\t" + bytes(range(32, 127))) - set(b"%'\"{}"))

# The index tokens if the row is sparse, the value tokens, and the weight if it has one.
_Row = tuple[list[str] | None, list[str], float | None]


def read_table(
    path: Path, encoding: str = "utf-8", max_unpacked: int = MAX_UNPACKED_BYTES
) -> Table:
    """Read every column of a file. The cells are sparse if any row is."""
    lines = read_lines(path, encoding, max_unpacked)
    relation, attributes, data_line = parse_declarations(lines, path)
    reader = CellReader(attributes)
    columns = _ColumnNumbers(len(attributes))
    matrices, numbers = [], []
    weights: dict[int, float] = {}
    for batch in _batches(lines, data_line, len(attributes), path):
        try:
            matrices.append(_to_matrix(batch, columns, reader))
        except BadCell as error:
            row = np.searchsorted(batch.ends, error.position, side="right") - 1
            raise error_at(path, batch.lines[row], error) from None
        numbers += batch.lines
        weights |= batch.weights
    if not matrices:
        raise error_at(path, data_line, "there are no rows after @data")
    table = Table(relation, attributes, stack_rows(matrices))
    strings = np.array(reader.strings, dtype=object)
    text = {
        attribute.name: strings[table.column(column).astype(np.intp)]
        for column, attribute in enumerate(attributes)
        if attribute.is_text
    }
    row_weights = np.array([weights.get(number, 1.0) for number in numbers]) if weights else None
    table = Table(relation, attributes, table.cells, text, row_weights, path, np.array(numbers))
    _check_dates(table)
    return table


@dataclass
class _Batch:
    """Consecutive rows, all dense or all sparse, with their tokens run together."""

    is_sparse: bool
    indices: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    ends: list[int] = field(default_factory=lambda: [0])
    lines: list[int] = field(default_factory=list)
    weights: dict[int, float] = field(default_factory=dict)


def _batches(lines: Sequence[str], data_line: int, width: int, path: Path) -> Iterator[_Batch]:
    batch = _Batch(is_sparse=False)
    for number, line in enumerate(lines[data_line:], data_line + 1):
        try:
            row = _split_plain_row(line, width) or _split_row(line, width)
        except DataError as error:
            note = "; the file may be cut off" if number == len(lines) else ""
            raise error_at(path, number, f"{error}{note}") from None
        if row is None:
            continue
        indices, values, weight = row
        if batch.is_sparse != (indices is not None) or len(batch.values) >= _BATCH_TOKENS:
            if batch.lines:
                yield batch
            batch = _Batch(is_sparse=indices is not None)
        if indices:
            batch.indices += indices
        batch.values += values
        batch.ends.append(len(batch.values))
        batch.lines.append(number)
        if weight is not None:
            batch.weights[number] = weight
    if batch.lines:
        yield batch


def _split_plain_row(line: str, width: int) -> _Row | None:
    """Split a sound ASCII row without quotes, comment or weight; leave the rest to `_split_row`."""
    special = line.encode(errors="surrogatepass").translate(None, _ORDINARY_BYTES)
    if not special:
        tokens = line.replace(",", " ").split()
        return (None, tokens, None) if len(tokens) == width else None
    if special == b"{}" and line[0] == "{" and line[-1] == "}":
        tokens = line[1:-1].replace(",", " ").split()
        return None if len(tokens) % 2 else (tokens[::2], tokens[1::2], None)
    return None


def _split_row(line: str, width: int) -> _Row | None:
    """Split any row. Return None for a blank line or a comment."""
    tokens = tokenize(line)
    if not tokens:
        return None
    if tokens[0] != "{":
        end = tokens.index("{") if "{" in tokens else len(tokens)
        if "}" in tokens[:end]:
            raise DataError("the row has a closing brace but no opening one")
        if end != width:
            raise DataError(_wrong_length(tokens[:end], width))
        return None, tokens[:end], _parse_weight(tokens[end:])
    if "}" not in tokens:
        raise DataError("the sparse row lacks its closing brace")
    end = tokens.index("}")
    pairs = tokens[1:end]
    if len(pairs) % 2 or "{" in pairs:
        raise DataError("a sparse row must hold pairs of an index and a value, as in {0 1,7 2.5}")
    return pairs[::2], pairs[1::2], _parse_weight(tokens[end + 1 :])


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


class _ColumnNumbers(dict[str, int]):
    """The column that each index token names, or -1 if it names none."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def __missing__(self, token: str) -> int:
        digits = unquote(token).removeprefix("+")
        is_index = digits.isascii() and digits.isdigit() and len(digits) < 20
        column = self[token] = int(digits) if is_index and int(digits) < self.width else -1
        return column


def _to_matrix(batch: _Batch, numbers: _ColumnNumbers, reader: CellReader) -> Matrix:
    shape = len(batch.lines), numbers.width
    if not batch.is_sparse:
        columns = np.tile(np.arange(numbers.width, dtype=np.int32), len(batch.lines))
        return reader.convert(batch.values, columns).reshape(shape)
    columns = np.fromiter(map(numbers.__getitem__, batch.indices), np.int32, len(batch.indices))
    _check_indices(columns, batch, numbers.width)
    return sparse.csr_matrix((reader.convert(batch.values, columns), columns, batch.ends), shape)


def _check_indices(columns: NDArray[np.int32], batch: _Batch, width: int) -> None:
    if (columns < 0).any():
        position = int(np.argmin(columns))
        index = shown(batch.indices[position])
        raise BadCell(position, f"the sparse index {index} is not a column from 0 to {width - 1}")
    out_of_order = np.zeros(len(columns) + 1, dtype=bool)
    out_of_order[1:-1] = columns[1:] <= columns[:-1]
    out_of_order[batch.ends] = False
    if out_of_order.any():
        position = int(np.argmax(out_of_order))
        raise BadCell(
            position,
            f"the sparse index {columns[position]} follows {columns[position - 1]}; "
            "the indices of a row must rise",
        )


def _check_dates(table: Table) -> None:
    for attribute in table.attributes:
        if attribute.date_format is None:
            continue
        text = table.text[attribute.name]
        dates = parse_dates(text, attribute.date_format)
        for row in [] if dates is None else np.flatnonzero(dates.isna()).tolist():
            if text[row] is not None:
                raise DataError(
                    f"{table.where(row)}: {shown(text[row])} in column {shown(attribute.name)} "
                    f"is not a date of the form {attribute.date_format}"
                )
