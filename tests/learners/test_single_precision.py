"""Large kernels are solved in single precision. Here small ones are made to count as large."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from toy_data import make_problem

from glebridge import GLE, LeastCost, SharedRidge, load_model, save_model
from glebridge.learners.kernels import ridge, solvers
from glebridge.learners.members import ridge as members

X, Y = make_problem(300, n_labels=8)
X[250:260] = X[:10]
TRAIN, NEW = (X[:260], Y[:260]), X[260:]
FIXED = {"kernel": "rbf", "scaling": "none", "width": 1}


@pytest.fixture
def large(monkeypatch):
    def count_as_large():
        monkeypatch.setattr(solvers, "_SINGLE_ROWS", 0)
        monkeypatch.setattr(ridge, "_SINGLE_COEFFICIENTS", 0)

    return count_as_large


@pytest.mark.parametrize("learner", [GLE, LeastCost])
def test_scores_differ_by_rounding_and_files_and_jobs_change_nothing(
    learner, large, tmp_path, monkeypatch
):
    double = learner(random_state=0).fit(*TRAIN).decision_function(NEW)
    large()
    monkeypatch.setattr(solvers, "_SINGLE_ERROR", 2e-3)  # some processors just miss the usual one
    model = learner(random_state=0).fit(*TRAIN)
    single = model.decision_function(NEW)
    assert single.dtype == float
    assert 0 < np.abs(single - double).max() < 2e-3
    others = [learner(random_state=0, n_jobs=2).fit(sparse.csr_matrix(TRAIN[0]), TRAIN[1])]
    for small in (False, True):
        save_model(tmp_path / "m", model, small=small)
        others.append(load_model(tmp_path / "m"))
    for other in [*others, pickle.loads(pickle.dumps(model))]:
        assert np.array_equal(other.decision_function(NEW), single)


@pytest.mark.parametrize("copies", [1, 9])
def test_leave_one_out_differs_by_rounding(copies, large):
    problem = TRAIN[0], np.tile(TRAIN[1], copies), np.linspace(0.5, 2, 260)
    double = SharedRidge(**FIXED, alpha=0.3).fit(*problem)
    large()
    single = SharedRidge(**FIXED, alpha=0.3).fit(*problem)
    assert single.model_.coefficients.dtype == np.float32
    assert single.leave_one_out_ == pytest.approx(double.leave_one_out_, abs=1e-4)


@pytest.mark.parametrize("foreseen", [True, False])
@pytest.mark.parametrize(
    ("alpha", "factor", "offset"),
    [(1e-5, 1, 0), (1e-9, 1, 0), (1e40, 1, 0), (1, 1, 1e6), (1, 1e40, 0), (1, 1e-40, 0)],
)
def test_where_it_is_too_rough_the_result_is_that_of_double_precision(
    alpha, factor, offset, foreseen, large, monkeypatch
):
    problem = TRAIN[0], np.c_[TRAIN[1], factor * TRAIN[0][:, 0] + offset]
    double = SharedRidge(**FIXED, alpha=alpha).fit(*problem).predict(NEW)
    large()
    if not foreseen:
        monkeypatch.setattr(solvers, "_ERROR_BY_CONDITION", 0)
    assert np.array_equal(SharedRidge(**FIXED, alpha=alpha).fit(*problem).predict(NEW), double)


def test_at_a_real_size_the_batch_changes_a_rows_outputs_by_rounding_alone():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(3000, 4)), sparse.eye(3000, 700, format="csr")
    settings = SharedRidge(**FIXED, alpha=1, search_rows=50)
    model = settings.unsolved_model(rows, targets, np.ones(3000), rng, tuned_for=rows)
    whole = model.predict(rows[:300] + 0.1)
    assert model.precision is np.float32
    for size in (1, 2, 3, 7, 33):
        assert model.predict(rows[5 : 5 + size] + 0.1) == pytest.approx(whole[5:][:size], abs=2e-5)


@pytest.mark.parametrize("is_single", [True, False])
def test_compiled_votes_have_the_same_bits(is_single, large, monkeypatch):
    if is_single:
        large()
    rng = np.random.default_rng(0)
    problem = TRAIN[0], rng.random((260, 30)) < 0.08

    def fitted():
        return GLE(n_labelsets=20, labelset_size=4, random_state=0).fit(*problem)

    monkeypatch.setattr(members, "_CACHE_CLASSES", 50)
    plain = (model := fitted()).decision_function(X)
    assert all(len(group.singles) for group in model.members_._groups)
    monkeypatch.setattr(members, "_COMPILED_ADDITIONS", 0)
    monkeypatch.delattr(members._Group, "vote")
    assert np.array_equal((fitted() if is_single else model).decision_function(X), plain)
