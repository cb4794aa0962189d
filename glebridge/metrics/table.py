"""The table of measures by name, which every command and learner looks them up in."""

import re
from collections.abc import Callable, Collection, Container, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Matrix
from glebridge._checks import (
    as_labels,
    as_probabilities,
    as_table,
    column_names,
    is_list_by_label,
    join_by_label,
    lined_up,
)
from glebridge.errors import DataError, Notice, OptionError
from glebridge.metrics import cost_sensitive, curves, ranking, sets
from glebridge.metrics.arguments import documented
from glebridge.metrics.conventions import (
    EARLIER_CONVENTION,
    Convention,
    convention_name,
    counting_every_label,
    find_convention,
)
from glebridge.metrics.costs import Cost, Prices, names_prices, parse_prices
from glebridge.metrics.entries import (
    holds_whole_numbers,
    joined_without_predictions,
    scored_entries,
)
from glebridge.metrics.hierarchy import (
    Hierarchy,
    hierarchical_f,
    hierarchical_precision,
    hierarchical_recall,
    parent_columns,
)
from glebridge.metrics.metric import Metric
from glebridge.metrics.probabilities import brier_score, calibration_error, log_loss
from glebridge.metrics.sparse_tables import stay_sparse


def _ranking(name: str, title: str, function: Callable[..., float], better: bool) -> Metric:
    return Metric(name, title, function, better, "scores")


_AT_N = {
    "precision": ("Precision", ranking.precision_at_n),
    "recall": ("Recall", ranking.recall_at_n),
    "ndcg": ("nDCG", ranking.ndcg_at_n),
}


@cache  # a name always gives the same object, so that `is_built_in` knows it
def _at_n(kind: str, n: int) -> Metric:
    title, function = _AT_N[kind]
    return _ranking(f"{kind}_at_{n}", f"{title} at {n}", partial(function, n=n), True)


def _counted(function: cost_sensitive.CostFunction) -> Metric:
    task, measure = function.name.split("_")
    title = f"Cost-sensitive {task} {'F' if measure == 'f' else measure}"
    return Metric(function.name, title, function, True, uses_counts=True)


@cache
def _at_top(metric: Metric, top: int | Literal["truth"]) -> Metric:
    name, title = f"{metric.name}_at_{top}", f"{metric.title} at {top}"
    return Metric(name, title, partial(metric.function, top=top), True, "scores", True)


def _missed(tags: Literal["high", "low"]) -> Metric:
    function = partial(cost_sensitive.false_negative_rate, tags=tags)
    title = f"False-negative rate, {tags}-count tags"
    return Metric(f"{tags}_count_fnr", title, function, False, uses_counts=True)


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric("hamming_loss", "Hamming loss", sets.hamming_loss, False),
        Metric("subset_loss", "Subset loss", sets.subset_loss, False),
        Metric("jaccard", "Jaccard", sets.jaccard, True),
        Metric("example_f1", "Example-based F1", sets.example_f1, True),
        Metric("micro_f1", "Micro F1", sets.micro_f1, True),
        Metric("macro_f1", "Macro F1", sets.macro_f1, True),
        Metric("composition_loss", "Composition loss", sets.composition_loss, False),
        Metric(
            "unnormalised_rank_loss", "Unnormalised rank loss", sets.unnormalised_rank_loss, False
        ),
        _ranking("ranking_loss", "Ranking loss", ranking.ranking_loss, False),
        _ranking("top_subset_loss", "Top-ranked subset loss", ranking.top_subset_loss, False),
        _ranking("one_error", "One-error", ranking.one_error, False),
        _ranking("average_precision", "Average precision", ranking.average_precision, True),
        _ranking("coverage", "Coverage", ranking.coverage, False),
        _at_n("precision", 3),
        _ranking("macro_auc", "Macro AUC", curves.macro_auc, True),
        _ranking("micro_auc", "Micro AUC", curves.micro_auc, True),
        _counted(cost_sensitive.annotation_precision),
        _counted(cost_sensitive.annotation_recall),
        _counted(cost_sensitive.annotation_f),
        _counted(cost_sensitive.retrieval_precision),
        _counted(cost_sensitive.retrieval_recall),
        _counted(cost_sensitive.retrieval_f),
        Metric("mean_cost", "Mean cost per row", cost_sensitive.mean_cost, False, uses_counts=True),
        _missed("high"),
        _missed("low"),
        Metric("log_loss", "Log loss", log_loss, False, "probabilities"),
        Metric("brier_score", "Brier score", brier_score, False, "probabilities"),
        Metric("calibration_error", "Calibration error", calibration_error, False, "probabilities"),
    )
}

