"""The method `linear`, against a general optimiser."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize
from toy_data import make_problem

from glebridge import GlebridgeWarning, load_model, make_method, save_model
from glebridge.errors import OptionError
from glebridge.learners.linear.model import fit_linear
from glebridge.learners.training import TrainingSet


def documents(n_rows, n_labels, seed, n_words=150):
    """Sparse rows of length 1, with labels that follow from them but for noise."""
    rng = np.random.default_rng(seed)
    X = normalize(rng.random((n_rows, n_words)) * (rng.random((n_rows, n_words)) < 0.06))
    X[~X.any(axis=1), 0] = 1
    scores = X @ rng.normal(size=(n_words, n_labels)) + 0.3 * rng.normal(size=(n_rows, n_labels))
    return sparse.csr_matrix(X), scores > rng.uniform(0, 1.2, n_labels)


def brute_force(X, y, costs, new):
    """The margins of the new rows at the least of the stated objective."""
    X, signs = X.toarray(), np.where(y, 1, -1)
    prior = np.average(signs, weights=costs)

    def objective(point):
        w, b = point[:-1], point[-1]
        slack = np.maximum(0, 1 - signs * (X @ w + b))
        pull = -2 * costs * slack * signs
        value = w @ w / 2 + 5 * (b - prior) ** 2 + costs @ slack**2
        return value, np.append(w + X.T @ pull, 10 * (b - prior) + pull.sum())

    start, exact = np.zeros(X.shape[1] + 1), {"ftol": 1e-14, "gtol": 1e-8}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=exact).x
    return new @ best[:-1] + best[-1]


@pytest.mark.parametrize(("n_labels", "C"), [(1, 0.05), (5, 8.0), (32, 0.5), (35, 2.0)])
def test_each_label_gets_the_optimum_of_its_known_and_weighted_rows(n_labels, C):
    X, Y = documents(120, n_labels, n_labels)
    rng = np.random.default_rng(0)
    weights, known = rng.uniform(0.2, 3, 100), rng.random((100, n_labels)) < 0.8
    model = make_method("linear", C=C, threshold=0, tol=1e-6, random_state=0)
    model.fit(X[:100], np.where(known, Y[:100], np.nan), weights)
    expected = [
        brute_force(X[:100], Y[:100, k], C * weights * known[:, k], X[100:])
        for k in range(n_labels)
    ]
    assert model.decision_function(X[100:]) == pytest.approx(np.transpose(expected), abs=0.005)
    assert np.array_equal(model.predict(X[100:]), model.decision_function(X[100:]) > 0)


@pytest.mark.parametrize("n_labels", [2, 12, 34])
def test_held_out_margins_are_those_of_a_fit_without_the_rows_group(n_labels):
    (X, Y), groups = documents(90, n_labels, 1), np.arange(90) % 3
    data = TrainingSet(X, Y, np.ones(90), groups=groups)
    _, margins = fit_linear(data, np.random.default_rng(0), C=1.0, tolerance=1e-6)
    for held in (groups == 0, groups == 1, groups == 2):
        for k in (0, n_labels - 1):
            expected = brute_force(X, Y[:, k], 1.0 * ~held, X[held])
            assert margins[held, k] == pytest.approx(expected, abs=0.005)


def test_the_default_csbr_is_this_svm_with_the_costs_as_weights():
    X, Y = documents(120, 3, 5)
    costs = np.random.default_rng(0).uniform(0, 2, (100, 3)) * np.where(Y[:100], 4, 1)
    model = make_method("csbr", random_state=0).fit(X[:100], Y[:100], costs=costs)
    scores = model.decision_function(X[100:])
    margins, X = scores / (1 - np.abs(scores)), model.model_.inputs(X)

    def distance(C):
        expected = [brute_force(X[:100], Y[:100, k], C * costs[:, k], X[100:]) for k in range(3)]
        return np.abs(margins - np.transpose(expected)).mean()

    assert min(map(distance, np.geomspace(0.01, 30, 40))) < 0.04 * margins.std()


def test_the_default_tolerance_is_near_the_optimum_and_n_jobs_changes_nothing():
    X, Y = documents(400, 70, 2)
    one, two, exact = (
        make_method("linear", C=1, random_state=0, **options).fit(X, Y).decision_function(X)
        for options in ({}, {"n_jobs": 2}, {"tol": 1e-6})
    )
    assert np.array_equal(one, two)
    assert np.abs(one - exact).mean() < 0.05 * exact.std()


@pytest.mark.parametrize("C", ["auto", 0.5])
def test_the_units_of_dense_features_change_nothing(C):
    X, Y = make_problem(200)
    moved = X * np.geomspace(1e-7, 1e7, X.shape[1]) + np.geomspace(1e-5, 1e9, X.shape[1])
    plain, other = (
        make_method("linear", C=C, random_state=0)
        .fit(each[:150], Y[:150])
        .predict_proba(each[150:])
        for each in (X, moved)
    )
    assert other == pytest.approx(plain, abs=1e-3)
    assert roc_auc_score(Y[150:], other) > 0.85


def test_tuning_follows_the_noise_and_ignores_the_unit_of_the_weights():
    rng = np.random.default_rng(0)
    common = rng.normal(size=(300, 1))
    X = 10 * common + rng.normal(size=(300, 6))
    hidden = X[:, :3] > X[:, 3:]  # in a direction of little variance, which a small C gives up
    noisy = common + 2 * rng.normal(size=(300, 3)) > 0
    fit = make_method("linear", random_state=0).fit
    assert fit(X, hidden).C_ > 10 * fit(X, noisy).C_
    plain = fit(X, noisy).predict_proba(X)
    assert fit(X, noisy, np.full(300, 1e60)).predict_proba(X) == pytest.approx(plain, abs=1e-4)


def test_the_model_file_does_not_grow_with_the_rows(tmp_path):
    X, Y = documents(3000, 4, 3)
    for n_rows in (300, 3000):
        model = make_method("linear", random_state=0).fit(X[:n_rows], Y[:n_rows])
        save_model(tmp_path / f"{n_rows}.model", model)
    assert (tmp_path / "3000.model").stat().st_size < 1.2 * (tmp_path / "300.model").stat().st_size
    assert np.array_equal(load_model(tmp_path / "3000.model").predict(X), model.predict(X))


def test_a_fit_that_does_not_converge_says_so():
    X, Y = make_problem(200)
    with pytest.warns(GlebridgeWarning, match="smaller C"):
        make_method("linear", C=1e7, threshold=0).fit(X, Y[::-1])


@pytest.mark.parametrize("options", [{"C": 0}, {"C": "large"}, {"tol": -1}, {"threshold": "low"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        make_method("linear", **options).fit(*make_problem(20))
