"""scikit-learn's estimator checks, on every learner as users get it."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator
from toy_data import quick_method

from glebridge import GLE, SharedRidge
from glebridge.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore")

ONE_TARGET = dict.fromkeys(
    [
        "check_classifier_not_supporting_multiclass",
        "check_classifiers_classes",
        "check_classifiers_one_label",
        "check_classifiers_one_label_sample_weights",
        "check_classifiers_regression_target",
        "check_classifiers_train",
        "check_decision_proba_consistency",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
    ],
    "expects one column of classes, where ours has a column of 0 and 1 for each label",
)
CLASS_TWO = dict.fromkeys(
    [
        "check_classifier_data_not_an_array",
        "check_estimators_dtypes",
        "check_fit2d_1feature",
        "check_sample_weights_not_an_array",
        "check_sample_weights_not_overwritten",
        "check_sample_weights_pandas_series",
        "check_sample_weights_shape",
    ],
    "numbers its classes 1 and 2, and a label that is 2 is refused",
)
COPIES = dict.fromkeys(
    [
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    ],
    "held-out tuning leaves out a weighted row whole, but only one of several copies",
)
NO_CUT_AT_ZERO = {
    "check_classifier_multioutput": "wants the labels whose score is above 0, and chance above ½"
}
NO_COUNTS = "gives no tag counts or costs, without which the learner refuses to fit"

WHOLE_SETS = {"clems", "least-cost", "lp", "pcc", "cft", "all-labels", "frequent-set"}
CALIBRATED = {"plst", "faie", "gle", "cs-gle", "rakel", "br-kernel", "br", "linear"}
NEED_COUNTS = {"cs-gle", "cs-gle-paper", "csbr"}


def learner_and_failures(name):
    learner = quick_method(name)
    if name in ("cc", "ecc", "pcc", "cft"):  # their base learner is slow to tune; br checks it
        learner.set_params(estimator=DecisionTreeClassifier(max_depth=2))
    if "threshold" in learner.get_params():
        learner.set_params(threshold=0)
    return learner, ONE_TARGET | COPIES | (
        NO_CUT_AT_ZERO if name in WHOLE_SETS | CALIBRATED else {}
    )


def failures(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def lacks_counts(error):
    return error is not None and ("needs tag counts" in str(error) or lacks_counts(error.__cause__))


def translating(learner):
    """A subclass that takes the checks' class numbers as labels, and makes up costs if need be."""
    base = type(learner)

    def fit(self, X, y=None, sample_weight=None):
        costs = {}
        if y is not None and np.asarray(y).dtype.kind in "iufO":
            y = np.asarray(y, dtype=float) % 2
            costs = {"costs": np.ones(y.shape)} if "CostSensitive" in base.__name__ else {}
        return base.fit(self, X, y, sample_weight, **costs)

    name = f"Translating{base.__name__}"
    globals()[name] = type(name, (base,), {"fit": fit, "__module__": __name__})  # to be pickled
    return globals()[name](**learner.get_params(deep=False))


@pytest.mark.parametrize("name", METHODS)
def test_every_method(name):
    learner, expected = learner_and_failures(name)
    failed = failures(learner)
    refused = dict(CLASS_TWO)
    if name in NEED_COUNTS:
        refused |= {check: NO_COUNTS for check, error in failed.items() if lacks_counts(error)}
    assert {
        check: failed[check] for check in failed.keys() - expected.keys() - refused.keys()
    } == {}
    assert failed.keys() >= ONE_TARGET.keys() | CLASS_TWO.keys()

    # What those checks are about does hold, once their input is one that the learner takes.
    for estimator, check in estimator_checks_generator(translating(learner)):
        if check.func.__name__ in refused.keys() - expected.keys():
            check(estimator)


@pytest.mark.parametrize("estimator", ["ridge", LogisticRegression()], ids=str)
def test_gle_with_a_tuned_threshold(estimator):
    failed = failures(GLE(estimator, n_labelsets=3))
    assert failed.keys() <= (ONE_TARGET | CLASS_TWO | COPIES | NO_CUT_AT_ZERO).keys()


def test_the_shared_ridge():
    assert failures(SharedRidge()) == {}
