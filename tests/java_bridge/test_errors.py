"""Each mistake gives a short error that says what to do."""

import pickle

import numpy as np
import pytest
from java_bridge.support import MEKA, WEKA
from sklearn.exceptions import NotFittedError

from glebridge import GlebridgeWarning
from glebridge.errors import DataError, OptionError
from glebridge.java import (
    JavaError,
    MekaClassifier,
    MulanClassifier,
    WekaClassifier,
    WekaRegressor,
    java_method,
    weka_regressor,
)

pytestmark = pytest.mark.usefixtures("java")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MekaClassifier("RAKEl2"), "MEKA has no class 'RAKEl2'"),
        (MekaClassifier("BPN"), "did you mean 'BPNN'"),
        (MekaClassifier(3), "name must be"),
        (MekaClassifier(f"{WEKA}.trees.J48"), "not a MEKA classifier"),
        (MekaClassifier(f"{MEKA}.ProblemTransformationMethod"), "abstract"),
        (MekaClassifier("meka.classifiers.multitarget.CC"), "multi-target"),
        (MekaClassifier("MULAN"), "use MulanClassifier"),
        (MekaClassifier("RAkEL", "-K 3"), "Illegal options: -K 3. It takes -M, -k"),
        (MekaClassifier("RAkEL", "-k three"), "NumberFormatException"),
        (MekaClassifier("BR", f"-W {WEKA}.functions.SMO -C 2"), "-C 2.*go after --"),
        (MekaClassifier("BR", f"-W {WEKA}.trees.J48 -- -Z"), "Illegal options: -Z"),
        (MekaClassifier("ECC", f"-W {MEKA}.CC -- -Z"), "Illegal options: -Z"),
        (MekaClassifier("BR", "-W weka.Nothing"), "weka.Nothing"),
        (MekaClassifier("BR", '-W "open'), "Quote parse error"),
        (MekaClassifier("BR", ["-S", "1"]), "one string"),
        (MekaClassifier("ECC", f"-W {WEKA}.functions.SMO"), f"-W {MEKA}.CC -- -W {WEKA}"),
        (MekaClassifier("PLST", f"-W {WEKA}.trees.M5P"), "needs a multi-label base learner"),
        (MekaClassifier("BR", threshold="PCut2"), "threshold must be"),
        (MekaClassifier("BR", threshold=np.nan), "threshold must be"),
        (MulanClassifier("MLkNN", "-K 3"), "arguments as in a call"),
        (MulanClassifier("MLkNN", "5"), r"takes \(\) or \(int, double\), not \(5\)"),
        (MulanClassifier("MLkNN", "5.5, 1"), r"not \(5.5, 1\)"),
        (MulanClassifier("IBLR", "5, 1"), r"not \(5, 1\)"),
        (MulanClassifier("MLkNN", "k=5"), "no setting 'k'"),
        (MulanClassifier("MLkNN", "1 + 1"), "cannot read"),
        (MulanClassifier("RAkEL", "SMO()"), r"\(MultiLabelLearner\).*not \(SMO\)"),
        (MulanClassifier("RAkEL", "num_models=11"), "give only 10"),
        (MulanClassifier("BR", "J48(C=1)"), "one Weka option string"),
        (MulanClassifier("BRkNN", "5, EXTC"), "one of NONE, EXTA, EXTB"),
        (MulanClassifier("BPMLL", "learning_rate=2"), "learning rate must be"),
        (MulanClassifier("java.util.Random"), "not a MULAN learner"),
    ],
)
def test_a_wrong_class_or_option(model, message, dense):
    with pytest.raises(OptionError, match=message) as caught:
        model.fit(dense[0])
    assert len(str(caught.value)) < 500
    with pytest.raises(NotFittedError):
        model.predict(dense[1])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (WekaClassifier("J49"), "did you mean 'J48'"),
        (WekaClassifier("J48", "-C high"), "NumberFormatException"),
        (WekaClassifier(f"{MEKA}.BR"), "use MekaClassifier"),
        (WekaClassifier("weka.filters.AllFilter"), "not a Weka classifier"),
    ],
)
def test_a_wrong_weka_class_or_option(model, message, dense):
    with pytest.raises(OptionError, match=message):
        model.fit(dense[0].X, dense[0].Y[:, 0])


def test_a_java_exception_keeps_its_message_and_can_leave_a_worker(dense):
    with pytest.raises(
        JavaError, match=r"fitting J48 failed.*Cannot handle numeric class"
    ) as caught:
        WekaRegressor("J48").fit(dense[0].X, dense[0].X[:, 0])
    assert "\n" not in str(caught.value)
    assert "weka.core.Capabilities" in pickle.loads(pickle.dumps(caught.value)).java_trace


@pytest.mark.parametrize(
    "model", [MekaClassifier("BPNN", "-E 2"), MulanClassifier("BPMLL")], ids=repr
)
def test_a_network_that_meets_missing_values_does_not_just_predict_nothing(model, mixed):
    with pytest.raises(JavaError, match="missing values"):
        model.fit(mixed[0]).predict(mixed[1])


def test_mekas_lc_is_not_trusted_with_one_label(dense):
    with pytest.raises(OptionError, match="always predict it"):
        MekaClassifier("LC").fit(dense[0].X, dense[0].Y[:, :1])


def test_a_semi_supervised_method_says_that_it_sees_no_test_rows(dense):
    with pytest.warns(GlebridgeWarning, match="only the training rows"):
        MekaClassifier("EM", "-I 1").fit(dense[0])


def test_features_that_do_not_match_the_header(mixed):
    train = mixed[0]
    without_colour = train.X.copy()
    without_colour[0, 2:6] = 0
    for X, message in [
        (train.X * 2, "'colour'"),
        (without_colour, "'colour'"),
        (train.X[:, 1:], "take 13"),
    ]:
        with pytest.raises(DataError, match=message):
            WekaClassifier().fit(X, train.Y[:, 0], header=train.header)


def test_names_without_a_library():
    for name in ("CC", "meka:", "clus:CC"):
        with pytest.raises(OptionError, match="meka:NAME"):
            java_method(name)
    with pytest.raises(OptionError, match="weka:NAME"):
        weka_regressor("meka:CC")
