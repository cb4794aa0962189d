"""ML-kNN (Zhang and Zhou, 2007), with the distance that MULAN uses.

Up to 12 dense features it searches with a k-d tree; otherwise its time grows with the square of the
rows.
"""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import is_auto, number, whole
from glebridge.data import Header
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.linear.inputs import LinearInputs, word_factors
from glebridge.learners.rivals.chains import CutoffLearner
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import completed

_BLOCK_CELLS = 2**20
_TREE_FEATURES = 12  # the most for which a k-d tree pays
_TREE_SHARE = 32  # and only while it looks for fewer than one row in so many
_CUTOFF_FOR_WORDS = 0.35
_TIE_DECIMALS = 9  # squared distances that agree so far are equal, however they were rounded


def _range_factors(X: Matrix, header: Header | None) -> Floats:
    """What makes each feature add at most 1 to a squared distance, a nominal one included."""
    spans = X.max(axis=0) - X.min(axis=0)
    spans = spans.toarray()[0] if sparse.issparse(spans) else spans
    factors = np.divide(1, spans, out=np.zeros(len(spans)), where=spans > 0)
    for attribute, columns in header.encoding if header else ():
        if attribute.is_one_hot:  # two values differ in two columns
            factors[columns] = np.sqrt(0.5)
    return np.asarray(factors)


