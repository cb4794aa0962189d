"""The learners: scikit-learn estimators that know no file and no Java."""

from glebridge.learners import rivals as rivals
from glebridge.learners.adapter import (
    FittedMethod as FittedMethod,
    OwnEstimator as OwnEstimator,
    searches_in as searches_in,
    unknown_labels_of as unknown_labels_of,
)
from glebridge.learners.arguments import (
    Seed as Seed,
    checked_features as checked_features,
    make_rng as make_rng,
    take_groups as take_groups,
)
from glebridge.learners.base import (
    MultiLabelLearner,
    predict_with_scores,
)
from glebridge.learners.clems.estimator import CLEMS
from glebridge.learners.cost_sensitive_gle import CostSensitiveGLE
from glebridge.learners.docs import learner_docs as learner_docs
from glebridge.learners.ensemble import LabelsetEnsemble as LabelsetEnsemble
from glebridge.learners.gle import GLE, KeptVotes as KeptVotes
from glebridge.learners.kernels.ridge import SharedRidge
from glebridge.learners.least_cost.estimator import LeastCost
from glebridge.learners.least_cost.explanation import Explanation
from glebridge.learners.least_cost.held_out import row_names as row_names
from glebridge.learners.least_cost.kept import KeptChances as KeptChances
from glebridge.learners.least_cost.rules import DECISION_COSTS as DECISION_COSTS
from glebridge.learners.members import SHARED_KINDS as SHARED_KINDS
from glebridge.learners.members.svm import SharedSVM
from glebridge.learners.parallel import run_jobs as run_jobs, stop_if_abandoned as stop_if_abandoned
from glebridge.learners.rakel import RAkEL
from glebridge.learners.routing import (
    weighted_rows as weighted_rows,
)
from glebridge.learners.stored import CLASSES as CLASSES, NAMES as NAMES
from glebridge.learners.training import (
    TrainingSet,
    split_folds as split_folds,
)
from glebridge.learners.tuned_cut import TunedCut as TunedCut

__all__ = [
    "CLEMS",
    "GLE",
    "CostSensitiveGLE",
    "Explanation",
    "LeastCost",
    "MultiLabelLearner",
    "RAkEL",
    "SharedRidge",
    "SharedSVM",
    "TrainingSet",
    "predict_with_scores",
]
