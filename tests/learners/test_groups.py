"""With `groups`, nothing that a learner holds out to tune itself has a relative that stays in."""

from dataclasses import replace

import numpy as np
import pytest
import sklearn
from hypothesis import given, settings, strategies as st
from sklearn.model_selection import GroupKFold, cross_validate
from toy_data import make_problem, make_visits

from glebridge import (
    GLE,
    Dataset,
    GlebridgeError,
    GlebridgeWarning,
    LeastCost,
    SharedRidge,
    evaluate,
    make_method,
)
from glebridge.learners import TrainingSet
from glebridge.learners.kernels.search import leave_one_out_error
from glebridge.learners.unknown import LabelRidge

FIXED = {"kernel": "rbf", "scaling": "none", "width": 1, "alpha": 0.3}
X, Y = make_problem(60, n_labels=4)


@pytest.mark.parametrize("rank", ["auto", 15])
def test_a_group_is_left_out_as_a_real_refit_would(rank):
    """A low-rank kernel leaves out the groups of one of three folds."""
    groups, weights = np.random.default_rng(0).integers(14, size=60), np.arange(60) % 3 + 1.0
    features = np.r_[X[:58], X[:2]]
    model = SharedRidge(**FIXED, rank=rank, random_state=0)
    ridge = model.fit(features, Y, weights, groups=groups).model_
    together = groups if rank == "auto" else np.unique(groups, return_inverse=True)[1] % 3
    for group in np.unique(together):
        own = together == group
        rest = replace(ridge, weights=np.where(own, 1e-12, ridge.weights))
        if rank != "auto":
            rest.centres = ridge.centres[~own[ridge.centres]]
        rest.solve()
        assert model.leave_one_out_[own] == pytest.approx(rest.predict(features[own]), abs=1e-5)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 30))
def test_the_searchs_error_is_that_of_real_refits(seed, n_groups):
    rng = np.random.default_rng(seed)
    groups, weights = rng.permutation(30) % n_groups, rng.uniform(0.5, 2, 30)
    gram, targets, predicted = X[:30] @ X[:30].T + 1, 1.0 * Y[:30], np.empty((30, 4))
    for group in range(n_groups):
        own, rest = groups == group, groups != group
        system = gram[rest][:, rest] + np.diag(0.3 / weights[rest])
        predicted[own] = gram[own][:, rest] @ np.linalg.solve(system, targets[rest])
    expected = np.average(((targets - predicted.clip(0, 1)) ** 2).mean(axis=1), weights=weights)
    assert leave_one_out_error(gram, targets, weights, 0.3, groups) == pytest.approx(expected)


@pytest.mark.parametrize("rank", ["auto", 25])
def test_no_label_of_a_group_leaks_through_the_filled_in_entries(rank):
    known, groups = np.random.default_rng(0).random(Y.shape) > 0.3, np.arange(60) // 4

    def held_out(labels):
        data = TrainingSet(X, labels & known, np.ones(60), known=known, groups=groups)
        ridge, data = SharedRidge(**FIXED, rank=rank), replace(data, has_given_groups=True)
        table, fitted = np.empty(Y.shape), LabelRidge(ridge, data, np.random.default_rng(0))
        for places, _, found in fitted.solve(lambda filled: filled.chances, np.arange(60)):
            table[places] = found.T
        return table

    before, after = held_out(Y == 1), held_out((Y == 1) ^ (groups == 0)[:, None])
    assert after[:4] == pytest.approx(before[:4], abs=1e-9)
    assert np.abs(after - before).max() > 0.05


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[
            (name, {})
            for name in ("least-cost", "gle", "rakel", "clems", "br-kernel", "lp", "plst")
        ],
        ("least-cost", {"estimator": GLE(), "inner_folds": 2}),
        ("gle", {"estimator": SharedRidge(feature_weights=True)}),
    ],
)
def test_groups_keep_a_learner_from_trusting_itself(name, options):
    (features, labels, patients), (new, truth, _) = make_visits(100, 0), make_visits(300, 1)

    def log_loss(groups):
        model = make_method(name, random_state=0, **options).fit(features, labels, groups=groups)
        return evaluate(truth, probabilities=model.predict_proba(new), metrics="log_loss")[
            "log_loss"
        ]

    assert log_loss(patients) < 0.62 < 0.7 < log_loss(None)


def test_groups_may_be_a_column_which_is_then_no_feature():
    features, labels, patients = make_visits(15, 0)
    data = Dataset.from_arrays(np.c_[features, patients], labels)
    by_name = GLE(random_state=0).fit(data, groups="x12")
    by_value = GLE(random_state=0).fit(features, labels, groups=[f"{n:02}" for n in patients])
    assert np.array_equal(by_name.predict_proba(data), by_value.predict_proba(features))


def test_equal_rows_of_different_groups_are_merged_only_if_the_groups_are():
    rows, groups = np.r_[:60, :5, :3], np.r_[:60, :5, 60:63]
    model = LeastCost(n_trees=0).fit(X[rows], Y[rows], groups=groups)
    assert model.training_positions_.tolist() == [*range(60)]
    with GLE()._fitting(X[rows], Y[rows], None, groups=groups) as (data, _):
        assert data.positions.tolist() == [*range(60), 65, 66, 67]


@pytest.mark.parametrize(
    ("groups", "fact"), [([1, 2], "60 rows"), ("patient", "Dataset"), ([None, *range(59)], "row 1")]
)
def test_unusable_groups_are_refused(groups, fact):
    with pytest.raises(GlebridgeError, match=fact):
        GLE().fit(X, Y, groups=groups)


def test_one_group_cannot_be_held_out():
    with pytest.warns(GlebridgeWarning, match="one group"):
        model = GLE(random_state=0).fit(X, Y, groups=np.zeros(60))
    assert np.array_equal(model.predict(X), GLE(random_state=0).fit(X, Y).predict(X))


def test_scikit_learns_routing_brings_the_groups():
    features, labels, patients = make_visits(20, 0)
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            GLE(random_state=0),
            features,
            labels,
            cv=GroupKFold(2),
            params={"groups": patients},
            return_estimator=True,
            return_indices=True,
        )
    rows = found["indices"]["train"][0]
    expected = GLE(random_state=0).fit(features[rows], labels[rows], groups=patients[rows])
    assert np.array_equal(
        found["estimator"][0].predict_proba(features), expected.predict_proba(features)
    )
