"""What GLE and RAkEL share: members on random labelsets, and a weighted vote cut at a threshold."""

from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import choice, is_auto, whole
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.calibration import Calibration, chances_from
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.kernels.ridge import importances
from glebridge.learners.labelsets import default_count, default_size, draw_labelsets, possible_count
from glebridge.learners.members import make_trainer, own_part
from glebridge.learners.members.base import BLOCK_ROWS, Members, Trainer
from glebridge.learners.memory import require_memory
from glebridge.learners.parallel import one_blas_thread
from glebridge.learners.thresholds import Cut, CutSearch, Scoring, cut
from glebridge.learners.training import TrainingSet
from glebridge.learners.weights import label_scores
from glebridge.progress import track

TUNING_ROWS = 8000  # the most rows whose votes are kept, to fit the weights and the threshold


class LabelsetEnsemble(MultiLabelLearner):
    """The base of GLE and RAkEL. The same `random_state` gives both the same members."""

    _skips_unknown_labels = True
    _takes_hierarchy = True
    estimator: Any
    labelset_size: int | str
    n_labelsets: int | str
    votes: str
    threshold: float | str
    keep_top: bool | str
    scoring: Scoring
    inner_folds: int
    paper: bool
    n_jobs: int | None

    labelsets_: Ints
    members_: Members
    weights_: Floats
    normalize_: bool
    calibration_: Calibration | None

    def _option(self, name: str, in_paper: Any) -> Any:
        """An option's value, where `paper=True` turns "auto" into the paper's choice."""
        value = getattr(self, name)
        return in_paper if self.paper and is_auto(value) else value

    def _tuned_for(self, data: TrainingSet) -> Scoring:
        return self.scoring

    def _own_part(self) -> OwnPart | None:
        return own_part(self.estimator, OwnPart.LINEAR if self.paper else OwnPart.KERNEL)

    def _prepare(self, data: TrainingSet, rng: np.random.Generator) -> tuple[Trainer, CutSearch]:
        """Check the shared options and draw the labelsets."""
        choice("paper", self.paper, (True, False))
        whole("inner_folds", self.inner_folds, least=2)
        threshold = self._option("threshold", 0.0)
        search = CutSearch.from_options(self._tuned_for(data), threshold, self.keep_top, data)
        n_labels = data.Y.shape[1]
        size, count = self.labelset_size, self.n_labelsets
        size = default_size(n_labels) if is_auto(size) else whole("labelset_size", size)
        size = min(size, n_labels)
        count = default_count(n_labels, size) if is_auto(count) else whole("n_labelsets", count)
        self.n_labelsets_, self.labelset_size_ = possible_count(n_labels, size, count), size
        self.calibration_ = None
        needed = self._least_memory(len(data), search.threshold is None or not self.paper)
        require_memory(needed, f"the votes of {self.n_labelsets_:,} members", "lower n_labelsets")
        self.labelsets_ = draw_labelsets(n_labels, size, count, rng)
        estimator = self._option("estimator", "svm")
        trainer = make_trainer(
            "ridge" if is_auto(estimator) else estimator,
            self.labelsets_,
            self._option("votes", "hard"),
            self.n_jobs,
        )
        return trainer, search

    def _vote_bytes(self, n_rows: int) -> int:
        """The size of all members' votes on so many rows, in single precision."""
        return 4 * self.n_labelsets_ * self.labelset_size_ * n_rows

    def _least_memory(self, n_rows: int, holds_out: bool) -> int:
        """The votes that are tuned on, or those on a block of new rows in double precision."""
        tuning = self._vote_bytes(min(n_rows, TUNING_ROWS)) if holds_out else 0
        return max(tuning, 2 * self._vote_bytes(min(n_rows, BLOCK_ROWS)))

    @property
    def feature_importances_(self) -> Floats:
        """How much each feature counts, summing to 1. It needs the ridge's `feature_weights`."""
        return importances(getattr(self.members_, "model", None))

    def _adopt(self, best: Cut) -> None:
        self.threshold_, self.keep_top_ = best.threshold, best.keep_top
        self.threshold_curve_ = {"threshold": best.thresholds.copy(), "score": best.curve}

    def _scores(self, X: Matrix) -> Floats:
        blocks = list(gen_batches(X.shape[0], BLOCK_ROWS))
        scores = np.empty((X.shape[0], self.n_labels_))
        for block in track(blocks, "Predicting", len(blocks)):
            votes = self.members_.vote(X[block], self.n_jobs)
            with one_blas_thread():
                scores[block] = label_scores(
                    self.labelsets_,
                    votes,
                    self.weights_[None],
                    self.n_labels_,
                    normalize=self.normalize_,
                )[0]
        return scores

    def _probabilities(self, scores: Floats, X: Matrix) -> Floats:
        return chances_from((scores + 1) / 2, self.calibration_)

    def _decide(self, scores: Floats, X: Matrix) -> Bools:
        return self._cut_at(scores, self.threshold_)

    def _cut_at(self, scores: Floats, threshold: float) -> Bools:
        chosen = cut(scores, threshold, self.keep_top_)
        return chosen & np.isin(np.arange(self.n_labels_), self.labelsets_)
