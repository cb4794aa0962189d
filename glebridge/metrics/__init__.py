"""Multi-label measures and cost functions."""

from glebridge.metrics.confusion import (
    FORMULAS as FORMULAS,
    SUMS_OF_MISTAKES as SUMS_OF_MISTAKES,
    Confusion as Confusion,
    SetMeasure as SetMeasure,
)
from glebridge.metrics.conventions import (
    CONVENTIONS as CONVENTIONS,
    EARLIER_CONVENTION as EARLIER_CONVENTION,
    OWN_CONVENTION as OWN_CONVENTION,
    Convention as Convention,
    convention_name as convention_name,
    find_convention as find_convention,
)
from glebridge.metrics.cost_sensitive import (
    annotation_f,
    annotation_precision,
    annotation_recall,
    cell_costs as cell_costs,
    costs_from_counts,
    false_negative_rate,
    mean_cost,
    retrieval_f,
    retrieval_precision,
    retrieval_recall,
)
from glebridge.metrics.costs import (
    COSTS as COSTS,
    PRICES_PREFIX as PRICES_PREFIX,
    Cost,
    CostLike as CostLike,
    Prices,
    RememberedCosts as RememberedCosts,
    bound_cost as bound_cost,
    cost_formula as cost_formula,
    cost_matrix,
    names_prices as names_prices,
    paired_costs as paired_costs,
    parse_prices as parse_prices,
)
from glebridge.metrics.curves import macro_auc, mean_average_precision, micro_auc
from glebridge.metrics.entries import SKIP_ADVICE as SKIP_ADVICE, scored_rows as scored_rows
from glebridge.metrics.hierarchy import (
    hierarchical_f,
    hierarchical_precision,
    hierarchical_recall,
    parent_columns as parent_columns,
)
from glebridge.metrics.metric import Metric
from glebridge.metrics.per_label import label_report
from glebridge.metrics.probabilities import (
    brier_score,
    calibration_error,
    log_loss,
    reliability_bins,
)
from glebridge.metrics.ranking import (
    average_precision,
    coverage,
    ndcg_at_n,
    normalised_coverage,
    one_error,
    precision_at_n,
    ranking_loss,
    recall_at_n,
    top_subset_loss,
)
from glebridge.metrics.scorecard import Scorecard as Scorecard, ScoringRules as ScoringRules
from glebridge.metrics.scorers import (
    estimator_probabilities as estimator_probabilities,
    estimator_scores as estimator_scores,
    get_scorer,
)
from glebridge.metrics.sets import (
    composition_loss,
    example_f1,
    example_precision,
    example_recall,
    hamming_loss,
    jaccard,
    macro_f1,
    macro_precision,
    macro_recall,
    micro_f1,
    micro_precision,
    micro_recall,
    subset_loss,
    unnormalised_rank_loss,
)
from glebridge.metrics.table import (
    METRICS,
    check_uses_order as check_uses_order,
    evaluate,
    get_metric,
    is_built_in as is_built_in,
    listed_metrics as listed_metrics,
    metrics_to_score as metrics_to_score,
)

__all__ = [
    "METRICS",
    "Cost",
    "Metric",
    "Prices",
    "annotation_f",
    "annotation_precision",
    "annotation_recall",
    "average_precision",
    "brier_score",
    "calibration_error",
    "composition_loss",
    "cost_matrix",
    "costs_from_counts",
    "coverage",
    "evaluate",
    "example_f1",
    "example_precision",
    "example_recall",
    "false_negative_rate",
    "get_metric",
    "get_scorer",
    "hamming_loss",
    "hierarchical_f",
    "hierarchical_precision",
    "hierarchical_recall",
    "jaccard",
    "label_report",
    "log_loss",
    "macro_auc",
    "macro_f1",
    "macro_precision",
    "macro_recall",
    "mean_average_precision",
    "mean_cost",
    "micro_auc",
    "micro_f1",
    "micro_precision",
    "micro_recall",
    "ndcg_at_n",
    "normalised_coverage",
    "one_error",
    "precision_at_n",
    "ranking_loss",
    "recall_at_n",
    "reliability_bins",
    "retrieval_f",
    "retrieval_precision",
    "retrieval_recall",
    "subset_loss",
    "top_subset_loss",
    "unnormalised_rank_loss",
]
