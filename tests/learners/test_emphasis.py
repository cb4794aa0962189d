"""Scaling sparse features by what they say about the labels."""

import numpy as np
import pytest
from scipy import sparse

from glebridge import load_model, make_method, save_model
from glebridge.learners.linear.emphasis import emphasis_of
from glebridge.learners.linear.model import fit_linear
from glebridge.learners.training import TrainingSet
from glebridge.metrics import macro_auc


def test_emphasis_is_the_divergence_of_the_labels_given_the_feature():
    rng = np.random.default_rng(0)
    X, Y = rng.random((50, 30)) * (rng.random((50, 30)) < 0.1), rng.random((50, 6)) < 0.15
    weights = rng.choice([0, 0.5, 2], 50)
    found = emphasis_of(sparse.csr_matrix(X), sparse.csr_matrix(Y), weights)
    weights /= weights[weights > 0].mean()
    usual = np.average(Y, axis=0, weights=weights)
    for column, value in zip(X.T, found, strict=True):
        own = weights * (column != 0)
        given = (own @ Y + 30 * usual) / (own.sum() + 30)
        divergence = (given * np.log(given / usual) - given + usual).sum()
        assert value**2.5 == pytest.approx(divergence, abs=1e-12)


def test_held_out_margins_know_nothing_of_labels_that_are_noise(tmp_path):
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(1.0 * (rng.random((1200, 3000)) < np.r_[[0.05] * 4, [0.01] * 2996]))
    Y = np.c_[X[:, :4].toarray() > 0, rng.random((1200, 4)) < 0.1]
    model, margins = fit_linear(TrainingSet(X, Y, np.ones(1200)), rng)
    assert model.inputs.emphasis is not None
    assert macro_auc(Y[:, :4], margins[:, :4]) > 0.99
    assert macro_auc(Y[:, 4:], margins[:, 4:]) == pytest.approx(0.5, abs=0.04)
    learner = make_method("linear", random_state=0).fit(X, Y)
    save_model(tmp_path / "model", learner)
    scores = load_model(tmp_path / "model").decision_function(X)
    assert np.array_equal(scores, learner.decision_function(X))