# They stand apart, so that every measure of METRICS can be computed on any dataset.
HIERARCHICAL_METRICS: dict[str, Metric] = {
    function.name: Metric(function.name, title, function, True)
    for function, title in (
        (hierarchical_precision, "Hierarchical precision"),
        (hierarchical_recall, "Hierarchical recall"),
        (hierarchical_f, "Hierarchical F"),
    )
}

# These are computed only when they are named, so that default tables keep their columns.
_ON_REQUEST: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric("example_precision", "Example-based precision", sets.example_precision, True),
        Metric("example_recall", "Example-based recall", sets.example_recall, True),
        Metric("micro_precision", "Micro precision", sets.micro_precision, True),
        Metric("micro_recall", "Micro recall", sets.micro_recall, True),
        Metric("macro_precision", "Macro precision", sets.macro_precision, True),
        Metric("macro_recall", "Macro recall", sets.macro_recall, True),
        _ranking(
            "mean_average_precision", "Mean average precision", curves.mean_average_precision, True
        ),
        _ranking("normalised_coverage", "Normalised coverage", ranking.normalised_coverage, False),
        _at_n("recall", 3),
        _at_n("ndcg", 3),
    )
}
_OURS = METRICS | _ON_REQUEST  # without any that a user adds to METRICS


def listed_metrics() -> dict[str, Metric]:
    """Every measure that a list or a menu offers."""
    return METRICS | _ON_REQUEST | HIERARCHICAL_METRICS


# scikit-learn's spellings, and the names of costs.
_ALIASES = {
    "f1": "example_f1",
    "hamming": "hamming_loss",
    "rank": "unnormalised_rank_loss",
    "composition": "composition_loss",
    "subset": "subset_loss",
    "f1_samples": "example_f1",
    "f1_micro": "micro_f1",
    "f1_macro": "macro_f1",
    "jaccard_samples": "jaccard",
    "precision_samples": "example_precision",
    "precision_micro": "micro_precision",
    "precision_macro": "macro_precision",
    "recall_samples": "example_recall",
    "recall_micro": "micro_recall",
    "recall_macro": "macro_recall",
    "normalized_coverage": "normalised_coverage",
}


def get_metric(name: str | Metric) -> Metric:
    """Look a measure up by name.

    Parameters
    ----------
    name : str or Metric
        A key of `METRICS`, or one of the measures that are computed only when named:
        `example_`, `micro_` or `macro_` with `precision` or `recall`, `mean_average_precision`,
        `normalised_coverage`, and for any N `precision_at_N`, `recall_at_N` and `ndcg_at_N`.
        The annotation and retrieval measures also take the endings `_at_N` and `_at_truth`, which
        cut scores at the top. A cost's name, such as "rank" or "prices:miss=5,false_alarm=1",
        gives its measure. For labels in a hierarchy there are `hierarchical_precision`,
        `hierarchical_recall` and `hierarchical_f`.

    Returns
    -------
    Metric

    Examples
    --------
    >>> get_metric("precision_at_5").title
    'Precision at 5'
    """
    if isinstance(name, Metric):
        return name
    if callable(name):
        raise OptionError(
            f"{getattr(name, '__name__', 'this')} is a bare function, which does not say whether "
            "more is better: use Cost(function) for the cost of one row, or "
            "Metric(name, title, function, True)"
        )
    if names_prices(name):
        return parse_prices(name)
    key = str(name).strip().lower().replace("-", "_")
    key = _ALIASES.get(key, key)
    if key in (table := listed_metrics()):
        return table[key]
    if match := re.fullmatch(r"(precision|recall|ndcg)_at_([1-9]\d{0,8})", key):
        return _at_n(match[1], int(match[2]))
    match = re.fullmatch(r"((?:annotation|retrieval)_\w+)_at_([1-9]\d{0,8}|truth)", key)
    if match and match[1] in METRICS:
        return _at_top(METRICS[match[1]], "truth" if match[2] == "truth" else int(match[2]))
    raise OptionError(f"unknown metric {name!r}; the metrics are {', '.join(table)}")


