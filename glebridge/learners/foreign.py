"""Using the user's scikit-learn estimator as a part of one of our learners."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from glebridge._arrays import Floats, Matrix
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.imputation import Imputer
from glebridge.learners.parallel import run_jobs
from glebridge.learners.routing import fit_estimator
from glebridge.learners.training import TrainingSet


def seeded_clone(estimator: Any, seeds: np.random.Generator | int, *, deep: bool = True) -> Any:
    """An unfitted copy in which every `random_state` left as None has the seed, or a drawn one."""
    copy = clone(estimator)
    unset = [
        name
        for name, value in sorted(copy.get_params(deep=deep).items())
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    if isinstance(seeds, np.random.Generator):
        return copy.set_params(**{name: int(seeds.integers(2**31 - 1)) for name in unset})
    return copy.set_params(**dict.fromkeys(unset, seeds))


def prefers_threads(estimator: Any) -> bool:
    """Whether copies of the estimator say they are best fitted in threads of this process."""
    return bool(getattr(estimator, "_prefers_threads", False))


def _takes_header(estimator: Any) -> bool:
    """An estimator whose `fit` takes `header=` handles nominal and missing values itself."""
    return bool(has_fit_parameter(estimator, "header"))


@dataclass(frozen=True)
class Feeder:
    """Turns features into what an estimator accepts: imputed, and dense only if it must be."""

    imputer: Imputer | None
    dense: bool

    @classmethod
    def fit(cls, estimator: Any, data: TrainingSet) -> Self:
        if _takes_header(estimator) or isinstance(estimator, MultiLabelLearner):
            return cls(None, False)
        # Some estimators refuse sparse rows after a fit on dense ones.
        dense = not (sparse.issparse(data.X) and get_tags(estimator).input_tags.sparse)
        return cls(Imputer.fit(data.X, data.weights), dense)

    def __call__(self, X: Matrix) -> Matrix:
        X = X if self.imputer is None else self.imputer(X)
        return X.toarray() if self.dense and sparse.issparse(X) else X


@dataclass(frozen=True)
class RegressorCopies:
    """The user's regressor: one copy, or one for each output if it cannot learn them at once."""

    feeder: Feeder
    regressors: list[Any]

    @classmethod
    def fit(
        cls,
        regressor: Any,
        data: TrainingSet,
        targets: Floats,
        n_jobs: int | None,
        rng: np.random.Generator,
    ) -> Self:
        feeder, tags = Feeder.fit(regressor, data), get_tags(regressor).target_tags
        one_by_one = tags.single_output and (targets.shape[1] == 1 or not tags.multi_output)
        fit = partial(fit_estimator, header=data.header, groups=data.given_groups)
        X = feeder(data.X)
        jobs = [
            partial(fit, seeded_clone(regressor, rng), X, y, data.weights)
            for y in (targets.T if one_by_one else [targets])
        ]
        threads = len(jobs) == 1 or prefers_threads(regressor)
        fitted = run_jobs(jobs, n_jobs=n_jobs, threads=threads, step="Fitting the regressor")
        return cls(feeder, fitted)

    def predict(self, X: Matrix) -> Floats:
        X = self.feeder(X)
        return np.column_stack([regressor.predict(X) for regressor in self.regressors])
