"""The work of one cell, run in this process."""

import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from experiments.support import Unruly, plan, toy
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from glebridge import GLE, CostSensitiveGLE, Dataset, make_method
from glebridge.errors import OptionError
from glebridge.experiments import MethodSpec, Study
from glebridge.experiments.fitting import run_cell
from glebridge.learners import FittedMethod, adapter
from glebridge.learners.base import MultiLabelLearner
from glebridge.metrics import get_scorer


def estimators(job):
    return [each.estimator for each in pickle.loads(job.method.content).candidates]


def run(data, method):
    job = plan([data], [method]).jobs[0]
    outcome = run_cell(lambda: pickle.loads(job.method.content), job.data, job.split, lambda: None)
    return outcome, data[job.split.train], data[job.split.test], job.split.seed


def test_gle_and_rakel_share_their_labelsets():
    data = toy(n_labels=8)
    jobs = plan([data], [f"{name} n_labelsets=5 labelset_size=3" for name in ("gle", "rakel")]).jobs
    gle, rakel, next_fold, _ = (
        FittedMethod.fit(estimators(job)[0], data, job.split.seed).model.labelsets_ for job in jobs
    )
    assert np.array_equal(gle, rakel)
    assert not np.array_equal(gle, next_fold)


@pytest.mark.parametrize("name", ["gle", "clems", "br-kernel", "pcc"])
def test_one_pass_gives_the_predictions_and_the_scores(data, name, monkeypatch):
    passes, features = [], MultiLabelLearner._features

    def noted(model, rows):
        passes.append(isinstance(rows, Dataset))
        return features(model, rows)

    monkeypatch.setattr(MultiLabelLearner, "_features", noted)
    outcome, train, test, seed = run(data, name)
    assert sum(passes) == 1
    model = FittedMethod.fit(make_method(name), train, seed).model
    assert np.array_equal(outcome.predictions, model.predict(test))
    assert np.array_equal(outcome.scores, model.decision_function(test))
    assert np.array_equal(outcome.probabilities, model.predict_proba(test))


