"""Handing row weights, groups and costs to the user's estimator, so that none is lost.

scikit-learn has two ways to pass them through a meta-estimator, by keyword and by metadata routing,
and neither serves all. Each fit takes the one that reaches the estimator's learners, whichever the
user has switched on. Where neither does, the rows are drawn in proportion to their weights.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from copy import copy
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.model_selection._search import BaseSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from glebridge._arrays import Floats, Ints

_MOST_COPIES = 10  # of a row, on average
# Their parts learn from just the rows that they are given themselves.
_PASS_ROWS_ON = (
    Pipeline,
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    OneVsRestClassifier,
    TransformedTargetRegressor,
    VotingClassifier,
    VotingRegressor,
)


def weighted_rows(weights: Floats) -> Ints:
    """Rows to stand in for weights, in order.

    Small whole weights repeat each row. Others give as many rows as there are, each within one of
    the number of copies that is its due.
    """
    if (weights % 1 == 0).all() and weights.mean() <= _MOST_COPIES:
        copies = weights.astype(int)
        return np.repeat(np.arange(len(copies)), copies // np.gcd.reduce(copies))
    order = np.random.default_rng(0).permutation(len(weights))  # weights may have a rhythm
    ends = np.cumsum(weights[order] / weights.mean())
    return np.sort(order[np.searchsorted(ends, np.arange(len(weights)) + 0.5)])


def _estimators_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _estimators_in(each)
    elif hasattr(value, "fit") and not isinstance(value, type):
        yield value


def _is_scikit_learns(estimator: Any) -> bool:
    """Any other estimator is not looked into, but trusted with what its `fit` takes."""
    is_own = type(estimator).__module__.startswith("sklearn.")
    return is_own or isinstance(estimator, Pipeline | BaseSearchCV)


def _parts(estimator: Any) -> list[Any]:
    """The estimators among its options, a search's candidates included."""
    options = estimator.get_params(deep=False) if _is_scikit_learns(estimator) else {}
    return list(_estimators_in(options))


def _at_any_depth(estimator: Any) -> list[Any]:
    return [estimator, *(inner for part in _parts(estimator) for inner in _at_any_depth(part))]


def _learners(estimator: Any) -> list[Any]:
    """The parts on whose predictions its own rest."""
    parts = [estimator[-1]] if isinstance(estimator, Pipeline) else _parts(estimator)
    return [part for part in parts if hasattr(part, "predict")]


def fit_keyword(estimator: Any, parameter: str) -> str | None:
    """The keyword by which this parameter reaches the estimator's learners without routing."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = fit_keyword(last, parameter)
        return inner and f"{name}__{inner}"
    if any(fit_keyword(part, parameter) != parameter for part in _learners(estimator)):
        return None
    if isinstance(estimator, BaseSearchCV):  # it keeps the groups for its splitter
        return None if parameter == "groups" else parameter
    return parameter if has_fit_parameter(estimator, parameter) else None


def _set_for_now(part: Any, option: str, value: Any, undo: ExitStack) -> None:
    undo.callback(setattr, part, option, getattr(part, option))
    setattr(part, option, value)


def _weighing(scoring: Any) -> Any:
    """A search's `scoring` that asks for the weights. A TypeError says that it cannot."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, Mapping):
        return {name: _weighing(each) for name, each in scoring.items()}
    if not hasattr(scorer := get_scorer(scoring), "set_score_request"):
        raise TypeError
    return scorer.set_score_request(sample_weight=True)


def _learners_take_weights(estimator: Any) -> bool:
    if learners := _learners(estimator):
        return all(map(_learners_take_weights, learners))
    return bool(has_fit_parameter(estimator, "sample_weight"))


def _routes(estimator: Any, parameter: str) -> bool:
    """Whether routing takes the parameter to any of its parts. Some cannot route at all."""
    try:
        with config_context(enable_metadata_routing=True):
            return bool(get_routing_for_object(estimator).consumes("fit", [parameter]))
    except NotImplementedError:
        return False


