"""Binary relevance on the shared kernel: what is left of the default GLE without labelsets."""

from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.calibration import Calibration, chances_from
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.ensemble import TUNING_ROWS
from glebridge.learners.hierarchy import Hierarchy
from glebridge.learners.kernels.ridge import SharedRidge, importances, named_ridge
from glebridge.learners.members import own_part
from glebridge.learners.thresholds import CutSearch, Scoring, cut
from glebridge.learners.training import TrainingSet, can_hold_out, sample_rows
from glebridge.learners.unknown import LabelRidge


@learner_docs
class KernelBinaryRelevance(MultiLabelLearner):
    """One output of the shared kernel ridge for each label.

    A label's score is 2f − 1 for the ridge's estimate f of its 0/1 value. It may pass −1 or 1 a
    little, since clipping would tie labels in a ranking. The label is predicted when its score is
    above `threshold_`; with `keep_top_` the row's best label is predicted too. `predict_proba` is
    calibrated on held-out scores.

    Parameters
    ----------
    regressor : "auto" or SharedRidge, default="auto"
        The ridge's settings. For any other base learner there is `BinaryRelevance`.
    $threshold $scoring $unknown_labels $hierarchy $random_state

    Attributes
    ----------
    model_ : RidgeModel
    threshold_, keep_top_, threshold_curve_
        As for `GLE`.
    """

    _skips_unknown_labels = True
    _takes_hierarchy = True
    calibration_: Calibration | None

    def __init__(
        self,
        regressor: Any = "auto",
        *,
        threshold: float | str = "auto",
        keep_top: bool | str = "auto",
        scoring: Scoring = "example_f1",
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        random_state: Seed = None,
    ) -> None:
        self.regressor = regressor
        self.threshold = threshold
        self.keep_top = keep_top
        self.scoring = scoring
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.random_state = random_state

    def _own_part(self) -> OwnPart | None:
        return own_part(self.regressor, OwnPart.KERNEL)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        ridge = named_ridge(self.regressor)
        if not isinstance(ridge, SharedRidge):
            raise OptionError(
                f"regressor must be 'auto' or a SharedRidge; got {ridge!r}. BinaryRelevance takes "
                "any classifier"
            )
        search = CutSearch.from_options(self.scoring, self.threshold, self.keep_top, data)
        # Split as in GLE and RAkEL, so that one random_state gives all three the same kernel.
        ridge_rng, rng = rng.spawn(2)
        holds_out = can_hold_out(data)
        rows = sample_rows(len(data), TUNING_ROWS, rng) if holds_out else np.empty(0, dtype=int)
        fitted, held_out = LabelRidge(ridge, data, ridge_rng), np.empty(data.Y[rows].shape)
        for places, _, outputs in fitted.solve(lambda filled: 1.0 * filled.chances, rows):
            held_out[places] = outputs.T
        self.model_ = fitted.model
        self.calibration_ = Calibration.fit([held_out], rows, data, rng) if holds_out else None
        tunes = holds_out and search.threshold is None
        best = search.best(2 * held_out - 1, data.take(rows)) if tunes else search.untuned()
        self.threshold_, self.keep_top_ = best.threshold, best.keep_top
        self.threshold_curve_ = {"threshold": best.thresholds.copy(), "score": best.curve}

    @property
    def feature_importances_(self) -> Floats:
        """How much each feature counts, summing to 1. It needs the ridge's `feature_weights`."""
        return importances(self.model_)

    def _scores(self, X: Matrix) -> Floats:
        return 2 * self.model_.predict(X) - 1

    def _probabilities(self, scores: Floats, X: Matrix) -> Floats:
        return chances_from((scores + 1) / 2, self.calibration_)

    def _decide(self, scores: Floats, X: Matrix) -> Bools:
        return cut(scores, self.threshold_, self.keep_top_)
