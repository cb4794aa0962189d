"""ML-kNN, the ensemble of chains and the general-purpose rivals, against other implementations."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from toy_data import make_problem

from glebridge import make_method
from glebridge.errors import OptionError
from glebridge.learners.rivals import general
from glebridge.learners.rivals.neighbours import neighbour_counts

X, Y = make_problem(60, n_labels=3)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([np.array, sparse.csr_matrix]))
def test_mlknn_is_the_papers_algorithm_with_ties_to_the_earlier_row(seed, k, form):
    rng = np.random.default_rng(seed)
    grid, labels = rng.integers(0, 4, (20, 3)), rng.integers(0, 2, (15, 2))
    grid[:2] = [[0], [3]]

    def count(row, j):
        others = sorted(set(range(15)) - {row}, key=lambda i: (sum((grid[i] - grid[row]) ** 2), i))
        return labels[others[:k], j].sum()

    def joint(row, j, value):
        like = [count(i, j) for i in range(15) if labels[i, j] == value]
        return (0.5 + len(like)) * (0.5 + like.count(count(row, j))) / (0.5 * (k + 1) + len(like))

    expected = [[1 / (1 + joint(i, j, 0) / joint(i, j, 1)) for j in (0, 1)] for i in range(15, 20)]
    features = grid * [1, 1e-3, 7] + [1e9, 0, -5]
    model = make_method("mlknn", n_neighbors=k, smoothing=0.5).fit(form(features[:15]), labels)
    assert model.predict_proba(form(features[15:])) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(("n_values", "group_size"), [(2, 1), (6, 1), (6, 30), (1000, 4)])
def test_many_rows_of_few_features_have_the_same_neighbours(n_values, group_size, form):
    rng = np.random.default_rng(n_values)
    grid, labels = rng.integers(0, n_values, (900, 3)), rng.random((900, 8)) < 0.5
    grid, groups = grid[np.lexsort(grid.T)], np.arange(900) // group_size
    distances = ((grid[:, None] - grid) ** 2).sum(axis=2)
    rows = form(grid / 7)
    for found, apart in [
        (neighbour_counts(rows, labels, 4, rows), distances),
        (
            neighbour_counts(rows, labels, 4, groups=groups),
            np.where(groups[:, None] == groups, np.inf, distances),
        ),
    ]:
        assert np.array_equal(found, labels[apart.argsort(kind="stable")[:, :4]].sum(axis=1))


def test_ecc_is_the_mean_of_scikit_learns_chains():
    model = make_method("ecc", estimator=LogisticRegression(), n_chains=4, row_share=1)
    orders = [chain.order for chain in model.set_params(random_state=0).fit(X, Y).chains_]
    chains = [ClassifierChain(LogisticRegression(), order=list(order)) for order in orders]
    expected = np.mean([chain.fit(X, Y).predict_proba(X) for chain in chains], axis=0)
    assert len(set(map(tuple, orders))) > 1
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-6)
    assert np.array_equal(model.predict(X), expected > 0.5)


def test_the_forest_and_the_network_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(general, "_seed", lambda rng: 5)
    tree = RandomForestRegressor(1, max_features="sqrt", min_samples_leaf=4, random_state=5)
    forest = make_method("forest", n_estimators=2, min_samples_leaf=4).fit(X, Y)
    assert forest.predict_proba(-X) == pytest.approx(tree.fit(X, Y).predict(-X), abs=2e-6)
    network = MLPClassifier([5, 4], max_iter=9, random_state=5)
    with pytest.warns(UserWarning, match="Maximum iterations"):
        expected = network.fit(scale(X), Y).predict_proba(scale(X))
    ours = make_method("mlp", hidden_layer_sizes=[5, 4], max_iter=9).fit(X, Y)
    assert ours.predict_proba(X) == pytest.approx(expected, abs=1e-6)


def test_ctrl_c_leaves_no_half_trained_network(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make_method("mlp").fit(X, Y)


@pytest.mark.parametrize("features", [X, 1.0 * (np.linspace(-1, 3, 6) < X)], ids=["real", "0/1"])
def test_leaving_out_rare_columns_and_empty_bins_changes_no_boosted_tree(features):
    options = {"max_iter": 5, "min_samples_leaf": 6}
    each = [HistGradientBoostingClassifier(**options).fit(features, y) for y in Y.T]
    expected = np.column_stack([model.predict_proba(features)[:, 1] for model in each])
    found = make_method("boosted", **options).fit(features, Y).predict_proba(features)
    assert found == pytest.approx(expected, abs=1e-6)


def test_constant_columns_do_not_end_boomers_rules_early(boomer):
    padded = np.c_[X, np.ones((len(X), 500))]
    model = make_method("boomer", max_rules=20, random_state=0)
    expected = model.fit(X, Y).predict_proba(X)
    assert model.fit(padded, Y).predict_proba(padded) == pytest.approx(expected)


def test_boomer_is_its_package_or_says_how_to_get_that(boomer, monkeypatch):
    from mlrl.boosting import BoomerClassifier

    monkeypatch.setattr(general, "_seed", lambda rng: 5)
    expected = BoomerClassifier(max_rules=20, random_state=5).fit(X, Y).predict_proba(X)
    found = make_method("boomer", max_rules=20).fit(X, Y).predict_proba(X)
    assert found == pytest.approx(expected, abs=1e-6)
    monkeypatch.setitem(sys.modules, "mlrl.boosting", None)
    with pytest.raises(OptionError, match=r"glebridge\[boomer\]"):
        make_method("boomer").fit(X, Y)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("ecc", "row_share", 67),
        ("mlknn", "n_neighbors", 0),
        ("forest", "max_features", "all"),
        ("boosted", "learning_rate", 0),
        ("mlp", "hidden_layer_sizes", [4, 0]),
        ("boomer", "shrinkage", 2),
    ],
)
def test_a_bad_option_is_named(name, option, value):
    with pytest.raises(OptionError, match=option):
        make_method(name, **{option: value}).fit(X, Y)


def test_boomers_chances_are_graded_and_follow_the_weights(boomer):
    model = make_method("boomer", max_rules=20, random_state=0)
    plain = model.fit(X, Y).predict_proba(X)
    assert len(np.unique(plain)) > 20
    assert model.fit(X, Y, 1 + 5 * Y[:, 0]).predict_proba(X)[:, 0].mean() > plain[:, 0].mean() + 0.1