def _route_weights(estimator: Any, undo: ExitStack) -> bool:
    """Have every learner and scorer ask for the weights; return whether they will get them.

    A transformer gets them only if the user has asked for that.
    """
    if not _learners_take_weights(estimator):
        return False
    try:
        with config_context(enable_metadata_routing=True):
            for part in _at_any_depth(estimator):
                if has_fit_parameter(part, "sample_weight"):
                    wanted = hasattr(part, "predict") or _routes(part, "sample_weight")
                    part.set_fit_request(sample_weight=wanted)
                if hasattr(part, "set_score_request"):
                    part.set_score_request(sample_weight=True)
                if isinstance(part, BaseSearchCV) and part.scoring is not None:
                    _set_for_now(part, "scoring", _weighing(part.scoring), undo)
    except (AttributeError, TypeError):
        return False
    return _routes(estimator, "sample_weight")


def _group_folds(part: Any, y: Any, groups: Ints) -> Any:
    """The folds of the part's own `cv`, as nearly as they can be without dividing a group.

    If a class is all in one group, no such folds can both teach and test it, and `cv` stays.
    """
    cv = copy(check_cv(part.cv, y, classifier=is_classifier(part)))
    _, first, index = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < 2:
        return part.cv
    if isinstance(cv, KFold | StratifiedKFold | GroupKFold | StratifiedGroupKFold):
        cv.n_splits = min(cv.n_splits, len(first))
    if isinstance(cv, StratifiedKFold):
        cv = StratifiedGroupKFold(cv.n_splits, shuffle=cv.shuffle, random_state=cv.random_state)
    if get_routing_for_object(cv).consumes("split", ["groups"]):
        folds = list(cv.split(groups, y, groups))
    else:
        folds = [
            (np.flatnonzero(np.isin(index, train)), np.flatnonzero(np.isin(index, test)))
            for train, test in cv.split(first, _safe_indexing(y, first))
        ]
    is_one_target = is_classifier(part) and np.ndim(y) == 1
    if is_one_target and any(len(np.unique(_safe_indexing(y, rows))) < 2 for rows, _ in folds):
        return part.cv
    return folds


def _keep_together(estimator: Any, y: Any, groups: Ints, undo: ExitStack) -> None:
    """Give folds of whole groups to each part that splits these rows, unless it has fixed ones."""
    cv = getattr(estimator, "cv", "none") if _is_scikit_learns(estimator) else "none"
    makes_folds = cv is None or isinstance(cv, int) or hasattr(cv, "get_n_splits")
    if isinstance(estimator, _PASS_ROWS_ON) and cv in (None, "none"):
        for part in _parts(estimator):
            _keep_together(part, y, groups, undo)
    elif makes_folds and hasattr(estimator, "predict") and not isinstance(cv, PredefinedSplit):
        _set_for_now(estimator, "cv", _group_folds(estimator, y, groups), undo)


def fit_estimator(
    estimator: Any,
    X: Any,
    y: Any,
    weights: Floats | None,
    *,
    header: Any = None,
    **by_row: Any,
) -> Any:
    """Fit an estimator, which is ours to change, and return it.

    `by_row` are `groups`, `counts` or `costs`. Like the header they go to any part that takes them.
    """
    tables = {name: table for name, table in by_row.items() if table is not None}
    steps_may_ask = isinstance(estimator, Pipeline) and get_config()["enable_metadata_routing"]
    is_routed = steps_may_ask or any(
        not fit_keyword(estimator, name) and _routes(estimator, name) for name in tables
    )
    with ExitStack() as undo:
        if weights is not None and (weights != 1).any():
            keyword = fit_keyword(estimator, "sample_weight")
            if is_routed or not keyword:
                is_routed = _route_weights(estimator, undo)
            if is_routed or keyword:
                tables["sample_weight"] = weights
            else:
                rows = weighted_rows(weights)
                X, y = _safe_indexing(X, rows), _safe_indexing(y, rows)
                tables = {"groups": rows} | {name: table[rows] for name, table in tables.items()}
        if "groups" in tables:
            _keep_together(estimator, y, tables["groups"], undo)
        if is_routed:
            arguments = {name: table for name, table in tables.items() if _routes(estimator, name)}
        else:
            keywords = {name: fit_keyword(estimator, name) for name in tables}
            arguments = {keyword: tables[name] for name, keyword in keywords.items() if keyword}
        if header is not None and has_fit_parameter(estimator, "header"):
            arguments["header"] = header
        with config_context(enable_metadata_routing=is_routed):
            estimator.fit(X, y, **arguments)
    return estimator
