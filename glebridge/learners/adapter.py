"""Fitting any estimator to a Dataset and asking it, in one way for studies and commands."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import as_columns, as_labels, as_probabilities, as_scores, known_rows
from glebridge._wording import cause_of, warn
from glebridge.data import Dataset
from glebridge.errors import DataError, GlebridgeError, OptionError
from glebridge.learners.arguments import take_groups
from glebridge.learners.base import MultiLabelLearner, scores_as_it_predicts
from glebridge.learners.estimator_input import input_for, vocabularies_for, warn_of_unseen_text
from glebridge.learners.fitted_settings import fitted_settings
from glebridge.learners.foreign import seeded_clone
from glebridge.learners.hierarchy import capped, kept_pairs, without_orphans
from glebridge.learners.routing import fit_estimator, fit_keyword
from glebridge.learners.text import Vocabulary, with_words
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import with_unknown_drawn
from glebridge.metrics import estimator_output

_SEARCHES = (GridSearchCV, RandomizedSearchCV)


class Outputs(NamedTuple):
    """All that a model says of some rows."""

    predictions: Bools
    scores: Floats | None
    predict_seconds: float  # of the predictions alone
    probabilities: Floats | None = None
    no_probabilities: str = ""  # why there are none

    def changed(self, change: Callable[[str, Any], Any]) -> Self:
        """With `change(kind, table)` in place of each table that there is."""
        tables = {kind: getattr(self, kind) for kind in _OUTPUTS}
        return self._replace(**{k: change(k, t) for k, t in tables.items() if t is not None})

    def with_unseen_labels(self, count: int) -> Self:
        """With columns for tags that training never saw: never predicted, and ranked last."""

        def padded(kind: str, table: Any) -> Any:
            lowest = min(table.min() - 1, -1) if kind == "scores" else 0
            return np.pad(table, [(0, 0), (0, count)], constant_values=lowest)

        return self.changed(padded) if count else self


@dataclass(frozen=True)
class FittedMethod:
    """A fitted learner of ours, or another library's estimator with what ours do for themselves."""

    model: Any
    as_frame: bool
    words: list[Vocabulary]  # that new rows must be given
    pairs: Ints  # the (child, parent) labels that its outputs keep to

    @classmethod
    def fit(
        cls,
        estimator: Any,
        train: Dataset,
        seed: int,
        groups: Ints | None = None,
        as_frame: bool = False,
    ) -> Self:
        """Fit a copy, with `seed` wherever the user has not chosen a `random_state`."""
        is_ours = isinstance(estimator, MultiLabelLearner)
        model = seeded_clone(estimator, seed, deep=not is_ours)  # ours seed their own parts
        if is_ours:
            has_groups = groups is not None and fit_keyword(model, "groups")
            model = model.fit(train, groups=groups) if has_groups else model.fit(train)
            return cls(model, as_frame, [], model.parent_pairs_)
        words = vocabularies_for(model, train, as_frame)
        model = _fit_foreign(model, with_words(train, words), seed, groups, as_frame)
        return cls(model, as_frame, words, kept_pairs(train.header, train.Y))

    def outputs(self, rows: Dataset) -> Outputs:
        began = time.perf_counter()
        rows = with_words(_without_labels(rows), self.words)
        wording = time.perf_counter() - began
        found = _timed_outputs(self.model, rows, self.as_frame)
        found = found._replace(predict_seconds=wording + found.predict_seconds)
        return found.changed(self._consistent) if len(self.pairs) else found

    def output(self, kind: str, rows: Dataset) -> Any:
        """Only the predictions, the scores or the probabilities, or None if it has none."""
        rows = with_words(_without_labels(rows), self.words)
        table = _OUTPUTS[kind](self.model, rows, self.as_frame)
        return None if table is None else self._consistent(kind, table)

    def settings(self) -> dict[str, Any]:
        return fitted_settings(self.model)

    def _consistent(self, kind: str, table: Any) -> Any:
        if kind == "predictions":
            return without_orphans(table, self.pairs)
        table = capped(table, self.pairs)
        return table.clip(0) if kind == "probabilities" else table


