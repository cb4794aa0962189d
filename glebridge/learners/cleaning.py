"""What our own learners do to the training rows first: one form, no wild value, no repeat."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats, Ints, Matrix, row_groups
from glebridge._wording import counted, warn
from glebridge.data import Header
from glebridge.learners.imputation import binary_columns, entries, map_entries
from glebridge.learners.training import TrainingSet, first_rows

_SPARSE_SHARE = 0.1
_DENSE_CELLS = 2**28
_GAP = 100.0
_GAP_WITHOUT_SCALE = 1e6  # times the usual value of all columns, in one that is nearly constant
_GAP_TO_USUAL = 10.0  # a value nearer to the usual one of all columns can do no harm
_GAP_BEYOND_UNITS = 1e12  # which no choice of units explains
_LEAST_TAME = 10  # the values that it takes to know a column's scale
_WILD_SHARE = 0.1


class OwnPart(Enum):
    """What one of our learners learns with."""

    KERNEL = "the shared ridge, for which a row of weight 2 is as good as two rows"
    LINEAR = "our SVM or logistic regression"


def prefers_sparse(X: Matrix) -> bool:
    """Decided by the values alone, so that a dense and a sparse file give the same model."""
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    cells = X.shape[0] * X.shape[1]
    return bool(filled < _SPARSE_SHARE * cells or (cells > _DENSE_CELLS and 2 * filled < cells))


def in_form(X: Matrix, is_sparse: bool) -> Matrix:
    if not is_sparse:
        return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X)
    X = sparse.csr_matrix(X)
    X.eliminate_zeros()
    return X


def _usual_size(X: Matrix) -> float:
    values = np.abs(X.data if sparse.issparse(X) else X.ravel())
    values = values[values > 0]
    return float(np.median(values[:: 1 + len(values) // 10**5])) if len(values) else 1.0


def _wild_in(column: Floats, usual: float) -> Ints:
    """The few values that are far beyond a wide gap. A long tail has no such gap.

    Many different values beyond it are measurements, as in a column that is mostly 0.
    """
    present = np.flatnonzero(~np.isnan(column))
    distances = np.abs(column[present] - np.median(column[present]))
    ranked, few = np.sort(distances), max(1, int(_WILD_SHARE * len(present)))
    if len(ranked) <= few or ranked[-1] <= _GAP * ranked[-1 - few]:  # within every limit below
        return present[:0]
    below = np.cumsum(ranked > 0)[:-1]
    limits = np.where(
        below >= _LEAST_TAME,
        np.maximum(_GAP * ranked[:-1], _GAP_TO_USUAL * usual),
        _GAP_WITHOUT_SCALE * np.maximum(ranked[:-1], usual),
    )
    is_varied = np.cumsum(np.diff(ranked)[::-1] > 0)[::-1] >= _LEAST_TAME
    limits[is_varied] = _GAP_BEYOND_UNITS * np.maximum(ranked[:-1][is_varied], usual)
    is_few = np.arange(len(ranked) - 1, 0, -1) <= few
    gaps = np.flatnonzero((ranked[1:] > limits) & is_few)
    return present[distances > ranked[gaps[0]]] if len(gaps) else present[:0]


def without_wild_values(X: Matrix, place: Callable[[int, int], str]) -> Matrix:
    """X with such values as 1e20 or −9999 made missing, and a warning that names the first.

    One of them would set its column's scale, or drown all other distances in rounding.
    """
    columns = X.tocsc() if sparse.issparse(X) else X
    suspects = np.flatnonzero(~binary_columns(X))
    if X.shape[0] <= _LEAST_TAME or not len(suspects):
        return X
    usual = _usual_size(X)
    if sparse.issparse(X):  # most of very many columns are cleared by their extremes alone
        largest = abs(columns).nanmax(axis=0).toarray()[0]
        sizes = np.where(np.abs(columns.data) > 0, np.abs(columns.data), np.inf)
        stored = np.diff(columns.indptr)
        smallest = np.full(X.shape[1], np.inf)
        smallest[stored > 0] = np.minimum.reduceat(sizes, columns.indptr[:-1][stored > 0])
        doubtful = (largest > _GAP * np.minimum(smallest, usual)) | (2 * stored >= X.shape[0])
        suspects = suspects[doubtful[suspects]]
    found = [
        (int(row), int(column))
        for column in suspects
        for row in _wild_in(in_form(columns[:, [column]], False)[:, 0], usual)
    ]
    if not found:
        return X
    first, others = min(found), len(found) - 1
    warn(
        f"{place(*first)} is {X[first]:g}, which is over {_GAP:g} times as far out as the other "
        "values of its column, so it is taken as missing"
        + (f", as are {counted(others, 'more such value')}" if others else "")
    )
    X = X.copy()
    X[tuple(np.transpose(found))] = np.nan
    return X


def column_extremes(X: Matrix) -> Floats:
    """Each column's lowest and highest value, (2, D); NaN if it has none."""
    if sparse.issparse(X):
        return np.vstack([X.nanmin(axis=0).toarray(), X.nanmax(axis=0).toarray()])
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)])


