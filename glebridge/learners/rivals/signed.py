"""The scale that the rivals' scores share."""

from glebridge._arrays import Floats, Matrix
from glebridge.learners.base import MultiLabelLearner, squeezed


class SignedLearner(MultiLabelLearner):
    """The base of learners whose scores run from −1 for absent to +1 for present."""

    def _probabilities(self, X: Matrix) -> Floats:
        return squeezed((self._scores(X) + 1) / 2)
