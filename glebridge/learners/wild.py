"""Capping wild values: those beyond a wide gap in their column, such as −9999 or 1e20.

Left alone, one would set its column's scale, or drown all other distances in rounding. It may be a
code for "no value", but just as well the signal, so it is not erased. It is moved to a little
outside the column's other values, where a model can still tell it from them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._wording import counted, warn
from glebridge.data import Header
from glebridge.learners.cleaning import column_extremes, in_form
from glebridge.learners.imputation import binary_columns, entries, map_entries

# How many times as far from the column's median as the next value a wild one is.
_GAP = 10.0
_WIDE_GAP = 100.0  # where the column's scale is in doubt, and in new rows
_GAP_WITHOUT_SCALE = 1e6  # for several values in a column that is otherwise nearly constant
_GAP_BEYOND_UNITS = 1e12  # which no choice of units explains
_LEAST_TAME = 10  # the values that it takes to know a column's scale
_WILD_SHARE = 0.1  # of the rows; a single value may be in up to half of them
_OUTWARDS = np.array([[-1.0], [1.0]])


@dataclass(frozen=True)
class Caps:
    """Where wild values go: as far outside the tame values of their column as those are wide.

    Where training had several on one side, they keep their proportions within one more such width.
    """

    places: Floats  # (2, D) below and above
    columns: Ints  # (W,) those that had wild values in training
    seen: Floats  # (W, 6) the farthest and the nearest of them, and the places, in rising order
    placed: Floats  # (W, 6) where those go

    def __call__(self, values: Floats, columns: Ints, is_high: Ints) -> Floats:
        moved = self.places[is_high, columns]
        for knots in np.flatnonzero(np.isin(self.columns, columns)):
            own = columns == self.columns[knots]
            moved[own] = np.interp(values[own], self.seen[knots], self.placed[knots])
        return np.asarray(moved)


def _usual_size(X: Matrix) -> float:
    values = X.data if sparse.issparse(X) else X.ravel()
    if not (filled := (values > 0) | (values < 0)).all():
        values = values[filled]
    return float(np.median(np.abs(values[:: 1 + len(values) // 10**5]))) if len(values) else 1.0


def _wild_in(column: Floats, usual: float) -> Ints:
    """The few values that are far beyond a wide gap. A long tail has no such gap.

    Many different values beyond it are measurements, as in a column that is mostly 0. So are a few
    that are near the `usual` size of all columns' values. A single one is likely a code.
    """
    present = np.flatnonzero(~np.isnan(column))
    distances = np.abs(column[present] - np.median(column[present]))
    ranked = np.sort(distances)
    spread = ranked[len(ranked) // 2]
    if ranked[-1] <= _GAP * (spread or usual):
        return present[:0]
    # Each of these describes a gap between two neighbours in that order.
    n_tame, n_beyond = np.cumsum(ranked > 0)[:-1], np.arange(len(ranked) - 1, 0, -1)
    kinds_beyond = np.cumsum(np.diff(ranked)[::-1] > 0)[::-1]
    has_scale, is_single = n_tame >= _LEAST_TAME, kinds_beyond == 1
    factors = np.select(
        [kinds_beyond >= _LEAST_TAME, has_scale, is_single | (n_tame >= n_beyond)],
        [_GAP_BEYOND_UNITS, _GAP, _WIDE_GAP],
        _GAP_WITHOUT_SCALE,
    )
    is_code = has_scale & is_single
    limits = factors * np.maximum(ranked[:-1], np.where(is_code & (spread > 0), 0, usual))
    shares = np.where(is_code, 0.5, _WILD_SHARE)
    gaps = np.flatnonzero((ranked[1:] > limits) & (n_beyond <= np.maximum(1, shares * len(ranked))))
    return present[distances > ranked[gaps[0]]] if len(gaps) else present[:0]


def _may_be_wild(X: Matrix, usual: float) -> Bools:
    """Clears most of a sparse matrix's very many columns at once: mostly 0, and without a gap."""
    sizes, stored = np.abs(X.data), X.getnnz(axis=0)
    has_large = np.zeros(X.shape[1], dtype=bool)
    has_large[X.indices[sizes > _GAP * usual]] = True
    cells = np.flatnonzero(has_large[X.indices] & (sizes > usual))
    cells = cells[np.lexsort((sizes[cells], X.indices[cells]))]
    columns, rising = X.indices[cells], sizes[cells]
    before = np.where(np.diff(columns, prepend=-1) == 0, np.roll(rising, 1), usual)
    suspects = 2 * stored >= X.shape[0]
    gaps = np.where(stored[columns] > _LEAST_TAME, _GAP, _WIDE_GAP)
    suspects[columns[rising > gaps * before]] = True
    suspects[X.indices[np.isnan(sizes)]] = True
    return np.asarray(suspects)


