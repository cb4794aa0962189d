"""The work of one cell: tuning, fitting any estimator to a Dataset, predicting and scoring."""

import math
import platform
import random
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import metadata
from typing import Any, NamedTuple, Self

import numpy as np
import psutil
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import as_columns, as_labels, as_probabilities, as_scores, known_rows
from glebridge._wording import warn
from glebridge.data import Dataset
from glebridge.errors import DataError, GlebridgeError, Notice
from glebridge.experiments.estimator_input import input_for, vocabularies_for, warn_of_unseen_text
from glebridge.experiments.fitted_settings import fitted_settings
from glebridge.experiments.plain import as_plain
from glebridge.experiments.resampling import inner_folds, rows_to_copy
from glebridge.experiments.splits import Split
from glebridge.experiments.store import Outcome
from glebridge.experiments.tuned_cut import TunedCut, best_cut
from glebridge.java import JavaEstimator
from glebridge.learners import (
    MultiLabelLearner,
    Vocabulary,
    capped,
    fit_estimator,
    fit_keyword,
    kept_pairs,
    scores_as_it_predicts,
    with_unknown_drawn,
    with_words,
    without_orphans,
)
from glebridge.metrics import (
    Metric,
    Scorecard,
    ScoringRules,
    estimator_output,
)

_SEARCHES = (GridSearchCV, RandomizedSearchCV)
_ALWAYS = ("glebridge", "numpy", "scipy", "sklearn")
_ONLY_WARN = ("warnings", "_py_warnings", "glebridge._wording")
_distributions = cache(metadata.packages_distributions)


@dataclass(frozen=True)
class Candidate:
    estimator: Any
    point: dict[str, Any]  # its options from the grid
    oversample: float = 0.0
    as_frame: bool = False
    tune_threshold: bool | str = False


@dataclass(frozen=True)
class Search:
    """A method on one dataset: the unfitted estimators to choose among, and how to choose."""

    candidates: tuple[Candidate, ...]
    tune_for: Metric
    tune_folds: int | float  # their number, or the share of the rows that one split holds out

    @property
    def tunes(self) -> bool:
        return len(self.candidates) > 1 or bool(self.candidates[0].tune_threshold)


def run_cell(
    load: Callable[[], Search], data: Dataset, split: Split, on_start: Callable[[], None]
) -> Outcome:
    """Call `on_start` when the method's own time begins. An exception becomes a failure."""
    versions: dict[str, str] = {}
    kinds: dict[str, str] = {}  # by warning
    counts: Counter[str] = Counter()

    def keep(message: Warning | str, *_: Any, **__: Any) -> None:
        if (notice := Notice(message)) not in kinds:
            counts[origin := _origin_of_warning()] += 1
            kinds[notice] = f"{origin}, number {counts[origin]}"

    with warnings.catch_warnings():
        warnings.showwarning = keep
        try:
            search = load()
            versions = _library_versions(search)
            on_start()
            outcome = fit_split(search, data, split).outcome
        except Exception as error:
            trace = traceback.format_exc() + getattr(error, "java_trace", "")
            outcome = Outcome("failed", error=_cause(error), trace=trace)
    return replace(outcome, versions=versions, warnings=[*kinds], warning_kinds=[*kinds.values()])


def _origin_of_warning() -> str:
    """The module and line that gave the warning that is being shown."""
    callers = traceback.walk_stack(sys._getframe(2))
    places = ((frame.f_globals.get("__name__"), line) for frame, line in callers)
    module, line = next(place for place in places if place[0] not in _ONLY_WARN)
    return f"{module}:{line}"


def _cause(error: Exception) -> str:
    return Notice("" if isinstance(error, GlebridgeError) else f"{type(error).__name__}: ", error)


class SplitFit(NamedTuple):
    outcome: Outcome
    model: Any
    rows: Ints  # the positions of those that the model was given, with any copies
    is_cut: bool  # whether a tuned threshold made the predictions


