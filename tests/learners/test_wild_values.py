"""A value far outside its column must not set the column's scale, and must not be erased."""

import warnings

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from sklearn.metrics import f1_score
from toy_data import make_problem, quick_method

from glebridge import (
    GLE,
    Dataset,
    GlebridgeWarning,
    LeastCost,
    SharedRidge,
    evaluate,
    load_model,
    make_method,
    read_data,
    save_model,
)
from glebridge.errors import DataError
from glebridge.learners.rivals import KernelBinaryRelevance
from glebridge.learners.wild import capped_training_rows, within_range

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")

X, Y = make_problem(260, n_labels=4)
FORMS = [np.array, sparse.csr_matrix]


def dense(matrix):
    return sparse.csr_matrix(matrix).toarray()


def with_spikes(*values):
    """Each value stands in 6% or 4% of one column's rows, and has a label that says so."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1000, 8))
    kinds = (rng.random(1000) / (0.06 if len(values) == 1 else 0.04)).astype(int)
    spikes = kinds[:, None] == np.arange(len(values))
    features[:, 0] = np.where(spikes.any(axis=1), spikes @ values, features[:, 0])
    return features, np.c_[spikes, features[:, 1] > 0]


@pytest.mark.parametrize(
    "name", ["gle", "least-cost", "clems", "br-kernel", "br", "linear", "mlknn"]
)
def test_a_spike_can_be_the_signal(name):
    features, labels = with_spikes(30000)
    model = make_method(name, random_state=0).fit(features[:500], labels[:500])
    assert f1_score(labels[500:, 0], model.predict(features[500:])[:, 0]) >= 0.9


@pytest.mark.parametrize("values", [(30000, 60000), (-9999, 1e20)])
def test_different_spikes_stay_different(values):
    features, labels = with_spikes(*values)
    predicted = GLE(random_state=0).fit(features[:500], labels[:500]).predict(features[500:])
    assert f1_score(labels[500:], predicted, average=None).min() > 0.9


@pytest.mark.parametrize("name", ["gle", "least-cost", "mlknn"])
def test_a_fill_value_costs_next_to_nothing(name, shared):
    train, test = (
        read_data(shared / f"data/emotions/emotions-{n}.arff") for n in ("train", "test")
    )

    def f1(cells, value):
        features = train.X.copy()
        features[cells] = value
        model = make_method(name, random_state=0).fit(features, train.Y)
        return evaluate(test.Y, model.predict(test.X))["example_f1"]

    clean = f1(np.s_[:0], 0)
    for cells, value in [(7, -9999), (7, 1e20), (np.s_[7, 3], -999), (np.s_[::5, 3], -9999)]:
        assert f1(cells, value) > clean - 0.02


def test_the_warning_names_the_row_as_it_was_given():
    wild = X[:80].copy()
    wild[17, 2] = -9999
    with pytest.warns(GlebridgeWarning, match="'x2' in training row 18 is -9999"):
        GLE().fit(Dataset.from_arrays(wild, Y[:80], weights=np.arange(80) > 3))
    assert wild[17, 2] == -9999
    with pytest.warns(GlebridgeWarning) as caught:
        LeastCost(KernelBinaryRelevance(), inner_folds=3, random_state=0).fit(wild, Y[:80])
    assert [str(each.message)[:8] for each in caught] == ["X[17, 2]"]


@given(st.integers(0, 10**6), st.sampled_from(FORMS), st.integers(0, 4))
def test_capping_moves_only_wild_values_and_keeps_each_columns_order(seed, form, n_wild):
    rng = np.random.default_rng(seed)
    rare = (rng.random((60, 2)) < 0.05) * rng.uniform(1, 5, (60, 2))
    tame = np.c_[rng.lognormal(0, 0.5, 60), 1e9 + rng.normal(size=60), rng.poisson(1, 60), rare]
    tame[rng.integers(60), 0] = np.nan
    cells = rng.choice(60, n_wild, replace=False), rng.integers(5, size=n_wild)
    wild = tame.copy()
    wild[cells] = rng.choice([-1e20, 1e20, 3e20], n_wild)
    capped, limits, caps = capped_training_rows(form(wild), np.arange(60))
    capped, is_tame = dense(capped), ~(np.abs(wild) > 1e19)
    assert np.array_equal(capped[is_tame], wild[is_tame], equal_nan=True)
    assert np.array_equal(capped.argsort(axis=0, stable=True), wild.argsort(axis=0, stable=True))
    assert (np.nanmax(capped, axis=0) - np.nanmin(capped, axis=0) < 100).all()
    assert np.array_equal(dense(within_range(form(wild), limits, caps)), capped, equal_nan=True)


@pytest.mark.parametrize("form", FORMS)
def test_zero_is_wild_in_a_column_of_years(form):
    years = np.r_[0, 2000 + np.arange(39) % 20][:, None] * 1.0
    capped, limits, caps = capped_training_rows(form(years), np.arange(40))
    assert dense(capped)[:2, 0].tolist() == [1981, 2000]
    assert dense(within_range(form(years[:2]), limits, caps))[:, 0].tolist() == [1981, 2000]


@pytest.mark.parametrize("kind", [GLE, SharedRidge])
@pytest.mark.parametrize("filled", [1, 0.08])
def test_a_wild_value_in_a_new_row_is_capped_too(kind, filled, tmp_path):
    """In one column the training rows have it too, and in the other they do not."""
    features = X * (np.random.default_rng(0).random(X.shape) < filled)
    features[:40, :2] = X[:40, :2]
    features = np.c_[features, np.zeros((260, 6))]
    cells = [17, 203, 205], [0, 0, 1]
    wild, capped, tame = features.copy(), features.copy(), np.delete(features[:200], 17, axis=0)
    wild[cells] = -400, -400, 1e20
    low, high = tame[:, 0].min() - np.ptp(tame[:, 0]), features[:200, 1].max()
    capped[cells] = low, low + 1e-12, high + np.ptp(features[:200, 1])
    model = kind(random_state=0).fit(wild[:200], Y[:200])
    if kind is GLE:
        save_model(tmp_path / "m.model", model)
        model = load_model(tmp_path / "m.model")
    scores = getattr(model, "decision_function", model.predict)
    for form in FORMS:
        with pytest.warns(GlebridgeWarning, match=r"X\[3, 0\] is -400.* 1 more such value"):
            assert scores(form(wild[200:])) == pytest.approx(scores(capped[200:]))


@pytest.mark.parametrize("form", FORMS)
def test_rare_measurements_are_not_wild(form):
    rng, rows = np.random.default_rng(0), np.arange(260)
    amounts = (rows < 15) * rng.uniform(2e6, 9e6, 260)
    jittered = (rows < 5) + rng.normal(0, 1e-4, 260)
    doses = (rows < 24) * rng.choice([500, 1000, 2000], 260)
    features = np.c_[X, amounts, jittered, doses]
    assert np.array_equal(dense(capped_training_rows(form(features), rows)[0]), features)


def test_sparse_rows_have_the_wild_values_of_dense_ones():
    rng, n_wild = np.random.default_rng(0), 0
    for _ in range(30):
        values = np.exp(rng.uniform(0.1, 4) * rng.normal(size=(60, 30)))
        values *= rng.choice([-1, 1], values.shape) * (rng.random((60, 30)) < rng.random(30) ** 2)
        values[rng.random(values.shape) < 0.003] = np.nan
        with warnings.catch_warnings(action="ignore"):
            dense, limits, caps = capped_training_rows(values, None)
            thin, same, _ = capped_training_rows(sparse.csr_matrix(values), None)
        assert np.array_equal(dense, thin.toarray(), equal_nan=True)
        assert np.array_equal(limits, same, equal_nan=True)
        n_wild += len(caps.columns)
    assert n_wild > 30


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_text_of_one_word_is_not_wild(form):
    words = np.random.default_rng(0).uniform(1, 2, size=(100, 4000))
    words[:, 1:] *= np.random.default_rng(1).random((100, 3999)) < 0.9
    words[0, 1:] = 0
    words /= np.linalg.norm(words, axis=1, keepdims=True)
    assert np.array_equal(dense(capped_training_rows(form(words), None)[0]), words)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    "name", ["gle", "least-cost", "linear", "br", "mlknn", "forest", "boosted", "mlp", "boomer"]
)
def test_the_unit_of_the_features_does_not_matter(name, is_sparse, request):
    if name == "boomer":
        request.getfixturevalue("boomer")
    rng = np.random.default_rng(0)
    rows = rng.uniform(0.5, 1, (400, 12)) * (rng.random((400, 12)) < 0.08 + 0.92 * (not is_sparse))
    labels = rows[:, :3] > 0.7 * (not is_sparse)

    def f1(unit):
        model = quick_method(name).fit(rows[:250] * unit, labels[:250])
        return f1_score(labels[250:], model.predict(rows[250:] * unit), average="micro")

    usual = f1(1)
    assert usual > 0.7
    telling_ones_tiny = np.where(np.arange(12) < 3, 1e-9, 1)
    assert min(map(f1, [0.11, 1e-9, 1e50, telling_ones_tiny])) > usual - 0.1


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["forest", "boomer"])
def test_a_new_value_far_beyond_a_tiny_column_counts_as_large(name, boomer):
    rows = np.random.default_rng(0).uniform(0.5, 1, (300, 6))
    model = quick_method(name).fit(rows * [1e-25, 1, 1, 1, 1, 1], rows[:, :2] > 0.75)
    assert model.predict(np.ones((1, 6))).tolist() == [[1, 1]]


def test_features_whose_squares_would_vanish_are_refused():
    with pytest.raises(DataError, match="give them in a smaller unit"):
        make_method("linear").fit(X * 1e-200, Y)
