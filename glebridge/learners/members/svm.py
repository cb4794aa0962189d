"""The GLE paper's members: linear one-against-one SVMs, here on one shared Gram matrix."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.errors import GlebridgeWarning, OptionError
from glebridge.learners.imputation import Imputer
from glebridge.learners.kernels.kernel import inner_products
from glebridge.learners.kernels.scaling import SCALINGS, Scaler
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members.base import Trainer
from glebridge.learners.options import choice, number
from glebridge.learners.parallel import run_jobs
from glebridge.learners.training import TrainingSet

_LARGE_FEATURE = 100
_MAX_STEPS = 10**7  # where LIBSVM itself gives up, with a warning; scikit-learn never does
_TIE = 1e-9  # a decision this close to 0 is 0 but for rounding
_SLOPE = 2.0  # for soft votes: a row on the margin has odds of e² to 1


class SharedSVM(BaseEstimator):  # type: ignore[misc]
    """Options for the GLE paper's members, to be given as `estimator`; "svm" means the defaults.

    Parameters
    ----------
    C : float
        LIBSVM's penalty.
    scaling : {"none", "standard", "rank", "unit"}
        As for `SharedRidge`. The paper scales nothing, but LIBSVM is very slow on features that
        are far from unit scale.
    memory_gib : float
        The size that the Gram matrix may have; more rows than that allows are refused.
    """

    def __init__(self, *, C: float = 1.0, scaling: str = "none", memory_gib: float = 4.0) -> None:
        self.C = C
        self.scaling = scaling
        self.memory_gib = memory_gib


@dataclass(frozen=True)
class PairwiseSVM:
    """One member. Class pairs (a, b) with a < b are in LIBSVM's order, and above 0 means a."""

    patterns: Bools  # (C, k)
    coefficients: Matrix  # sparse (pairs, N)
    intercepts: Floats  # (pairs,)

    def vote(self, gram: Floats, soft: bool) -> Floats:
        n_classes = len(self.patterns)
        tally = np.zeros((n_classes, gram.shape[1]))
        start = 0
        for first in range(n_classes - 1):
            pairs = slice(start, start := start + n_classes - 1 - first)
            decisions = self.coefficients[pairs] @ gram + self.intercepts[pairs, None]
            if soft:
                odds = np.exp(np.clip(_SLOPE * decisions, -50, 50))
                tally[first] += (1 / odds).sum(axis=0)
                tally[first + 1 :] += odds
            else:
                wins = decisions > _TIE
                tally[first] += wins.sum(axis=0)
                tally[first + 1 :] += ~wins
        if not soft:
            return np.asarray(2.0 * self.patterns[tally.argmax(axis=0)].T - 1)
        # The pairwise coupling of Price et al. (1995): p_a ∝ 1 / (1 + Σ_b odds of b over a).
        chances = 1 / (1 + tally)
        return np.asarray(2 * (self.patterns.T @ chances) / chances.sum(axis=0) - 1)


def fit_pairwise_svm(gram: Floats, Y: Bools, weights: Floats, C: float) -> PairwiseSVM:
    patterns, classes = distinct_rows(Y)
    n_classes = len(patterns)
    if n_classes == 1:
        return PairwiseSVM(patterns, sparse.csr_matrix((0, len(Y))), np.empty(0))
    with config_context(assume_finite=True):
        svc = SVC(kernel="precomputed", C=C, max_iter=_MAX_STEPS, random_state=0)
        svc.fit(gram, classes, weights)
    sign = -1 if n_classes == 2 else 1  # scikit-learn flips the sign of a two-class model
    # Row r of dual_coef_ is a support vector's coefficient against the r-th of the other classes.
    rival, vector = np.nonzero(svc.dual_coef_)
    values, row = sign * svc.dual_coef_[rival, vector], svc.support_[vector]
    own = classes[row]
    rival += rival >= own
    low, high = np.minimum(own, rival), np.maximum(own, rival)
    pair = low * (2 * n_classes - low - 1) // 2 + high - low - 1
    coefficients = sparse.csr_matrix((values, (pair, row)), shape=(len(svc.intercept_), len(Y)))
    return PairwiseSVM(patterns, coefficients, sign * svc.intercept_)


@dataclass(frozen=True)
class SVMMembers:
    imputer: Imputer
    scaler: Scaler
    X: Matrix  # (N, D) the training rows, imputed and scaled
    members: list[PairwiseSVM]
    soft: bool

    def vote(self, X: Matrix, n_jobs: int | None) -> Floats:
        gram = inner_products(self.X, self.scaler(self.imputer(X)))
        jobs = [partial(member.vote, gram, self.soft) for member in self.members]
        return np.stack(run_jobs(jobs, n_jobs=n_jobs, threads=True))


@dataclass(frozen=True)
class SVMTrainer(Trainer):
    svm: SharedSVM

    def fit(self, data: TrainingSet, rng: np.random.Generator) -> SVMMembers:
        C = number("C", self.svm.C, least=0, strict=True)
        needed = len(data) ** 2 * 8 / 2**30
        if needed > number("memory_gib", self.svm.memory_gib, least=0, strict=True):
            raise OptionError(
                f"the Gram matrix of {len(data)} rows takes {needed:.2g} GiB; raise the SVM's "
                "memory_gib, or use estimator='ridge', which has a low-rank form"
            )
        imputer = Imputer.fit(data.X, data.weights)
        X = imputer(data.X)
        scaler = Scaler.fit(X, choice("scaling", self.svm.scaling, SCALINGS))
        X = scaler(X).copy()  # the caller may change its own array later
        if (largest := abs(X).max()) > _LARGE_FEATURE:
            warnings.warn(
                f"a feature reaches {largest:g}, and on such a scale LIBSVM can take hours; "
                "use SharedSVM(scaling='standard') or --set estimator.scaling=standard",
                GlebridgeWarning,
                stacklevel=2,
            )
        gram = inner_products(X, X)
        jobs = [
            partial(fit_pairwise_svm, gram, data.Y[:, labels], data.weights, C)
            for labels in self.labelsets
        ]
        members = run_jobs(jobs, n_jobs=self.n_jobs, threads=True, step="Fitting members")
        return SVMMembers(imputer, scaler, X, members, self.soft)
