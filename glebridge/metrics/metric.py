"""What a measure is."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, Literal

from glebridge.metrics import cost_sensitive
from glebridge.metrics.confusion import SetMeasure
from glebridge.metrics.hierarchy import HierarchicalFunction


@dataclass(frozen=True)
class Metric:
    """A measure, with what is needed to call it and to read its value.

    Parameters
    ----------
    name : str
        Its key in results.
    title : str
        Its caption in tables and figures.
    function : callable
        Called with the truth and the output, both (N, K), and `sample_weight=` if there is one.
    greater_is_better : bool
        False for a loss.
    needs : {"predictions", "scores", "probabilities"}, default="predictions"
        Which output the function gets. Scores are `decision_function`, whose scale differs from
        method to method, so studies and tuning take only a measure of their order. One that uses
        the values, as a Brier score does, needs "probabilities": `predict_proba`, from 0 to 1.
    uses_counts : bool, default=False
        Whether it also gets the tag counts, as `counts=`.
    """

    name: str
    title: str
    function: Callable[..., float] = field(repr=False)
    greater_is_better: bool
    needs: Literal["predictions", "scores", "probabilities"] = "predictions"
    uses_counts: bool = False

    @property
    def set_measure(self) -> SetMeasure | None:
        """The formula over confusion counts, if it has one: a threshold is then quick to tune."""
        return getattr(self.function, "measure", None)

    @property
    def takes_costs(self) -> bool:
        """Whether `costs=` may stand in for `counts=`."""
        function = getattr(self.function, "func", self.function)
        return isinstance(function, cost_sensitive.CostFunction)

    @property
    def uses_hierarchy(self) -> bool:
        """Whether it also gets the labels' hierarchy, as `hierarchy=`."""
        return isinstance(self.function, HierarchicalFunction)

    @property
    def skips_unknown(self) -> bool:
        """Whether it can score partly known rows: its function has an argument `unknown_labels`."""
        try:
            return "unknown_labels" in signature(self.function).parameters
        except (TypeError, ValueError):  # compiled functions may have no signature
            return False

    def lacks(self, inputs: Container[str]) -> str | None:
        """Say what the measure needs beyond these inputs.

        Parameters
        ----------
        inputs : set of str
            Among "predictions", "scores", "probabilities", "counts", "costs" and "hierarchy".

        Returns
        -------
        str or None
            Words for the first thing that is missing, or None if it can be computed.
        """
        if self.needs not in inputs:
            return self.needs
        if self.uses_hierarchy and "hierarchy" not in inputs:
            return "parents of labels (a hierarchy)"
        is_served = "counts" in inputs or ("costs" in inputs and self.takes_costs)
        return "tag counts" if self.uses_counts and not is_served else None

    def for_labels(self, label_names: Iterable[Any] | None) -> "Metric":
        """The measure, for tables whose columns are these labels. Only `Prices` depend on them.

        Parameters
        ----------
        label_names : sequence of K str, or None
            The labels in the tables' order.

        Returns
        -------
        Metric
        """
        return self
