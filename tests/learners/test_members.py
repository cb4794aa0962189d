from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from toy_data import make_problem

from glebridge import GLE, GlebridgeWarning, SharedRidge, SharedSVM
from glebridge.errors import OptionError
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members import make_trainer, ridge as ridge_members
from glebridge.learners.training import TrainingSet

X, Y = make_problem(50)
NEW = make_problem(200, seed=1)[0]
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, 50)
DATA = TrainingSet(X, Y == 1, WEIGHTS)
LABELSETS = np.array([[0, 1, 2], [1, 3, 4]])


def trainer(estimator, votes="auto", labelsets=LABELSETS):
    return make_trainer(estimator, labelsets, votes, None)


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("votes", ["soft", "hard"])
@pytest.mark.parametrize("classes_in_a_group", [1, 512])
def test_ridge_votes_equal_those_of_members_refitted_without_the_row(
    votes, classes_in_a_group, monkeypatch
):
    monkeypatch.setattr(ridge_members, "_CACHE_CLASSES", classes_in_a_group)
    monkeypatch.setattr(ridge_members, "_CACHE_BYTES", 128)
    members, held_out = trainer(SharedRidge(scaling="none"), votes).fit_with_held_out_votes(
        DATA, np.arange(50), 3, rng()
    )
    model = members.model

    def plain_vote(rows, labels, new):
        patterns, classes = np.unique(Y[rows][:, labels], axis=0, return_inverse=True)
        ridge = KernelRidge(alpha=model.alpha, kernel="precomputed")
        ridge.fit(
            model.kernel(X[rows], X[rows]), np.eye(len(patterns))[classes], model.weights[rows]
        )
        scores = ridge.predict(model.kernel(new, X[rows]))
        if votes == "hard":
            return 2 * patterns[scores.argmax(axis=1)].T - 1
        chances = np.maximum(scores, 0) ** 2
        return (2 * patterns.T - 1) @ chances.T / chances.sum(axis=1)

    for m, labels in enumerate(LABELSETS):
        refits = np.hstack(
            [plain_vote(np.arange(50) != row, labels, X[[row]]) for row in range(50)]
        )
        assert held_out[m] == pytest.approx(refits, abs=1e-6)
        assert members.vote(NEW, 2)[m] == pytest.approx(plain_vote(np.arange(50), labels, NEW))


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("labels", [[0], [0, 1], [0, 1, 2, 3, 4]])
def test_the_shared_gram_svm_predicts_as_plain_svc(labels, form):
    members = trainer(SharedSVM(C=2), labelsets=np.array([labels])).fit(
        replace(DATA, X=form(X)), rng()
    )
    patterns, classes = np.unique(Y[:, labels], axis=0, return_inverse=True)
    plain = SVC(kernel="linear", C=2).fit(X, classes, WEIGHTS)
    assert np.array_equal(members.vote(form(NEW), None)[0].T, 2 * patterns[plain.predict(NEW)] - 1)


def test_soft_svm_votes_of_two_classes_are_a_sigmoid_of_the_margin():
    members = trainer("svm", "soft", np.array([[0]])).fit(DATA, rng())
    margin = SVC(kernel="linear").fit(X, Y[:, 0], WEIGHTS).decision_function(NEW)
    assert members.vote(NEW, None)[0, 0] == pytest.approx(np.tanh(margin), abs=1e-3)


def test_soft_svm_votes_of_many_classes_lean_the_way_of_the_hard_ones():
    soft, hard = (trainer("svm", v).fit(DATA, rng()).vote(NEW, None) for v in ("soft", "hard"))
    assert np.abs(soft).max() <= 1
    assert np.mean(np.sign(soft) == hard) > 0.9


def test_too_large_a_gram_matrix_is_refused():
    with pytest.raises(OptionError, match="memory_gib"):
        trainer(SharedSVM(memory_gib=1e-6)).fit(DATA, rng())