def is_built_in(metric: Metric) -> bool:
    """Whether its name alone gives this very measure. Prices are the user's own."""
    try:
        return not isinstance(metric, Prices) and get_metric(metric.name) == metric
    except OptionError:
        return False


def in_convention(metric: Metric, library: Convention) -> Callable[..., float]:
    """The library's function for a measure. OptionError is raised if it has none."""
    return library.measure(metric.name, metric.function if is_built_in(metric) else None)


def metrics_to_score(
    chosen: list[Metric] | None, inputs: Collection[Container[str]], library: Convention | None
) -> list[Metric]:
    """The chosen, if the library has them, or else the usual ones that all these inputs allow."""
    if chosen is None:
        table = METRICS | HIERARCHICAL_METRICS
        usual = [table[name] for name in (table if library is None else library.usual)]
        return [metric for metric in usual if not any(map(metric.lacks, inputs))]
    if library is not None:
        for metric in chosen:
            in_convention(metric, library)
    return chosen


def joined_by_label(
    output: Matrix | None, truth: Matrix, predictions: Matrix | None
) -> Matrix | None:
    """One table from a forest's list; any other output is unchanged."""
    if output is None or not is_list_by_label(output):
        return output
    table = as_table(truth, "truth")
    if predictions is None:
        return joined_without_predictions(output, table == 1, column_names(truth))
    said = as_labels(predictions, "predicted", table.shape)
    return join_by_label(output, table.shape, np.asarray(said.all(axis=0)))


def _rows_of(table: Matrix | None, name: str, shape: tuple[int, ...], rows: Bools) -> Matrix | None:
    if table is None:
        return None
    checked = as_table(table, name, shape)
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return checked[rows].astype(int) if holds_whole_numbers(table) else checked[rows]


def check_uses_order(metric: Metric, n_labels: int = 5) -> Metric:
    """Refuse a measure of scores whose value, on made-up rows, follows their scale."""
    if metric.needs != "scores" or is_built_in(metric):
        return metric
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(2, size=(20, n_labels)), rng.random((20, n_labels))
    counts = {"counts": truth * 1.0} if metric.uses_counts else {}
    values = []
    for same_order in (scores, scores**3, 2 * scores - 1):
        with suppress(Exception), np.errstate(all="ignore"):  # it need not take these tables
            values.append(float(metric.function(truth, same_order, **counts)))
    if not np.allclose(values, values[:1], equal_nan=True):
        raise OptionError(
            f"{metric.name} depends on the scale of the scores, which differs from method to "
            "method and is often not from 0 to 1. To give it predict_proba, make its Metric with "
            'needs="probabilities"'
        )
    return metric


def _ranks_labels(metric: Metric) -> bool:
    function = getattr(metric.function, "func", metric.function)
    return getattr(function, "__module__", "") == ranking.__name__


def check_skips_unknown(metric: Metric) -> None:
    if not metric.skips_unknown:
        raise OptionError(
            f"{metric.name} is a function of whole rows, so it cannot score partly known ones; "
            + Notice.naming("leave them out with {unknown_labels='drop'}")
        )


