"""Kernel BR, label powerset and the trivial predictors, and what holds for all rivals."""

import dataclasses

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.svm import SVC

from glebridge.arff import read_arff
from glebridge.errors import OptionError
from glebridge.learners import RAkEL, SharedRidge, rivals
from glebridge.learners.base import TakesCosts
from glebridge.learners.rivals import (
    BinaryRelevance,
    CondensedFilterTree,
    EveryLabel,
    KernelBinaryRelevance,
    LabelPowerset,
    MostFrequentSet,
    ProbabilisticClassifierChain,
)
from glebridge.learners.thresholds import CutSearch
from glebridge.learners.training import TrainingSet
from glebridge.metrics import example_f1, hamming_loss

RNG = np.random.default_rng(0)
ALL_X = RNG.normal(size=(400, 4))
ALL_Y = (ALL_X @ RNG.normal(size=(4, 3)) + RNG.normal(size=(400, 3)) > 0.5).astype(int)
X, Y, NEW_X, NEW_Y = ALL_X[:80], ALL_Y[:80], ALL_X[80:], ALL_Y[80:]


def test_kernel_br_is_the_shared_ridge_cut_on_its_leave_one_out_scores():
    weights = np.random.default_rng(1).uniform(0.5, 2, len(Y))
    model = KernelBinaryRelevance(random_state=0).fit(X, Y, weights)
    ridge = SharedRidge(random_state=0).fit(X, Y, weights)
    scores = 2 * ridge.predict(NEW_X) - 1
    np.testing.assert_allclose(model.decision_function(NEW_X), scores, atol=1e-9)
    search = CutSearch.from_options(
        "example_f1", "auto", "auto", TrainingSet(X, Y == 1, np.ones(len(Y)))
    )
    best = search.best(2 * ridge.leave_one_out_ - 1, TrainingSet(X, Y == 1, weights))
    assert (model.threshold_, model.keep_top_) == (best.threshold, False)
    np.testing.assert_array_equal(model.predict(NEW_X), scores > best.threshold)


def test_kernel_br_has_rakels_kernel_even_where_that_is_random():
    ridge = SharedRidge(rank=20)
    ours = KernelBinaryRelevance(ridge, random_state=3).fit(X, Y).model_
    theirs = RAkEL(ridge, random_state=3).fit(X, Y).members_.model
    assert (ours.kernel, ours.alpha, ours.scaling) == (theirs.kernel, theirs.alpha, theirs.scaling)
    np.testing.assert_array_equal(ours.centres, theirs.centres)


def test_kernel_br_obeys_a_given_cut():
    model = KernelBinaryRelevance(threshold=5, keep_top=True).fit(X, Y)
    expected = np.eye(3)[model.decision_function(NEW_X).argmax(axis=1)]
    np.testing.assert_array_equal(model.predict(NEW_X), expected)
    with pytest.raises(OptionError, match="SharedRidge"):
        KernelBinaryRelevance(LogisticRegression()).fit(X, Y)


def test_powerset_is_a_multi_class_classifier_over_the_sets():
    sets, classes = np.unique(Y, axis=0, return_inverse=True)
    plain = LogisticRegression().fit(X, classes)
    model = LabelPowerset(LogisticRegression()).fit(X, Y)
    np.testing.assert_array_equal(model.predict(NEW_X), sets[plain.predict(NEW_X)])
    np.testing.assert_allclose(model.predict_proba(NEW_X), plain.predict_proba(NEW_X) @ sets)
    svm = SVC(kernel="linear").fit(X, classes)
    found = LabelPowerset("svm").fit(X, Y).predict(NEW_X)
    np.testing.assert_array_equal(found, sets[svm.predict(NEW_X)])


def test_the_default_powerset_takes_the_set_with_the_largest_ridge_output():
    sets, classes = np.unique(Y, axis=0, return_inverse=True)
    ridge = SharedRidge(kernel="rbf", scaling="none", width=1, alpha=0.3)
    found = LabelPowerset(ridge).fit(X, Y).predict(NEW_X)
    outputs = ridge.fit(X, np.eye(len(sets))[classes]).predict(NEW_X)
    np.testing.assert_array_equal(found, sets[outputs.argmax(axis=1)])


def test_powerset_refuses_a_classifier_that_would_make_it_another_method():
    with pytest.raises(OptionError, match="multi-class"):
        LabelPowerset(MultiOutputClassifier(LogisticRegression())).fit(X, Y)


def test_the_trivial_predictors():
    labels = [[1, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]
    assert EveryLabel().fit(X[:4], labels).predict(X[:2]).tolist() == [[1, 1, 1]] * 2
    assert MostFrequentSet().fit(X[:4], labels).predict(X[:1]).tolist() == [[1, 0, 0]]
    weighted = MostFrequentSet().fit(X[:4], labels, [1, 1, 5, 3])
    assert weighted.predict(X[:1]).tolist() == [[0, 1, 0]]
    np.testing.assert_allclose(weighted.predict_proba(X[:1]), [[0.5, 0.8, 0]], atol=1e-6)


def is_plain(value):
    if dataclasses.is_dataclass(value):
        stored = [each for each in dataclasses.fields(value) if not each.metadata.get("derived")]
        return all(is_plain(getattr(value, each.name)) for each in stored)
    if isinstance(value, list | tuple | dict):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray):
        return value.dtype != object
    return value is None or isinstance(value, int | float | str | sparse.csr_matrix)


@pytest.mark.parametrize("name", rivals.__all__)
def test_defaults_hold_plain_data_and_learn_from_awkward_rows(name):
    features = np.where(np.random.default_rng(4).random(X.shape) < 0.05, np.nan, X)
    labels = np.c_[Y, np.zeros(len(Y)), np.ones(len(Y))]
    model = getattr(rivals, name)(random_state=0)
    extra = {"costs": np.ones(labels.shape)} if isinstance(model, TakesCosts) else {}
    model.fit(sparse.csr_matrix(features), labels, np.linspace(1, 2, len(Y)), **extra)
    assert is_plain(vars(model)) == (name not in ("BoostedTrees", "Boomer"))
    if not isinstance(model, EveryLabel | MostFrequentSet):
        predicted = model.predict(NEW_X)
        assert (predicted[:, 3:] == [0, 1]).all()
        guessed = MostFrequentSet().fit(X, Y).predict(NEW_X)
        assert hamming_loss(NEW_Y, predicted[:, :3]) < 0.75 * hamming_loss(NEW_Y, guessed)


@pytest.mark.parametrize("estimator", ["auto", ExtraTreesClassifier(3)], ids=["auto", "trees"])
def test_results_do_not_depend_on_n_jobs(estimator):
    one, two = (
        CondensedFilterTree(estimator, order="random", n_rounds=2, n_jobs=n_jobs, random_state=0)
        .fit(X, Y)
        .decision_function(NEW_X)
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(one, two)


def test_on_emotions_aiming_at_f1_beats_binary_relevance(shared):
    train = read_arff(shared / "data/emotions/emotions-train.arff")
    test = read_arff(shared / "data/emotions/emotions-test.arff", like=train)
    plain, *aimed = (
        example_f1(test.Y, learner(random_state=0).fit(train).predict(test))
        for learner in (BinaryRelevance, CondensedFilterTree, ProbabilisticClassifierChain)
    )
    assert plain > 0.5
    assert min(aimed) > max(0.61, plain + 0.01)
