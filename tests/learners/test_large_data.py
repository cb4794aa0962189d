"""The ways taken for many rows, label sets, labels or columns, here with their limits lowered."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from toy_data import make_problem

from glebridge import (
    CLEMS,
    GLE,
    LeastCost,
    RAkEL,
    SharedRidge,
    evaluate,
    load_model,
    make_method,
    save_model,
)
from glebridge.errors import OptionError
from glebridge.learners import labelsets
from glebridge.learners.clems import embedding, forest
from glebridge.learners.kernels import low_rank
from glebridge.learners.kernels.kernel import Kernel
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.labelsets import distinct_rows, with_fewer_sets
from glebridge.learners.least_cost import sources
from glebridge.metrics import COSTS, cost_matrix

X, Y = make_problem(400, n_labels=10)
TRAIN, NEW = (X[:300], Y[:300]), X[300:]
FIXED = {"kernel": "cauchy", "scaling": "none", "width": 1, "alpha": 0.3}


def ridge_of(model):
    return model.source_.ridge if isinstance(model, LeastCost) else model.members_.model


@settings(max_examples=40)
@given(arrays(bool, (25, 6), fill=st.nothing()), st.integers(1, 25))
def test_a_rare_set_gives_way_to_the_nearest_frequent_one(labels, most):
    weights = np.arange(1.0, 26)
    fewer, (sets, index) = with_fewer_sets(labels, weights, most), distinct_rows(labels)
    kept = distinct_rows(fewer)[0]
    assert len(kept) == min(most, len(sets))
    assert (fewer is labels) == (len(sets) <= most)
    totals, is_kept = np.bincount(index, weights), (sets[:, None] == kept).all(axis=2).any(axis=1)
    assert totals[is_kept].min() >= totals[~is_kept].max(initial=0)
    assert ((fewer != labels).sum(1) == (labels[:, None] != kept).sum(2).min(1)).all()


@pytest.mark.parametrize("unknown", [0, 0.1])
@pytest.mark.parametrize("learner", [GLE, RAkEL, LeastCost])
def test_beyond_the_bound_it_loses_little(learner, unknown, tmp_path):
    labels = np.where(np.random.default_rng(0).random((300, 10)) < unknown, np.nan, TRAIN[1])
    few = {"n_trees": 2} if learner is LeastCost else {"n_labelsets": 20}

    def fitted(most, form=np.array):
        ridge = SharedRidge(**FIXED, max_label_sets=most)
        model = learner(ridge, unknown_labels="skip", random_state=0, **few)
        return model.fit(form(TRAIN[0]), labels)

    bounded, from_sparse = fitted(15), fitted(15, sparse.csr_matrix)
    assert ridge_of(bounded).coefficients.shape[0] == 15 + 10
    scores = bounded.decision_function(NEW)
    assert np.array_equal(scores, from_sparse.decision_function(NEW))
    with_bound, without = (
        evaluate(Y[300:], Y[300:], each, metrics=["average_precision"])["average_precision"]
        for each in (scores, fitted(300).decision_function(NEW))
    )
    assert with_bound > without - 0.02
    save_model(tmp_path / "model", bounded, small=True)
    assert load_model(tmp_path / "model").decision_function(NEW) == pytest.approx(scores, abs=1e-6)


def test_the_bound_leaves_each_labels_own_estimate_as_it_was():
    model = LeastCost(SharedRidge(**FIXED, max_label_sets=5), n_trees=0).fit(*TRAIN)
    plain = SharedRidge(**FIXED).fit(*TRAIN).predict(NEW)
    assert model.source_(NEW).tables[0] == pytest.approx(plain, abs=1e-9)
    assert len(model.label_sets_) == 5
    assert len(model.explain(NEW).training_rows)


def test_at_the_bound_nothing_changes():
    ridges = (
        SharedRidge(**FIXED, max_label_sets=len(distinct_rows(TRAIN[1])[0])),
        SharedRidge(**FIXED),
    )
    at, default = (GLE(each, n_labelsets=9, random_state=0).fit(*TRAIN) for each in ridges)
    assert np.array_equal(at.decision_function(NEW), default.decision_function(NEW))
    with pytest.raises(OptionError, match="max_label_sets"):
        GLE(SharedRidge(max_label_sets=0)).fit(*TRAIN)


def test_another_estimators_chances_are_joined_over_a_bounded_number_of_sets(monkeypatch):
    model = LeastCost(RAkEL(SharedRidge(**FIXED), n_labelsets=5), inner_folds=2, random_state=0)
    expected = model.fit(*TRAIN).predict_proba(NEW)
    monkeypatch.setattr(sources, "MAX_LABEL_SETS", 7)
    assert len(model.fit(*TRAIN).label_sets_) == 7
    assert np.array_equal(model.predict_proba(NEW), expected)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("n_features", "scale", "alpha", "least", "most"),
    [(60, 120, 0.3, 1e-9, 1e-4), (60, 5000, 1e-3, 0, 2e-5), (2, 50, 1e-9, None, None)],
    ids=["single", "double", "neither"],
)
def test_the_quick_low_rank_solution_is_close_or_not_given(
    n_features, scale, alpha, least, most, form, monkeypatch
):
    monkeypatch.setattr(low_rank, "_BLOCK", 40)
    monkeypatch.setattr(low_rank, "_MANY_PRODUCTS", 0)
    # Only the estimate of the error is left to turn a precision down.
    monkeypatch.setattr(low_rank, "_LEAST_PIVOTS", dict.fromkeys(low_rank._LEAST_PIVOTS, 0))
    monkeypatch.setattr(low_rank, "_ERROR", 1e-4)
    rng = np.random.default_rng(0)
    rows, kernel = rng.normal(size=(400, n_features)), Kernel("rbf", scale)
    space = low_rank.LowRank(kernel, rows[:50])
    problem = rows, form(1.0 * Y), rng.uniform(0.2, 2, 400), alpha, np.arange(0, 400, 3)
    quick, careful = space.solve_quickly(*problem), space.solve(*problem)
    assert (quick is None) == (most is None)
    if quick is not None:
        assert least <= np.abs((quick[0] - careful[0]) @ kernel(rows[:50], rows)).max() < most
        assert quick[1] == pytest.approx(careful[1], abs=1e-4)


def tall_problem(kind, n_rows=8000):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n_rows, 2 if kind == "few features" else 20))
    if kind == "few features":
        rows = np.tanh(rows)
    elif kind == "outliers":
        rows[:3] += 50 * np.eye(3, 20)
    elif kind == "clusters":
        rows = 3 * rows[rng.integers(n_rows // 10, size=n_rows)] + 0.01 * rows
    labels = np.sin(rows[:, :2] @ rng.normal(size=(2, 6))) + 0.3 * rng.normal(size=(n_rows, 6)) > 0
    scale = {"few features": 20, "clusters": 3}.get(kind, 10)
    return rows, labels, Kernel("cauchy", scale), rng.uniform(0.2, 1.8, n_rows)


@pytest.mark.parametrize("kind", ["plain", "few features", "outliers", "clusters"])
def test_a_system_from_a_sample_errs_less_than_the_rows_own_noise_or_is_not_used(kind, monkeypatch):
    monkeypatch.setattr(low_rank, "_MANY_PRODUCTS", 0)
    monkeypatch.setattr(low_rank, "_FREQUENT_SETS", 4)
    rows, labels, kernel, weights = tall_problem(kind)
    (sets, index), rank, alpha = distinct_rows(labels), 80, 0.01
    targets, to_labels = labelsets.indicator(index, len(sets)), sparse.csr_matrix(1.0 * sets)
    space = low_rank.LowRank(kernel, rows[:rank], is_rough=True, to_labels=to_labels)
    found = space.solve_quickly(rows, targets, weights, alpha, np.arange(0))[0]

    cross = kernel(rows, rows[:rank])
    penalty = np.linalg.cholesky(alpha * (cross[:rank] + 1e-8 * np.eye(rank))).T
    roots = np.sqrt(weights)[:, None]
    sides = np.r_[roots * cross, penalty], np.r_[roots * labels, np.zeros((rank, 6))]
    exact = cross @ np.linalg.lstsq(*sides, rcond=None)[0]
    errors = (cross @ found.T @ sets - exact) ** 2
    assert errors.mean() < ((exact - labels) ** 2).mean() * rank / len(rows) / 2
    assert errors[:3].max() < 0.05
    assert (errors.mean() < 1e-8) == (kind == "clusters")


@pytest.mark.parametrize("method", ["gle", "least-cost", "clems", "br-kernel"])
def test_a_small_file_of_very_many_rows_predicts_as_the_model_did(method, monkeypatch, tmp_path):
    monkeypatch.setattr(low_rank, "_MANY_PRODUCTS", 0)
    monkeypatch.setattr(labelsets, "_RAREST", 1000)
    monkeypatch.setattr("glebridge.learners.kernels.ridge._AUTO_RANK", 120)
    rows, labels = tall_problem("plain", 8300)[:2]
    ridge = {
        "regressor" if method in ("clems", "br-kernel") else "estimator": SharedRidge(
            **FIXED, memory_gib=2e-4
        )
    }
    few = {"n_trees": 0} if method in ("clems", "least-cost") else {}

    def fitted():
        return make_method(method, random_state=0, **ridge, **few).fit(rows[300:], labels[300:])

    scores = (model := fitted()).decision_function(rows[:300])
    save_model(tmp_path / "model", model, small=True)
    assert load_model(tmp_path / "model").decision_function(rows[:300]) == pytest.approx(scores)
    monkeypatch.setattr(low_rank, "_ROWS_TO_ESTIMATE", 10**9)
    assert 1e-5 < np.abs(fitted().decision_function(rows[:300]) - scores).mean() < 0.05


def test_filling_in_unknown_labels_keeps_the_known_ones_of_rare_sets(monkeypatch):
    monkeypatch.setattr(labelsets, "_RAREST", 100)
    rows = np.random.default_rng(0).normal(size=(300, 3))
    labels = 1.0 * np.c_[rows[:, 1] > 0, np.arange(300) < 2]
    rows[:2, 0], labels[-1, 0] = 4, np.nan
    model = make_method("forest", max_features=1.0, random_state=0).fit(rows, labels)
    assert model.predict(rows[:2])[:, 1].all()


def test_the_first_rows_may_have_next_to_no_weight(monkeypatch):
    monkeypatch.setattr(low_rank, "_MANY_PRODUCTS", 0)
    rows = np.random.default_rng(0).normal(size=(15_000, 20))
    ridge = SharedRidge(kernel="cauchy", scaling="none", width=1, alpha=0.3, memory_gib=1e-4)
    model = make_method("br-kernel", regressor=ridge, random_state=0)
    model.fit(rows, rows[:, :3] > 0, sample_weight=0.99 ** np.arange(15_000.0)[::-1])
    assert (model.predict(rows) == (rows[:, :3] > 0)).mean() > 0.75


def test_sets_too_rare_to_learn_give_way_only_while_few_rows_have_them(monkeypatch):
    monkeypatch.setattr(labelsets, "_RAREST", 100)
    for n_single, n_kept in (10, 1), (20, 1), (50, 31):
        labels = np.r_[np.eye(n_single), np.zeros((1000 - n_single, n_single))] > 0
        assert len(distinct_rows(with_fewer_sets(labels, np.ones(1000), 5000))[0]) == n_kept


def test_a_model_of_an_earlier_release_is_solved_as_it_was(monkeypatch):
    model = SharedRidge(**FIXED, rank=30, random_state=0).fit(*TRAIN).model_
    expected = model.predict(NEW)
    monkeypatch.setattr(low_rank, "_MANY_PRODUCTS", 0)
    for is_new in (True, False):
        model.coefficients, model.tries_single_precision = None, is_new
        assert model.predict(NEW) == pytest.approx(expected, abs=1e-3)
        assert np.array_equal(model.predict(NEW), expected) != is_new


def test_ranks_of_sparse_columns_are_those_of_dense_ones():
    rng = np.random.default_rng(0)
    table = (3 * rng.normal(size=(300, 30))).round(1) * (
        rng.random((300, 30)) < rng.random(30) ** 3
    )
    by_dense, by_sparse = (
        Scaler.fit(f(table[:200]), "rank") for f in (np.array, sparse.csr_matrix)
    )
    assert np.array_equal(by_dense.knots, by_sparse.knots)
    assert by_sparse(sparse.csr_matrix(table)).toarray() == pytest.approx(
        by_dense(table), abs=1e-14
    )


def test_trees_find_the_same_leaves_in_very_wide_rows():
    rows = sparse.random(60, 5000, 0.01, "csr", random_state=0)
    grown = CLEMS(regressor="trees", n_trees=2, embedding="spectral").fit(rows, Y[:60]).regressor_
    assert np.array_equal(grown.forest.leaves(rows), grown.forest.leaves(rows.toarray()))


@pytest.mark.parametrize("share", [0, 1])
@pytest.mark.parametrize("cost", COSTS)
def test_costs_among_sets_are_the_cost_matrix(cost, share, monkeypatch):
    monkeypatch.setattr(labelsets, "_SPARSE_SHARE", share)
    sets, rows = Y[:30].astype(np.int8), np.array([3, 0, 17])
    assert np.array_equal(
        embedding.costs_among(cost, sets)(rows), cost_matrix(cost, sets[rows], sets)
    )


def test_all_axes_of_many_label_sets_give_the_costs_back(monkeypatch):
    monkeypatch.setattr(embedding, "_FULL_SVD", 0)
    sets = distinct_rows(Y[:60] == 1)[0]
    costs, weights = cost_matrix("f1", sets, sets), np.full(len(sets), 1 / len(sets))
    found = embedding.spectral(costs.__getitem__, weights, len(sets), 99, np.random.default_rng(0))
    assert found.stress(costs.__getitem__, weights) < 1e-7


def test_the_sketched_axes_of_many_targets_hold_their_variance(monkeypatch):
    targets = np.random.default_rng(0).normal(size=(200, 90)) * 0.9 ** np.arange(90)
    exact = forest._principal_axes(targets)
    monkeypatch.setattr(forest, "_EXACT_AXES", 0)
    assert forest._principal_axes(targets).var() == pytest.approx(exact.var(), rel=1e-3)
