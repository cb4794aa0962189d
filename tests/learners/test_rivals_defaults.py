"""The rivals' defaults: on text, with fill values, with unknown labels and with groups."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from toy_data import make_problem

from glebridge import Prices, make_method, read_arff
from glebridge.errors import GlebridgeWarning
from glebridge.learners import rivals
from glebridge.metrics import example_f1, hamming_loss


@pytest.fixture(scope="module")
def texts():
    """TF-IDF of made-up documents, and their topics: 400 to train on and 600 to test."""
    rng = np.random.default_rng(0)
    Y = np.eye(8, dtype=int)[rng.choice(8, 1000, p=np.arange(1, 9) / 36)]
    Y |= rng.random(Y.shape) < 0.03
    common = 8 / np.arange(1, 1501)
    topics = np.array([rng.permutation(1.5 / np.arange(1, 1501) ** 1.1) for _ in range(8)])
    counts = rng.poisson((common + Y @ topics) * rng.lognormal(-0.3, 0.6, (1000, 1)))
    X = TfidfTransformer().fit(counts[:400]).transform(counts)
    return X[:400], Y[:400], X[400:], Y[400:]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "untuned"),
    [
        ("br", OneVsRestClassifier(LinearSVC())),
        ("cc", rivals.ClassifierChain(LinearSVC())),
        ("ecc", rivals.EnsembleOfChains(LinearSVC(), random_state=0)),
        ("mlknn", KNeighborsClassifier()),
        ("mlp", MLPClassifier(random_state=0)),
    ],
)
def test_on_text_a_default_is_no_worse_than_scikit_learns(name, untuned, texts):
    X, Y, new_X, new_Y = texts
    ours, theirs = (
        example_f1(new_Y, model.fit(X, Y).predict(new_X))
        for model in (make_method(name, random_state=0), untuned)
    )
    assert ours > theirs - 0.02


def test_brs_chances_on_text_are_calibrated_and_its_cut_adds_few_mistakes(texts):
    X, Y, new_X, new_Y = texts
    model = make_method("br", random_state=0).fit(X, Y)
    chances, predicted = model.predict_proba(new_X), model.predict(new_X)
    assert new_Y[(chances > 0.2) & (chances < 0.5)].mean() == pytest.approx(0.33, abs=0.1)
    assert np.array_equal(predicted, chances > model.cutoff_)
    assert np.array_equal(predicted, model.decision_function(new_X) > 0)
    assert hamming_loss(new_Y, predicted) < 1.1 * hamming_loss(new_Y, chances > 0.5)
    assert model.set_params(estimator=LogisticRegression()).fit(X, Y).cutoff_ is None


@pytest.mark.parametrize("name", ["br", "mlknn"])
def test_a_column_of_numbers_beside_the_words_does_not_spoil_them(name, texts):
    X, Y, new_X, new_Y = texts
    model, years = make_method(name, random_state=0), np.arange(600) % 20 + 2000.0
    alone = example_f1(new_Y, model.fit(X, Y).predict(new_X))
    model.fit(np.c_[years[:400], X.toarray()], Y)
    assert example_f1(new_Y, model.predict(np.c_[years, new_X.toarray()])) > alone - 0.1


@pytest.mark.parametrize("name", ["br", "csbr", "lp", "faie", "mlknn", "mlp"])
def test_one_row_of_fill_values_costs_little(name, shared):
    train = read_arff(shared / "data/emotions/emotions-train.arff")
    test = read_arff(shared / "data/emotions/emotions-test.arff", like=train)
    options = {"cost": Prices(miss=2, false_alarm=1)} if name == "csbr" else {}
    model = make_method(name, random_state=0, **options)
    clean = example_f1(test.Y, model.fit(train.X, train.Y).predict(test.X))
    for fill in (-9999, 1e20):
        X = train.X.copy()
        X[7] = fill
        with pytest.warns(GlebridgeWarning):
            model.fit(X, train.Y)
        assert example_f1(test.Y, model.predict(test.X)) > clean - 0.02


@pytest.mark.parametrize("name", rivals.__all__)
def test_every_rival_learns_from_the_known_labels(name):
    assert getattr(rivals, name)().unknown_labels == "skip"


@pytest.mark.parametrize("name", ["br", "mlknn"])
def test_with_groups_repeated_visits_give_no_false_confidence(name):
    rng = np.random.default_rng(0)
    patients, labels = rng.normal(size=(60, 30)), rng.random((60, 3)) < 0.5
    groups = np.repeat(np.arange(60), 6)
    X, Y = patients[groups] + 0.05 * rng.normal(size=(360, 30)), labels[groups]
    model, new = make_method(name, random_state=0), rng.normal(size=(200, 30))
    assert np.abs(model.fit(X, Y).predict_proba(new) - 0.5).mean() > 0.25
    assert np.abs(model.fit(X, Y, groups=groups).predict_proba(new) - 0.5).mean() < 0.175


def test_mlknn_takes_no_more_neighbours_than_lie_outside_a_group():
    X, Y = make_problem(12, n_labels=2)
    groups = [0] * 9 + [1] * 3
    found, expected = (
        make_method("mlknn", n_neighbors=k).fit(X, Y, groups=groups).predict_proba(X)
        for k in (10, 3)
    )
    assert np.array_equal(found, expected)
