"""Scaling sparse features by how much their presence says about the labels.

Few words of a text matter, but an SVM's penalty treats all alike. Giving the telling ones more room
is the idea of Wang and Manning's NBSVM (2012), here with one scale for all labels.
"""

import numpy as np
from scipy import sparse
from scipy.special import kl_div
from sklearn.preprocessing import normalize

from glebridge._arrays import Floats, Matrix

_PRIOR_ROWS = 30  # with the labels' frequencies, beside the rows that have the feature
_POWER = 0.4


def emphasis_of(X: Matrix, Y: Matrix, weights: Floats) -> Floats:
    """For each column, a power of the divergence of its rows' labels from those of all rows.

    X and Y are CSR matrices. A row of weight 0 takes no part.
    """
    weights = weights / weights[weights > 0].mean()
    filled = sparse.csr_matrix(
        (np.repeat(weights, np.diff(X.indptr)), X.indices, X.indptr), X.shape
    )
    frequencies = (Y.T @ weights / weights.sum()).clip(1e-12)
    totals, together = (
        filled.T @ np.ones(len(weights)) + _PRIOR_ROWS,
        (Y.T.tocsr() @ filled).tocoo(),
    )
    # Most labels never occur with a feature, and their terms have a sum in closed form.
    if_never = kl_div(_PRIOR_ROWS / totals, 1)
    usual = frequencies[together.row]
    found = kl_div((together.data + _PRIOR_ROWS * usual) / totals[together.col], usual)
    more = np.bincount(together.col, found - if_never[together.col] * usual, X.shape[1])
    return np.asarray((if_never * frequencies.sum() + more).clip(0) ** _POWER)


def emphasised(X: Matrix, emphasis: Floats) -> Matrix:
    """The columns of a CSR matrix times their emphasis, in rows of length 1."""
    scaled = sparse.csr_matrix((X.data * emphasis.take(X.indices), X.indices, X.indptr), X.shape)
    return normalize(scaled, copy=False)
