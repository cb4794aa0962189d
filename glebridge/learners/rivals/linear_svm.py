"""The method `linear`: binary relevance with linear SVMs, for many rows, features and labels."""

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import is_auto, number
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.calibration import Calibration, chances_from
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.hierarchy import Hierarchy
from glebridge.learners.linear.model import TOLERANCE, fit_linear
from glebridge.learners.thresholds import CutSearch, Scoring, cut
from glebridge.learners.training import TrainingSet, sample_rows

_TUNING_ROWS = 20_000


@learner_docs
class LinearSVM(MultiLabelLearner):
    """A linear SVM with the squared hinge loss for each label, fitted for 32 labels at once.

    A label's score is its margin m, and (m + 1) / 2 estimates its chance. The label is predicted
    when its score is above `threshold_`; with `keep_top_` the row's best label is predicted too.
    `predict_proba` is calibrated on held-out scores. If `C` and `threshold` are both given, no rows
    are held out, and it is the plain estimate. The model holds no training rows.

    Parameters
    ----------
    C : "auto" or float, default="auto"
        The weight of the loss against the penalty, as in LIBLINEAR, for rows that are scaled to a
        mean square length of 1. "auto" chooses it on inner folds, with the scaling of the features.
        With a given C, dense features are standardised, and rows of 0/1 features get length 1.
    $threshold $scoring
    tol : float, default=0.01
        A fit ends when its duality gap is at most this share of its loss.
    $unknown_labels $hierarchy $n_jobs $random_state

    Attributes
    ----------
    C_ : float
        The C that was used.
    threshold_, keep_top_, threshold_curve_
        As for `GLE`.
    """

    _skips_unknown_labels = True
    _takes_hierarchy = True
    calibration_: Calibration | None

    def __init__(
        self,
        C: float | str = "auto",
        *,
        threshold: float | str = "auto",
        keep_top: bool | str = "auto",
        scoring: Scoring = "example_f1",
        tol: float = TOLERANCE,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.C = C
        self.threshold = threshold
        self.keep_top = keep_top
        self.scoring = scoring
        self.tol = tol
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _own_part(self) -> OwnPart:
        return OwnPart.LINEAR

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        C = None if is_auto(self.C) else number("C", self.C, least=0, strict=True)
        search = CutSearch.from_options(self.scoring, self.threshold, self.keep_top, data)
        self.model_, margins = fit_linear(
            data,
            rng,
            C=C,
            holds_out=C is None or search.threshold is None,
            tolerance=number("tol", self.tol, least=0, strict=True),
            n_jobs=self.n_jobs,
        )
        best, self.calibration_ = search.untuned(), None
        if margins is not None:
            rows = sample_rows(len(data), _TUNING_ROWS, rng)
            margins = margins[rows].astype(float)
            self.calibration_ = Calibration.fit([(margins + 1) / 2], rows, data, rng)
            if search.threshold is None:
                best = search.best(margins, data.take(rows))
        self.C_, self.threshold_, self.keep_top_ = self.model_.C, best.threshold, best.keep_top
        self.threshold_curve_ = {"threshold": best.thresholds.copy(), "score": best.curve}

    def _scores(self, X: Matrix) -> Floats:
        return self.model_.margins(X)

    def _probabilities(self, scores: Floats, X: Matrix) -> Floats:
        return chances_from((scores + 1) / 2, self.calibration_)

    def _decide(self, scores: Floats, X: Matrix) -> Bools:
        return cut(scores, self.threshold_, self.keep_top_)