def test_separate_scoring_is_not_timed_as_predicting(data, monkeypatch):
    class Mine(GLE):
        def decision_function(self, X):
            return -super().decision_function(X)

    now, real = [0], MultiLabelLearner._features

    def one_second(model, rows):
        now[0] += isinstance(rows, Dataset)
        return real(model, rows)

    monkeypatch.setattr(MultiLabelLearner, "_features", one_second)
    monkeypatch.setattr(adapter, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    for method in (make_method("br"), Mine()):
        fit = FittedMethod.fit(method, data, 0)
        model, outcome = fit.model, fit.outputs(data)
        assert outcome.predict_seconds == 1
        assert np.array_equal(outcome.scores, model.decision_function(data))


def test_a_chosen_random_state_is_kept(data):
    assert run(data, "gle random_state=7")[0].options["random_state"] == 7


@pytest.mark.parametrize("metric", ["example_f1", "hamming_loss", "ranking_loss"])
def test_a_grid_chooses_as_scikit_learn_does_from_the_training_rows(metric):
    grid = {"estimator__n_neighbors": [1, 5, 19]}
    method = OneVsRestClassifier(KNeighborsClassifier())
    outcome, train, test, seed = run(toy(n_rows=90), MethodSpec(method, grid=grid, tune_for=metric))
    folds = KFold(3, shuffle=True, random_state=seed)
    search = GridSearchCV(method, grid, scoring=get_scorer(metric), cv=folds).fit(train.X, train.Y)
    assert outcome.chosen == search.best_params_
    values = [point["value"] for point in outcome.tuning]
    assert values == pytest.approx(abs(search.cv_results_["mean_test_score"]))
    assert np.array_equal(outcome.predictions, search.predict(test.X))


def test_counts_follow_their_rows_into_a_grid_and_a_pipeline():
    data = toy(counts=True)
    spec = MethodSpec("cs-gle", grid={"labelset_size": [2, 3]}, tune_for="annotation_f")
    outcome, train, test, seed = run(data, spec)
    direct = CostSensitiveGLE(random_state=seed, **outcome.chosen).fit(train)
    assert np.array_equal(outcome.scores, direct.decision_function(test))
    piped = run(data, make_pipeline(StandardScaler(), CostSensitiveGLE()))[0]
    scale = StandardScaler().fit(train.X).transform
    direct = CostSensitiveGLE(random_state=seed).fit(scale(train.X), train.Y, counts=train.counts)
    assert np.array_equal(piped.scores, direct.decision_function(scale(test.X)))


def test_tuning_for_what_cannot_be_measured_fails(data):
    outcome = run(data, MethodSpec("gle", grid={"nu": [0, 1]}, tune_for="annotation_f"))[0]
    assert (outcome.status, outcome.error[:28]) == ("failed", "cannot tune for annotation_f")


def test_a_foreign_estimator_gets_weights_and_whole_rows(data):
    Y = data.Y.copy()
    Y[:, 0], Y[:, 1], Y[::7, 2] = 0, 1, np.nan
    Y[:, 2] *= 0  # so that is what the unknown ones are filled with
    data = replace(data.with_labels(Y), weights=np.arange(1.0, 46))
    outcome, train, test, seed = run(data, RandomForestClassifier(5))
    forest = RandomForestClassifier(5, random_state=seed)
    forest.fit(train.X, np.nan_to_num(train.Y), train.weights)
    assert np.array_equal(outcome.scores[:, 3], forest.predict_proba(test.X)[3][:, 1])
    assert (outcome.scores[:, :2] == [0, 1]).all()


def test_a_foreign_estimator_that_takes_no_weights_gets_repeated_rows(data):
    data = replace(data, weights=1.0 + np.arange(len(data)) % 3)
    outcome, train, test, _ = run(data, KNeighborsClassifier())
    train = train[np.repeat(np.arange(len(train)), train.weights.astype(int))]
    expected = KNeighborsClassifier().fit(train.X, train.Y).predict(test.X)
    assert np.array_equal(outcome.predictions, expected)
    assert not outcome.warnings


def test_sparse_rows_are_made_dense_for_an_estimator_that_needs_it(data):
    method = OneVsRestClassifier(GaussianNB())
    thin = replace(data, X=sparse.csr_matrix(data.X))
    assert np.array_equal(run(thin, method)[0].scores, run(data, method)[0].scores)


@pytest.mark.filterwarnings("ignore:A column-vector")
def test_one_label_takes_an_ordinary_classifier():
    outcome, train, test, _ = run(toy(n_labels=1), GaussianNB())
    expected = GaussianNB().fit(train.X, train.Y[:, 0]).predict_proba(test.X)[:, 1:]
    assert np.array_equal(outcome.scores, expected)


def test_predictions_that_are_not_labels_fail_the_cell(data):
    outcome = run(data, Unruly("fractions"))[0]
    assert outcome.status == "failed"
    assert "a label must be 0 or 1" in outcome.error


def test_options_for_one_dataset_replace_the_general_ones(data):
    part = LogisticRegression(C=1)
    own = {"toy": {"labelset_size": 2, "nu": 3, "estimator.C": 5}}
    options = {"labelset_size": 3, "estimator": part}
    spec = MethodSpec("gle", options=options, grid={"nu": [0, 1]}, per_dataset=own)
    jobs = plan([data, toy("other", seed=1)], [spec]).jobs
    here, there = map(estimators, jobs[::2])
    assert [(each.labelset_size, each.nu, each.estimator.C) for each in here] == [(2, 3, 5)]
    assert [(each.labelset_size, each.nu, each.estimator.C) for each in there] == [
        (3, 0, 1),
        (3, 1, 1),
    ]
    assert part.C == 1
    with pytest.raises(OptionError, match="no dataset for gle named 'toy'; did you mean 'toys'"):
        plan([toy("toys")], [spec])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "glee", "unknown method 'glee'"),
        (lambda: "gle gama=1", "no option 'gama'"),
        (lambda: "gle options='-C", "no closing quotation"),
        (lambda: GLE, "an estimator such as GLE"),
        (lambda: [GLE(), GLE(nu=0)], "2 methods are named 'GLE'"),
        (lambda: MethodSpec("gle", grid={"nu": 1}), "must list the values of nu"),
        (lambda: MethodSpec("gle nu=0", grid={"nu": [1]}), "both set and in the grid"),
        (lambda: MethodSpec("gle nu=0", options={"nu": 1}), "set twice"),
        (lambda: MethodSpec(make_method("br"), options={"k": 1}), "Invalid parameter 'k'"),
    ],
)
def test_a_bad_method_is_refused_before_any_work(data, make, message):
    with pytest.raises(OptionError, match=message):
        Study([data], make())