def test_out_of_fold_votes_come_from_members_that_did_not_see_the_row():
    nearest = trainer(KNeighborsClassifier(1))
    data = replace(DATA, weights=np.ones(50))
    rows = np.arange(0, 50, 2)
    members, held_out = nearest.fit_with_held_out_votes(data, rows, 50, rng())
    neighbour = KNeighborsClassifier(1).fit(X, Y).kneighbors()[1].ravel()
    assert np.array_equal(held_out[0].T, 2 * Y[neighbour[rows]][:, LABELSETS[0]] - 1)
    assert np.array_equal(members.vote(X, None)[0].T, 2 * Y[:, LABELSETS[0]] - 1)


def test_a_classifiers_soft_vote_is_its_expected_pattern_and_weights_reach_it():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    votes = trainer(pipeline).fit(DATA, rng()).vote(NEW, None)
    patterns, classes = np.unique(Y[:, LABELSETS[1]], axis=0, return_inverse=True)
    pipeline.fit(X, classes, logisticregression__sample_weight=WEIGHTS)
    assert pytest.approx(pipeline.predict_proba(NEW) @ (2 * patterns - 1)) == votes[1].T


def test_a_multi_label_member_is_trained_on_its_own_labels():
    votes = trainer(MultiOutputClassifier(LogisticRegression())).fit(DATA, rng()).vote(NEW, None)
    chance = LogisticRegression().fit(X, Y[:, 3], WEIGHTS).predict_proba(NEW)[:, 1]
    assert votes[1, 1] == pytest.approx(2 * chance - 1)


def test_a_classifier_that_cannot_take_weights_gets_rows_drawn_by_them():
    plain, heavier = (
        trainer(KNeighborsClassifier()).fit(replace(DATA, weights=weights), rng()).vote(NEW, None)
        for weights in (np.ones(len(Y)), 1 + 4.5 * Y[:, 3])
    )
    assert heavier[1, 1].mean() > plain[1, 1].mean() + 0.1


def test_a_classifier_that_needs_dense_rows_gets_them():
    dense, thin = (
        GLE(GaussianNB(), random_state=0).fit(form(X), Y).predict(form(NEW))
        for form in (np.array, sparse.csr_matrix)
    )
    assert np.array_equal(dense, thin)


def test_soft_votes_need_probabilities():
    assert not trainer(LinearSVC()).soft
    with pytest.raises(OptionError, match="predict_proba"):
        trainer(LinearSVC(), "soft")


@pytest.mark.parametrize("estimator", ["ridge", "svm", LogisticRegression()])
def test_a_member_that_sees_one_pattern_predicts_it(estimator):
    data = replace(DATA, Y=np.tile([True, False, True, False, False], (50, 1)))
    votes = trainer(estimator).fit(data, rng()).vote(NEW, None)
    assert (votes[0].T == [1, -1, 1]).all()


def test_features_on_which_libsvm_would_crawl_get_a_warning_first():
    with pytest.warns(GlebridgeWarning, match="scaling='standard'"):
        trainer(SharedSVM(C=1e-9)).fit(replace(DATA, X=1000 * X), rng())


@given(st.integers(0, 999), st.sampled_from([1, 8, 9, 55, 56, 57, 64, 70]))
def test_distinct_rows_come_in_lexical_order_at_any_width(seed, width):
    rng = np.random.default_rng(seed)
    rows = (rng.random((6, width)) < 0.5)[rng.integers(0, 6, 20)]
    rows[:, -1] = rng.random(20) < 0.5
    patterns, index = distinct_rows(rows)
    assert list(map(tuple, patterns)) == sorted(set(map(tuple, rows)))
    assert np.array_equal(patterns[index], rows)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.9])
def test_subtracting_gives_the_class_scores_that_adding_does(share):
    generator = rng()
    sets = np.unique(generator.random((400, 40)) < share, axis=0)
    labelsets = np.array([generator.choice(40, 3, replace=False) for _ in range(9)])
    scores, votes = generator.normal(size=(len(sets), 5)), np.empty((9, 3, 5))
    ridge_members.RidgeMembers(None, sets, labelsets, 1.5)._cast(scores, 1.5, votes, 0)
    for found, labels in zip(votes, labelsets, strict=True):
        patterns, classes = np.unique(sets[:, labels], axis=0, return_inverse=True)
        chances = np.maximum(np.eye(len(patterns))[classes].T @ scores, 0) ** 1.5
        assert found == pytest.approx(2 * patterns.T @ chances / (chances.sum(0) + 1e-300) - 1)