@documented
def evaluate(
    truth: Matrix,
    predictions: Matrix | None = None,
    scores: Matrix | None = None,
    *,
    probabilities: Matrix | None = None,
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    counts: Matrix | None = None,
    costs: Matrix | None = None,
    sample_weight: ArrayLike | None = None,
    convention: str | None = None,
    unknown_labels: str = "refuse",
    hierarchy: Hierarchy | None = None,
) -> dict[str, float]:
    """Compute several measures at once.

    Parameters
    ----------
    $truth
    predictions : array, sparse matrix or DataFrame of shape (N, K), default=None
        The predicted labels, 0 or 1.
    scores : array, sparse matrix or DataFrame of shape (N, K), or list of K arrays, default=None
        Higher means more likely. The list is what a forest's `predict_proba` gives; `predictions`
        then tell whether a label that was constant in training was present or absent.
    probabilities : same types as `scores`, default=None
        Each label's chance, from 0 to 1, for log loss, Brier score and calibration error.
    metrics : str, Metric or list of them, default=None
        See `get_metric`. By default, all in `METRICS` that the other arguments allow.
    $amounts $sample_weight
    convention : {"meka", "mulan", "sklearn", "glebridge-0.3"}, default=None
        Give that library's own values. Measures that it lacks are then left out of the default,
        and naming one is an error. The last is our rules, except that a label which is neither
        true nor predicted counts 1 in a mean over labels.
    $unknown_labels
    hierarchy : Header, mapping from child to parent, or (child, parent) pairs, default=None
        For the hierarchical measures, which then join the default. A dataset's `header` holds
        that of its XML. Otherwise labels are given by position, or by the truth's column names.

    Returns
    -------
    dict from name to float

    Examples
    --------
    >>> evaluate([[1, 0], [1, 1]], [[1, 0], [0, 1]], metrics=["hamming_loss", "subset_loss"])
    {'hamming_loss': 0.25, 'subset_loss': 0.5}
    >>> evaluate([[1, np.nan, 0]], [[1, 1, 1]], metrics="hamming_loss", unknown_labels="skip")
    {'hamming_loss': 0.5}
    """
    predictions, scores, probabilities, counts, costs = (
        lined_up(table, column_names(truth))
        for table in (predictions, scores, probabilities, counts, costs)
    )
    scores, probabilities = (
        joined_by_label(each, truth, predictions) for each in (scores, probabilities)
    )
    if probabilities is not None:
        probabilities = as_probabilities(probabilities, as_table(truth, "truth").shape)
    outputs = {"predictions": predictions, "scores": scores, "probabilities": probabilities}
    amounts = {k: v for k, v in {"counts": counts, "costs": costs}.items() if v is not None}
    given = [table for table in outputs.values() if table is not None]
    partly_known, is_sparse = False, any(stay_sparse(truth, t, unknown_labels) for t in given)
    if unknown_labels != "refuse" and not is_sparse:
        _, known, weights = scored_entries(truth, sample_weight, unknown_labels)
        if not (rows := np.asarray(known.any(axis=1))).all():
            truth = _rows_of(truth, "truth", known.shape, rows)
            outputs, amounts = (
                {name: _rows_of(table, name, known.shape, rows) for name, table in tables.items()}
                for tables in (outputs, amounts)
            )
            sample_weight = None if sample_weight is None else weights[rows]
        partly_known = not known[rows].all()
    if (library := find_convention(convention)) is not None:
        library.check_whole_rows(partly_known)
        sample_weight = library.weights(sample_weight)
    inputs = {kind for kind, table in (outputs | amounts).items() if table is not None}
    if hierarchy is not None and parent_columns(
        hierarchy, as_table(truth, "truth").shape[1], column_names(truth)
    ):
        inputs.add("hierarchy")
    if metrics is None:
        metrics = metrics_to_score(None, [inputs], library)
    elif isinstance(metrics, str) or not isinstance(metrics, Iterable):
        metrics = [metrics]

    @cache
    def checked(kind: str) -> Matrix:
        """Our own measures are spared checking the same labels, one after the other."""
        table = truth if kind == "truth" else outputs[kind]
        if kind == "predictions":
            return as_labels(table, "predicted", np.shape(checked("truth")))
        return scored_entries(table, None, "refuse").labels if kind == "truth" else table

    @cache
    def ranks() -> ranking.Ranking:
        """And sorting the same scores."""
        return ranking.Ranking.of(truth, outputs["scores"], sample_weight, unknown_labels)

    can_share = not partly_known and not is_sparse and column_names(truth) is None
    values = {}
    seen: dict[str, Metric] = {}
    for metric in map(get_metric, metrics):
        pair = seen.setdefault(metric.name, metric), metric
        if pair[0] != pair[1] and any(isinstance(each, Cost | Prices) for each in pair):
            raise OptionError(f"two measures are called {metric.name!r}; give each cost a name")
        function = metric.function if library is None else in_convention(metric, library)
        if convention_name(convention) == EARLIER_CONVENTION:
            function = counting_every_label(function)
        if lacking := metric.lacks(inputs):
            raise DataError(f"{metric.name} needs {lacking}, but none were given")
        extra = dict(amounts) if metric.uses_counts else {}
        tables = truth, outputs[metric.needs]
        if library is None and _ranks_labels(metric):
            tables = truth, ranks()
        elif can_share and _OURS.get(metric.name) is metric:
            tables = checked("truth"), checked(metric.needs)
        if sample_weight is not None:
            extra["sample_weight"] = sample_weight
        if metric.uses_hierarchy:
            extra["hierarchy"] = hierarchy
        if partly_known:
            check_skips_unknown(metric)
            extra["unknown_labels"] = "skip"
        values[metric.name] = function(*tables, **extra)
    return values
