"""Scores from scikit-learn's estimators, whose `predict_proba` may be a list."""

import pydoc

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import label_ranking_loss, roc_auc_score
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from glebridge import metrics
from glebridge.errors import DataError, OptionError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3))
TRUTH = (RANDOM.random((40, 4)) < 0.5).astype(int)
TRAINING = np.c_[X[:, :2] > 0, np.zeros(40), np.ones(40)].astype(int)


def forest():
    return RandomForestClassifier(3, random_state=0)


def by_hand(tables):
    rows = len(tables[0])
    return np.c_[tables[0][:, 1], tables[1][:, 1], np.zeros(rows), np.ones(rows)]


@pytest.mark.parametrize("rows", [2, 4, 40])
@pytest.mark.parametrize(
    "model", [forest(), MultiOutputClassifier(GaussianNB()), make_pipeline(KNeighborsClassifier())]
)
def test_a_list_by_label_is_scored_with_its_constant_labels(model, rows):
    model.fit(X, TRAINING)
    features, truth = X[:rows], TRUTH[:rows]
    tables = model.predict_proba(features)
    expected = pytest.approx(label_ranking_loss(truth, by_hand(tables)))
    assert -metrics.get_scorer("ranking_loss")(model, features, truth) == expected
    assert metrics.evaluate(truth, model.predict(features), tables)["ranking_loss"] == expected


def test_two_columns_for_a_constant_label_do_not_mislead_the_scorer():
    model = MultiOutputClassifier(HistGradientBoostingClassifier(max_iter=2)).fit(X, TRAINING)
    expected = label_ranking_loss(TRUTH, by_hand(model.predict_proba(X)))
    assert -metrics.get_scorer("ranking_loss")(model, X, TRUTH) == pytest.approx(expected)


def test_without_predictions_a_constant_label_is_absent_or_refused():
    tables = forest().fit(X, TRAINING).predict_proba(X)
    truth = pd.DataFrame(TRUTH, columns=list("abcd"))
    expected = pytest.approx(label_ranking_loss(TRUTH, by_hand(tables) * [1, 1, 0, 0]))
    with pytest.raises(DataError, match="label d had one class"):
        metrics.ranking_loss(truth.assign(c=0, d=1), tables)
    assert metrics.evaluate(truth, scores=tables)["ranking_loss"] == expected
    assert metrics.ranking_loss(truth, tables) == expected


def test_a_list_of_rows_is_not_taken_for_a_list_by_label():
    assert metrics.ranking_loss([[1, 0], [1, 0]], [np.array([0.9, 0.1]), np.array([0.8, 0.2])]) == 0


@pytest.mark.parametrize("shapes", [[(40, 2)] * 3, [(40, 3)] * 4, [(39, 2)] * 4, [(40, 1)] * 4])
def test_a_list_that_is_not_of_two_classes_for_each_label_is_refused(shapes):
    with pytest.raises(DataError, match="scores"):
        metrics.evaluate(TRUTH, scores=[np.full(shape, 0.5) for shape in shapes])


def test_a_single_label_is_scored():
    model, truth = forest().fit(X, TRAINING[:, 0]), TRUTH[:, :1]
    expected = roc_auc_score(truth, model.predict_proba(X)[:, 1])
    assert metrics.get_scorer("macro_auc")(model, X, truth) == pytest.approx(expected)
    wrong = np.mean(model.predict(X) != truth[:, 0])
    assert metrics.get_scorer("hamming_loss")(model, X, truth) == pytest.approx(-wrong)
    for constant in (0, 1):
        model.fit(X, np.full(40, constant))
        assert (metrics.estimator_output(model, X, "scores", truth.shape) == constant).all()


def test_an_estimator_without_usable_scores_is_refused():
    scorer = metrics.get_scorer("coverage")
    with pytest.raises(OptionError, match="neither decision_function nor predict_proba"):
        scorer(object(), X, TRUTH)
    with pytest.raises(DataError, match="classes_"):
        scorer(forest().fit(X, TRUTH + 1), X, TRUTH)


@pytest.mark.parametrize(
    ("measure", "formula"),
    [(metrics.jaccard, "TP / (TP + FP + FN)"), (metrics.retrieval_recall, "(TP + FN), averaged")],
)
def test_help_shows_a_measures_own_formula(measure, formula):
    assert formula in pydoc.render_doc(measure, renderer=pydoc.plaintext)
