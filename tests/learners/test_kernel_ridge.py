from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from toy_data import make_problem

from glebridge import SharedRidge
from glebridge.learners.imputation import Imputer
from glebridge.learners.kernels import low_rank, search, solvers
from glebridge.learners.kernels.kernel import squared_distances
from glebridge.learners.kernels.scaling import SCALINGS, Scaler
from glebridge.learners.kernels.search import ALPHAS, leave_one_out_error

X, Y = make_problem(40)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, 40)


@pytest.mark.parametrize(
    ("kernel", "shape"), [("rbf", lambda d: np.exp(-d)), ("cauchy", lambda d: 1 / (1 + d))]
)
def test_it_equals_scikit_learns_kernel_ridge(kernel, shape):
    model = SharedRidge(kernel=kernel, scaling="none", width=2, alpha=0.3).fit(X, Y, WEIGHTS)
    scale = 2 * np.median(pdist(X, "sqeuclidean"))
    new = X[:9] + 0.3
    gram, cross = (1 + shape(cdist(rows, X, "sqeuclidean") / scale) for rows in (X, new))
    plain = KernelRidge(alpha=0.3, kernel="precomputed").fit(gram, Y, WEIGHTS / WEIGHTS.mean())
    assert model.predict(new) == pytest.approx(plain.predict(cross))


def test_leave_one_out_equals_real_refits():
    model = SharedRidge(scaling="none").fit(X, Y, WEIGHTS)
    gram, weights = model.model_.kernel(X, X), model.model_.weights
    refits = []
    for row in range(len(X)):
        rest = np.arange(len(X)) != row
        plain = KernelRidge(alpha=model.model_.alpha, kernel="precomputed")
        plain.fit(gram[rest][:, rest], Y[rest], weights[rest])
        refits.append(plain.predict(gram[[row]][:, rest])[0])
    assert model.leave_one_out_ == pytest.approx(np.array(refits))
    error = np.average(((np.clip(refits, 0, 1) - Y) ** 2).mean(axis=1), weights=weights)
    assert leave_one_out_error(gram, 1.0 * Y, weights, model.model_.alpha) == pytest.approx(error)


def test_many_outputs_are_solved_as_few_are(monkeypatch):
    monkeypatch.setattr(solvers, "_TILE", 7)
    ridge = SharedRidge(kernel="rbf", scaling="none", width=1, alpha=0.1)
    few, many = (clone(ridge).fit(X, np.tile(Y, n), WEIGHTS) for n in (1, 9))
    assert many.leave_one_out_[:, :5] == pytest.approx(few.leave_one_out_)
    assert many.predict(X + 1)[:, :5] == pytest.approx(few.predict(X + 1))


@pytest.mark.parametrize("copies", [1, 9])
@pytest.mark.parametrize("block", [1, 7, 39])
def test_sparse_rows_are_solved_in_blocks_as_dense_ones_are_whole(block, copies, monkeypatch):
    monkeypatch.setattr(solvers, "_JOB_ROWS", block)
    monkeypatch.setattr("glebridge.learners.kernels.kernel._PANEL", block + 2)
    rows = np.c_[X * (X > 0), 1e6 + X[:, 0]]
    ridge = SharedRidge(kernel="rbf", scaling="none", width=1, alpha=0.1)
    whole, blocked = (
        clone(ridge).fit(form(rows), np.tile(Y, copies), WEIGHTS)
        for form in (np.array, sparse.csr_matrix)
    )
    assert blocked.leave_one_out_ == pytest.approx(whole.leave_one_out_)


