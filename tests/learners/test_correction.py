"""Beyond the exact kernel, here with its limit lowered to a few hundred rows."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import average_precision_score
from toy_data import make_problem

from glebridge import SharedRidge, load_model, make_method, save_model
from glebridge.learners import TrainingSet
from glebridge.learners.kernels import correction, ridge
from glebridge.learners.unknown import LabelRidge

FIXED = {"kernel": "rbf", "scaling": "none", "width": 1, "alpha": 0.3}
OPTIONS = {
    "gle": ("estimator", {}),
    "least-cost": ("estimator", {"n_trees": 0}),
    "clems": ("ridge", {"regressor": "ridge"}),
    "br-kernel": ("regressor", {}),
    "plst": ("regressor", {}),
}


def documents(n_rows, seed):
    """Each label brings 5 of its 100 words to a row, among 10 that say nothing."""
    rng = np.random.default_rng(seed)
    labels = rng.random((n_rows, 5)) < 0.2
    labels[np.arange(n_rows), rng.integers(5, size=n_rows)] = True
    words = np.zeros((n_rows, 2000))
    words[np.arange(n_rows)[:, None], rng.integers(2000, size=(n_rows, 10))] = 1
    rows, own = np.nonzero(labels)
    words[rows[:, None], 100 * own[:, None] + rng.integers(100, size=(len(own), 5))] = 1
    return sparse.csr_matrix(words), labels


(X, Y), (NEW, TRUTH) = documents(400, 0), documents(300, 1)


@pytest.fixture(autouse=True)
def small_rank(monkeypatch):
    monkeypatch.setattr(ridge, "_AUTO_RANK", 40)


@pytest.fixture
def fixed_mix(monkeypatch):
    """Holds fixed the few numbers that are fitted to all held-out rows."""
    monkeypatch.setattr(correction._Judge, "mix", lambda _, tables: (np.ones(len(tables)), 0))
    monkeypatch.setattr(correction._Judge, "gains", lambda *_: True)
    monkeypatch.setattr(correction, "fit_linear", partial(correction.fit_linear, C=0.5))


def exact_up_to(n_rows, **options):
    return SharedRidge(**FIXED, memory_gib=n_rows**2 * 8 / 2**30, random_state=0, **options)


def learner(name, given):
    option, others = OPTIONS[name]
    return make_method(name, random_state=0, **{option: given}, **others)


def precision(model):
    return average_precision_score(TRUTH, model.decision_function(NEW))


@pytest.mark.parametrize("unknown", [0, 0.2])
@pytest.mark.parametrize("name", OPTIONS)
def test_one_row_beyond_the_limit_is_no_worse(name, unknown):
    labels = np.where(np.random.default_rng(0).random(Y.shape) < unknown, np.nan, Y)
    exact, beyond, low_rank = (
        precision(learner(name, each).set_params(unknown_labels="skip").fit(X, labels))
        for each in (exact_up_to(400), exact_up_to(399), exact_up_to(400, rank=40))
    )
    # Unknown labels are still filled in by the low-rank ridge alone.
    assert beyond > exact - (0.03 if unknown else 0.01) > low_rank + 0.1


@pytest.mark.parametrize("name", ["gle", "clems"])
def test_a_corrected_model_is_stored_whole_or_small(name, tmp_path):
    model = learner(name, exact_up_to(150)).fit(X, Y)
    scores = model.decision_function(NEW)
    for small in (True, False):
        save_model(tmp_path / "model", model, small=small)
        assert load_model(tmp_path / "model").decision_function(NEW) == pytest.approx(scores)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).decision_function(NEW), scores)


@pytest.mark.parametrize(("limit", "sizes"), [(399, [200] * 2), (100, [66.7] * 6), (40, [20] * 8)])
def test_parts_are_as_large_as_two_exact_kernels_allow(limit, sizes, fixed_mix):
    parts = exact_up_to(limit).fit(X, Y).model_.correction.parts
    assert [len(part.rows) for part in parts] == pytest.approx(sizes, abs=1)


def test_it_is_a_weighted_sum_of_plain_ridges():
    weights = np.arange(400) % 3 + 1.0
    fitted = exact_up_to(200).fit(X, Y, weights)
    model = fitted.model_
    shares, parts = model.correction.shares, model.correction.parts
    assert np.array_equal(np.sort(np.hstack([part.rows for part in parts])), np.arange(400))

    def summed(rows, without):
        kept = np.where(np.arange(400) == without, 1e-12, model.weights)
        low_rank = replace(model, weights=kept, coefficients=None, correction=None)
        total = shares[0] * low_rank.predict(rows)
        for share, part in zip(shares[2:], parts, strict=True):
            own, plain = X[part.rows], KernelRidge(alpha=0.3 / 2, kernel="precomputed")
            plain.fit(model.kernel(own, own), Y[part.rows], kept[part.rows])
            total += share * plain.predict(model.kernel(rows, own))
        return total

    assert fitted.predict(NEW) == pytest.approx(summed(NEW, None), abs=1e-5)
    for row in (0, 7, 399):
        assert fitted.leave_one_out_[row] == pytest.approx(summed(X[row], row)[0], abs=1e-4)


@pytest.mark.parametrize("case", ["equal rows", "groups", "a large group", "unknown labels"])
def test_no_row_gets_its_own_labels_back(case, fixed_mix):
    own = np.arange(400) < (150 if case == "a large group" else 3)
    groups = np.where(own, 0, np.arange(400))
    features = X if "group" in case else X[groups]
    known = np.random.default_rng(0).random(Y.shape) > 0.2 if case == "unknown labels" else None

    def held_out(labels):
        labels = labels if known is None else labels & known
        data = TrainingSet(features, labels, np.ones(400), known=known, groups=groups)
        data = replace(data, has_given_groups="group" in case)
        fitted = LabelRidge(exact_up_to(200), data, np.random.default_rng(0))
        table = np.empty(Y.shape)
        for places, _, found in fitted.solve(lambda filled: 1.0 * filled.chances, np.arange(400)):
            table[places] = found.T
        assert fitted.model.correction.linear is not None
        assert len(fitted.model.correction.parts) > 1
        return table

    changes = np.abs(held_out(Y) - held_out(Y ^ own[:, None]))
    assert changes[own].max() < (1e-4 if known is None else 0.02)  # a label's frequency moves
    assert changes[~own].max() > 0.1


def test_a_label_set_seen_once_scores_nothing_for_its_own_row(fixed_mix):
    labels = np.c_[Y, np.arange(400) < 2]
    labels[:2, :5] = np.eye(5)[:2]
    data = TrainingSet(sparse.vstack([X[:1], X[:1] * 0.9, X[2:]]).tocsr(), labels, np.ones(400))
    fitted = LabelRidge(exact_up_to(200), data, np.random.default_rng(0))
    ((_, filled, outputs),) = fitted.solve(lambda filled: filled.label_sets()[1], np.arange(400))
    first, second = filled.label_sets()[1].indices[:2]
    assert abs(outputs[first, 0]) < 1e-6 < 0.1 < outputs[second, 0]


def test_where_low_rank_is_enough_nothing_is_added():
    features, labels = make_problem(3000, n_features=2)
    assert exact_up_to(200).fit(features, labels).model_.correction is None


@pytest.mark.parametrize("name", ["gle", "clems", "br-kernel"])
def test_rows_of_one_group_or_no_label_are_fitted(name):
    model = learner(name, exact_up_to(200))
    assert model.fit(X, 0 * Y).predict(NEW).sum() == 0
    assert np.isfinite(model.fit(X, Y, groups=np.arange(400) < 399).predict_proba(NEW)).all()
