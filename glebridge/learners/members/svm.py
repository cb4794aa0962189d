"""The GLE paper's members: linear one-against-one SVMs, here on one shared Gram matrix."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import number
from glebridge._wording import warn
from glebridge.errors import DataError, Notice, OptionError
from glebridge.learners import memory
from glebridge.learners.imputation import Imputer
from glebridge.learners.kernels.kernel import inner_products
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members.base import BLOCK_ROWS, Trainer
from glebridge.learners.parallel import run_jobs
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import completed

_LARGE_FEATURE = 100
_SCALING_ADVICE = Notice.naming("give the method {method.estimator__scaling='standard'}")
_CACHE_ROWS = 128  # few enough that their inner products stay in the processor's cache
_PAIR_BYTES = 36  # an intercept, and two coefficients in a sparse matrix
_SLOPE = 2.0  # for soft votes: a row on the margin has odds of e² to 1


class SharedSVM(BaseEstimator):  # type: ignore[misc]
    """Options for the GLE paper's members, to be given as `estimator`; "svm" means the defaults.

    Parameters
    ----------
    C : float, default=1.0
        LIBSVM's penalty.
    scaling : {"none", "standard", "rank", "unit"}, default="none"
        As for `SharedRidge`. The paper scales nothing, but an SVM is very slow on features that
        are far from unit scale.
    memory_gib : float, default=4.0
        The size that the Gram matrix may have; more rows than that allows are refused.

    References
    ----------
    R.-E. Fan, P.-H. Chen and C.-J. Lin (2005). Working set selection using second order
    information for training support vector machines. JMLR 6.

    Examples
    --------
    >>> from glebridge import GLE
    >>> GLE(SharedSVM(scaling="standard"), paper=True).get_params()["estimator__C"]
    1.0
    """

    def __init__(self, *, C: float = 1.0, scaling: str = "none", memory_gib: float = 4.0) -> None:
        self.C = C
        self.scaling = scaling
        self.memory_gib = memory_gib


@dataclass(frozen=True)
class PairwiseSVM:
    """One member. Class pairs (a, b) with a < b are in LIBSVM's order, and above 0 means a.

    In a small file it has only the pairs of class 0.
    """

    patterns: Bools  # (C, k)
    coefficients: Matrix  # sparse (pairs, N)
    intercepts: Floats  # (pairs,)

    def __post_init__(self) -> None:
        """Compiled code checks no index, and these arrays may come from a damaged file."""
        n_pairs = len(self.intercepts)
        is_begun = n_pairs == len(self.patterns) - 1
        if not (len(self.patterns) and (self.is_whole or is_begun)) or (
            self.coefficients.shape[0] != n_pairs
        ):
            raise ValueError("an SVM's pairs do not match its classes")

    @property
    def is_whole(self) -> bool:
        return len(self.intercepts) == math.comb(len(self.patterns), 2)

    def begun(self) -> "PairwiseSVM":
        """The pairs of class 0. As a rule they are most of the work and little of the size."""
        n_pairs = len(self.patterns) - 1
        return PairwiseSVM(self.patterns, self.coefficients[:n_pairs], self.intercepts[:n_pairs])

    def vote(self, gram: Floats, by_row: Floats, soft: bool) -> Floats:
        """From the inner products of the training rows with some rows, and their transpose."""
        from glebridge.learners.members import smo

        assert self.is_whole
        matrix = self.coefficients
        pairs = matrix.data, matrix.indices, matrix.indptr, self.intercepts
        if not soft:
            winners = np.empty(len(by_row), dtype=int)
            smo.find_winners(pairs, gram, by_row, len(self.patterns), winners)
            return np.asarray(2.0 * self.patterns[winners].T - 1)
        tally = np.zeros((len(self.patterns), len(by_row)))
        smo.sum_odds(pairs, gram, _SLOPE, tally)
        # The pairwise coupling of Price et al. (1995): p_a ∝ 1 / (1 + Σ_b odds of b over a).
        chances = 1 / (1 + tally)
        return np.asarray(2 * (self.patterns.T @ chances) / chances.sum(axis=0) - 1)


class Gram(NamedTuple):
    """The training rows' inner products, in the precisions that LIBSVM keeps them in."""

    values: NDArray[np.float32]  # (N, N)
    diagonal: Floats

    @classmethod
    def of(cls, X: Matrix, memory_gib: float, advice: str) -> Self:
        """`advice` says what to do if it would be larger than `memory_gib`."""
        needed = X.shape[0] ** 2 * 4 / 2**30
        if needed > number("memory_gib", memory_gib, least=0, strict=True):
            raise OptionError(
                f"the Gram matrix of {X.shape[0]} rows takes {needed:.2g} GiB; {advice}"
            )
        what = f"the Gram matrix of {X.shape[0]:,} rows"
        memory.require_memory(needed * 2**30, what, "use another estimator, such as LinearSVC")
        gram = cls(np.empty((X.shape[0],) * 2, dtype=np.float32), np.empty(X.shape[0]))
        for block in gen_batches(X.shape[0], BLOCK_ROWS):
            products = inner_products(X[block], X)
            gram.diagonal[block] = products[:, block].diagonal()
            if gram.diagonal[block].max() > np.finfo(np.float32).max:
                raise DataError("the features are too large for an SVM; " + _SCALING_ADVICE)
            gram.values[block] = products
        return gram

    def take(self, rows: Ints) -> "Gram":
        return Gram(self.values[np.ix_(rows, rows)], self.diagonal[rows])


