"""The four estimators as scikit-learn users, and our ensembles, meet them."""

import pickle
import pickletools
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from java_bridge.support import MEKA, WEKA, make_data
from learners.test_estimator_checks import CLASS_TWO, NO_CUT_AT_ZERO, ONE_TARGET, failures
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from toy_data import make_problem

from glebridge import (
    CLEMS,
    GLE,
    CostSensitiveGLE,
    Dataset,
    GlebridgeWarning,
    RAkEL,
    compare,
    evaluate,
    make_method,
)
from glebridge.errors import ModelFileError, OptionError
from glebridge.java import (
    MekaClassifier,
    MulanClassifier,
    WekaClassifier,
    WekaRegressor,
    java_method,
    java_method_names,
)
from glebridge.learners.base import predict_with_scores

pytestmark = pytest.mark.usefixtures("java")

MULTI_LABEL = [name for name in java_method_names() if not name.startswith("weka:")]


def micro_f1(model, test):
    return evaluate(test.Y, model.predict(test), metrics="micro_f1")["micro_f1"]


def assert_learns(model, test):
    """Clearly better than the same predictions given to the wrong rows."""
    shuffled = test.with_labels(np.roll(test.Y, 7, axis=0))
    assert micro_f1(model, test) > micro_f1(model, shuffled) + 0.1


@pytest.mark.parametrize("name", ["meka:BR", "mulan:MLkNN"])
@pytest.mark.parametrize("threshold", ["auto", "PCut1"])
def test_labels_and_scores_take_one_pass_through_java(name, threshold, dense, monkeypatch):
    train, test = dense
    model = java_method(name).set_params(threshold=threshold).fit(train)
    apart = model.predict(test), model.decision_function(test)
    monkeypatch.setattr(model, "_predict", passes := Mock(wraps=model._predict))
    assert_array_equal(predict_with_scores(model, test), apart)
    assert passes.call_count == 1


@pytest.mark.parametrize("name", MULTI_LABEL)
def test_every_short_name(name, dense, capfd):
    train, test = dense
    options = {"mulan:BPMLL": "hidden_layers=[8]", "meka:BPNN": "-E 30"}.get(name, "")
    model = clone(java_method(name, options).set_params(random_state=1)).fit(train)
    assert_learns(model, test)
    chances, predictions = model.predict_proba(test), model.predict(test)
    assert chances.min() >= 0
    assert chances.max() <= 1
    assert_array_equal(model.predict(test[::-1])[::-1], predictions)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict(test), predictions)
    assert_array_equal(copy.predict_proba(test), chances)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "model",
    [
        MekaClassifier("BR", f"-W {WEKA}.lazy.IBk -- -K 3"),
        MulanClassifier("RAkEL", "LabelPowerset(RandomForest('-I 2'))"),
        MulanClassifier("RAkEL", "LabelPowerset(IBk('-K 2'))"),
    ],
    ids=["ranges", "random", "both"],
)
def test_a_model_that_changes_as_it_predicts_treats_each_row_alone(model, dense):
    train, test = dense
    X = test.X[:25] * np.random.default_rng(0).choice([1, 1, 6], size=(25, 8))
    together = model.fit(train).decision_function(X)
    assert_array_equal(np.vstack([model.decision_function(row[None]) for row in X]), together)
    in_sequence = clone(model).set_params(threshold=0.5).fit(train)
    assert not np.array_equal(in_sequence.decision_function(X), together)
    assert_array_equal(in_sequence.decision_function(X), in_sequence.decision_function(X))


@pytest.mark.parametrize("name", ["CC", "LC", "PS", "PCC", "RAkELd", "PLST"])
def test_calibration_leaves_a_methods_own_decision(name, dense):
    assert_array_equal(MekaClassifier(name).fit(dense[0]).threshold_, np.full(5, 0.5))


def rare_labels():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(700, 10))
    return X, (X[:, :4] + rng.normal(size=(700, 4)) > 1.7).astype(int)


@pytest.mark.parametrize("base", ["trees.RandomForest -- -I 20", "functions.Logistic"])
def test_the_default_threshold_predicts_about_as_many_labels_as_there_are(base):
    """The forest has its training rows by heart, so its threshold must come from held-out ones."""
    X, Y = rare_labels()
    model = MekaClassifier("BR", f"-W {WEKA}.{base}").fit(X[:300], Y[:300])
    assert model.predict(X[300:]).mean() == pytest.approx(Y[:300].mean(), rel=0.25)
    assert (model.predict_proba(X[300:]) >= 0.5).mean() < 0.65 * Y[:300].mean()


