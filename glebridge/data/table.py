"""All columns of a file before they are told apart as X and Y."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from glebridge._arrays import Bools, Floats, Ints, Matrix, Texts, as_csr, as_dense, stack_rows
from glebridge._wording import composed, folded, listed, nearest_hint, respellings, shown, warn
from glebridge.data.header import BINARY, Attribute, Attributes, ReadNotes, indexed
from glebridge.data.values import format_number, parse_dates
from glebridge.errors import DataError, Notice, Option

if TYPE_CHECKING:
    import pandas as pd

# A header and sparse rows can stand for far more cells than the file holds.
MAX_ONE_HOT_CELLS = 2**27
_MAX_EXPANDED_CELLS = 2**29
_CELLS_ALWAYS_ALLOWED = 2**25
_CELLS_PER_STORED_VALUE = 1000
_BLOCK_CELLS = 2**16


def allowed_cells(stored_values: int, ceiling: int = _MAX_EXPANDED_CELLS) -> int:
    """Return how many cells, of 8 bytes or more, a file with so many values may expand to."""
    return min(ceiling, max(_CELLS_ALWAYS_ALLOWED, _CELLS_PER_STORED_VALUE * stored_values))


@dataclass(frozen=True, eq=False)
class Table:
    """Rows as Weka holds them.

    `cells` has one column for each attribute: the number, or the position of the nominal value in
    its declaration, or NaN if it is missing. A value that a sparse row omits is therefore 0.
    Strings and dates are in `text`, by name, as written or None; their cells mean nothing.
    `origin` and `lines` serve messages. `labels` and `parents` are there if the format itself says
    which columns are labels. Where a cell can be empty, `spelled` looks up how the cells of some
    columns are written, by name.
    """

    relation: str
    attributes: tuple[Attribute, ...]
    cells: Matrix
    text: Mapping[str, Texts] = field(default_factory=dict)
    weights: Floats | None = None
    origin: Path | str = "the data"
    lines: Ints | None = None
    labels: tuple[str, ...] | None = None
    parents: tuple[tuple[str, str], ...] = ()
    read_notes: ReadNotes = field(default_factory=ReadNotes)
    spelled: Callable[[tuple[str, ...]], Mapping[str, Texts]] | None = None
    has_dense_features: bool = False  # though the cells are sparse, for the sake of many tags

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", indexed(self.attributes))

    def __len__(self) -> int:
        return int(self.cells.shape[0])

    @property
    def columns(self) -> Attributes:
        return indexed(self.attributes)

    @property
    def positions(self) -> dict[str, int]:
        return self.columns.positions

    @cached_property
    def _by_column(self) -> Matrix:
        return self.cells.tocsc()

    @property
    def stored_values(self) -> int:
        """The number of cells, leaving out the zeros of a sparse matrix."""
        return int(self.cells.size)

    def check_expansion(self, n_columns: int, what: str) -> None:
        """Refuse to fill so many columns if that would take far more memory than the file does."""
        limit = allowed_cells(self.stored_values)
        if len(self) * n_columns > limit:
            raise DataError(
                f"{self.origin}: {len(self):,} rows of {n_columns:,} {what} are more than the "
                f"limit of {limit:,} cells for a file with {self.stored_values:,} values"
            )

    def where(self, row: int) -> str:
        """Name a row for a message."""
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.origin}, {place}"

    def column(self, column: int) -> Floats:
        if not sparse.issparse(self.cells):
            return np.asarray(self.cells[:, column])
        stored = slice(*self._by_column.indptr[column : column + 2])
        values = np.zeros(len(self))
        values[self._by_column.indices[stored]] = self._by_column.data[stored]
        return values

    def column_as_text(self, column: int) -> Texts:
        """Return any column's values as they would be written, with None where they are missing."""
        attribute = self.attributes[column]
        if attribute.is_text:
            return self.text[attribute.name]
        values = self.column(column)
        known = ~np.isnan(values)
        text = np.full(len(self), None, dtype=object)
        text[known] = [
            attribute.values[int(value)] if attribute.values else format_number(value)
            for value in values[known].tolist()
        ]
        return text

    def dense_columns(self, columns: Sequence[int]) -> Floats:
        """Copy the cells of the label columns into an array."""
        self.check_expansion(len(columns), "labels")
        return as_dense(gather(self.cells, columns))

    def blank_cells(self, names: Sequence[str]) -> Bools:
        """Mark the cells of these columns that are empty, as opposed to `?` or `NA`."""
        blanks = np.zeros((len(self), len(names)), dtype=bool)
        spelled = self.spelled(tuple(names)) if self.spelled else {}
        for label, name in enumerate(names):
            if name in spelled:
                blanks[:, label] = [not cell.strip() for cell in spelled[name]]
        return blanks

    def spread_tags(
        self,
        name: str,
        tags: Mapping[Any, Collection[str]],
        labels: Sequence[str],
        label_of: Mapping[str, str],
    ) -> Self:
        """Replace a column by the labels of each cell's `tags`, or by NaN if it is not listed."""
        self.check_expansion(width := len(labels), "labels")
        positions = dict(zip(labels, count()))
        columns = {tag: positions[label] for tag, label in label_of.items()}
        found = list(map(columns.get, chain.from_iterable(tags.values()), repeat(width)))
        ends = np.cumsum([0, *map(len, tags.values())])
        marked = sparse.csr_matrix((np.ones(len(found)), found, ends), (len(tags), width + 1))
        kinds = stack_rows([as_csr(marked[:, :-1]).sign(), np.full((1, width), np.nan)])
        cells = self.column_as_text(self.positions[name]).tolist()
        Y = kinds[np.fromiter(map(dict(zip(tags, count())).get, cells, repeat(-1)), int)]
        table = self.without([name])
        if not sparse.issparse(table.cells) and len(labels) > 2 * len(table.attributes):
            table = replace(table, cells=as_csr(table.cells), has_dense_features=True)
        return replace(table.extended(map(Attribute.binary, labels), Y), labels=tuple(labels))

    def respelled(self, wanted: Collection[str]) -> Self:
        """Give columns these names, where they differ only in letter case or in stored accents."""
        found = respellings(wanted, self.positions).items()
        new = {old: name for name, old in found if old not in (*wanted, *(self.labels or ()))}
        return self.renamed(new) if new else self

    def renamed(self, new: Mapping[str, str]) -> Self:
        attributes = (replace(a, name=new[a.name]) if a.name in new else a for a in self.attributes)
        text = {new.get(name, name): cells for name, cells in self.text.items()}
        return replace(self, attributes=tuple(attributes), text=text)

    def dates(self, name: str) -> "pd.DatetimeIndex | None":
        """Parse a date column, as `parse_dates` does."""
        return parse_dates(self.text[name], str(self.attributes[self.positions[name]].date_format))

    def check_named(self, names: Iterable[str], option: str) -> None:
        for name in names:
            if name not in self.positions:
                hint = nearest_hint(name, self.positions)
                raise DataError(
                    Notice(
                        f"{self.origin}: ",
                        Option(option),
                        f" names {shown(name)}, not a column{hint}",
                    )
                )

    def with_text_columns(self, names: Iterable[str], option: str = "as_text") -> Self:
        """Redeclare these columns as strings."""
        if not (names := list(names)):
            return self
        attributes, text = list(self.attributes), dict(self.text)
        for name in names:
            self.check_named([name], option)
            if name not in text:
                text[name] = self.column_as_text(self.positions[name])
            attributes[self.positions[name]] = Attribute(name, "string")
        return replace(self, attributes=tuple(attributes), text=text)

    def redeclared(self, columns: Mapping[int, tuple[Attribute, Floats]]) -> Self:
        """Replace these columns by numeric or nominal ones."""
        if not columns:
            return self
        attributes = list(self.attributes)
        for column, (attribute, _) in columns.items():
            attributes[column] = attribute
        parts = (columns[c][1] if c in columns else c for c in range(len(attributes)))
        text = {each.name: self.text[each.name] for each in attributes if each.is_text}
        cells = gather(self.cells, parts)
        return replace(self, attributes=tuple(attributes), cells=cells, text=text)

    def without(self, names: Iterable[str]) -> Self:
        dropped = set(names) & self.positions.keys()
        if not dropped:
            return self
        kept = [column for name, column in self.positions.items() if name not in dropped]
        labels = self.labels and tuple(name for name in self.labels if name not in dropped)
        return replace(
            self,
            attributes=tuple(self.attributes[column] for column in kept),
            cells=gather(self.cells, kept),
            text={name: values for name, values in self.text.items() if name not in dropped},
            labels=labels,
            parents=tuple(pair for pair in self.parents if dropped.isdisjoint(pair)),
        )

    def extended(self, attributes: Iterable[Attribute], cells: Matrix) -> Self:
        """Append columns, whose cells are one block."""
        added = tuple(attributes)
        if not added:
            return self
        if twice := sorted({each.name for each in added}.intersection(self.columns.names)):
            raise DataError(f"{self.origin}: two columns are named {listed(twice)}")
        joined = gather(self.cells, [range(len(self.attributes)), cells])
        return replace(self, attributes=self.attributes + added, cells=joined)


