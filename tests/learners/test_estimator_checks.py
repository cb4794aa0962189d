"""scikit-learn's estimator checks, on every learner."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator
from toy_data import quick_method

from glebridge import GLE, SharedRidge
from glebridge.learners.base import MultiLabelLearner, TakesCosts
from glebridge.methods import METHODS

ONE_TARGET = "expects one column of classes, where ours has a column of 0 and 1 for each label"
COPIES = "held-out tuning leaves out a weighted row whole, but only one of several copies"
NOT_APPLICABLE = {
    "check_classifier_not_supporting_multiclass": ONE_TARGET,
    "check_classifiers_classes": ONE_TARGET,
    "check_classifiers_one_label": ONE_TARGET,
    "check_classifiers_one_label_sample_weights": ONE_TARGET,
    "check_classifiers_regression_target": ONE_TARGET,
    "check_classifiers_train": ONE_TARGET,
    "check_decision_proba_consistency": ONE_TARGET,
    "check_estimator_sparse_array": ONE_TARGET,
    "check_estimator_sparse_matrix": ONE_TARGET,
    "check_sample_weight_equivalence_on_dense_data": COPIES,
    "check_sample_weight_equivalence_on_sparse_data": COPIES,
    "check_array_api_input": "only NumPy and SciPy arrays are supported",
}
# This check wants predictions to be the scores cut at 0, which these methods document they are not.
WHOLE_SETS = {"clems", "lp", "pcc", "cft", "all-labels", "frequent-set"}


@pytest.fixture(autouse=True)
def as_labels(monkeypatch):
    """The checks number their classes as they like and know no costs, so translate for them."""
    fit = MultiLabelLearner._fit_any

    def translated(self, X, y, sample_weight, counts=None, costs=None):
        if y is not None and np.asarray(y).dtype.kind in "iufO":
            y = np.asarray(y, dtype=float) % 2
            costs = np.ones(y.shape) if isinstance(self, TakesCosts) else None
        return fit(self, X, y, sample_weight, counts, costs)

    monkeypatch.setattr(MultiLabelLearner, "_fit_any", translated)


def failures(estimator, *also_not_applicable):
    expected = NOT_APPLICABLE | dict.fromkeys(also_not_applicable, "predicts whole label sets")
    results = check_estimator(
        estimator, expected_failed_checks=expected, on_fail=None, on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 45
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", METHODS)
def test_every_method(name):
    learner = quick_method(name)
    if "threshold" in learner.get_params():
        learner.set_params(threshold=0)
    if name in WHOLE_SETS:
        assert not failures(learner, "check_classifier_multioutput")
    else:
        assert not failures(learner)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ["ridge", LogisticRegression()], ids=str)
def test_gle_with_a_tuned_threshold(estimator):
    assert not failures(GLE(estimator, n_labelsets=3), "check_classifier_multioutput")


@pytest.mark.filterwarnings("ignore")
def test_the_shared_ridge():
    assert not failures(SharedRidge())