def test_vote_counts_become_shares(dense):
    train, test = dense
    eight = f"-W {MEKA}.RAkEL -- -M 8 -k 5"  # every member votes on all five labels
    for model, most in [
        (MekaClassifier("RAkEL", "-M 8 -k 5"), 8),
        (MekaClassifier("ECC", f"-I 2 {eight}"), 8),
        (MekaClassifier("RandomSubspaceML", f"-I 2 {eight}"), 16),
        (MekaClassifier("FW"), 4),
    ]:
        counts, shares = model.fit(train).decision_function(test), model.predict_proba(test)
        assert counts.max() == most
        assert_allclose(shares, counts / most)
        assert_array_equal(model.predict(test), counts >= model.threshold_)
    uneven = MekaClassifier("RAkEL", "-M 3").fit(train)
    assert len(set(uneven.decision_function(test).max(axis=0))) > 1
    assert_array_equal(uneven.predict_proba(test).max(axis=0), np.ones(5))


def test_a_ranker_gets_a_threshold(dense):
    model = MulanClassifier("mulan.classifier.neural.MMPLearner", random_state=0).fit(dense[0])
    assert set(model.predict_proba(dense[1]).ravel()) == {0, 0.25, 0.5, 0.75, 1}
    assert_learns(model, dense[1])


@pytest.mark.parametrize("model", [MekaClassifier("CC"), MulanClassifier("MLkNN")], ids=repr)
def test_results_are_in_the_datasets_own_label_order(model, mixed):
    train, test = mixed
    frame = test.to_frame()
    backwards = Dataset.from_frame(frame[frame.columns[::-1]], test.label_names)
    assert backwards.label_names == test.label_names[::-1]
    assert_array_equal(model.fit(train).predict(backwards), model.predict(test)[:, ::-1])


def test_mulan_is_told_the_label_hierarchy(dense):
    def nested(data):
        Y = data.Y.copy()
        Y[:, 1:3] *= Y[:, :1]
        pairs = [(name, "sea") for name in data.label_names[1:3]]
        return replace(data, Y=Y, header=replace(data.header, label_parents=pairs))

    predictions = MulanClassifier("HMC").fit(nested(dense[0])).predict(dense[1])
    assert predictions[:, 1:3].any()
    assert (predictions[:, 1:3] <= predictions[:, :1]).all()


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (MekaClassifier("CC"), ["-S 0 -W"]),
        (MekaClassifier("CC", random_state=7), ["-S 7 -W"]),
        (MekaClassifier("CC", "-S 0", random_state=7), ["-S 0 -W"]),
        (MekaClassifier("CC", random_state=2**32 - 1), ["-S -1 -W"]),
        (MekaClassifier("CC", f"-S 3 -W {WEKA}.trees.REPTree", random_state=7), ["-S 3", "-S 7"]),
        (
            MekaClassifier("CC", f"-W {WEKA}.trees.REPTree -- -S 1", random_state=7),
            ["-S 7", "-S 1"],
        ),
        (
            MekaClassifier("BR", f"-W {WEKA}.meta.Vote -- -B REPTree", random_state=7),
            ["-S 7 -B", "-S 7 -L"],
        ),
        (MekaClassifier("BR", f"-W {WEKA}.functions.SMO", random_state=7), ["-W 7"]),
    ],
)
def test_random_state_fills_the_seeds_that_options_leave(model, expected, dense):
    used = model.fit(dense[0]).options_
    positions = [used.index(part) for part in expected]
    assert positions == sorted(positions)


@pytest.mark.parametrize("name", ["RAkEL", "BPMLL"])
def test_random_state_reaches_mulan(name, dense):
    def scores(random_state, options="num_models=3" * (name == "RAkEL")):
        model = MulanClassifier(name, options, random_state=random_state)
        return model.fit(dense[0]).decision_function(dense[1])

    assert_array_equal(scores(1), scores(1))
    assert not np.array_equal(scores(1), scores(2))
    assert_array_equal(scores(1, "num_models=3, seed=2" if name == "RAkEL" else "2"), scores(2))


@pytest.mark.parametrize("model", [MekaClassifier("BR"), MulanClassifier("BR")], ids=repr)
def test_weights_count(model):
    X, Y = np.zeros((4, 1)), [[1, 0], [0, 1], [0, 1], [0, 1]]
    assert_allclose(model.fit(X, Y, [9, 1, 1, 1]).predict_proba(X[:1]), [[0.75, 0.25]])