def warn_of_twins(origin: object, name: str, values: Iterable[str]) -> None:
    """Point out categories or tags that were probably typed for one."""
    seen: dict[str, str] = {}
    for value in values:
        twin = seen.setdefault(
            folded(unicodedata.normalize("NFKC", value[:200])).rstrip("."), value
        )
        if twin != value:
            warn(f"{origin}: {shown(twin)} and {shown(value)} in {shown(name)} count as two values")
            return


def categories(
    name: str, text: Iterable[str | None], guessed_in: Path | None = None
) -> tuple[Attribute, Floats]:
    """Declare the values that occur, in alphabetical order, and return the cells.

    If it was only guessed in some file that these are categories, twins among them get a warning.
    """
    cells = list(text)
    spellings = {cell: composed(cell) for cell in set(cells) if cell is not None}
    found = set(spellings.values())
    values = BINARY if found <= set(BINARY) else tuple(sorted(found))
    if guessed_in is not None:
        warn_of_twins(guessed_in, name, values)
    positions = {value: code for code, value in enumerate(values)}
    codes: dict[str | None, int] = {cell: positions[value] for cell, value in spellings.items()}
    return Attribute(name, "nominal", values), np.array(list(map(codes.get, cells)), np.float64)


def look_up(codes: Floats, meanings: Iterable[float]) -> Floats:
    """Replace each position in a declaration by its meaning. NaN stays NaN."""
    table = np.array([*meanings, np.nan])
    return table[np.where(np.isnan(codes), -1, codes).astype(np.intp)]


