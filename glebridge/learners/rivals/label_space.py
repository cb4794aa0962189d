"""Regression to a few linear codes of the labels: PLST and FaIE.

FaIE's `alpha` must be of the order of the number of rows to matter, and has no effect once the
features span all rows. Its codes are scaled by the roots of their eigenvalues, which decoding
undoes.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, is_regressor

from glebridge._arrays import Floats, Matrix
from glebridge._checks import is_auto, number, whole
from glebridge.errors import OptionError
from glebridge.learners.arguments import Seed
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.calibration import Calibration, chances_from
from glebridge.learners.cleaning import OwnPart
from glebridge.learners.docs import learner_docs
from glebridge.learners.ensemble import TUNING_ROWS
from glebridge.learners.foreign import RegressorCopies
from glebridge.learners.kernels.kernel import inner_products
from glebridge.learners.kernels.ridge import RidgeModel, SharedRidge, named_ridge
from glebridge.learners.linear.inputs import LinearInputs, with_labels
from glebridge.learners.members import own_part
from glebridge.learners.training import TrainingSet, sample_rows
from glebridge.learners.unknown import completed

_KEPT_VARIANCE = 0.95
_NOISE = 1e-10  # an eigenvalue this far below the largest is 0 but for rounding


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues above 0, largest first, and their vectors; always at least one."""
    values, vectors = eigh(gram, driver="evd")
    rank = max(1, int((values > _NOISE * values[-1]).sum()))
    return values[::-1][:rank], vectors[:, ::-1][:, :rank]


def _left_factor(matrix: Matrix) -> tuple[Floats, Floats]:
    """The squared singular values and the left singular vectors, by the smaller Gram matrix."""
    if matrix.shape[0] <= matrix.shape[1]:
        return _spectrum(inner_products(matrix, matrix))
    values, vectors = _spectrum(inner_products(matrix.T, matrix.T))
    return values, matrix @ (vectors / np.sqrt(values))


