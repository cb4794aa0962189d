"""Label powerset: every label set of the training rows is a class."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches, get_tags

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import is_auto
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.calibration import Calibration, chances_from
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.ensemble import TUNING_ROWS
from glebridge.learners.members import make_trainer, own_part
from glebridge.learners.members.base import BLOCK_ROWS, Members
from glebridge.learners.members.ridge import RidgeTrainer
from glebridge.learners.members.svm import SharedSVM
from glebridge.learners.training import TrainingSet, sample_rows


@learner_docs
class LabelPowerset(MultiLabelLearner):
    """One multi-class classifier, whose classes are the label sets of the training rows.

    `predict` returns the classifier's choice: a whole label set, not a cut of the scores. A
    label's score is 2p − 1, where p is the chance of the sets that hold it; a classifier without
    `predict_proba` gives only −1 and 1. The ridge's `predict_proba` is calibrated.

    Parameters
    ----------
    estimator : {"auto", "ridge", "svm"}, SharedRidge, SharedSVM or classifier, default="auto"
        The multi-class classifier. "auto" is the shared kernel ridge.
    $unknown_labels $random_state
    """

    _skips_unknown_labels = True
    calibration_: Calibration | None

    def __init__(
        self, estimator: Any = "auto", *, unknown_labels: str = "skip", random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.unknown_labels = unknown_labels
        self.random_state = random_state

    def _own_part(self) -> OwnPart | None:
        return own_part(self.estimator, OwnPart.KERNEL)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        estimator = "ridge" if is_auto(self.estimator) else self.estimator
        if (
            isinstance(estimator, BaseEstimator)
            and not get_tags(estimator).target_tags.single_output
        ):
            raise OptionError(f"estimator must be a multi-class classifier; got {estimator!r}")
        votes = "soft" if estimator == "svm" or isinstance(estimator, SharedSVM) else "auto"
        trainer = make_trainer(estimator, np.arange(data.Y.shape[1])[None], votes, None)
        self.members_: Members
        self.calibration_ = None
        if not isinstance(trainer, RidgeTrainer):
            self.members_ = trainer.fit(data, rng)
            return
        (own_rng,) = rng.spawn(1)
        rows = sample_rows(len(data), TUNING_ROWS, own_rng)
        self.members_, held_out = trainer.fit_with_held_out_votes(data, rows, 0, rng)
        self.calibration_ = Calibration.fit([(held_out[0].T + 1.0) / 2], rows, data, own_rng)

    def _shared_work(self, X: Matrix) -> Floats:
        """The one member's hard and soft votes, (2, rows, K)."""
        blocks = gen_batches(X.shape[0], BLOCK_ROWS)
        votes = [np.concatenate(self.members_.hard_and_own_votes(X[block])) for block in blocks]
        return np.asarray(np.concatenate(votes, axis=2).transpose(0, 2, 1))

    def _scores(self, votes: Floats) -> Floats:
        return np.asarray(votes[1])

    def _probabilities(self, scores: Floats, votes: Floats) -> Floats:
        return chances_from((scores + 1) / 2, self.calibration_)

    def _decide(self, scores: Floats, votes: Floats) -> Bools:
        return np.asarray(votes[0] > 0)
