"""Which unlabelled rows would teach the model most."""

import numpy as np
from sklearn.utils.extmath import row_norms

from glebridge._arrays import Floats, Ints, Matrix, as_dense
from glebridge.learners.kernels.kernel import squared_distances, typical_distance

_TYPICAL_ROWS = 500


def uncertainty(chances: Floats, frequencies: Floats) -> Floats:
    """Each row's summed variance of its labels, in which a rare label counts for more."""
    return np.asarray((chances * (1 - chances)) @ frequencies**-0.5)


def varied_batch(worth: Floats, X: Matrix, n: int) -> Ints:
    """Take n rows, each time the one that is worth most.

    A row that is nearer than usual to one already taken keeps only that share of its worth, by
    their squared distance. So a copy is worth nothing, and a near copy little.
    """
    some = X[:: -(-X.shape[0] // _TYPICAL_ROWS)]
    usual, lengths = typical_distance(squared_distances(some, some)), row_norms(X, squared=True)
    novelty, taken = np.ones(len(worth)), []
    for _ in range(min(n, len(worth))):
        taken.append(row := int(np.argmax(worth * novelty)))
        distances = lengths + lengths[row] - 2 * (X @ as_dense(X[row]).ravel())
        novelty = np.minimum(novelty, distances.clip(0) / usual)
        novelty[row] = -np.inf
    return np.array(taken)
