"""The classes that a model file may hold as plain data, under the names that files use.

A name here, and the fields or fitted attributes of its class, are part of the file format. A class
may move or be renamed freely; any other change needs a new format version, and a migration in
`storage/upgrade.py`.
"""

from glebridge.learners import calibration, foreign, imputation, rivals
from glebridge.learners.clems import embedding, forest, regressors
from glebridge.learners.clems.estimator import CLEMS
from glebridge.learners.cost_sensitive_gle import CostSensitiveGLE
from glebridge.learners.gle import GLE
from glebridge.learners.kernels import correction, kernel, ridge, scaling
from glebridge.learners.least_cost import held_out, promises, rules, sources
from glebridge.learners.least_cost.estimator import LeastCost
from glebridge.learners.linear import inputs
from glebridge.learners.linear.model import LinearModel
from glebridge.learners.members import estimators, svm
from glebridge.learners.members.ridge import RidgeMembers
from glebridge.learners.rakel import RAkEL
from glebridge.learners.rivals import links
from glebridge.learners.text import Vocabulary
from glebridge.learners.wild import Caps

CLASSES: dict[str, type] = {
    "gle": GLE,
    "cost_sensitive_gle": CostSensitiveGLE,
    "rakel": RAkEL,
    "clems": CLEMS,
    "least_cost": LeastCost,
    "binary_relevance": rivals.BinaryRelevance,
    "kernel_binary_relevance": rivals.KernelBinaryRelevance,
    "cost_sensitive_binary_relevance": rivals.CostSensitiveBinaryRelevance,
    "linear_svm": rivals.LinearSVM,
    "classifier_chain": rivals.ClassifierChain,
    "probabilistic_classifier_chain": rivals.ProbabilisticClassifierChain,
    "condensed_filter_tree": rivals.CondensedFilterTree,
    "label_powerset": rivals.LabelPowerset,
    "plst": rivals.PLST,
    "faie": rivals.FaIE,
    "ensemble_of_chains": rivals.EnsembleOfChains,
    "mlknn": rivals.MLkNN,
    "random_forest": rivals.RandomForest,
    "boosted_trees": rivals.BoostedTrees,
    "mlp": rivals.MLP,
    "boomer": rivals.Boomer,
    "every_label": rivals.EveryLabel,
    "most_frequent_set": rivals.MostFrequentSet,
    "shared_ridge": ridge.SharedRidge,
    "shared_svm": svm.SharedSVM,
    "caps": Caps,
    "imputer": imputation.Imputer,
    "feeder": foreign.Feeder,
    "scaler": scaling.Scaler,
    "kernel": kernel.Kernel,
    "ridge_model": ridge.RidgeModel,
    "ridge_correction": correction.Correction,
    "ridge_part": correction.Part,
    "ridge_members": RidgeMembers,
    "svm_members": svm.SVMMembers,
    "pairwise_svm": svm.PairwiseSVM,
    "estimator_members": estimators.EstimatorMembers,
    "powerset_member": estimators.PowersetMember,
    "multi_label_member": estimators.MultiLabelMember,
    "embedding": embedding.Embedding,
    "forest": forest.Forest,
    "blend": regressors.Blend,
    "users_regressor": regressors.UsersRegressor,
    "linear_inputs": inputs.LinearInputs,
    "linear_model": LinearModel,
    "label_models": links.LabelModels,
    "linear_link": links.LinearLink,
    "constant_link": links.ConstantLink,
    "estimator_link": links.EstimatorLink,
    "regressor_copies": foreign.RegressorCopies,
    "vocabulary": Vocabulary,
    "kernel_source": sources.KernelSource,
    "estimator_source": sources.EstimatorSource,
    "calibration": calibration.Calibration,
    "cuts": rules.Cuts,
    "evidence": promises.Evidence,
    "held_out_rows": held_out.HeldOutRows,
}
NAMES = {cls: name for name, cls in CLASSES.items()}
