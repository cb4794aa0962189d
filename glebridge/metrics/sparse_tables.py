"""Sparse truths and outputs, scored in time and memory of the order of their stored entries."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats, Ints, Matrix
from glebridge._checks import choice
from glebridge.errors import DataError


def stay_sparse(truth: Matrix, output: Matrix, unknown_labels: str) -> bool:
    """Whether both are sparse. Unknown labels and empty tables take the dense way."""
    if not (sparse.issparse(truth) and sparse.issparse(output)) or 0 in truth.shape:
        return False
    choice("unknown_labels", unknown_labels, ("refuse", "drop", "skip"))
    return truth.ndim == 2 and not np.isnan(truth.tocsr().data).any()


def as_sparse(table: Matrix, name: str, shape: tuple[int, ...]) -> Matrix:
    """A checked CSR copy of "scores", or else of labels, which stores no zero."""
    if table.shape != shape:
        raise DataError(f"{name} has shape {table.shape}, but the labels have shape {shape}")
    table = sparse.csr_array(table, copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    if (bad := np.isnan(table.data) if name == "scores" else table.data != 1).any():
        place = bad.argmax()
        cell = [int(table.tocoo().row[place]), int(table.indices[place])]
        rule = "a score must be a number" if name == "scores" else "a label must be 0 or 1"
        raise DataError(f"{name}{cell} is {table.data[place]:g}, but {rule}")
    return table.astype(float, copy=False)


class Standing(NamedTuple):
    """For each true entry, by row and from the highest score down: what is ranked before it.

    Those are the weights of its row's true and false entries that score higher ("above"), or at
    least as high ("reached").
    """

    rows: Ints
    own: Floats
    true_above: Floats
    true_reached: Floats
    false_above: Floats
    false_reached: Floats


def sparse_standing(labels: Matrix, scores: Matrix, weights: Floats, as_one: bool) -> Standing:
    """`weights` are the columns'. With `as_one`, all entries are ranked as if they were one row.

    One entry of score 0 stands for all those of a row that neither table stores.
    """
    both, n_rows = (scores + 1j * labels).tocoo(), labels.shape[0]
    unstored = weights.sum() - np.bincount(both.row, weights[both.col], n_rows)
    rows = np.append(both.row, np.arange(n_rows)) * (not as_one)
    entries = np.append(both.data, np.zeros(n_rows))
    order = np.argsort(-entries.real)
    order = order[np.argsort(rows[order], kind="stable")]
    rows, values, is_true = rows[order], entries.real[order], entries.imag[order] > 0
    amounts = np.append(weights[both.col], unstored.clip(0))[order]
    opens = np.append(True, (rows[1:] != rows[:-1]) | (values[1:] != values[:-1]))
    edges, ties = np.append(np.flatnonzero(opens), len(rows)), opens.cumsum()[is_true]
    firsts = np.append(0, np.bincount(rows).cumsum())[rows[is_true]]
    sums = [np.append(0, amounts * kind).cumsum() for kind in (is_true, ~is_true)]
    before = (each[edges[ends]] - each[firsts] for each in sums for ends in (ties - 1, ties))
    return Standing(rows[is_true], amounts[is_true], *before)
