"""The learners: scikit-learn estimators that know no file and no Java."""

from glebridge.learners.clems.estimator import CLEMS
from glebridge.learners.cost_sensitive_gle import CostSensitiveGLE
from glebridge.learners.gle import GLE
from glebridge.learners.kernels.ridge import SharedRidge
from glebridge.learners.members.svm import SharedSVM
from glebridge.learners.rakel import RAkEL

__all__ = ["CLEMS", "GLE", "CostSensitiveGLE", "RAkEL", "SharedRidge", "SharedSVM"]