def fit_split(search: Search, data: Dataset, split: Split) -> SplitFit:
    """Tune and fit a method on the split's training rows, and predict its test rows."""
    # An estimator that draws from the global generators gives the same result in any worker.
    random.seed(split.seed)
    np.random.seed(split.seed)  # noqa: NPY002
    train, test = split.training_rows(data), split.test_rows(data)
    if split.n_unseen:
        unseen = data.label_names[-split.n_unseen :]
        train, test = train.without(unseen), test.without(unseen)
    spent = _cpu_seconds()
    began = time.perf_counter()
    chosen, tuning, best = _choose(search, train, split)
    fit = _Fit.of(chosen, train, split.groups, split.seed)
    learned, model = time.perf_counter(), fit.model
    outputs, settings = fit.outputs(test), fitted_settings(model)
    if best is not None:
        outputs = best.applied(outputs, fit.pairs)
        settings |= {"threshold": best.threshold, "keep_top": best.keep_top}
    outcome = replace(
        _with_unseen(outputs, split.n_unseen),
        fit_seconds=learned - began,
        total_seconds=time.perf_counter() - began,
        cpu_seconds=sum(now - spent.get(pid, 0) for pid, now in _cpu_seconds().items()),
        settings=as_plain(settings | chosen.point),
        options=as_plain(model.get_params()),
        chosen=as_plain(chosen.point),
        tuning=tuning,
        unknown_labels=unknown_labels_of(model) if np.isnan(train.Y).any() else None,
        copies=len(fit.copies) if chosen.oversample else None,
    )
    rows = np.r_[split.train, np.take(split.train, fit.copies)]
    return SplitFit(outcome, model, rows, is_cut=best is not None)


def _with_unseen(outputs: Outcome, count: int) -> Outcome:
    """With columns for the tags that training never saw: never predicted, and ranked last."""
    tables = {kind: getattr(outputs, kind) for kind in _OUTPUTS}
    for kind, table in tables.items():
        if table is not None and count:
            lowest = min(table.min() - 1, -1) if kind == "scores" else 0
            tables[kind] = np.pad(table, [(0, 0), (0, count)], constant_values=lowest)
    return replace(outputs, **tables)


@dataclass(frozen=True)
class _Fit:
    """A fitted candidate."""

    model: Any
    as_frame: bool
    vocabularies: list[Vocabulary]  # the words that new rows must be given
    pairs: Ints  # the (child, parent) labels that its outputs keep to
    copies: Ints  # the training rows that it was given again

    @classmethod
    def of(cls, candidate: Candidate, train: Dataset, groups: Ints | None, seed: int) -> Self:
        copies, as_frame = _copies(candidate, train, seed), candidate.as_frame
        if len(copies):
            rows = np.r_[: len(train), copies]
            train, groups = train[rows], None if groups is None else groups[rows]
        words = vocabularies_for(candidate.estimator, train, as_frame)
        model = fitted(candidate.estimator, with_words(train, words), seed, as_frame, groups)
        return cls(model, as_frame, words, pairs_for(model, train), copies)

    def outputs(self, rows: Dataset) -> Outcome:
        began = time.perf_counter()
        rows = with_words(without_labels(rows), self.vocabularies)
        wording = time.perf_counter() - began
        found = timed_outputs(self.model, rows, self.as_frame)
        if len(self.pairs):
            kept = {kind: _consistent(kind, getattr(found, kind), self.pairs) for kind in _OUTPUTS}
            found = replace(found, **kept)
        return replace(found, predict_seconds=wording + (found.predict_seconds or 0))

    def output(self, kind: str, rows: Dataset) -> Any:
        """Only the predictions, the scores or the probabilities."""
        rows = with_words(without_labels(rows), self.vocabularies)
        return _consistent(kind, _OUTPUTS[kind](self.model, rows, self.as_frame), self.pairs)


def pairs_for(model: Any, train: Dataset) -> Ints:
    """Another library's estimator keeps to the hierarchy that our learners keep to by default."""
    if isinstance(model, MultiLabelLearner):
        return model.parent_pairs_
    return kept_pairs(train.header, train.Y)


def _consistent(kind: str, output: Any, pairs: Ints) -> Any:
    if output is None or kind == "predictions":
        return None if output is None else without_orphans(output, pairs)
    output = capped(output, pairs)
    return output.clip(0) if kind == "probabilities" else output


def _cpu_seconds() -> dict[int, float]:
    """The processor time so far of this process, Java included, and of each that it has started."""
    me = psutil.Process()
    ended = me.cpu_times()
    spent = {me.pid: time.process_time() + ended.children_user + ended.children_system}
    for child in me.children(recursive=True):
        with suppress(psutil.Error):
            spent[child.pid] = sum(child.cpu_times()[:4])
    return spent


def _copies(candidate: Candidate, train: Dataset, seed: int) -> Ints:
    """The rows to give again, among those that the estimator learns from."""
    if not candidate.oversample:
        return np.empty(0, dtype=int)
    option = "drop" if unknown_labels_of(candidate.estimator) == "drop" else "skip"
    counts = True if train.weights is None else train.weights > 0
    usable = np.flatnonzero(ScoringRules(unknown_labels=option).scored_rows(train.Y) & counts)
    return usable[rows_to_copy(train.Y[usable], candidate.oversample, seed)]


