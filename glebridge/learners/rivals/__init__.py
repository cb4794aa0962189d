"""The methods that GLE and CLEMS are compared with."""

from glebridge.learners.rivals.chains import BinaryRelevance, ClassifierChain, EnsembleOfChains
from glebridge.learners.rivals.csbr import CostSensitiveBinaryRelevance
from glebridge.learners.rivals.filter_tree import CondensedFilterTree
from glebridge.learners.rivals.general import MLP, Boomer, BoostedTrees, RandomForest
from glebridge.learners.rivals.kernel_br import KernelBinaryRelevance
from glebridge.learners.rivals.label_space import PLST, FaIE
from glebridge.learners.rivals.linear_svm import LinearSVM
from glebridge.learners.rivals.neighbours import MLkNN
from glebridge.learners.rivals.pcc import ProbabilisticClassifierChain
from glebridge.learners.rivals.powerset import LabelPowerset
from glebridge.learners.rivals.trivial import EveryLabel, MostFrequentSet

__all__ = [
    "MLP",
    "PLST",
    "BinaryRelevance",
    "Boomer",
    "BoostedTrees",
    "ClassifierChain",
    "CondensedFilterTree",
    "CostSensitiveBinaryRelevance",
    "EnsembleOfChains",
    "EveryLabel",
    "FaIE",
    "KernelBinaryRelevance",
    "LabelPowerset",
    "LinearSVM",
    "MLkNN",
    "MostFrequentSet",
    "ProbabilisticClassifierChain",
    "RandomForest",
]
