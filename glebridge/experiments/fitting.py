"""The work of one cell: tuning a method, fitting it to a split, and timing it."""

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
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np
import psutil

from glebridge._arrays import Ints
from glebridge._wording import cause_of
from glebridge.data import Dataset
from glebridge.errors import DataError, Notice
from glebridge.experiments.plain import as_plain
from glebridge.experiments.resampling import inner_folds, rows_to_copy
from glebridge.experiments.splits import Split
from glebridge.experiments.store import Outcome
from glebridge.java import JavaEstimator, MulanClassifier
from glebridge.learners import FittedMethod, TunedCut, rivals, unknown_labels_of
from glebridge.metrics import (
    Metric,
    Scorecard,
    ScoringRules,
)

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

    @property
    def parts(self) -> list[Any]:
        """The estimators, and the value of each of their options at any depth."""
        estimators = (each.estimator for each in self.candidates)
        return [part for each in estimators for part in (each, *each.get_params().values())]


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
            outcome = Outcome("failed", error=cause_of(error), trace=trace)
    return replace(outcome, versions=versions, warnings=[*kinds], warning_kinds=[*kinds.values()])


def _origin_of_warning() -> str:
    """The module and line that gave the warning that is being shown."""
    callers = traceback.walk_stack(sys._getframe(2))
    places = ((frame.f_globals.get("__name__"), line) for frame, line in callers)
    module, line = next(place for place in places if place[0] not in _ONLY_WARN)
    return f"{module}:{line}"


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
    fit, copies = _fit(chosen, train, split.groups, split.seed)
    learned, model = time.perf_counter(), fit.model
    outputs, settings = fit.outputs(test), fit.settings()
    if isinstance(model, MulanClassifier) and model.base_learner_:
        settings["base_learner"] = model.base_learner_
    if best is not None:
        outputs = best.applied(outputs, fit.pairs)
        settings |= {"threshold": best.threshold, "keep_top": best.keep_top}
    outcome = Outcome(
        "done",
        **outputs.with_unseen_labels(split.n_unseen)._asdict(),
        fit_seconds=learned - began,
        total_seconds=time.perf_counter() - began,
        cpu_seconds=sum(now - spent.get(pid, 0) for pid, now in _cpu_seconds().items()),
        settings=as_plain(settings | chosen.point),
        options=as_plain(model.get_params()),
        chosen=as_plain(chosen.point),
        tuning=tuning,
        unknown_labels=unknown_labels_of(model) if np.isnan(train.Y).any() else None,
        copies=len(copies) if chosen.oversample else None,
    )
    rows = np.r_[split.train, np.take(split.train, copies)]
    return SplitFit(outcome, model, rows, is_cut=best is not None)


def _fit(
    candidate: Candidate, train: Dataset, groups: Ints | None, seed: int
) -> tuple[FittedMethod, Ints]:
    """The fitted candidate, and the training rows that it was given again."""
    if len(copies := _copies(candidate, train, seed)):
        rows = np.r_[: len(train), copies]
        train, groups = train[rows], None if groups is None else groups[rows]
    return FittedMethod.fit(candidate.estimator, train, seed, groups, candidate.as_frame), copies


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
                _fit(each, train[rows], None if groups is None else groups[rows], seed)[0],
                train[rest],
            )
            for rows, rest in folds
        )
        if each.tune_threshold:
            said = [(fit.outputs(rows), fit.pairs) for fit, rows in fits]
            held_out = train[np.concatenate([rows for _, rows in folds])]
            per_label = each.tune_threshold == "per_label"
            best = TunedCut.best([outputs for outputs, _ in said], held_out, metric, per_label)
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


@cache
def package_version(package: str) -> str:
    """The version of an imported top-level package, or "" if it has none."""
    if package in sys.stdlib_module_names:
        return ""
    if isinstance(version := getattr(sys.modules.get(package), "__version__", None), str):
        return version
    return ", ".join(sorted(set(map(metadata.version, _distributions().get(package, [])))))


def java_parts(search: Search) -> list[JavaEstimator]:
    return [part for part in search.parts if isinstance(part, JavaEstimator)]


def _library_versions(search: Search) -> dict[str, str]:
    """This starts the JVM if the method needs it, so that no fit is charged for that."""
    packages = sorted(
        {type(part).__module__.partition(".")[0] for part in search.parts}.union(_ALWAYS)
    )
    if any(isinstance(part, rivals.Boomer) for part in search.parts):
        packages.append("mlrl")
    versions = {"python": platform.python_version()}
    versions |= {package: version for package in packages if (version := package_version(package))}
    for part in java_parts(search):
        versions |= part._start()
    return versions