@pytest.mark.parametrize("name", MULTI_LABEL)
def test_weights_change_every_model(name, dense):
    train, test = dense
    model = java_method(name, "-E 3" * (name == "meka:BPNN")).set_params(random_state=1)
    plain = model.fit(train).decision_function(test)
    weighted = model.fit(train, sample_weight=np.tile([1, 1, 30], 40)).decision_function(test)
    assert not np.array_equal(plain, weighted)


def test_a_weka_learner_that_takes_no_weights_gets_rows_drawn_by_them(java):
    X, y = np.zeros((4, 1)), [1, 0, 0, 0]
    assert WekaClassifier("OneR").fit(X, y).predict(X[:1]) == 0
    assert WekaClassifier("OneR").fit(X, y, [0.9, 0.1, 0.1, 0.1]).predict(X[:1]) == 1


@pytest.mark.parametrize(
    "estimator",
    [WekaClassifier("Logistic", "-R 0.1"), WekaRegressor("LinearRegression", "-S 1")],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    reason = "Weka standardises by rules that treat a weight and a repeated row differently"
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    results = check_estimator(
        estimator, expected_failed_checks=dict.fromkeys(names, reason), on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_of_a_multi_label_class():
    """MULAN's class shares this `fit`, but MULAN refuses the single label that most checks have."""
    expected = ONE_TARGET | CLASS_TWO | NO_CUT_AT_ZERO
    expected["check_classifiers_multilabel_output_format_predict_proba"] = (
        "wants no chance of exactly 0 or 1, which MEKA gives"
    )
    assert failures(MekaClassifier("BR")).keys() == expected.keys()


def test_smo_has_probabilities_only_when_asked():
    assert not hasattr(WekaClassifier(f"{WEKA}.functions.SMO", "-C 2"), "predict_proba")
    assert hasattr(WekaClassifier("SMO", "-M"), "predict_proba")


def test_a_regressor_fits_each_output_by_itself(mixed):
    train, test = mixed
    model = WekaRegressor("M5P", n_jobs=2).fit(train.X, train.Y, header=train.header)
    alone = WekaRegressor("M5P").fit(train.X, train.Y[:, 3], header=train.header)
    assert_array_equal(model.predict(test.X)[:, 3], alone.predict(test.X))
    line = WekaRegressor("LinearRegression").fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    assert_allclose(line.predict([[10]]), [21], rtol=1e-6)


@pytest.mark.parametrize("votes", ["hard", "soft"])
@pytest.mark.parametrize("ensemble", [GLE, RAkEL, CostSensitiveGLE])
def test_weka_members(ensemble, votes, mixed):
    train, test = mixed
    train = train.with_counts(train.Y * 2) if ensemble is CostSensitiveGLE else train
    model = ensemble(WekaClassifier("J48"), labelset_size=2, n_labelsets=5, votes=votes)
    model.set_params(random_state=0).fit(train)
    assert_learns(model, test)
    assert (np.abs(model.members_.vote(test.X, None)) == 1).all() == (votes == "hard")
    template = model.members_.members[0].classifier._models[0].template
    assert template.attribute("colour").numValues() == 4


@pytest.mark.parametrize(
    "member",
    [WekaClassifier("RandomTree"), MekaClassifier("RAkEL", "-k 2 -M 3"), MulanClassifier("CC")],
    ids=repr,
)
def test_members_in_threads_give_the_same_model(member):
    train, test = make_data("sparse-nominal")
    model = GLE(member, labelset_size=3, n_labelsets=4, random_state=0)
    scores = model.fit(train).decision_function(test)
    assert np.abs(model.members_.vote(test.X, None)).max() <= 1 + 1e-12
    assert_learns(model, test)
    copy = pickle.loads(pickle.dumps(clone(model).set_params(n_jobs=2).fit(train)))
    assert_array_equal(copy.decision_function(test), scores)


def test_a_meka_member_learns_its_own_labels_from_nominal_features(mixed):
    model = RAkEL(MekaClassifier("CC"), labelset_size=2, n_labelsets=3, threshold=0).fit(mixed[0])
    template = model.members_.members[0].classifier._models[0].template
    assert template.classIndex() == 2
    assert template.attribute("colour").isNominal()


def test_clems_with_a_weka_regressor(mixed):
    regressor = WekaRegressor("RandomForest", "-I 10")
    assert_learns(CLEMS(regressor=regressor, random_state=0).fit(mixed[0]), mixed[1])


def test_a_huge_sparse_matrix_stays_sparse():
    X = sparse.eye(20_000, format="csr")  # 3 GB if it were dense
    model = WekaClassifier("NaiveBayesMultinomial").fit(X, np.arange(20_000) % 2)
    assert_array_equal(model.predict(X[:4]), [0, 1, 0, 1])


def test_worker_processes_and_grid_search(mixed):
    train, test = mixed
    model = MekaClassifier("CC", random_state=3)
    here = cross_validate(model, train, train.Y, cv=2, return_estimator=True)
    there = cross_validate(model, train, train.Y, cv=2, return_estimator=True, n_jobs=2)
    assert_array_equal(here["test_score"], there["test_score"])
    assert_array_equal(here["estimator"][0].predict(test), there["estimator"][0].predict(test))
    search = GridSearchCV(MulanClassifier("MLkNN"), {"options": ["3, 1.0", "50, 1.0"]}, cv=2)
    assert len(set(search.fit(train.X, train.Y).cv_results_["mean_test_score"])) == 2


def test_a_pickle_names_only_the_public_class(mixed):
    model = MekaClassifier("BR").fit(mixed[0])
    content = pickle.dumps(model)
    texts = {value for _, value, _ in pickletools.genops(content) if isinstance(value, str)}
    assert {text for text in texts if text.startswith("glebridge")} == {"glebridge.java.meka"}
    assert model._library_versions().keys() == {"Weka", "MEKA"}
    state = model.__getstate__()
    assert state.keys() == {"format", "attributes", "models", "columns", "header"}
    assert {name for name in state["attributes"] if name.startswith("_")} == {
        "_rule", "_scale", "_label_counts", "_n_rows",
    }  # fmt: skip
    with pytest.raises(ModelFileError, match="later glebridge"):
        MekaClassifier("BR").__setstate__(state | {"format": 2})


def test_a_model_from_other_versions_warns(dense):
    state = MekaClassifier("BR").fit(dense[0]).__getstate__()
    state["models"][0]["versions"] = {"Weka": "3.9.6", "MEKA": "1.9.7"}
    model = MekaClassifier("BR")
    model.__setstate__(state)
    with pytest.warns(GlebridgeWarning, match=r"fitted with Weka 3\.9\.6 and MEKA 1\.9\.7"):
        model.predict(dense[1])


def test_the_seed_reaches_a_mulan_learner_without_a_setter(java, dense):
    train, test = dense
    first, again, other = (
        MulanClassifier("ECC", random_state=seed).fit(train).decision_function(test)
        for seed in (2, 2, 3)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_mekas_plst_is_not_least_squares_and_says_so(java):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    Y = X + 0.3 * rng.normal(size=X.shape) > [0, 0, 0.7, -0.7]
    with pytest.warns(GlebridgeWarning, match="use the method plst"):
        theirs = MekaClassifier("PLST", "-size 4").fit(X, Y).predict(X)
    design = np.c_[X, np.ones(300)]
    least_squares = design @ np.linalg.lstsq(design, Y.astype(float))[0] > 0.5
    assert np.mean(theirs != Y) > 2 * np.mean(least_squares != Y)


def test_mekas_bagging_which_drops_weights_gets_repeated_rows(java, dense):
    (train, test), bagging = dense, "meka.classifiers.multilabel.meta.BaggingML"
    model, weights = MekaClassifier(bagging, "-I 2"), 1 + train.Y[:, 0].astype(int)
    expected = model.fit(train[np.repeat(np.arange(len(train)), weights)]).decision_function(test)
    assert_array_equal(model.fit(train, sample_weight=weights).decision_function(test), expected)


def test_options_that_cannot_work_are_refused(java, dense):
    with pytest.raises(OptionError, match="-k 99"):
        MekaClassifier("RAkEL", "-k 99").fit(dense[0])
    with pytest.raises(OptionError, match="PCut"):
        GLE(MekaClassifier("BR", threshold="PCut1")).fit(dense[0])
    with pytest.raises(OptionError, match="one label at a time"):
        make_method("br", estimator="meka:BR").fit(dense[0])


def test_an_experiment_says_when_a_pipeline_hides_nominal_features(java, mixed):
    results = compare([mixed], {"wrapped": make_pipeline(MekaClassifier("BR"))}, split="given")
    assert any("Java gets nominal features as numbers" in note for note in results.notes())


@pytest.mark.parametrize("name", ["mulan:LP", "mulan:RAkEL", "meka:LC", "meka:RAkEL", "meka:PS"])
def test_a_feature_may_have_the_name_of_a_column_that_java_adds(name):
    X, Y = make_problem(40, n_labels=4)
    results = []
    for names in (["class", "Class", "C", "class_"], ["a", "b", "c", "d"]):
        data = Dataset.from_arrays(X[:, :4], Y, feature_names=names)
        results.append(make_method(name, random_state=0).fit(data).predict(data))
    assert np.array_equal(*results)