def replacing(
    positions: Ints, places: Iterable[int], make: Callable[[int], int | Matrix]
) -> Iterator[int | Matrix]:
    """The parts for `gather`: these positions, but for what `make` gives at the rising `places`."""
    start = 0
    for place in places:
        yield from (positions[start:place].tolist(), make(place))
        start = place + 1
    yield positions[start:].tolist()


def gather(matrix: Matrix, parts: Iterable[int | Matrix]) -> Matrix:
    """Build a matrix, sparse if `matrix` is, from left to right.

    A part is a position in `matrix`, a range or list of them, a new column, or a block of new
    columns. For a sparse matrix the parts are compressed as they come, so a generator keeps memory
    low.
    """
    is_sparse = sparse.issparse(matrix)
    order: list[int] = []
    additions = []
    height, width = matrix.shape
    for part in parts:
        if isinstance(part, int):
            order.append(part)
            continue
        if isinstance(part, range | list):
            order += part
            continue
        if part.ndim == 1:
            part = _sparse_column(part) if is_sparse else part[:, np.newaxis]
        additions.append((len(order), part))
        order.extend(range(width, width + part.shape[1]))
        width += part.shape[1]
    positions = np.array(order, dtype=np.intp)
    if is_sparse:
        if additions:
            added = sparse.hstack([sparse.csc_matrix(part) for _, part in additions])
            matrix = sparse.hstack([matrix.tocsr(), added.tocsr()])
        if order and (np.diff(positions) == 1).all():
            is_whole = additions and len(order) == width
            return as_csr(matrix if is_whole else matrix[:, order[0] : order[-1] + 1])
        return as_csr(matrix[:, positions])
    if not matrix.shape[1]:
        matrix = np.zeros((height, 1))
    if matrix.flags.c_contiguous:
        result = matrix.take(positions, axis=1, mode="clip")
    else:  # `take` would first copy all of it
        result, step = np.empty((height, len(order))), max(16, _BLOCK_CELLS // max(1, len(order)))
        positions = np.minimum(positions, matrix.shape[1] - 1)
        for top in range(0, height, step):
            result[top : top + step] = matrix[top : top + step].T[positions].T
    for start, part in additions:
        result[:, start : start + part.shape[1]] = as_dense(part)
    return result


def _sparse_column(values: Floats) -> Matrix:
    rows = np.flatnonzero(values)
    return sparse.csc_matrix((values[rows], rows, [0, len(rows)]), shape=(len(values), 1))
