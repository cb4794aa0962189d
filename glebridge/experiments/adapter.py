"""Another library's estimator as one of our learners, for the commands that fit and predict."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import known_rows
from glebridge._wording import warn
from glebridge.data import Dataset
from glebridge.errors import DataError, GlebridgeError, OptionError
from glebridge.experiments.estimator_input import vocabularies_for
from glebridge.experiments.fitting import (
    fitted,
    pairs_for,
    timed_outputs,
    unknown_labels_of,
    without_labels,
)
from glebridge.experiments.store import Outcome
from glebridge.learners import MultiLabelLearner, TrainingSet, take_groups, with_words


class OwnEstimator(MultiLabelLearner):
    """Fits and asks an estimator just as a study does, and matches new rows' columns by name.

    Model files refer to this class by its module and name.
    """

    def __init__(self, estimator: Any, *, seed: int = 0) -> None:
        self.estimator = estimator
        self.seed = seed

    def fit(
        self,
        X: Dataset | Matrix,
        y: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | str | None = None,
    ) -> Self:
        data = X if isinstance(X, Dataset) else Dataset.from_arrays(X, y, weights=sample_weight)
        data, groups = self._without_group_column(data, groups)
        numbers = None if groups is None else take_groups(data, groups)[1]
        self.vocabularies_ = vocabularies_for(self.estimator, data, as_frame=False)
        with self._naming_failures():
            self.estimator_ = fitted(
                self.estimator, with_words(data, self.vocabularies_), self.seed, groups=numbers
            )
        drops = unknown_labels_of(self.estimator_) == "drop"
        self.n_training_rows_ = int(known_rows(data.Y).sum()) if drops else len(data)
        if left_out := len(data) - self.n_training_rows_:
            warn(f"{left_out} of {len(data)} training rows have unknown labels and were left out")
        self.header_, self.label_names_ = data.header, data.label_names
        self.parent_pairs_ = pairs_for(self.estimator_, data)
        self.n_labels_ = data.Y.shape[1]
        return self

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self.fit(data.X, data.Y, data.weights)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except GlebridgeError:
            raise
        except Exception as error:  # the user's code may raise anything
            name = type(self.estimator).__name__
            raise DataError(f"{name} raised {type(error).__name__}: {error}") from error

    def _features(self, X: Dataset | Matrix) -> Dataset:
        assert self.header_ is not None
        if isinstance(X, Dataset):
            return without_labels(self._like_training_rows(X))
        return Dataset.from_arrays(X, np.full((np.shape(X)[0], self.n_labels_), np.nan))

    def _shared_work(self, X: Dataset) -> Outcome:
        with self._naming_failures():
            return timed_outputs(self.estimator_, X)

    def _scores(self, outputs: Outcome) -> Floats:
        """Without scores of its own, all that it predicts ranks above all that it does not."""
        return (
            2.0 * np.asarray(outputs.predictions) - 1 if outputs.scores is None else outputs.scores
        )

    def _decide(self, scores: Floats, outputs: Outcome) -> Bools:
        return np.asarray(outputs.predictions)

    def _probabilities(self, scores: Floats, outputs: Outcome) -> Floats:
        if outputs.probabilities is None:
            name = type(self.estimator).__name__
            raise OptionError(f"{name} gives no probabilities: {outputs.no_probabilities}")
        return outputs.probabilities
