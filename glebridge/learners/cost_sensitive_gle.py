"""Cost-sensitive GLE: the same ensemble, with a cost for every cell."""

from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._checks import candidates, choice
from glebridge.errors import DataError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import TakesCosts
from glebridge.learners.docs import learner_docs
from glebridge.learners.gle import GLE, Grid, Weighting, tilt
from glebridge.learners.hierarchy import Hierarchy
from glebridge.learners.thresholds import Scoring
from glebridge.learners.training import TrainingSet, mean_costs
from glebridge.metrics import Prices

_POWERS = (1.0, 0.5, 0.0)  # the first wins a tie
_MAX_ODDS = 1e6
_MAX_COST = 1e140  # the equations sum the costs' squares, which must not overflow


def cost_ratios(Y: Bools, costs: Floats, weights: Floats, known: Bools | None = None) -> Floats:
    """For each label, the first of its `mean_costs` over the second."""
    miss, false_alarm = np.maximum(mean_costs(Y, costs, weights, known), costs.max() / _MAX_ODDS)
    return np.asarray(miss / false_alarm)


@learner_docs
class CostSensitiveGLE(TakesCosts, GLE):
    """GLE for labels whose mistakes cost different amounts, such as tags that many people gave.

    The first term of GLE's objective becomes ½‖C^p ∘ (Y − H)‖², for an N × K cost matrix C.
    `fit` takes `costs=`, or `counts=` (or a Dataset that has them), from which C is made as in
    the paper; or C comes from the prices in `cost`. It decides as `GLE` does, and has its
    attributes too.

    Parameters
    ----------
    $members $prices
    cost_power : "auto", float or list of float, default="auto"
        p, the strength of the weighting, or the values to choose from. "auto" tries 1, ½ and 0.
    label_odds : "auto" or bool, default="auto"
        Whether each label's odds are multiplied by (mean cost of missing it / mean cost of adding
        it wrongly)^p, as "auto" has it. β weighs whole members, so without this the costs can
        hardly favour one label over another.
    $weights $threshold
    scoring : str, Metric, Cost or Prices, default="annotation_f"
        The measure to tune for. "mean_cost" minimises the summed cost itself. Where the learner
        is given Prices, they take the place of the text "annotation_f"; to tune for that measure
        all the same, give `get_metric("annotation_f")`.
    paper : bool, default=False
        As for `GLE`, and also p = 1 and no `label_odds`: the paper's exact form.
    $unknown_labels $hierarchy $n_jobs $random_state

    Attributes
    ----------
    cost_power_ : float
        The p that was chosen.
    label_odds_ : array of shape (K,), or None
        The factors.

    References
    ----------
    $gle_paper

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(n_classes=6, random_state=0)
    >>> model = CostSensitiveGLE(cost=Prices(miss=5), random_state=0).fit(X, Y)
    >>> bool(model.predict(X).sum() > Y.sum())
    True
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cost: Prices | str | None = None,
        cost_power: Grid = "auto",
        label_odds: bool | str = "auto",
        labelset_size: int | str = "auto",
        n_labelsets: int | str = "auto",
        gamma: Grid = "auto",
        nu: Grid = "auto",
        votes: str = "auto",
        held_out: bool | str = "auto",
        normalize: bool | str = "auto",
        threshold: float | str = "auto",
        keep_top: bool | str = "auto",
        scoring: Scoring = "annotation_f",
        inner_folds: int = 3,
        paper: bool = False,
        unknown_labels: str = "skip",
        hierarchy: Hierarchy = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            estimator,
            labelset_size=labelset_size,
            n_labelsets=n_labelsets,
            gamma=gamma,
            nu=nu,
            votes=votes,
            held_out=held_out,
            normalize=normalize,
            threshold=threshold,
            keep_top=keep_top,
            scoring=scoring,
            inner_folds=inner_folds,
            paper=paper,
            unknown_labels=unknown_labels,
            hierarchy=hierarchy,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.cost = cost
        self.cost_power = cost_power
        self.label_odds = label_odds

    def _tuned_for(self, data: TrainingSet) -> Scoring:
        prices = self._own_prices() or data.prices
        return prices if prices and self.scoring == "annotation_f" else self.scoring

    def _weightings(self, data: TrainingSet) -> list[Weighting]:
        powers = candidates("cost_power", self._option("cost_power", 1.0), _POWERS)
        tilted = choice("label_odds", self.label_odds, (True, False), not self.paper)
        costs = data.cost_matrix("cost-sensitive GLE", self._own_prices())
        if not costs.any():
            raise DataError("every cost is 0, so there is nothing to minimise")
        if (largest := costs.max()) > _MAX_COST:
            raise DataError(f"a cost or tag count is {largest:g}; the limit is {_MAX_COST:g}")
        ratios = cost_ratios(data.Y, costs, data.weights, data.known)
        return [
            Weighting(power, costs**power, ratios**power if tilted and power else None)
            for power in powers
        ]

    def _remember(self, chosen: Weighting, tried: list[Weighting]) -> None:
        self.cost_power_, self.label_odds_ = chosen.power, chosen.odds
        self.tuning_curve_["cost_power"] = np.array([each.power for each in tried])

    def _shared_work(self, X: Matrix) -> Floats:
        return super()._scores(X)

    def _scores(self, votes: Floats) -> Floats:
        return tilt(votes, self.label_odds_)

    def _probabilities(self, scores: Floats, votes: Floats) -> Floats:
        """The costs tilt the scores, but do not change how likely a label is."""
        return super()._probabilities(scores if self.calibration_ is None else votes, votes)
