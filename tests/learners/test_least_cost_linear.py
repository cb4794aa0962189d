"""LeastCost on the linear model: alone, and as a part of the default."""

import zipfile

import numpy as np
import pytest
from scipy import sparse

from glebridge import Dataset, LeastCost, load_model, save_model
from glebridge.learners.least_cost import blend
from glebridge.metrics import log_loss, macro_auc


def documents(n_rows, seed, n_labels=40, n_words=600):
    """Labels from common to very rare. Each has three words, which a few other rows have too."""
    rng = np.random.default_rng(seed)
    Y = rng.random((n_rows, n_labels)) < 0.3 / np.arange(1, n_labels + 1) ** 1.2
    X = rng.random((n_rows, n_words)) < 0.01
    X[:, : 3 * n_labels] |= Y.repeat(3, axis=1) & (rng.random((n_rows, 3 * n_labels)) < 0.6)
    return sparse.csr_matrix(X * rng.uniform(0.5, 1, X.shape)), Y


def test_rare_labels_are_calibrated_too():
    (X, Y), (new, truth) = documents(2000, 0), documents(10_000, 1)
    chances = LeastCost("linear", random_state=0).fit(X, Y).predict_proba(new)
    rare = Y.sum(axis=0) < 15
    assert rare.sum() > 10
    for low, high in ((0, 0.05), (0.05, 0.5), (0.5, 1)):
        cells = rare & (chances > low) & (chances <= high)
        assert chances[cells].sum() == pytest.approx(truth[cells].sum(), rel=0.25)


def test_the_file_of_a_linear_model_has_no_pickle_and_no_training_row(tmp_path):
    sizes = []
    for n_rows in (400, 3200):
        X, Y = documents(n_rows, 0, n_labels=3, n_words=100)
        model = LeastCost("linear", random_state=0).fit(Dataset.from_arrays(X, Y))
        save_model(tmp_path / "model", model)
        with zipfile.ZipFile(tmp_path / "model") as file:
            assert not [name for name in file.namelist() if "pickle" in name or "pkl" in name]
            content = b"".join(map(file.read, file.namelist()))
        sizes.append(len(content))
        # A column's scale may be one of its values. No row's values are there together.
        for kind in (np.float64, np.float32):
            rows = (X[row].data.astype(kind) for row in np.flatnonzero(X.getnnz(axis=1) > 3))
            assert not any(all(value.tobytes() in content for value in row) for row in rows)
        loaded = load_model(tmp_path / "model")  # which refuses any pickle, without trust
        assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
        assert loaded.explain(X).training_rows.empty
    assert sizes[1] < 1.05 * sizes[0]


def test_unknown_labels_are_not_taken_for_absent():
    (X, Y), (new, truth) = documents(1500, 0, n_labels=9), documents(1500, 1, n_labels=9)
    hidden = np.where(np.random.default_rng(2).random(Y.shape) < 0.5, np.nan, Y)
    model = LeastCost("linear", random_state=0).fit(X, hidden)
    assert model.predict_proba(new).mean() == pytest.approx(truth.mean(), rel=0.1)
    assert (model.frequencies_ @ model.label_sets_).mean() == pytest.approx(truth.mean(), rel=0.15)


@pytest.fixture
def small_limits(monkeypatch):
    for name, value in {"_WIDE": 300, "KERNEL_ROWS": 500, "_LINEAR_ROWS": 1200}.items():
        monkeypatch.setattr(blend, name, value)


@pytest.mark.usefixtures("small_limits")
def test_on_wide_data_the_kernel_gives_way_without_a_loss():
    (X, Y), (new, truth) = documents(1300, 0, n_labels=9), documents(3000, 1, n_labels=9)
    models = [LeastCost(random_state=0).fit(X[:n], Y[:n]) for n in (500, 510, 1190, 1210)]
    losses = [log_loss(truth, model.predict_proba(new)) for model in models]
    assert (np.divide(losses[1:], losses[:-1]) < [1.01, 0.95, 1.01]).all()
    assert models[3].explain(new).training_rows.empty
    pushing = models[2].explain(new).training_rows
    assert pushing.row.max() > 500
    for row, labels in zip(pushing.row, pushing.its_labels, strict=True):
        assert labels == tuple(np.flatnonzero(Y[row]))


@pytest.mark.usefixtures("small_limits")
def test_the_kernel_stays_where_words_matter_only_together():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 600)) < np.r_[[0.5] * 4, [0.01] * 596]
    Y = X[:, :2] ^ X[:, 2:4]
    model = LeastCost(random_state=0).fit(1.0 * X[:1300], Y[:1300])
    assert macro_auc(Y[1300:], model.predict_proba(1.0 * X[1300:])) > 0.95