def unknown_labels_of(estimator: Any) -> str:
    """What the estimator says that it does with unknown labels, or else "fill".

    For "drop" it is spared their rows, and for "fill" they are filled in for it.
    """
    if isinstance(estimator, Pipeline):
        return unknown_labels_of(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return unknown_labels_of(estimator.best_estimator_)
    if isinstance(estimator, _SEARCHES):
        grid = getattr(estimator, "param_grid", None) or estimator.get_params(deep=False).get(
            "param_distributions", {}
        )
        said = [
            option
            for part in (grid if isinstance(grid, list | tuple) else [grid])
            for key in part
            if key.rpartition("__")[2] == "unknown_labels"
            for option in part[key]
        ]
        said.append(unknown_labels_of(estimator.estimator))
    else:
        said = [getattr(estimator, "unknown_labels", None)]
    return next((each for each in ("skip", "absent", "drop") if each in said), "fill")


def searches_in(estimator: Any) -> list[Any]:
    """Its parts that choose options on folds of their own."""
    return [part for part in _parts_of(estimator) if isinstance(part, _SEARCHES)]


def without_labels(test: Dataset) -> Dataset:
    return test.with_labels(np.full(test.Y.shape, np.nan))


def _choose(
    search: Search, train: Dataset, split: Split
) -> tuple[Candidate, list[dict[str, Any]], TunedCut | None]:
    """The first of the best candidates by their mean over the same inner folds, and its cut."""
    if not search.tunes:
        return search.candidates[0], [], None
    metric, seed, groups = search.tune_for, split.seed, split.groups
    folds = inner_folds(train, search.tune_folds, seed, groups)

    def judged(each: Candidate) -> tuple[float, TunedCut | None]:
        fits = (
            (
                _Fit.of(each, train[rows], None if groups is None else groups[rows], seed),
                train[rest],
            )
            for rows, rest in folds
        )
        if each.tune_threshold:
            said = [(fit.outputs(rows), fit.pairs) for fit, rows in fits]
            held_out = train[np.concatenate([rows for _, rows in folds])]
            per_label = each.tune_threshold == "per_label"
            best = best_cut([outputs for outputs, _ in said], held_out, metric, per_label)
            found = [getattr(best.applied(*both), metric.needs) for both in said]
        else:
            best, found = None, [fit.output(metric.needs, rows) for fit, rows in fits]
        values = [
            Scorecard(train, {metric.needs: output}, ScoringRules(), rows).measure_or_nan([metric])
            for (_, rows), output in zip(folds, found, strict=True)
        ]
        return float(np.mean(values)), best

    means, cuts = zip(*map(judged, search.candidates), strict=True)
    if any(map(math.isnan, means)):
        raise DataError(
            f"cannot tune for {metric.name}: it is undefined on an inner fold, or needs scores, "
            "probabilities, tag counts or a hierarchy that are not there"
        )
    best = np.argmax(means) if metric.greater_is_better else np.argmin(means)
    tuning = [
        {"options": as_plain(each.point), "value": mean}
        for each, mean in zip(search.candidates, means, strict=True)
    ]
    return search.candidates[best], as_plain(tuning), cuts[best]


def fitted(
    estimator: Any, train: Dataset, seed: int, as_frame: bool = False, groups: Ints | None = None
) -> Any:
    """A copy that is fitted with `seed` wherever the user has not chosen a `random_state`."""
    model = clone(estimator)
    ours = isinstance(model, MultiLabelLearner)  # which seeds its own parts
    unset = [
        name
        for name, value in model.get_params(deep=not ours).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    model.set_params(**dict.fromkeys(unset, seed))
    if ours:
        has_groups = groups is not None and fit_keyword(model, "groups")
        return model.fit(train, groups=groups) if has_groups else model.fit(train)
    if any(isinstance(part, JavaEstimator) for part in _parts_of(model)) and any(
        attribute.kind == "nominal" for attribute, _ in train.header.encoding
    ):
        warn(
            f"inside a {type(model).__name__}, Java gets nominal features as numbers; give the "
            "method by itself, with MethodSpec's grid for a search"
        )
    train, rows = rows_for(model, train, groups, seed)
    groups = None if groups is None else groups[rows]
    is_whole = known_rows(train.Y).all()
    for search in [] if is_whole else searches_in(model):
        if search.cv is None or isinstance(search.cv, int):  # or scikit-learn refuses the NaN
            search.cv = KFold(search.cv or 5)
    warn_of_unseen_text(model, train)
    X, Y = input_for(model, train, as_frame), train.Y.astype(int if is_whole else float)
    return fit_estimator(
        model, X, Y, train.weights, counts=train.counts, costs=train.costs, groups=groups
    )


def rows_for(model: Any, train: Dataset, groups: Ints | None, seed: int) -> tuple[Dataset, Ints]:
    """The rows with unknown labels as the estimator needs them, and where each of them stood."""
    fate, is_known = unknown_labels_of(model), known_rows(train.Y)
    if is_known.all() or fate in ("skip", "absent"):
        return train, np.arange(len(train))
    if fate == "fill":
        return with_unknown_drawn(train, groups, seed)
    if not is_known.any():
        raise DataError(
            f"every training row has an unknown label, and this {type(model).__name__} leaves "
            "such rows out, as it has unknown_labels='drop'"
        )
    return train[is_known], np.flatnonzero(is_known)


def timed_outputs(model: Any, test: Dataset, as_frame: bool = False) -> Outcome:
    """All that the model says of the rows, and the seconds that the predictions alone take."""
    began, shape = time.perf_counter(), test.Y.shape
    scores: Floats | None
    chances: Callable[[], Floats | None]
    if scores_as_it_predicts(model):
        predicted, scores, chances = model._one_pass(test)
        seconds = time.perf_counter() - began
        predicted, scores = as_labels(predicted, "predictions", shape), as_scores(scores, shape)
    else:
        predicted = _predictions_of(model, test, as_frame)
        seconds = time.perf_counter() - began
        scores, chances = (
            _scores_of(model, test, as_frame),
            partial(_probabilities_of, model, test, as_frame),
        )
    outcome = Outcome("done", predicted, scores, predict_seconds=seconds)
    if not hasattr(model, "predict_proba"):
        return replace(outcome, no_probabilities="it has no predict_proba")
    try:
        found = chances() if hasattr(model, "decision_function") else scores  # the same call
        return replace(outcome, probabilities=as_probabilities(found, shape))
    except Exception as error:  # the predictions and scores are sound, so the cell stands
        return replace(outcome, no_probabilities=f"its predict_proba failed ({_cause(error)})")


def _predictions_of(model: Any, test: Dataset, as_frame: bool) -> Bools:
    predicted = model.predict(input_for(model, test, as_frame))
    return as_labels(as_columns(predicted), "predictions", test.Y.shape)


def _scores_of(model: Any, test: Dataset, as_frame: bool) -> Floats | None:
    """The estimator's scores for ranking, or None if it has none."""
    scores = estimator_output(model, input_for(model, test, as_frame), "scores", test.Y.shape)
    return None if scores is None else as_scores(scores, test.Y.shape)


def _probabilities_of(model: Any, test: Dataset, as_frame: bool) -> Floats | None:
    chances = estimator_output(
        model, input_for(model, test, as_frame), "probabilities", test.Y.shape
    )
    return None if chances is None else as_probabilities(chances, test.Y.shape)


_OUTPUTS: dict[str, Callable[[Any, Dataset, bool], Bools | Floats | None]] = {
    "predictions": _predictions_of,
    "scores": _scores_of,
    "probabilities": _probabilities_of,
}


@cache
def package_version(package: str) -> str:
    """The version of an imported top-level package, or "" if it has none."""
    if package in sys.stdlib_module_names:
        return ""
    if isinstance(version := getattr(sys.modules.get(package), "__version__", None), str):
        return version
    return ", ".join(map(metadata.version, sorted(set(_distributions().get(package, [])))))


def _parts_of(*estimators: Any) -> list[Any]:
    """The estimators, and the value of each of their options at any depth."""
    return [part for each in estimators for part in (each, *each.get_params().values())]


def java_parts(search: Search) -> list[JavaEstimator]:
    parts = _parts_of(*(each.estimator for each in search.candidates))
    return [part for part in parts if isinstance(part, JavaEstimator)]


def _library_versions(search: Search) -> dict[str, str]:
    """This starts the JVM if the method needs it, so that no fit is charged for that."""
    parts = _parts_of(*(each.estimator for each in search.candidates))
    packages = sorted({type(part).__module__.partition(".")[0] for part in parts}.union(_ALWAYS))
    versions = {"python": platform.python_version()}
    versions |= {package: version for package in packages if (version := package_version(package))}
    for part in java_parts(search):
        versions |= part._start()
    return versions
