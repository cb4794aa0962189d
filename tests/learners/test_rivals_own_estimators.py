"""Weights, costs and groups reach the user's estimator, however it is wrapped."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from toy_data import make_problem

from glebridge import Prices, make_method
from glebridge.learners.routing import weighted_rows

pytestmark = pytest.mark.filterwarnings("error")

X, Y = make_problem(90, n_labels=2)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(Y))
PRICES = Prices(miss=8, false_alarm=1)


def piped(last):
    return make_pipeline(StandardScaler(with_mean=False, with_std=False), last)


def searched(estimator, **options):
    return GridSearchCV(estimator, {}, **{"cv": 2} | options)


def accuracy(model, X, y):
    return np.mean(model.predict(X) == y)


WRAPPERS = {
    "pipeline": piped,
    "search": searched,
    "random search": lambda each: RandomizedSearchCV(each, {"max_iter": [100]}, n_iter=1, cv=2),
    "search in pipeline": lambda each: piped(searched(each)),
    "pipeline in search": lambda each: searched(piped(each), scoring="f1"),
    "two scorers": lambda each: searched(piped(each), scoring=["f1", "recall"], refit="f1"),
    "voting": lambda each: VotingClassifier([("only", each)], voting="soft"),
    "one against the rest": OneVsRestClassifier,
    "elimination": lambda each: RFE(each, n_features_to_select=1.0),
}


@pytest.fixture(params=[False, True], ids=["by keyword", "routed"])
def routing(request):
    with config_context(enable_metadata_routing=request.param):
        yield


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize("name", ["br", "csbr", "cft"])
def test_a_meta_estimator_passes_on_weights_and_costs(name, wrap, routing):
    options = {"br": {}, "csbr": {"cost": PRICES}, "cft": {"cost": PRICES, "n_rounds": 2}}[name]
    plain, wrapped = (
        make_method(name, estimator=each, **options).fit(X, Y, WEIGHTS).predict_proba(X)
        for each in (LogisticRegression(), wrap(LogisticRegression()))
    )
    assert wrapped == pytest.approx(plain)


def test_a_regressor_in_a_search_gets_the_weights(routing):
    plain, wrapped = (
        make_method("plst", regressor=each).fit(X, Y, WEIGHTS).decision_function(X)
        for each in (Ridge(), searched(piped(Ridge())))
    )
    assert wrapped == pytest.approx(plain)


@pytest.mark.parametrize("wrap", [lambda each: each, piped], ids=["alone", "pipeline"])
def test_a_search_judges_by_the_costs(wrap, routing):
    estimator = wrap(LogisticRegression())
    option = next(name for name in estimator.get_params() if name.endswith("class_weight"))
    search = GridSearchCV(estimator, {option: [{0: 8, 1: 1}, None]}, cv=3)
    model = make_method("csbr", estimator=search, cost=PRICES).fit(X, Y)
    assert [link.classifier.best_params_[option] for link in model.model_.links] == [None, None]


def test_a_transformer_gets_the_weights_if_the_user_routes_them_there():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = make_method("br", estimator=make_pipeline(scaler, LogisticRegression()))
        fitted = model.fit(X, Y, WEIGHTS).model_.links[0].classifier
    assert fitted[0].mean_ == pytest.approx(np.average(X, axis=0, weights=WEIGHTS))


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(),
        piped(LinearDiscriminantAnalysis()),
        searched(KNeighborsClassifier()),
        searched(piped(LogisticRegression()), scoring=accuracy),
        searched(piped(AdaBoostClassifier(n_estimators=3))),
        CalibratedClassifierCV(LinearDiscriminantAnalysis(), cv=2),
        CalibratedClassifierCV(piped(LogisticRegression()), cv=2),
    ],
    ids=lambda each: "".join(repr(each).split())[:40],
)
def test_costs_count_for_any_classifier(estimator, routing):
    noisy = X + np.random.default_rng(1).normal(size=X.shape)
    eager, shy = (
        make_method("csbr", estimator=estimator, cost=prices).fit(noisy, Y).predict(noisy).mean()
        for prices in (PRICES, Prices(miss=1, false_alarm=8))
    )
    assert eager > shy + 0.2


def test_without_sample_weight_a_weight_of_two_is_two_rows():
    model, weights = make_method("br", estimator=KNeighborsClassifier()), 1 + np.arange(90) % 3
    rows = np.repeat(np.arange(90), weights)
    expected = model.fit(X[rows], Y[rows]).predict_proba(X)
    assert np.array_equal(model.fit(X, Y, weights).predict_proba(X), expected)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 1e6), max_size=30), st.floats(1e-3, 1e3))
def test_each_row_is_drawn_within_one_of_its_due(others, first):
    weights = np.array([first, *others])
    rows = weighted_rows(weights)
    due = len(rows) * weights / weights.sum()
    assert np.abs(np.bincount(rows, minlength=len(weights)) - due).max() <= 1


class Stranger(LogisticRegression):
    """Fails if it is judged on a row whose first feature it has seen."""

    def fit(self, X, y, sample_weight=None):
        self.seen_ = X[:, 0]
        return super().fit(X, y, sample_weight)

    def score(self, X, y, sample_weight=None):
        assert not np.isin(X[:, 0], self.seen_).any()
        return 1.0


class StrangerWithoutWeights(Stranger):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.parametrize("cv", [None, 3, KFold(3, shuffle=True, random_state=0), GroupKFold(3)])
@pytest.mark.parametrize("wrap", [lambda each: each, piped], ids=["alone", "pipeline"])
def test_a_search_divides_no_group(cv, wrap, routing):
    groups = np.arange(90) % 29
    features, search = np.c_[groups, X], searched(Stranger(), cv=cv, error_score="raise")
    make_method("br", estimator=wrap(search)).fit(features, Y, WEIGHTS, groups=groups)
    if cv == 3:
        with pytest.raises(AssertionError):
            make_method("br", estimator=wrap(search)).fit(features, Y, WEIGHTS)


@pytest.mark.parametrize("inner", [Stranger(), StrangerWithoutWeights()], ids=repr)
def test_a_search_keeps_the_copies_of_a_row_together(inner):
    search = searched(inner, error_score="raise")
    model = make_method("cft", estimator=search, n_rounds=3).fit(X, Y)
    assert model.model_.links[0].classifier.cv == 2
