"""Our measures as scorers for scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from glebridge._arrays import Matrix
from glebridge.arff import Dataset
from glebridge.metrics.table import Metric, evaluate, get_metric


@dataclass(frozen=True)
class _Scorer:
    metric: Metric

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: Matrix | None = None,
        *,
        counts: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        if isinstance(X, Dataset):
            y = X.Y if y is None else y
            counts = X.counts if counts is None else counts
            sample_weight = X.weights if sample_weight is None else sample_weight
        if self.metric.needs == "predictions":
            output = {"predictions": estimator.predict(X)}
        elif hasattr(estimator, "decision_function"):
            output = {"scores": estimator.decision_function(X)}
        else:
            output = {"scores": estimator.predict_proba(X)}
        value = evaluate(
            y, **output, metrics=self.metric, counts=counts, sample_weight=sample_weight
        )[self.metric.name]
        return value if self.metric.greater_is_better else -value

    def _accept_sample_weight(self) -> bool:
        """Tell `GridSearchCV` to pass its `sample_weight` on when metadata routing is off."""
        return True

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=self.metric.name)
        request.score.add_request(param="sample_weight", alias=True)
        request.score.add_request(param="counts", alias=True)
        return request


def get_scorer(name: str | Metric) -> _Scorer:
    """A measure for `scoring=` in `GridSearchCV` or `cross_validate`. A loss is negated.

    Tag counts and weights reach it with the rows of a `Dataset`, or by metadata routing.
    """
    return _Scorer(get_metric(name))