def principal_directions(signs: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The labels' weighted mean, and the variances along, and directions of, their main axes."""
    mean = np.average(signs, axis=0, weights=weights)
    centred = signs - mean
    return mean, *_spectrum(centred.T @ (weights[:, None] * centred))


def _enough_directions(variances: Floats) -> int:
    return int((variances.cumsum() < _KEPT_VARIANCE * variances.sum()).sum()) + 1


def faie_codes(
    X: Matrix, signs: Floats, weights: Floats, alpha: float, dimension: int
) -> tuple[Floats, Floats]:
    """The codes (N, d) and their decoder (d, K).

    The codes span the leading eigenvectors of Y Yᵀ + αΔ, where Δ projects on the columns of X and
    a constant. With U a basis of those, that matrix is B Bᵀ for B = [Y, √α U], and is not built.
    """
    root = np.sqrt(weights)[:, None]
    columns = root * signs
    if alpha:
        _, basis = _left_factor(sparse.diags(root[:, 0]) @ with_labels(X, np.ones_like(root)))
        columns = np.hstack([columns, np.sqrt(alpha) * basis])
    values, vectors = _left_factor(columns)
    # Decoding undoes the lengths. They tell a multi-output regressor which codes matter most.
    lengths, vectors = np.sqrt(values[:dimension]), vectors[:, :dimension]
    return vectors * lengths / root, (vectors / lengths).T @ (root * signs)


class _LabelSpace(MultiLabelLearner):
    _skips_unknown_labels = True
    regressor: Any
    dimension: int | str
    n_jobs: int | None
    regressor_: RidgeModel | RegressorCopies
    calibration_: Calibration | None

    @abstractmethod
    def _encode(self, data: TrainingSet, signs: Floats) -> tuple[Floats, Floats, Floats]:
        """The codes, the decoder and the offset."""

    def _dimension(self, auto: int, n_labels: int) -> int:
        asked = auto if is_auto(self.dimension) else whole("dimension", self.dimension)
        return min(asked, n_labels)

    def _own_part(self) -> OwnPart | None:
        return own_part(self.regressor, OwnPart.KERNEL)

    def _fit(self, data: TrainingSet, rng: np.random.Generator) -> None:
        regressor = named_ridge(self.regressor)
        if not (isinstance(regressor, BaseEstimator) and is_regressor(regressor)):
            raise OptionError(
                f"regressor must be 'auto' or a scikit-learn regressor; got {regressor!r}"
            )
        data, chances = completed(data, rng)
        signs = 2.0 * chances - 1
        codes, decoder, offset = self._encode(data, signs)
        constant = (signs == signs[0]).all(axis=0)
        self.decoder_ = np.where(constant, 0, decoder)
        self.offset_ = np.where(constant, signs[0], offset)
        self.calibration_ = None
        if not isinstance(regressor, SharedRidge):
            self.regressor_ = RegressorCopies.fit(regressor, data, codes, self.n_jobs, rng)
            return
        self.regressor_ = regressor.unsolved_model(
            data.X, codes, data.weights, rng, tuned_for=data.Y, groups=data.given_groups
        )
        rows = sample_rows(len(data), TUNING_ROWS, rng)
        held_out = self.regressor_.fit(rows, rng, groups=data.given_groups).T
        scores = held_out @ self.decoder_ + self.offset_
        self.calibration_ = Calibration.fit([(scores + 1) / 2], rows, data, rng)

    def _scores(self, X: Matrix) -> Floats:
        return np.asarray(self.regressor_.predict(X) @ self.decoder_ + self.offset_)

    def _probabilities(self, scores: Floats, X: Matrix) -> Floats:
        return chances_from((scores + 1) / 2, self.calibration_)


@learner_docs
class PLST(_LabelSpace):
    """Principal label space transformation.

    A regressor learns the leading principal components of the ±1 labels. The scores are its
    output mapped back to the labels, and a label is predicted when its score is above 0.

    Parameters
    ----------
    $regressor
    dimension : "auto" or int, default="auto"
        d, the most codes. "auto" is as many as keep 95% of the labels' variance.
    $unknown_labels $n_jobs $random_state

    Attributes
    ----------
    decoder_, offset_ : (d, K) and (K,)
        The scores are `codes @ decoder_ + offset_`.

    References
    ----------
    F. Tai and H.-T. Lin (2012). Multilabel classification with principal label space
    transformation. Neural Computation 24(9).
    """

    def __init__(
        self,
        regressor: Any = "auto",
        *,
        dimension: int | str = "auto",
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.regressor = regressor
        self.dimension = dimension
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _encode(self, data: TrainingSet, signs: Floats) -> tuple[Floats, Floats, Floats]:
        mean, variances, directions = principal_directions(signs, data.weights)
        kept = directions[:, : self._dimension(_enough_directions(variances), len(mean))]
        return (signs - mean) @ kept, kept.T, mean


@learner_docs
class FaIE(_LabelSpace):
    """Feature-aware implicit label space encoding.

    A regressor learns the orthogonal codes C that maximise tr(Cᵀ(Y Yᵀ + αΔ)C), where Y is ±1 and Δ
    projects on the features. The scores are its output times CᵀY, and a label is predicted when
    its score is above 0. It has the attributes of `PLST`.

    Parameters
    ----------
    $regressor
    dimension : "auto" or int, default="auto"
        The most codes. "auto" is one more than for `PLST`, since the labels' mean takes a code.
    alpha : float, default=1.0
        How much it counts that the codes can be predicted, against that they recover the labels.
    $unknown_labels $n_jobs $random_state

    References
    ----------
    Z. Lin, G. Ding, M. Hu and J. Wang (2014). Multi-label classification via feature-aware
    implicit label space encoding. ICML.
    """

    def __init__(
        self,
        regressor: Any = "auto",
        *,
        dimension: int | str = "auto",
        alpha: float = 1.0,
        unknown_labels: str = "skip",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.regressor = regressor
        self.dimension = dimension
        self.alpha = alpha
        self.unknown_labels = unknown_labels
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _encode(self, data: TrainingSet, signs: Floats) -> tuple[Floats, Floats, Floats]:
        alpha = number("alpha", self.alpha, least=0)
        weights = data.weights / data.weights.mean()
        mean, variances, _ = principal_directions(signs, weights)
        dimension = self._dimension(_enough_directions(variances) + 1, len(mean))
        X = LinearInputs.fit(data, "standard")(data.X)
        return *faie_codes(X, signs, weights, alpha, dimension), np.zeros(len(mean))
