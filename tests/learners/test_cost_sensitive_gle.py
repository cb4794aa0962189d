import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from toy_data import make_counts, make_problem

from glebridge import GLE, CostSensitiveGLE, Dataset
from glebridge.errors import DataError
from glebridge.metrics import annotation_f, costs_from_counts, get_scorer, mean_cost

X, Y = make_problem(400, noise=1.0)
COUNTS = make_counts(Y)
TRAIN, TEST = slice(150), slice(150, None)
MEMBERS = ["ridge", "svm", LogisticRegression()]


def predictions(estimator, costs):
    model = CostSensitiveGLE(estimator, votes="soft", labelset_size=2, random_state=0)
    return model.fit(X[TRAIN], Y[TRAIN], costs=costs[TRAIN]).predict(X[TEST])


@pytest.mark.parametrize("estimator", MEMBERS)
def test_lopsided_costs_move_the_predictions_the_right_way(estimator):
    cautious, even, eager = (
        predictions(estimator, np.where(Y, miss, 1.0)).sum() for miss in (0.05, 1, 20)
    )
    assert cautious < even < eager


def test_costs_can_favour_one_label_over_another():
    costs = np.ones(Y.shape)
    even = predictions("ridge", costs).mean(axis=0)
    costs[:, 0], costs[:, 1] = np.where(Y[:, 0], 20, 1), np.where(Y[:, 1], 1, 20)
    moved = predictions("ridge", costs).mean(axis=0)
    assert moved[0] > even[0] + 0.15
    assert moved[1] < even[1] - 0.15


def test_counts_are_the_same_as_the_costs_made_from_them():
    model = CostSensitiveGLE(random_state=0)
    expected = model.fit(X, Y, counts=COUNTS).decision_function(X)
    assert sorted(set(model.tuning_curve_["cost_power"])) == [0, 0.5, 1]
    model.fit(X, Y, costs=costs_from_counts(Y, COUNTS))
    assert model.decision_function(X) == pytest.approx(expected)


def test_power_zero_is_plain_gle():
    plain = GLE(random_state=0).fit(X, Y)
    model = CostSensitiveGLE(cost_power=0, scoring="example_f1", random_state=0)
    assert model.fit(X, Y, counts=COUNTS).weights_ == pytest.approx(plain.weights_)
    assert model.threshold_ == plain.threshold_


def test_counts_are_split_with_the_rows():
    model = CostSensitiveGLE(random_state=0)
    folds, scorer = KFold(2, shuffle=True, random_state=0), get_scorer("annotation_f")
    by_hand = [
        annotation_f(Y[b], model.fit(X[a], Y[a], counts=COUNTS[a]).predict(X[b]), counts=COUNTS[b])
        for a, b in folds.split(X)
    ]
    data = Dataset.from_arrays(X, Y, counts=COUNTS)
    assert cross_validate(model, data, cv=folds, scoring=scorer)["test_score"] == pytest.approx(
        by_hand
    )
    with config_context(enable_metadata_routing=True):
        routed = cross_validate(model, X, Y, cv=folds, scoring=scorer, params={"counts": COUNTS})
    assert routed["test_score"] == pytest.approx(by_hand)

    grid = {"cost_power": ["auto", 1]}
    search = GridSearchCV(model, grid, cv=folds, scoring=scorer, error_score="raise").fit(data)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(np.mean(by_hand))
    search = GridSearchCV(model, grid, cv=folds, error_score="raise").fit(X, Y, counts=COUNTS)
    assert np.array_equal(
        search.predict(X), model.set_params(**search.best_params_).fit(data).predict(X)
    )


def test_counts_stay_with_their_rows_when_others_are_dropped():
    unknown = Y.astype(float)
    unknown[:7, 0] = np.nan
    model = CostSensitiveGLE(unknown_labels="drop", random_state=0)
    expected = model.fit(X[7:], Y[7:], counts=COUNTS[7:]).weights_
    with pytest.warns(UserWarning, match="7 of 400"):
        assert np.array_equal(model.fit(X, unknown, counts=COUNTS).weights_, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs tag counts or costs"),
        ({"counts": COUNTS, "costs": COUNTS}, "not both"),
        ({"counts": COUNTS[::-1]}, r"counts\[\d+, \d\] is 0"),
        ({"counts": COUNTS[1:]}, "shape"),
        ({"costs": -np.ones(Y.shape)}, r"costs\[0, 0\] is -1"),
        ({"costs": np.full(Y.shape, np.nan)}, r"costs\[0, 0\] is nan"),
        ({"costs": np.zeros(Y.shape)}, "every cost is 0"),
        ({"costs": np.full(Y.shape, 1e160)}, r"is 1e\+160; the limit is 1e\+140"),
    ],
)
def test_bad_counts_and_costs_are_refused(arguments, message):
    with pytest.raises(DataError, match=message):
        CostSensitiveGLE().fit(X, Y, **arguments)


@pytest.mark.parametrize("false_alarm", [0.1, 10])
def test_tuned_for_the_mean_cost_it_pays_least(false_alarm):
    costs, folds = np.where(Y, 1, false_alarm), [(np.arange(150), np.arange(150, 400))]
    model, scorer = CostSensitiveGLE(scoring="mean_cost", random_state=0), get_scorer("mean_cost")
    with config_context(enable_metadata_routing=True):
        scored = cross_validate(model, X, Y, cv=folds, scoring=scorer, params={"costs": costs})
    plain = GLE(scoring="hamming_loss", random_state=0).fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
    unaware, never, always = (
        mean_cost(Y[TEST], guess, costs=costs[TEST]) for guess in (plain, 0 * plain, 0 * plain + 1)
    )
    assert -scored["test_score"][0] < min(0.7 * unaware, 1.05 * never, 1.05 * always)


def test_the_unit_of_the_costs_does_not_change_the_tuning():
    X, Y = make_problem(120)
    model = CostSensitiveGLE(scoring="mean_cost", cost_power=0, random_state=0)
    found = []
    for unit in (1, 1e-15):
        model.fit(X, Y, costs=unit * np.where(Y, 5, 1))
        found.append((model.gamma_, model.threshold_))
    assert found[0] == found[1]
    assert model.threshold_ < -0.1