def _without_labels(rows: Dataset) -> Dataset:
    return rows.with_labels(np.full(rows.Y.shape, np.nan))


def _fit_foreign(model: Any, train: Dataset, seed: int, groups: Ints | None, as_frame: bool) -> Any:
    has_java = any(hasattr(part, "_library") for part in (model, *model.get_params().values()))
    if has_java and any(attribute.kind == "nominal" for attribute, _ in train.header.encoding):
        warn(
            f"inside a {type(model).__name__}, Java gets nominal features as numbers; give the "
            "method by itself, with MethodSpec's grid for a search"
        )
    train, rows = _rows_for(model, train, groups, seed)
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


def _rows_for(model: Any, train: Dataset, groups: Ints | None, seed: int) -> tuple[Dataset, Ints]:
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
    return [
        part
        for part in (estimator, *estimator.get_params().values())
        if isinstance(part, _SEARCHES)
    ]


def _timed_outputs(model: Any, test: Dataset, as_frame: bool = False) -> Outputs:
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
    outputs = Outputs(predicted, scores, seconds)
    if not hasattr(model, "predict_proba"):
        return outputs._replace(no_probabilities="it has no predict_proba")
    try:
        found = chances() if hasattr(model, "decision_function") else scores  # the same call
        return outputs._replace(probabilities=as_probabilities(found, shape))
    except Exception as error:  # the predictions and scores are sound, so the fit stands
        return outputs._replace(
            no_probabilities="its predict_proba failed (" + cause_of(error) + ")"
        )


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


class OwnEstimator(MultiLabelLearner):
    """Fits and asks an estimator just as a study does, and matches new rows' columns by name."""

    def __init__(self, estimator: Any, *, seed: int = 0) -> None:
        self.estimator = estimator
        self.seed = seed

    def fit(
        self,
        X: Dataset | Matrix,
        y: Matrix | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | str | None = None,
    ) -> Self:
        data = X if isinstance(X, Dataset) else Dataset.from_arrays(X, y, weights=sample_weight)
        data, groups = self._without_group_column(data, groups)
        numbers = None if groups is None else take_groups(data, groups)[1]
        with self._naming_failures():
            fit = FittedMethod.fit(self.estimator, data, self.seed, numbers)
        self.estimator_, self.vocabularies_, self.parent_pairs_ = fit.model, fit.words, fit.pairs
        drops = unknown_labels_of(self.estimator_) == "drop"
        self.n_training_rows_ = int(known_rows(data.Y).sum()) if drops else len(data)
        if left_out := len(data) - self.n_training_rows_:
            warn(f"{left_out} of {len(data)} training rows have unknown labels and were left out")
        self.header_, self.label_names_ = data.header, data.label_names
        self.n_labels_ = data.Y.shape[1]
        return self

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self.fit(data.X, data.Y, data.weights)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except GlebridgeError:
            raise
        except Exception as error:  # the user's code may raise anything
            name = type(self.estimator).__name__
            raise DataError(f"{name} raised {type(error).__name__}: {error}") from error

    def _features(self, X: Dataset | Matrix) -> Dataset:
        assert self.header_ is not None
        if isinstance(X, Dataset):
            return _without_labels(self._like_training_rows(X))
        return Dataset.from_arrays(X, np.full((np.shape(X)[0], self.n_labels_), np.nan))

    def _shared_work(self, X: Dataset) -> Outputs:
        with self._naming_failures():
            return _timed_outputs(self.estimator_, X)

    def _scores(self, outputs: Outputs) -> Floats:
        """Without scores of its own, all that it predicts ranks above all that it does not."""
        return (
            2.0 * np.asarray(outputs.predictions) - 1 if outputs.scores is None else outputs.scores
        )

    def _decide(self, scores: Floats, outputs: Outputs) -> Bools:
        return np.asarray(outputs.predictions)

    def _probabilities(self, scores: Floats, outputs: Outputs) -> Floats:
        if outputs.probabilities is None:
            name = type(self.estimator).__name__
            raise OptionError(f"{name} gives no probabilities: {outputs.no_probabilities}")
        return outputs.probabilities
