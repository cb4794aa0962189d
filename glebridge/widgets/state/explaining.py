"""Explaining a row of a study. The store holds no models, so a cell is fitted again."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from glebridge.errors import OptionError
from glebridge.experiments import MethodSpec, Results
from glebridge.learners import Explanation, LeastCost, SharedRidge
from glebridge.metrics import Prices
from glebridge.widgets.state.method_pair import RowNames

_KEPT_FITS = 3  # each holds its training rows
_TELLING_OPTIONS = {"estimator", "cost", "n_trees", "inner_folds"}


class Explained(NamedTuple):
    """An explanation, whose training rows are positions in the whole dataset, and whose it is."""

    explanation: Explanation
    is_own: bool  # whether the model is known to be the method's
    subject: str
    row_names: RowNames


def is_least_cost(results: Results, dataset: str, method: str, repeat: int, fold: int) -> bool:
    """Whether a finished cell has LeastCost's options. The store does not name classes."""
    options = results.details(dataset, method, repeat, fold)["options"]
    names = {name for name in options if "__" not in name}
    return _TELLING_OPTIONS <= names <= set(LeastCost().get_params())


class Explainer:
    """Explains test rows of these results, and keeps the latest few fits."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self._refit = lru_cache(_KEPT_FITS)(self._fit)

    def explain(
        self, dataset: str, method: str | None, repeat: int, fold: int, row: int
    ) -> Explained:
        """`row` is a position in the dataset. With no method, a default LeastCost stands in."""
        fit, doubt = self._refit(dataset, method, repeat, fold)
        found = fit.model.explain(self.results.dataset(dataset)[[row]])
        pushes = found.training_rows.assign(row=fit.rows[found.training_rows.row.to_numpy(int)])
        rows = f"the {len(set(fit.rows)):,} training rows of fold {fold}"
        names = RowNames(self.results.parts(dataset))
        subject = (
            f"{doubt} Below is what a separate LeastCost, fitted now to {rows}, makes of row "
            f"{names(row)}. It does not tell why either method predicted what it did."
            if doubt
            else f"Row {names(row)}, as {method} sees it. It was fitted again to {rows}, and gave "
            "the stored predictions and chances for all the fold's test rows."
        )
        if fit.is_cut:
            subject += (
                " The study cut these chances at a tuned threshold, so the set that it predicted "
                "can differ from the set of least cost below."
            )
        return Explained(replace(found, training_rows=pushes), not doubt, subject, names)

    def _fit(self, dataset: str, method: str | None, repeat: int, fold: int) -> tuple[Any, str]:
        """The fit, and why it is not the method's own, or else an empty text."""
        doubt = "Neither method is least-cost, and only that one explains its predictions."
        if method is not None:
            try:
                fit = self._own_fit(dataset, method, repeat, fold)
            except OptionError:
                doubt = (
                    f"{method} cannot be fitted again here: it has an estimator, a cost or an "
                    "option of its own, of which the results keep only the name."
                )
            else:
                return fit, "" if fit.is_same else f"Fitted again, {method} gave other results."
        return self.results.refit(dataset, LeastCost(), repeat, fold), doubt

    def _own_fit(self, dataset: str, method: str, repeat: int, fold: int) -> Any:
        """Of a method that its study does not describe, each fit still lists the options."""
        with suppress(OptionError):
            return self.results.refit(dataset, method, repeat, fold)
        model = _least_cost(self.results.details(dataset, method, repeat, fold)["options"])
        return self.results.refit(dataset, MethodSpec(model, name=method), repeat, fold)


def _least_cost(options: Mapping[str, Any]) -> LeastCost:
    """No stored text is run, or taken for a class or a file. So only our own parts can be made."""
    estimator = options["estimator"]
    if estimator == SharedRidge.__name__:
        estimator = SharedRidge()
    elif estimator not in ("auto", "ridge", "linear"):
        raise OptionError("the estimator is not one of ours")
    made = {"estimator": estimator, "cost": _cost(options["cost"]), "n_jobs": None}
    try:
        model: LeastCost = LeastCost().set_params(**{**options, **made})
    except (AttributeError, ValueError) as error:  # an option from another release
        raise OptionError(str(error)) from None
    return model


def _cost(stored: Any) -> Any:
    """Prices from the text that stands for them; anything else is left for LeastCost to check."""
    with suppress(SyntaxError, TypeError, ValueError):
        match ast.parse(str(stored), mode="eval").body:
            case ast.Call(ast.Name("Prices"), [], keywords):
                return Prices(**{str(each.arg): ast.literal_eval(each.value) for each in keywords})
    return stored
