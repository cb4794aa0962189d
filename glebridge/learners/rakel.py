"""RAkEL: random k-labelsets with equal weights (Tsoumakas and Vlahavas, 2007)."""

from typing import Any

import numpy as np

from glebridge.learners.arguments import Seed
from glebridge.learners.calibration import Calibration
from glebridge.learners.docs import learner_docs
from glebridge.learners.ensemble import TUNING_ROWS, LabelsetEnsemble
from glebridge.learners.hierarchy import Hierarchy
from glebridge.learners.thresholds import Scoring
from glebridge.learners.training import TrainingSet, can_hold_out, sample_rows
from glebridge.learners.weights import label_scores


@learner_docs
class RAkEL(LabelsetEnsemble):
    """Label-powerset members on random labelsets, whose votes on each label are averaged.

    A label is predicted when its mean vote, from −1 to 1, is above `threshold_`; with `keep_top_`
    the row's best label is predicted too. It has `GLE`'s attributes, but for those of γ and ν.

    Parameters
    ----------
    $members $threshold $scoring
    paper : bool, default=False
        Makes "auto" mean the classic method: SVM members, hard votes and a majority.
    $unknown_labels $hierarchy $n_jobs $random_state

    References
    ----------
    G. Tsoumakas and I. Vlahavas (2007). Random k-labelsets: an ensemble method for multilabel
    classification. ECML.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(n_classes=6, random_state=0)
    >>> RAkEL(labelset_size=3, n_labelsets=8, random_state=0).fit(X, Y).labelsets_.shape
    (8, 3)
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        labelset_size: int | str = "auto",
        n_labelsets: int | str = "auto",
        votes: str = "auto",
        threshold: float | str = "auto",
        keep_top: bool | str = "auto",
        scoring: Scoring = "example_f1",
        inner_folds: int = 3,
        paper: bool = False,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.labelset_size = labelset_size
        self.n_labelsets = n_labelsets
        self.votes = votes
        self.threshold = threshold
        self.keep_top = keep_top
        self.scoring = scoring
        self.inner_folds = inner_folds
        self.paper = paper
        self.unknown_labels = unknown_labels
        self.hierarchy = hierarchy
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        trainer, search = self._prepare(data, rng)
        member_rng, rng = rng.spawn(2)
        self.weights_, self.normalize_ = np.ones(self.n_labelsets_), True
        if (self.paper and search.threshold is not None) or not can_hold_out(data):
            self.members_ = trainer.fit(data, member_rng)
            self._adopt(search.untuned())
            return
        rows = sample_rows(len(data), TUNING_ROWS, rng)
        self.members_, votes = trainer.fit_with_held_out_votes(
            data, rows, self.inner_folds, member_rng
        )
        scores = label_scores(
            self.labelsets_, votes, self.weights_[None], data.Y.shape[1], normalize=True
        )[0]
        tunes = search.threshold is None
        self._adopt(search.best(scores, data.take(rows)) if tunes else search.untuned())
        if not self.paper:
            self.calibration_ = Calibration.fit([(scores + 1) / 2], rows, data, rng)
