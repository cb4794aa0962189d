"""Drawing the members' labelsets, and finding the patterns that occur on them."""

import math
import warnings
from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge.errors import GlebridgeWarning, OptionError

MAX_LABELSETS = 100_000
MAX_LABEL_SETS = 20_000  # of the training rows; EUR-Lex has about 16,500
_RAREST = 200_000  # a set is too rare if not even one in so many rows has it
_RARE_SHARE = 0.02
_SPARSE_SHARE = 0.01


def default_size(n_labels: int) -> int:
    """About 2√K, which is close to the GLE paper's choices, and at most two thirds of K or 32."""
    return min(math.isqrt(4 * n_labels), math.ceil(2 * n_labels / 3), 32)


def default_count(n_labels: int, size: int) -> int:
    """The paper's 250, or as many as give every label two members."""
    return max(250, math.ceil(2 * n_labels / size))


def possible_count(n_labels: int, size: int, count: int) -> int:
    """How many labelsets there are when `count` are asked for."""
    possible = min(count, math.comb(n_labels, size))
    if possible > MAX_LABELSETS:
        raise OptionError(f"n_labelsets may be at most {MAX_LABELSETS}; got {count}")
    return possible


def draw_labelsets(n_labels: int, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Draw min(count, C(K, size)) distinct labelsets, each a row of ascending label indices.

    The first ones deal out a shuffle of all labels, so that each is covered whenever
    count × size ≥ K; the rest are uniformly random.
    """
    if count >= math.comb(n_labels, size):
        return np.array(list(combinations(range(n_labels), size)))
    if count * size < n_labels:
        warnings.warn(
            f"{count} labelsets of {size} cannot cover {n_labels} labels, so "
            f"{n_labels - count * size} will never be predicted; "
            f"n_labelsets={math.ceil(n_labels / size)} covers them all",
            GlebridgeWarning,
            stacklevel=2,
        )
    dealt = np.resize(rng.permutation(n_labels), (min(count, math.ceil(n_labels / size)), size))
    drawn = dict.fromkeys(tuple(np.sort(labels)) for labels in dealt)
    while len(drawn) < count:
        drawn[tuple(np.sort(rng.choice(n_labels, size, replace=False)))] = None
    return np.array(list(drawn))


def distinct_rows(Y: Bools) -> tuple[Bools, Ints]:
    """The distinct rows of Y in lexical order, and the index of each row among them."""
    packed = np.ascontiguousarray(np.packbits(Y, axis=1))
    if (width := packed.shape[1]) < 8:  # integers sort several times as fast as bytes
        keys = packed @ 256 ** np.arange(width)[::-1]
    else:
        keys = packed.view(f"V{width}").ravel()
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return Y[first], index


def with_fewer_sets(Y: Bools, weights: Floats, most: int) -> Bools:
    """Y itself, or else with each row's labels replaced by the nearest of the `most` frequent sets.

    The nearest differs in the fewest labels, and is the more frequent in a tie. Of very many rows,
    sets that are too rare to be learned give way too, as long as few rows have them.
    """
    if len(Y) <= min(most, _RAREST):
        return Y
    sets, index = distinct_rows(Y)
    sizes = np.sort(np.bincount(index))
    is_rare = (sizes * _RAREST < len(Y)) & (sizes.cumsum() <= _RARE_SHARE * len(Y))
    most = min(most, len(sets) - int(is_rare.sum()))
    if len(sets) <= most:
        return Y
    # Among equally frequent sets, their lexical order would favour some labels.
    mixed = np.random.default_rng(0).permutation(len(sets))
    order = mixed[np.argsort(-np.bincount(index, weights)[mixed], kind="stable")]
    kept, others = sets[order[:most]], order[most:]
    # The distance is |y| − 2 y·s + |s|, whose first term is the same for all kept sets s.
    small = np.min_scalar_type(-2 * int(kept.sum(axis=1).max()) - 2**8)
    terms = np.ascontiguousarray(np.vstack([kept.T * np.int8(-2), kept.sum(axis=1)], dtype=small))
    rows = sparse.csr_matrix(np.c_[sets[others], np.ones(len(others), bool)], dtype=small)
    nearest = np.argsort(order)
    for block in gen_batches(len(others), 256):
        nearest[others[block]] = (rows[block] @ terms).argmin(axis=1)
    return np.asarray(kept[nearest[index]])


def for_products(sets: Bools) -> Matrix:
    """The sets as numbers, and as a sparse matrix if that makes a product with them faster."""
    is_sparse = np.count_nonzero(sets) < _SPARSE_SHARE * sets.size
    return sparse.csr_matrix(sets, dtype=float) if is_sparse else sets.astype(float)


def indicator(index: Ints, n_columns: int) -> Matrix:
    """The sparse 0/1 matrix that has a 1 in row i at column index[i]."""
    starts = np.arange(len(index) + 1)
    return sparse.csr_matrix((np.ones(len(index)), index, starts), shape=(len(index), n_columns))