def _wild_cells(X: Matrix, usual: float) -> dict[int, Ints]:
    """For each column that has wild values, their rows."""
    lengths = row_norms(X)
    if np.allclose(lengths[lengths != 0], 1):
        return {}  # rows of length 1, such as TF-IDF, in which a short text has large values
    suspects = ~binary_columns(X)
    if sparse.issparse(X) and suspects.any():
        suspects &= _may_be_wild(X, usual)
    columns = X.tocsc() if sparse.issparse(X) and suspects.any() else X
    found = {
        column: _wild_in(in_form(columns[:, [column]], False)[:, 0], usual)
        for column in np.flatnonzero(suspects).tolist()
    }
    return {column: rows for column, rows in found.items() if len(rows)}


def _limits_and_caps(X: Matrix) -> tuple[Floats, Caps]:
    usual, tame = _usual_size(X), X
    if wild := _wild_cells(X, usual):
        tame, sizes = X.copy(), [len(rows) for rows in wild.values()]
        tame[np.concatenate(list(wild.values())), np.repeat(list(wild), sizes)] = np.nan
    ends = column_extremes(tame)
    width = np.where(binary_columns(tame), 1, ends[1] - ends[0])
    step = _OUTWARDS * np.where(width > 0, width, usual)
    limits, places = ends + _OUTWARDS * _WIDE_GAP * np.maximum(width, usual), ends + step
    seen, placed = np.empty((2, len(wild), 2, 3))
    for knots, (column, rows) in enumerate(wild.items()):
        values = np.sort(np.ravel(in_form(X[rows, column], False)))
        for side, beyond in enumerate([values < ends[0, column], values > ends[1, column]]):
            seen[knots, side] = placed[knots, side] = places[side, column]
            if beyond.any():
                limits[side, column] = places[side, column]
                own = values[beyond][[0, -1]]
                seen[knots, side, side : side + 2] = own
                placed[knots, side, 2 * side] += step[side, column] * (own[0] < own[1])
    return limits, Caps(
        places, np.array(list(wild), int), seen.reshape(-1, 6), placed.reshape(-1, 6)
    )


def capped_training_rows(
    X: Matrix, positions: Ints | None, header: Header | None = None
) -> tuple[Matrix, Floats | None, Caps | None]:
    """X with its wild values capped, and what `within_range` needs to treat new rows alike."""
    if X.shape[0] <= _LEAST_TAME:
        return X, None, None
    limits, caps = _limits_and_caps(X)
    if len(caps.columns):
        X = within_range(X, limits, caps, header, positions)
    return X, limits, caps


def _with_stored_zeros(X: Matrix, columns: Ints) -> Matrix:
    """Sparse X with every value of these columns stored, since 0 can be wild too."""
    if not len(columns):
        return X
    stored, cells = X.tocoo(), np.meshgrid(np.arange(X.shape[0]), columns)
    places = np.c_[stored.coords, np.reshape(cells, (2, -1))]
    return sparse.csr_matrix((np.r_[stored.data, np.zeros(cells[0].size)], places), shape=X.shape)


def within_range(
    X: Matrix,
    limits: Floats | None,
    caps: Caps | None,
    header: Header | None = None,
    positions: Ints | None = None,
) -> Matrix:
    """X with the values beyond the (2, D) limits capped, and a warning that names the first.

    Without `caps` they become missing, as in stored models. Training rows have `positions`.
    """
    if limits is None:
        return X
    if caps is not None and sparse.issparse(X):
        X = _with_stored_zeros(X, np.flatnonzero((limits[0] > 0) | (limits[1] < 0)))
    (values, lowest), (_, highest) = entries(X, limits[0]), entries(X, limits[1])
    is_wild = (values < lowest) | (values > highest)
    if not is_wild.any():
        return X
    rows, columns = map_entries(X, is_wild).nonzero()
    wild, values = values[is_wild], values.copy()
    is_high = (wild > limits[1, columns]).astype(int)
    values[is_wild] = np.nan if caps is None else caps(wild, columns, is_high)
    row, kind = (rows[0], "row") if positions is None else (positions[rows[0]], "training row")
    place = f"X[{row}, {columns[0]}]"
    if header is not None:
        place = f"{header.encoded_names[columns[0]]!r} in {kind} {row + 1}"
    warn(
        f"{place} is {wild[0]:g}, which is far outside the usual values of its column, so it is "
        + ("taken as missing" if caps is None else "capped")
        + (f", as are {counted(len(wild) - 1, 'more such value')}" if len(wild) > 1 else "")
    )
    return map_entries(X, values)