def _by_tree(rows: Floats, asked: Floats, k: int, groups: Ints | None) -> tuple[Ints, Bools]:
    """Each asked row's k nearest, and whether the search went far enough to be sure of them."""
    nearest, is_sure = np.zeros((len(asked), k), dtype=int), np.zeros(len(asked), dtype=bool)
    tree, width = KDTree(rows), k + 2
    while width * _TREE_SHARE <= len(rows) and len(left := np.flatnonzero(~is_sure)):
        for block in gen_batches(len(left), 1 + _BLOCK_CELLS // width):
            own = left[block]
            distances, found = tree.query(asked[own], width)
            distances = np.square(distances).round(_TIE_DECIMALS)
            reach = distances[:, -1].copy()
            if groups is not None:
                distances[groups[own, None] == groups[found]] = np.inf
            order = np.lexsort((found, distances))[:, :k]
            nearest[own] = np.take_along_axis(found, order, axis=1)
            is_sure[own] = distances[np.arange(len(own)), order[:, -1]] < reach
        width *= 4
    return nearest, is_sure


def _least_in_each_row(distances: Floats, k: int) -> Ints:
    """The columns of the k least. Any k columns bound those, so most need no second look."""
    sample = distances[:, :: max(1, int(np.sqrt(distances.shape[1] / (16 * k))))]
    bounds = np.partition(sample, k - 1, axis=1)[:, [k - 1]] + 2 * 10.0**-_TIE_DECIMALS
    cells = np.flatnonzero(distances <= bounds)
    owners, columns = np.divmod(cells, distances.shape[1])
    order = np.lexsort((distances.ravel()[cells].round(_TIE_DECIMALS), owners))
    return np.asarray(columns[order][owners.searchsorted(range(len(sample)))[:, None] + range(k)])


def neighbour_counts(
    rows: Matrix, Y: Bools, k: int, new: Matrix | None = None, groups: Ints | None = None
) -> Ints:
    """How many of each new row's k nearest `rows` have each label. Ties go to the earlier row.

    Without `new` it is for the rows themselves, whose neighbours are of other `groups`.
    """
    asked = rows if new is None else new
    nearest, left = np.zeros((asked.shape[0], k), dtype=int), np.arange(asked.shape[0] if k else 0)
    if not sparse.issparse(rows) and rows.shape[1] <= _TREE_FEATURES and len(left) > _TREE_SHARE:
        nearest, is_sure = _by_tree(rows, asked, k, groups)
        left = left[~is_sure]
    lengths = row_norms(rows, squared=True)
    turned = -2 * (rows.T.tocsr() if sparse.issparse(rows) else rows.T)
    for block in gen_batches(len(left), 1 + _BLOCK_CELLS // len(Y)) if len(left) else ():
        some = asked[left[block]]
        distances = np.ascontiguousarray(safe_sparse_dot(some, turned, dense_output=True))
        distances += row_norms(some, squared=True)[:, None]
        distances += lengths
        if groups is not None:
            distances[groups[left[block], None] == groups] = np.inf
        nearest[left[block]] = _least_in_each_row(distances, k)
    counts = np.zeros((len(nearest), Y.shape[1]), dtype=int)
    for neighbours in nearest.T:
        counts += Y[neighbours]
    return counts


def _posteriors(counts: Ints, data: TrainingSet, k: int, smoothing: float) -> Floats:
    """The chance of each label, given that 0 to k of the neighbours have it, (k + 1, K)."""
    n_labels = data.Y.shape[1]
    seen = np.zeros((2, k + 1, n_labels))
    weights = data.entry_weights / data.weights.mean()
    np.add.at(seen, (data.Y.astype(int), counts, np.arange(n_labels)), weights)
    totals = seen.sum(axis=1, keepdims=True)
    joint = (smoothing + totals) * (smoothing + seen) / (smoothing * (k + 1) + totals)
    return np.asarray(joint[1] / joint.sum(axis=0))


@learner_docs
class MLkNN(CutoffLearner):
    """Bayes' rule on the number of a row's nearest training rows that have each label.

    The distance is Euclidean, as in MULAN: each numeric feature is divided by its range, and two
    nominal values are 1 apart. Of rows equally far away the earlier ones count. `predict_proba` is
    the posterior p, the score is 2(p − `cutoff_`), and a label is predicted when that is above 0.
    Weighted words, such as TF-IDF, keep their scale.

    Parameters
    ----------
    n_neighbors : int, default=10
        k. It is lowered if some training row has fewer rows outside its own group.
    smoothing : float, default=1.0
        What is added to each count; 1 is Laplace's rule.
    cutoff : "auto" or float, default="auto"
        "auto" is ½, as published, but 0.35 for words and other features that are mostly 0. Such
        rows share little with their neighbours, so few posteriors pass ½.
    $unknown_labels $random_state

    References
    ----------
    M.-L. Zhang and Z.-H. Zhou (2007). ML-KNN: a lazy learning approach to multi-label learning.
    Pattern Recognition 40(7).
    """

    _skips_unknown_labels = True

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        smoothing: float = 1.0,
        cutoff: float | str = "auto",
        unknown_labels: str = "skip",
        random_state: Seed = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.cutoff = cutoff
        self.unknown_labels = unknown_labels
        self.random_state = random_state

    def _own_part(self) -> OwnPart:
        return OwnPart.LINEAR

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        groups = data.row_groups if data.has_given_groups else np.arange(len(data))
        others = len(data) - int(np.bincount(groups).max())
        k = min(whole("n_neighbors", self.n_neighbors, least=1), others)
        smoothing = number("smoothing", self.smoothing, least=0, strict=True)
        self.inputs_ = LinearInputs.fit(data, "none")
        words = word_factors(X := self.inputs_.imputer(data.X))
        self.factors_ = np.where(np.isnan(words), _range_factors(X, data.header), words)
        if not is_auto(self.cutoff):
            self.cutoff_ = number("cutoff", self.cutoff, least=0, strict=True)
            if self.cutoff_ >= 1:
                raise OptionError(f"cutoff is a chance between 0 and 1; got {self.cutoff!r}")
        elif self.prefers_sparse_ or not np.isnan(words).all():
            self.cutoff_ = _CUTOFF_FOR_WORDS
        else:
            self.cutoff_ = 0.5
        self.rows_, self.labels_ = self._placed(data.X), completed(data, rng)[0].Y
        counts = neighbour_counts(self.rows_, self.labels_, k, groups=groups)
        self.posteriors_ = _posteriors(counts, data, k, smoothing)

    def _placed(self, X: Matrix) -> Matrix:
        return self.inputs_(X) @ sparse.diags(self.factors_)

    def _scores(self, X: Matrix) -> Floats:
        k = len(self.posteriors_) - 1
        counts = neighbour_counts(self.rows_, self.labels_, k, self._placed(X))
        return 2 * np.take_along_axis(self.posteriors_, counts, axis=0) - 1 - self._shift
