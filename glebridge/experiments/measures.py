"""Which measures a study takes, and by which rules: as they are given, and as they are stored."""

from collections.abc import Iterable
from typing import Any

from glebridge._checks import choice
from glebridge.analysis import CLOCKS
from glebridge.errors import DataError, OptionError
from glebridge.experiments.names import check_distinct
from glebridge.methods import parse_cost
from glebridge.metrics import Cost, Metric, Prices, ScoringRules, get_metric, names_prices

MetricChoice = str | Metric | Iterable[str | Metric] | None
_OF_PRICES = ("miss", "false_alarm", "name", "label_names")
# A study takes these as measures. It reads them from its fits, so their function is never called.
TIMES = {name: Metric(name, title, float, False) for name, title in CLOCKS.items()}


def scoring_rules(pooled: object, convention: object) -> dict[str, Any]:
    """The checked options that are given, as a manifest's `splitting` keeps them."""
    rules: dict[str, Any] = {}
    if pooled is not None:
        rules["pooled"] = choice("pooled", pooled, (True, False))
    if convention is not None:
        rules["convention"] = ScoringRules.of(convention).convention
    return rules


def named_metrics(named: MetricChoice) -> list[Metric] | None:
    if named is None:
        return None
    given = named if isinstance(named, Iterable) and not isinstance(named, str) else [named]
    metrics: list[Metric] = []
    for each in given:
        # Names also come from stored studies, which must not have a module imported.
        found = parse_cost(each) if names_prices(each) else each
        metric = TIMES[each] if isinstance(each, str) and each in TIMES else get_metric(found)
        if metric not in metrics:
            metrics.append(metric)
    if not metrics:
        raise OptionError("metrics must name at least one measure")
    check_distinct("metric", (metric.name for metric in metrics))
    return metrics


def stored_metrics(metrics: list[Metric] | None) -> list[Any] | None:
    """The measures that are plain data, as JSON. The user's own functions are left out."""
    kept: list[Any] = []
    for metric in metrics or ():
        if isinstance(metric, Prices) and not is_named(metric):
            kept.append({name: getattr(metric, name) for name in _OF_PRICES})
        elif is_named(metric):
            kept.append(metric.name)
    return kept or None


def restored_metrics(stored: list[Any] | None) -> list[Metric] | None:
    def restored(entry: Any) -> Any:
        return Prices(**entry) if isinstance(entry, dict) and {*entry} == {*_OF_PRICES} else entry

    return None if stored is None else named_metrics(map(restored, stored))


def is_named(metric: Metric) -> bool:
    """Whether its name finds the measure again, as it does not for one of the user's own."""
    if metric in TIMES.values():
        return True
    try:
        found = get_metric(metric.name)
    except OptionError:
        return False
    if isinstance(metric, Cost | Prices):
        return found == metric
    return (found.title, found.needs) == (metric.title, metric.needs)


def metrics_for(
    chosen: list[Metric] | None,
    amounts: Iterable[tuple[bool, bool]],
    nested: Iterable[bool],
    rules: ScoringRules,
) -> list[Metric]:
    """The chosen measures, or else all that every dataset and the convention allow.

    `amounts` says of each dataset whether it has tag counts, and whether it has costs; `nested`
    whether its labels have a hierarchy.
    """
    inputs = []
    for (has_counts, has_costs), is_nested in zip(amounts, nested, strict=True):
        extras = {"counts": has_counts, "costs": has_costs, "hierarchy": is_nested}
        inputs.append({"predictions", "scores", "probabilities", *filter(extras.get, extras)})
    scored = chosen and [metric for metric in chosen if metric not in TIMES.values()]
    metrics = rules.metrics(scored, inputs)
    for metric in metrics:
        if not all(map(metric.lacks, inputs)):
            continue
        if metric.uses_hierarchy:
            raise DataError(
                f"{metric.name} needs a hierarchy, but no dataset's XML has nested labels"
            )
        remedy = "; costs would serve too" if metric.takes_costs else ""
        raise DataError(f"{metric.name} needs tag counts, but no dataset has any{remedy}")
    return chosen or metrics
