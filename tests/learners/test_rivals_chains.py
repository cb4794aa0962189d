"""BR, CC, CSBR and CFT: the rivals that ask one classifier for each label."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import multioutput
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from glebridge.data import Dataset
from glebridge.errors import DataError, OptionError
from glebridge.learners import SharedSVM
from glebridge.learners.linear.model import descend
from glebridge.learners.rivals import (
    BinaryRelevance,
    ClassifierChain,
    CondensedFilterTree,
    CostSensitiveBinaryRelevance,
)
from glebridge.learners.rivals.bases import Problem, fit_logistic
from glebridge.learners.rivals.filter_tree import regrets
from glebridge.metrics import PairedCosts, costs_from_counts
from glebridge.metrics.costs import COSTS, cost_matrix

RNG = np.random.default_rng(0)
ALL_X = RNG.normal(size=(500, 5))
ALL_Y = (ALL_X @ RNG.normal(size=(5, 4)) + 1.5 * RNG.normal(size=(500, 4)) > 0.5).astype(int)
X, Y, NEW_X, NEW_Y = ALL_X[:100], ALL_Y[:100], ALL_X[100:], ALL_Y[100:]
WEIGHTS = RNG.uniform(0.2, 3, len(Y))
COUNTS = Y * RNG.integers(1, 9, Y.shape)


class Recorder(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.seen_ = X, y, sample_weight
        return super().fit(X, y, sample_weight)


class HeaderReader(LogisticRegression):
    def fit(self, X, y, sample_weight=None, header=None):
        self.header_ = header
        return super().fit(X, y, sample_weight)


def misses_cost_more(truth, prediction):
    return 8 * (truth > prediction).sum() + (truth < prediction).sum()


def test_br_equals_scikit_learns():
    ours = BinaryRelevance(LogisticRegression()).fit(X, Y, WEIGHTS)
    theirs = multioutput.MultiOutputClassifier(LogisticRegression()).fit(X, Y, WEIGHTS)
    np.testing.assert_array_equal(ours.predict(NEW_X), theirs.predict(NEW_X))
    chances = np.column_stack([pair[:, 1] for pair in theirs.predict_proba(NEW_X)])
    np.testing.assert_allclose(ours.predict_proba(NEW_X), chances, atol=1e-9)


@pytest.mark.parametrize("order", [None, [2, 0, 3, 1]])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_cc_equals_scikit_learns(order, form):
    ours = ClassifierChain(LogisticRegression(), order=order).fit(form(X), Y)
    theirs = multioutput.ClassifierChain(LogisticRegression(), order=order).fit(X, Y)
    np.testing.assert_array_equal(ours.predict(form(NEW_X)), theirs.predict(NEW_X))
    np.testing.assert_allclose(
        ours.predict_proba(form(NEW_X)), theirs.predict_proba(NEW_X), atol=1e-9
    )


def test_margins_keep_their_order_however_large():
    ours = BinaryRelevance(SVC(kernel="linear")).fit(X, Y).decision_function(1000 * NEW_X)
    margins = SVC(kernel="linear").fit(X, Y[:, 1]).decision_function(1000 * NEW_X)
    np.testing.assert_array_equal(ours[:, 1].argsort(), margins.argsort())


@pytest.mark.parametrize("learner", [BinaryRelevance, ClassifierChain, CondensedFilterTree])
def test_constant_labels_stay_constant(learner):
    labels = np.column_stack([np.zeros(len(Y)), Y, np.ones(len(Y))])
    model = learner(LogisticRegression()).fit(X, labels)
    assert (model.predict(NEW_X)[:, [0, -1]] == [0, 1]).all()
    assert (model.decision_function(NEW_X)[:, [0, -1]] == [-1, 1]).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_stored_coefficients_give_the_logistic_regressions_chances(form):
    problem = Problem(np.arange(len(Y)), Y[:, :3] == 1, Y[:, 3] == 1, WEIGHTS)
    link = fit_logistic(form(X), problem, C=0.04)
    # A column times c has C = c²: 0.04 for the features, 1 for labels and 100 for the intercept.
    design = np.c_[0.2 * ALL_X, ALL_Y[:, :3], np.full(len(ALL_X), 10)]
    plain = LogisticRegression(fit_intercept=False, tol=1e-10).fit(design[:100], Y[:, 3], WEIGHTS)
    expected = plain.predict_proba(design[100:])[:, 1]
    found = link.scores(link.condense(NEW_X), NEW_Y[:, :3])
    np.testing.assert_allclose((found + 1) / 2, expected, atol=1e-5)


@pytest.mark.parametrize(("best", "found"), [(1, 1), (10, 9), (0.04, 1 / 27), (1e9, 243)])
def test_the_penalty_search_walks_downhill_but_not_for_ever(best, found):
    assert descend(lambda C: 1 + np.log(C / best) ** 2, 1.0)[1] == pytest.approx(found)


def test_the_default_penalty_guards_against_many_useless_features():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(1100, 80))
    labels = rng.random((1100, 2)) < expit(features[:, :2])
    tuned = BinaryRelevance(random_state=0).fit(features[:100], labels[:100])
    fixed = BinaryRelevance(LogisticRegression()).fit(features[:100], labels[:100])
    tuned_loss, fixed_loss = (
        log_loss(labels[100:].ravel(), model.predict_proba(features[100:]).ravel())
        for model in (tuned, fixed)
    )
    assert tuned_loss < 0.7 * fixed_loss


def test_the_default_ignores_units_and_sparse_storage():
    def changed(features):
        return sparse.csr_matrix(features * [1e-4, 1, 1e5, 1, 1] + [0, 2000, 0, 0, 0])

    plain = BinaryRelevance(random_state=0).fit(X, Y).predict_proba(NEW_X)
    other = BinaryRelevance(random_state=0).fit(changed(X), Y).predict_proba(changed(NEW_X))
    np.testing.assert_allclose(plain, other, atol=1e-4)


def test_the_default_chain_learns_dependence_even_when_features_are_noise():
    rng = np.random.default_rng(2)
    first = rng.random(150) < 0.5
    model = ClassifierChain(random_state=0).fit(rng.normal(size=(150, 60)), np.c_[first, ~first])
    assert (model.predict(rng.normal(size=(50, 60))).sum(axis=1) == 1).all()


def test_a_classifier_that_reads_headers_is_told_of_the_earlier_labels():
    names = ["earlier_label_0", *"bcde"]
    model = ClassifierChain(HeaderReader()).fit(Dataset.from_arrays(X, Y, feature_names=names))
    for j, link in enumerate(model.model_.links):
        kinds = [attribute.kind for attribute, _ in link.classifier.header_.encoding]
        assert kinds == ["numeric"] * 5 + ["nominal"] * j


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BinaryRelevance(Ridge()), "estimator must be 'auto' or"),
        (ClassifierChain(order=[0, 1, 2, 2]), "each of 0 to 3 once"),
        (ClassifierChain(order="backwards"), "order must be"),
        (CondensedFilterTree(cost="f2"), "cost must be"),
        (CondensedFilterTree(cost=lambda truth, prediction: -1), "0 or more"),
        (CondensedFilterTree(n_rounds=0), "n_rounds"),
    ],
)
def test_bad_options_are_named(model, message):
    with pytest.raises(OptionError, match=message):
        model.fit(X, Y)


@pytest.mark.parametrize(
    "estimator", [SharedSVM(C=0.3), SVC(kernel="linear", C=0.3)], ids=["shared", "users"]
)
def test_csbr_is_one_weighted_svm_for_each_label(estimator):
    costs = costs_from_counts(Y, COUNTS, sample_weight=WEIGHTS)
    model = CostSensitiveBinaryRelevance(estimator).fit(X, Y, WEIGHTS, counts=COUNTS)
    scores = model.decision_function(NEW_X)
    for j in range(Y.shape[1]):
        plain = SVC(kernel="linear", C=0.3).fit(X, Y[:, j], costs[:, j] * WEIGHTS)
        margins = scores[:, j] / (1 - abs(scores[:, j]))
        np.testing.assert_allclose(margins, plain.decision_function(NEW_X), atol=0.01)
    np.testing.assert_array_equal(model.predict(NEW_X), scores > 0)


def test_csbr_leaves_out_cells_that_cost_nothing():
    costs = np.ones(Y.shape)
    costs[:40] = 0
    costs[:, 0] *= Y[:, 0]
    found = CostSensitiveBinaryRelevance("svm").fit(X, Y, costs=costs).decision_function(NEW_X)
    rest = CostSensitiveBinaryRelevance("svm").fit(X[40:], Y[40:], costs=costs[40:])
    np.testing.assert_allclose(found, rest.decision_function(NEW_X), atol=0.01)
    assert (found[:, 0] == 1).all()


def test_default_csbr_follows_the_ratio_of_the_costs_and_not_their_unit():
    def predicted(costs):
        return CostSensitiveBinaryRelevance(random_state=0).fit(X, Y, costs=costs).predict(NEW_X)

    eager = predicted(1 + 4 * Y)
    assert eager.mean() > predicted(np.ones(Y.shape)).mean() + 0.1
    np.testing.assert_array_equal(eager, predicted(1024 * (1 + 4 * Y)))


def test_csbr_refuses_what_it_cannot_do():
    with pytest.raises(DataError, match="needs tag counts or costs"):
        CostSensitiveBinaryRelevance().fit(X, Y)
    with pytest.raises(OptionError, match="memory_gib"):
        CostSensitiveBinaryRelevance(SharedSVM(memory_gib=1e-6)).fit(X, Y, counts=COUNTS)


@pytest.mark.parametrize("cost", [*COSTS, misses_cost_more])
def test_regrets_are_the_cost_without_a_label_minus_the_cost_with_it(cost):
    truths, paths = np.random.default_rng(3).random((2, 25, 3)) < 0.4
    found = regrets(cost, truths, paths)
    for row, label in np.ndindex(found.shape):
        both = np.array([paths[row]] * 2)
        both[:, label] = False, True
        without, with_it = cost_matrix(cost, truths[[row]], both)[0]
        assert found[row, label] == pytest.approx(without - with_it)


def test_cft_learns_along_the_truth_and_every_earlier_prediction():
    order = [2, 0, 3, 1]
    *before, last = (
        CondensedFilterTree(Recorder(), order=order, n_rounds=n).fit(X, Y, WEIGHTS)
        for n in (1, 2, 3)
    )
    paths = [Y, *(model.predict(X) for model in before)]
    for j, (label, link) in enumerate(zip(order, last.model_.links, strict=True)):
        expected = {}
        for path in paths:
            for row in range(len(Y)):
                both = np.array([path[row]] * 2)
                both[:, label] = 0, 1
                gap = np.subtract(*cost_matrix("f1", Y[[row]], both)[0])
                if gap:
                    key = (*X[row], *path[row, order[:j]], gap > 0)
                    expected[key] = expected.get(key, 0) + abs(gap) * WEIGHTS[row]
        found = {}
        for features, target, weight in zip(*link.classifier.seen_, strict=True):
            found[*features, target] = found.get((*features, target), 0) + weight
        scale = WEIGHTS.sum() / sum(expected.values())
        assert found == pytest.approx({key: scale * value for key, value in expected.items()})


def test_one_round_of_cft_for_hamming_loss_is_a_chain():
    tree = CondensedFilterTree(LogisticRegression(), cost="hamming", n_rounds=1).fit(X, Y)
    chain = ClassifierChain(LogisticRegression()).fit(X, Y)
    np.testing.assert_allclose(tree.predict_proba(NEW_X), chain.predict_proba(NEW_X), atol=1e-9)


def test_cft_follows_a_lopsided_cost():
    def swapped(truth, prediction):
        return misses_cost_more(prediction, truth)

    eager, even, shy = (
        CondensedFilterTree(cost=cost, n_rounds=3, random_state=0).fit(X, Y).predict(NEW_X) == 1
        for cost in (misses_cost_more, "hamming", swapped)
    )
    assert eager.mean() > even.mean() > shy.mean()
    for cost, suited in ((misses_cost_more, eager), (swapped, shy)):
        paid, otherwise = (PairedCosts(cost)(NEW_Y == 1, sets).mean() for sets in (suited, even))
        assert paid < 0.8 * otherwise


def test_cfts_cost_function_sees_the_labels_in_their_own_order():
    def first_label_is_wanted(truth, prediction):
        return 5 * (1 - prediction[0]) + (truth != prediction).sum()

    model = CondensedFilterTree(
        LogisticRegression(), cost=first_label_is_wanted, order=[1, 2, 0, 3]
    )
    assert model.fit(X, Y).predict(NEW_X).all(axis=0).tolist() == [True, False, False, False]
