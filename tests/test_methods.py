import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import glebridge
from glebridge import Dataset, SharedRidge, SharedSVM, make_method
from glebridge.errors import OptionError
from glebridge.methods import METHODS, built_in_parts, parse_options


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("gamma=1e3", {"gamma": 1000.0}),
        (" gamma = 1, 10 ", {"gamma": [1, 10]}),
        ("gamma=[0,5]", {"gamma": [0, 5]}),
        ("threshold=-.5", {"threshold": -0.5}),
        ("held-out=False", {"held_out": False}),
        ("n_jobs=none", {"n_jobs": None}),
        ("estimator.scaling=none", {"estimator__scaling": "none"}),
        ("estimator=weka:J48", {"estimator": "weka:J48"}),
        ("estimator.options=-C 0.3 -x a=b", {"estimator__options": "-C 0.3 -x a=b"}),
        ("options=-1", {"options": "-1"}),
    ],
)
def test_settings_as_people_type_them(setting, expected):
    assert parse_options([setting]) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["gamma"], "name=value"),
        (["nu=1", "nu=2"], "twice"),
        (["nu=0,5"], "ambiguous"),
        (["gamma=1,000"], "ambiguous"),
    ],
)
def test_unclear_settings_are_refused(settings, message):
    with pytest.raises(OptionError, match=message):
        parse_options(settings)


def test_parts_are_made_by_name_and_take_options():
    assert repr(make_method("GLE", estimator__alpha=2).estimator) == repr(SharedRidge(alpha=2))
    assert repr(make_method("gle_paper", estimator__C=2).estimator) == repr(SharedSVM(C=2))
    forest = make_method(
        "clems", regressor__n_estimators=7, regressor="sklearn.ensemble.RandomForestRegressor"
    ).regressor
    assert (type(forest), forest.n_estimators) == (RandomForestRegressor, 7)
    assert make_method("clems", ridge__rank=9).ridge.rank == 9
    member = make_method("rakel", estimator="weka:J48", estimator__options="-C 0.3").estimator
    assert (member.name, member.options) == ("J48", "-C 0.3")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gel", {}, "unknown method 'gel'.*gle, gle-paper"),
        ("weka:J48", {}, "estimator=weka:J48"),
        ("gle", {"k": 3}, "no option 'k'.*labelset_size"),
        ("gle", {"estimator__C": 3}, "SharedRidge has no option 'C'"),
        ("gle", {"estimator": "LogisticRegresion"}, "did you mean LogisticRegression"),
        ("gle", {"estimator": "SVM"}, r"did you mean svm\?"),  # SVC has another kernel
        ("gle", {"estimator": "svc"}, r"did you mean SVC\?"),
        ("gle", {"estimator": "smo"}, r"did you mean weka:SMO\?"),
        ("br", {"estimator": "weka.classifiers.lazy.IBk"}, "mean weka:weka.classifiers.lazy.IBk"),
        (
            "br",
            {"estimator": "svm"},
            "no estimator='svm'.*such as LinearSVC or LogisticRegression$",
        ),
        ("clems", {"regressor": "svm", "regressor__C": 1}, "give auto, trees, ridge, weka:NAME"),
        ("IBLR", {}, r"did you mean mulan:IBLR\?"),
        ("meka.classifiers.multilabel.CC", {}, "mean meka:meka.classifiers.multilabel.CC"),
        ("sklearn.svm.SVC", {}, r"did you mean sklearn.svm:SVC\?"),
        ("gle", {"estimator": "os.getcwd"}, "one of scikit-learn's"),
        ("gle", {"estimator": "VotingClassifier"}, "make it in Python"),
        ("clems", {"regressor__alpha": 1}, "first set regressor"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(OptionError, match=message):
        make_method(name, **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", METHODS)
def test_the_built_in_parts_are_those_that_the_learner_takes(method):
    X = np.random.default_rng(0).normal(size=(12, 2))
    data = Dataset.from_arrays(X, X > 0).with_counts(2 * (X > 0))
    learner, taken = make_method(method), set()
    for role in {"estimator", "regressor"} & set(learner.get_params()):
        for part in ("ridge", "svm", "trees", "linear"):
            with suppress(OptionError):
                learner.set_params(**{role: part}).fit(data)
                taken.add(part)
    assert set(built_in_parts(learner)) == taken


def test_every_public_name_exists():
    assert [getattr(glebridge, name).__name__ for name in glebridge.__all__] == glebridge.__all__


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import glebridge.cli", {"numpy", "rich"}),
        ("from glebridge import *", {"jpype", "weka", "matplotlib", "ipywidgets", "numba"}),
    ],
)
def test_importing_loads_nothing_that_is_not_needed(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "glebridge" in loaded
    assert not unwanted & set(loaded)
