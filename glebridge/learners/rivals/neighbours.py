"""ML-kNN (Zhang and Zhou, 2007), with the distance that MULAN uses."""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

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

_BLOCK_CELLS = 2**21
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


def neighbour_counts(
    rows: Matrix, Y: Bools, k: int, new: Matrix | None = None, groups: Ints | None = None
) -> Ints:
    """How many of each new row's k nearest `rows` have each label. Ties go to the earlier row.

    Without `new` it is for the rows themselves, whose neighbours are of other `groups`.
    """
    asked = rows if new is None else new
    counts = np.zeros((asked.shape[0], Y.shape[1]), dtype=int)
    lengths, labels = row_norms(rows, squared=True), Y.astype(int)
    for block in gen_batches(len(counts), 1 + _BLOCK_CELLS // len(Y)) if k else ():
        distances = euclidean_distances(asked[block], rows, Y_norm_squared=lengths, squared=True)
        distances = distances.round(_TIE_DECIMALS)
        if groups is not None:
            distances[groups[block, None] == groups] = np.inf
        furthest = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
        nearer, tied = distances < furthest, distances == furthest
        places = k - nearer.sum(axis=1, keepdims=True)
        counts[block] = sparse.csr_matrix(nearer | tied & (tied.cumsum(axis=1) <= places)) @ labels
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