def fit_pairwise_svm(
    gram: Gram,
    Y: Bools,
    weights: Floats,
    C: float,
    begun: PairwiseSVM | None = None,
) -> PairwiseSVM:
    """One member, as scikit-learn's `SVC` would fit it. Every weight is above 0.

    One that was `begun` is finished as it was first fitted, even if that did not converge.
    """
    from glebridge.learners.members import smo

    patterns, classes = distinct_rows(Y)
    if len(patterns) == 1:
        return PairwiseSVM(patterns, sparse.csr_matrix((0, len(Y))), np.empty(0))
    order, starts = np.argsort(classes, kind="stable"), np.r_[0, np.bincount(classes).cumsum()]
    penalties, cache = C * weights, smo.new_cache(len(Y))
    parts = []
    if begun is not None:
        known = begun.coefficients
        parts.append((known.data, known.indices, np.diff(known.indptr), begun.intercepts))
    try:
        for first in range(len(parts), len(patterns) - 1):
            problem = *gram, penalties, order, starts[first:], cache
            parts.append(smo.solve_against_later(*problem, must_converge=begun is None))
    except smo.UnsolvedError:
        raise DataError(
            f"an SVM has not converged after {smo.MAX_STEPS:,} steps, as happens if the features "
            f"or C are large; " + _SCALING_ADVICE
        ) from None
    values, support, counts, intercepts = map(np.hstack, zip(*parts, strict=True))
    layout = values, support, np.r_[0, counts.cumsum()]
    return PairwiseSVM(patterns, sparse.csr_matrix(layout, shape=(len(counts), len(Y))), intercepts)


def warn_if_slow(X: Matrix) -> None:
    if (largest := abs(X).max()) > _LARGE_FEATURE:
        slow = f"a feature reaches {largest:g}, and on such a scale an SVM is very slow"
        warn(f"{slow}; " + _SCALING_ADVICE)


@dataclass(frozen=True)
class SVMMembers:
    imputer: Imputer
    scaler: Scaler
    X: Matrix  # (N, D) the training rows, imputed and scaled
    members: list[PairwiseSVM]
    soft: bool
    problem: tuple[Bools, Ints, Floats] | None = None  # the labels, labelsets and rows' penalties

    def __post_init__(self) -> None:
        sizes = {self.X.shape[0], *(member.coefficients.shape[1] for member in self.members)}
        if self.problem is not None:
            sizes |= {len(self.problem[0]), len(self.problem[2])}
        is_solvable = self.problem is not None or all(each.is_whole for each in self.members)
        if len(sizes) > 1 or not is_solvable:
            raise ValueError("an SVM's coefficients do not match its rows")

    def shortened(self) -> "SVMMembers":
        """What a small file holds."""
        if self.problem is None:
            return self
        return replace(self, members=[member.begun() for member in self.members])

    def ensure_solved(self, n_jobs: int | None = None) -> None:
        if self.problem is None or all(member.is_whole for member in self.members):
            return
        (Y, labelsets, penalties), gram = self.problem, Gram.of(self.X, memory.memory_limit(), "")
        jobs = [
            partial(fit_pairwise_svm, gram, Y[:, labels], penalties, 1.0, begun=member)
            for labels, member in zip(labelsets, self.members, strict=True)
        ]
        self.members[:] = run_jobs(jobs, n_jobs=n_jobs, threads=True, step="Fitting members")

    def _votes(self, rows: Matrix, soft: bool) -> Floats:
        gram = inner_products(self.X, rows)
        by_row = np.ascontiguousarray(gram.T)
        return np.stack([member.vote(gram, by_row, soft) for member in self.members])

    def vote(self, X: Matrix, n_jobs: int | None) -> Floats:
        self.ensure_solved(n_jobs)
        X = self.scaler(self.imputer(X))
        blocks = gen_batches(X.shape[0], _CACHE_ROWS)
        jobs = [partial(self._votes, X[block], self.soft) for block in blocks]
        return np.concatenate(run_jobs(jobs, n_jobs=n_jobs, threads=True), axis=2)

    def hard_and_own_votes(self, X: Matrix) -> tuple[Floats, Floats]:
        self.ensure_solved()
        X = self.scaler(self.imputer(X))
        return self._votes(X, False), self._votes(X, self.soft)


@dataclass(frozen=True)
class SVMTrainer(Trainer):
    svm: SharedSVM

    def _require_memory_for_pairs(self, Y: Bools) -> None:
        label_sets = distinct_rows(Y)[0]
        most = len(self.labelsets) * math.comb(len(label_sets), 2)
        if _PAIR_BYTES * most <= memory.memory_limit():  # then counting them is not worth its time
            return
        sizes = (len(distinct_rows(label_sets[:, labels])[0]) for labels in self.labelsets)
        pairs = sum(math.comb(size, 2) for size in sizes)
        memory.require_memory(
            _PAIR_BYTES * pairs,
            f"SVMs for {pairs:,} pairs of classes",
            "use estimator='ridge', or in an ensemble lower labelset_size",
        )

    def fit(self, data: TrainingSet, rng: np.random.Generator) -> SVMMembers:
        C = number("C", self.svm.C, least=0, strict=True)
        data, _ = completed(data, rng)
        self._require_memory_for_pairs(data.Y)
        imputer = Imputer.fit(data.X, data.weights)
        X = imputer(data.X)
        scaler = Scaler.fit(X, self.svm.scaling)
        X = scaler(X).copy()  # the caller may change its own array later
        advice = "raise the SVM's memory_gib, or use estimator='ridge', which has a low-rank form"
        gram = Gram.of(X, self.svm.memory_gib, advice)
        jobs = [
            partial(fit_pairwise_svm, gram, data.Y[:, labels], data.weights, C)
            for labels in self.labelsets
        ]
        warn_if_slow(X)
        members = run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step="Fitting members")
        problem = data.Y, self.labelsets, C * data.weights
        return SVMMembers(imputer, scaler, X, members, self.soft, problem)
