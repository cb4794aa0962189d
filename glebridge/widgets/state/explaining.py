"""Explaining a row of a study. The store holds no models, so a cell is fitted again."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from glebridge._arrays import Ints
from glebridge.errors import OptionError
from glebridge.experiments import Results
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


class _Refit(NamedTuple):
    model: LeastCost
    train: Ints
    doubt: str  # why it is not the method's own model; empty if it is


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
        model, train, doubt = self._refit(dataset, method, repeat, fold)
        found = model.explain(self.results.dataset(dataset)[[row]])
        pushes = found.training_rows.assign(row=train[found.training_rows.row.to_numpy(int)])
        rows = f"the {len(train):,} training rows of fold {fold}"
        names = RowNames.of(self.results, dataset)
        subject = (
            f"{doubt} Below is what a separate LeastCost, fitted now to {rows}, makes of row "
            f"{names(row)}. It does not tell why either method predicted what it did."
            if doubt
            else f"Row {names(row)}, as {method} sees it. It was fitted again to {rows}, and gave "
            "the stored predictions and chances for all the fold's test rows."
        )
        return Explained(replace(found, training_rows=pushes), not doubt, subject, names)

    def _fit(self, dataset: str, method: str | None, repeat: int, fold: int) -> _Refit:
        results = self.results
        train = results.split(dataset, repeat, fold)[0]
        rows, groups = results.training_rows(dataset, repeat, fold), results._groups(dataset)
        groups = None if groups is None else groups[train]
        details = results.details(dataset, method or results.methods[0], repeat, fold)
        doubt = "Neither method is least-cost, and only that one explains its predictions."
        if method is not None:
            try:
                model = _from_plain(details["options"]).fit(rows, groups=groups)
            except OptionError:
                doubt = (
                    f"{method} cannot be fitted again here: it has an estimator, a cost or an "
                    "option of its own, of which the results keep only the name."
                )
            else:
                stored = results.output(dataset, method, repeat, fold)
                same = (
                    stored.probabilities is not None
                    and np.allclose(model.predict_proba(stored.test), stored.probabilities, 0, 1e-5)
                    and np.array_equal(model.predict(stored.test), stored.predictions)
                )
                doubt = f"Fitted again with its stored options, {method} gave other results."
                return _Refit(model, train, "" if same else doubt)
        model = LeastCost(random_state=details["seed"]).fit(rows, groups=groups)
        return _Refit(model, train, doubt)


def _from_plain(options: Mapping[str, Any]) -> LeastCost:
    """No stored text is run, or taken for a class or a file. So only our own parts can be made."""
    estimator = options["estimator"]
    if estimator == SharedRidge.__name__:
        estimator = SharedRidge()
    elif estimator not in ("auto", "ridge"):
        raise OptionError("the estimator is not one of ours")
    made = {"estimator": estimator, "cost": _cost(options["cost"]), "n_jobs": None}
    try:
        model: LeastCost = LeastCost().set_params(**{**options, **made})
    except (AttributeError, ValueError) as error:  # an option from another release
        raise OptionError(str(error)) from None
    return model


def _cost(stored: Any) -> Any:
    """Prices from the text that stands for them; anything else is left for LeastCost to check."""
    with suppress(SyntaxError, ValueError):
        match ast.parse(str(stored), mode="eval").body:
            case ast.Call(ast.Name("Prices"), [], keywords):
                given = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                return Prices(**given)
    return stored