@pytest.mark.parametrize("forms", [(np.array, sparse.csr_matrix), (sparse.csr_matrix,) * 2])
def test_distances_hold_for_rare_frequent_and_far_columns(forms, monkeypatch):
    monkeypatch.setattr("glebridge.learners.kernels.kernel._PANEL", 7)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 20)) * (rng.random((60, 20)) < np.linspace(0, 0.4, 20))
    rows[:, 3] += 1e7
    for first, second in (forms, forms[::-1]):
        found = squared_distances(first(rows[:25]), second(rows[20:]))
        assert found == pytest.approx(cdist(rows[:25], rows[20:], "sqeuclidean"), abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_the_walk_ends_at_the_penalty_that_trying_all_would_choose(seed):
    X, Y = make_problem(80, seed=seed)
    model = SharedRidge().fit(X, Y).model_
    gram = model.kernel(model.X, model.X)
    errors = [leave_one_out_error(gram, 1.0 * Y, model.weights, alpha) for alpha in ALPHAS]
    assert model.alpha == ALPHAS[np.argmin(errors)]


def test_penalties_too_small_to_solve_with_are_passed_over():
    twice = np.r_[X, X + 1e-12], np.r_[Y, 1 - Y]
    assert SharedRidge(alpha=[1e-30, 1e-25, 1e35]).fit(*twice).model_.alpha == 1e35


def test_the_search_looks_at_search_rows_only(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        search, "leave_one_out_error", lambda gram, *_: sizes.append(len(gram)) or 1
    )
    SharedRidge(search_rows=9).fit(X, Y)
    assert set(sizes) == {9}


def test_low_rank_leave_one_out_equals_refits_on_the_other_centres(monkeypatch):
    monkeypatch.setattr(low_rank, "_BLOCK", 3)
    model = SharedRidge(scaling="none", rank=12, random_state=0).fit(X, Y, WEIGHTS)
    fitted = model.model_
    for row in range(len(X)):
        centres = fitted.centres[fitted.centres != row]
        cross, weights = fitted.kernel(X, X[centres]), fitted.weights * (np.arange(len(X)) != row)
        system = (cross.T * weights) @ cross + fitted.alpha * cross[centres]
        expected = cross[row] @ np.linalg.solve(system, (cross.T * weights) @ Y)
        assert model.leave_one_out_[row] == pytest.approx(expected, abs=1e-5)


def test_low_rank_on_every_row_is_the_exact_model():
    exact = SharedRidge().fit(X, Y, WEIGHTS).model_
    low = replace(exact, centres=np.arange(len(X)), coefficients=None)
    assert low.predict(X + 0.1) == pytest.approx(exact.predict(X + 0.1), abs=1e-5)


def test_the_scaling_follows_the_data():
    X, Y = make_problem(200)
    noise = np.random.default_rng(1).normal(size=(200, 40))
    assert SharedRidge().fit(np.c_[X, 1e4 * noise[:, 0]], Y).model_.scaling in ("standard", "rank")
    assert SharedRidge().fit(np.c_[X, 1e-4 * noise], Y).model_.scaling in ("none", "unit")


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_features_far_from_the_origin_lose_no_precision(form):
    ridge = SharedRidge(scaling="standard")
    expected = ridge.fit(X, Y).predict(X)
    assert ridge.fit(form(X + 1e9), Y).predict(form(X + 1e9)) == pytest.approx(expected, abs=1e-4)


tables = arrays(float, (8, 4), elements=st.sampled_from([0, 0, 0, 1, 1, -2, 0.5, 30, np.nan]))


@given(tables, tables, st.sampled_from(SCALINGS))
def test_sparse_and_dense_rows_are_prepared_alike(train, test, kind):
    results = []
    for form in (np.array, sparse.csr_matrix):
        imputer = Imputer.fit(form(train), np.arange(1.0, 9))
        results.append(Scaler.fit(imputer(form(train)), kind)(imputer(form(test))))
    assert results[1].nnz <= np.count_nonzero(test)
    assert results[1].toarray() == pytest.approx(results[0])


def test_missing_values_get_the_weighted_mean_or_the_more_frequent_bit():
    nan = np.nan
    table = np.array([[2, 1, nan], [6, 0, nan], [nan, nan, nan]])
    assert Imputer.fit(table, np.array([3.0, 1, 1]))(table)[2].tolist() == [3, 1, 0]


def test_ranks_are_mid_quantiles_counted_from_zero():
    column = np.r_[np.zeros(33), np.geomspace(1, 1e6, 32)][:, None]
    ranks = Scaler.fit(column, "rank")(np.array([[0], [1.0], [1e6], [1e9]]))
    assert ranks.ravel() == pytest.approx([0, 17 / 64, 0.75, 0.75])


@pytest.mark.parametrize(("factor", "offset"), [(1e25, 0), (1e-25, 0), (1, 1e8)])
def test_targets_beyond_single_precision_are_searched_in_double(factor, offset, monkeypatch):
    y = factor * (np.sin(X[:, 0]) + X[:, 1]) + offset
    found = SharedRidge().fit(X, y).leave_one_out_
    monkeypatch.setattr(search, "_single_precision_suffices", lambda *_: False)
    assert np.array_equal(found, SharedRidge().fit(X, y).leave_one_out_)