def tame_range(tame: Matrix, given: Matrix) -> Floats | None:
    """The limits beyond which a new row's value is wild, (2, D); NaN for none.

    `tame` is `given` without its wild values, all of which lie outside the limits.
    """
    if tame.shape[0] <= _LEAST_TAME:
        return None
    ends, usual = column_extremes(tame), _usual_size(tame)
    width, n_filled = ends[1] - ends[0], np.ravel((abs(tame) > 0).sum(axis=0))
    width[binary := binary_columns(tame)] = 1
    reach = np.where(
        (n_filled >= _LEAST_TAME) & (width > 0) & ~binary,
        np.maximum(_GAP * width, _GAP_TO_USUAL * usual),
        _GAP_WITHOUT_SCALE * np.maximum(width, usual),
    )
    if given is not tame:
        rows, columns = (_is_missing(tame) > _is_missing(given)).nonzero()
        wild = np.ravel(given[rows, columns])
        np.minimum.at(reach, columns, np.abs(wild - ends[:, columns]).min(axis=0) / 2)
    return np.asarray(ends + np.array([-reach, reach]))


def _is_missing(X: Matrix) -> Matrix:
    return map_entries(X, np.isnan(X.data if sparse.issparse(X) else X))


def within_range(X: Matrix, limits: Floats | None, header: Header | None = None) -> Matrix:
    """New rows with their wild values made missing, as those of the training rows were."""
    if limits is None:
        return X
    (values, lowest), (_, highest) = entries(X, limits[0]), entries(X, limits[1])
    is_wild = (values < lowest) | (values > highest)
    if not is_wild.any():
        return X
    rows, columns = map_entries(X, is_wild).nonzero()
    row, column = rows[0], columns[0]
    place = f"X[{row}, {column}]"
    if header is not None:
        place = f"{header.encoded_names[column]!r} in row {row + 1}"
    warn(
        f"{place} is {X[row, column]:g}, which is far outside the training values of its column, "
        "so it is taken as missing"
        + (f", as are {counted(len(rows) - 1, 'more such value')}" if len(rows) > 1 else "")
    )
    return map_entries(X, np.where(is_wild, np.nan, values))


def _without_repeats(data: TrainingSet) -> TrainingSet:
    """Rows that are equal in everything become one row, with the sum of their weights."""
    if data.groups is None:
        return data
    tables = data.groups, data.Y, data.known, data.counts, data.costs
    shared = np.flatnonzero(np.bincount(data.groups)[data.groups] > 1)
    keys = np.arange(len(data))
    equal = row_groups(np.column_stack([each[shared] for each in tables if each is not None]))
    keys[shared] = shared[first_rows(equal)][equal]
    kept, index = np.unique(keys, return_inverse=True)
    return replace(data.take(kept), weights=np.bincount(index, data.weights).astype(float))


def cleaned_for_the_kernel(data: TrainingSet) -> tuple[TrainingSet, Floats | None]:
    """The rows, and their `tame_range`."""
    data = _without_repeats(data)

    def place(row: int, column: int) -> str:
        row = row if data.positions is None else int(data.positions[row])
        if data.header is None:
            return f"X[{row}, {column}]"
        return f"{data.header.encoded_names[column]!r} in training row {row + 1}"

    tame = without_wild_values(data.X, place)
    return replace(data, X=tame), tame_range(tame, data.X)
