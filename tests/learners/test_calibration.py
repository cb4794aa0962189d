"""`predict_proba` of the kernel learners is a probability, and of the papers' methods a vote."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from toy_data import make_problem, quick_method

from glebridge import Prices, evaluate, make_method, read_data
from glebridge.learners import TrainingSet, calibration
from glebridge.learners.calibration import without_own_say

CALIBRATED = {
    "gle": {},
    "cs-gle": {"cost": Prices(miss=3)},
    "rakel": {},
    "clems": {},
    "br-kernel": {},
    "linear": {},
}


def log_loss(truth, chances):
    return evaluate(truth, probabilities=chances, metrics="log_loss")["log_loss"]


def test_on_medical_the_log_loss_is_near_least_costs(shared):
    train, test = (read_data(shared / f"data/medical/medical-{n}.arff") for n in ("train", "test"))

    def loss(name, **options):
        model = make_method(name, random_state=0, **options).fit(train)
        return log_loss(test.Y, model.predict_proba(test))

    best = loss("least-cost")
    assert max(loss(name, **options) for name, options in CALIBRATED.items()) < 1.06 * best


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *CALIBRATED.items(),
        *[(name, {}) for name in ("lp", "plst", "faie")],
        ("gle", {"threshold": 0, "gamma": 100}),
        ("gle", {"votes": "hard", "held_out": False}),
        ("rakel", {"threshold": 0, "votes": "hard"}),
        ("br-kernel", {"threshold": 0}),
        ("clems", {"regressor": "trees"}),
    ],
)
def test_a_chance_is_the_share_of_rows_that_have_the_label(name, options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3400, 4))
    Y = rng.random(X.shape) < expit(2 * X - [0, 1, 2, 3])
    chances = (
        make_method(name, random_state=0, **options).fit(X[:400], Y[:400]).predict_proba(X[400:])
    )
    bins = np.digitize(chances, [0.1, 0.3, 0.6]).ravel()
    excess = np.bincount(bins, (chances - Y[400:]).ravel())
    assert np.abs(excess).sum() / chances.size < 0.025


@pytest.mark.parametrize("name", ["gle-paper", "rakel-paper"])
def test_the_papers_methods_give_their_vote(name):
    X, Y = make_problem(80)
    model = quick_method(name).fit(X[:60], Y[:60])
    votes = (model.decision_function(X[60:]).clip(-1, 1) + 1) / 2
    assert model.predict_proba(X[60:]) == pytest.approx(votes, abs=1e-5)


def test_a_sample_of_many_cases_calibrates_as_all_of_them_do(monkeypatch):
    rng = np.random.default_rng(0)
    estimates = rng.beta(0.05, 3, (2000, 100))
    Y = rng.random(estimates.shape) < estimates**0.8
    data = TrainingSet(np.empty((2000, 0)), Y, np.ones(2000))

    def chances():
        return calibration.Calibration.fit([estimates], np.arange(2000), data, rng)([estimates])

    sampled = chances()
    monkeypatch.setattr(calibration, "_FEW_CASES", Y.size)
    whole = chances()
    assert not np.array_equal(sampled, whole)
    assert log_loss(Y, sampled) == pytest.approx(log_loss(Y, whole), rel=0.002)


def test_taking_back_a_groups_say_comes_close_to_calibrating_without_it():
    rng = np.random.default_rng(0)
    margins, groups = rng.normal(-3, 1.5, (200, 1)), np.arange(200) // 2
    Y = rng.random(margins.shape) < expit(margins + 0.5)

    def corrected(used):
        centred = (margins - np.average(margins, weights=expit(margins) * expit(-margins)))[:, 0]

        def loss(own):
            found = margins[:, 0] + own[0] + own[1] * centred
            return (np.logaddexp(0, found) - Y[:, 0] * found)[used].sum() + own**2 @ [5, 15]

        level, slope = minimize(loss, [0, 0]).x
        return margins[:, 0] + level + slope * centred

    rows, with_all = np.flatnonzero(Y), corrected(groups >= 0)
    exact = np.array([corrected(groups != groups[row])[row] for row in rows])
    found = logit(without_own_say(expit(with_all)[:, None], Y, np.ones(Y.shape), groups))[rows, 0]
    assert abs(found - exact).mean() < 0.15 * abs(with_all[rows] - exact).mean()
