"""The scale that the rivals' scores share."""

import numpy as np

from glebridge._arrays import Floats, Matrix
from glebridge.learners.base import MultiLabelLearner


class SignedLearner(MultiLabelLearner):
    """The base of learners whose scores run from −1 for absent to +1 for present."""

    def _probabilities(self, X: Matrix) -> Floats:
        return np.clip((self._scores(X) + 1) / 2, 0, 1)
