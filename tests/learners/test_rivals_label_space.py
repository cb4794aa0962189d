"""PLST and FaIE against their definitions in plain linear algebra."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVR

from glebridge.errors import OptionError
from glebridge.learners.rivals import PLST, FaIE, KernelBinaryRelevance

RNG = np.random.default_rng(0)
ALL_X = RNG.normal(size=(90, 5)) + 1
ALL_Y = ((ALL_X - 1) @ RNG.normal(size=(5, 6)) + RNG.normal(size=(90, 6)) > 0.5).astype(int)
X, Y, NEW_X = ALL_X[:60], ALL_Y[:60], ALL_X[60:]
SIGNS = 2.0 * Y - 1


@pytest.mark.parametrize("dimension", [1, 3])
def test_plst_regresses_on_the_principal_components(dimension):
    mean = SIGNS.mean(axis=0)
    directions = np.linalg.svd(SIGNS - mean)[2][:dimension]
    expected = Ridge().fit(X, (SIGNS - mean) @ directions.T).predict(NEW_X)
    expected = expected.reshape(-1, dimension) @ directions + mean
    model = PLST(Ridge(), dimension=dimension).fit(X, Y)
    np.testing.assert_allclose(model.decision_function(NEW_X), expected, atol=1e-9)
    np.testing.assert_array_equal(model.predict(NEW_X), expected > 0)


@pytest.mark.parametrize("alpha", [0, 1, 300])
@pytest.mark.parametrize("n_noise", [0, 52, 70])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_faie_regresses_on_the_leading_eigenvectors(alpha, n_noise, form):
    noise = np.random.default_rng(1).normal(size=(90, n_noise))
    train, new = np.vsplit(np.c_[ALL_X, 2 * ALL_X[:, 0], noise], [60])
    columns = np.c_[train, np.ones(60)]
    omega = SIGNS @ SIGNS.T + alpha * columns @ np.linalg.pinv(columns, rcond=1e-10)
    codes = np.linalg.eigh(omega)[1][:, -3:]
    ridge = Ridge(tol=1e-12, max_iter=5000)
    expected = ridge.fit(train, codes).predict(new) @ codes.T @ SIGNS
    model = FaIE(ridge, dimension=3, alpha=alpha).fit(form(train), Y)
    np.testing.assert_allclose(model.decision_function(form(new)), expected, atol=1e-6)


def test_plst_without_reduction_is_one_ridge_for_each_label():
    whole = PLST(dimension=99, random_state=0).fit(X, Y).decision_function(NEW_X)
    each = KernelBinaryRelevance(random_state=0).fit(X, Y).decision_function(NEW_X)
    # The intercept is penalised towards the mean in one, and towards "absent" in the other.
    np.testing.assert_allclose(whole, each, atol=0.15)


def test_the_default_dimension_keeps_most_of_the_variance():
    repeated = Y[:, [0, 1, 0, 1, 0, 1]]
    assert len(PLST(Ridge()).fit(X, repeated).decoder_) == 2
    variances = np.linalg.svd(SIGNS - SIGNS.mean(axis=0))[1] ** 2
    kept = len(PLST(Ridge()).fit(X, Y).decoder_)
    assert variances[: kept - 1].sum() < 0.95 * variances.sum() <= variances[:kept].sum()


def test_a_weight_counts_as_that_many_rows():
    weights = np.random.default_rng(2).integers(1, 4, len(Y))
    rows = np.repeat(np.arange(len(Y)), weights)
    for weighted, repeated in [
        (PLST(Ridge(), dimension=2), PLST(Ridge(), dimension=2)),
        # Y Yᵀ grows with the number of rows, and Δ does not.
        (
            FaIE(Ridge(), dimension=2, alpha=99),
            FaIE(Ridge(), dimension=2, alpha=99 * weights.mean()),
        ),
    ]:
        np.testing.assert_allclose(
            weighted.fit(X, Y, weights).decision_function(NEW_X),
            repeated.fit(X[rows], Y[rows]).decision_function(NEW_X),
            atol=1e-9,
        )


@pytest.mark.parametrize("learner", [PLST, FaIE])
def test_a_single_output_regressor_is_copied_and_constant_labels_stay(learner):
    model = learner(SVR(), dimension=3).fit(X, np.c_[Y, np.zeros(60), np.ones(60)])
    assert len(model.regressor_.regressors) == 3
    assert (model.decision_function(NEW_X)[:, -2:] == [-1, 1]).all()
    assert (model.predict(X)[:, :-2] == Y).mean() > 0.75


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (PLST(LogisticRegression()), "regressor"),
        (PLST(dimension=0.5), "dimension"),
        (FaIE(alpha=-1), "alpha"),
    ],
)
def test_bad_options_are_named(model, name):
    with pytest.raises(OptionError, match=f"{name} must be"):
        model.fit(X, Y)
