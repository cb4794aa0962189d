"""Giving any method the threshold search that GLE has built in."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from glebridge._arrays import Floats, Ints
from glebridge.data import Dataset
from glebridge.errors import DataError, OptionError
from glebridge.learners.adapter import Outputs
from glebridge.learners.hierarchy import without_orphans
from glebridge.learners.thresholds import CutSearch, cut
from glebridge.learners.training import training_set
from glebridge.metrics import Metric, get_metric


class TunedCut(NamedTuple):
    threshold: float | Floats
    keep_top: bool
    of_chances: bool  # or else of scores; a threshold for the one means nothing for the other

    @classmethod
    def best(cls, said: Sequence[Outputs], rows: Dataset, metric: Metric, per_label: bool) -> Self:
        """The best cut in the measure, or else in example F1, for the inner folds' `rows`."""
        of_chances = all(outputs.probabilities is not None for outputs in said)
        values = np.vstack([_values(outputs, of_chances) for outputs in said])
        votes, as_score = (values, None) if of_chances else _as_votes(values)
        metric = metric if metric.needs == "predictions" else get_metric("example_f1")
        data = training_set(
            np.arange(len(rows), dtype=float)[:, None],  # the search needs no features
            rows.Y,
            sample_weight=rows.weights,
            header=rows.header,
            counts=rows.counts,
            costs=rows.costs,
            unknown_labels="skip",
            label_names=rows.label_names,
        )
        search = CutSearch.from_options(metric, "per_label" if per_label else "auto", "auto", data)
        best = search.best(votes[data.positions], data)
        threshold = best.threshold if as_score is None else as_score(best.threshold)
        return cls(threshold, best.keep_top, of_chances)

    def applied(self, outputs: Outputs, pairs: Ints) -> Outputs:
        """`pairs` are the (child, parent) labels that the predictions keep to."""
        chosen = cut(_values(outputs, self.of_chances), self.threshold, self.keep_top)
        return outputs._replace(predictions=without_orphans(chosen, pairs))


def _values(outputs: Outputs, of_chances: bool) -> Floats:
    """What is cut: 2p − 1 of a chance, as GLE's votes are, or else the score."""
    if of_chances:
        if outputs.probabilities is None:
            raise DataError(
                "the threshold was tuned on probabilities, but the final fit has none: "
                + outputs.no_probabilities
            )
        return 2 * outputs.probabilities - 1
    if outputs.scores is None:
        raise OptionError("tune_threshold needs a method with predict_proba or decision_function")
    return np.asarray(np.clip(outputs.scores, -1e300, 1e300))


def _as_votes(scores: Floats) -> tuple[Floats, Callable[[Any], Any]]:
    """Their ranks from −1 to 1, and the function that turns a threshold of those into a score.

    The search has fixed steps, which would pass over scores that are all tiny or all large.
    """
    levels, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    votes = (2 * counts.cumsum() - counts) / scores.size - 1
    edges = np.r_[-np.inf, (levels[:-1] + levels[1:]) / 2, levels[-1]]
    return votes[places].reshape(scores.shape), lambda at: edges[votes.searchsorted(at, "right")]
