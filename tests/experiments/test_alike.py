"""Every method of a study gets the known labels, the groups and the hierarchy without asking."""

from dataclasses import replace

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from toy_data import make_problem, make_visits

from glebridge import Dataset, compare
from glebridge.experiments import MethodSpec

pytestmark = pytest.mark.usefixtures("fits_here")

THEIRS = MultiOutputClassifier(LogisticRegression())


def means(results):
    return results.to_frame().groupby("method")["value"].mean()


def test_no_method_loses_the_rows_that_have_an_unknown_label():
    """With 30% of 12 labels hidden, about one row in seventy is whole."""
    data = Dataset.from_arrays(*make_problem(400, n_labels=12))
    methods = {"gle": "gle", "br": "br", "theirs": THEIRS}
    whole, partly = (
        compare([data], methods, split="holdout", metrics="example_f1", hide_labels=share)
        for share in (None, 0.3)
    )
    assert (means(partly) > means(whole) - 0.06).all()
    assert any("estimated" in note and "theirs" in note for note in partly.notes())
    assert "estimated" in str(partly.describe())


def test_the_groups_reach_a_methods_own_tuning():
    X, Y, patients = make_visits(150, seed=0)
    methods = [
        "least-cost",
        MethodSpec("br-kernel", grid={"keep_top": [False, True]}, oversample=0.1),
    ]
    data = Dataset.from_arrays(X, Y)
    results = compare([data], methods, groups=patients, folds=2, metrics="log_loss")
    assert (means(results) < 0.62).all()


@pytest.mark.parametrize("tune_threshold", [False, True, "per_label"])
@pytest.mark.parametrize("method", ["gle", "br", THEIRS], ids=["gle", "br", "theirs"])
def test_no_label_is_predicted_without_its_parent(method, tune_threshold):
    X, Y = make_problem(300, n_labels=4)
    Y[:, 0] |= Y[:, 1] | Y[:, 2]
    flat = Dataset.from_arrays(X, Y, name="flat")
    header = replace(flat.header, label_parents=(("y1", "y0"), ("y2", "y0")))
    spec = MethodSpec(method, name="m", tune_threshold=tune_threshold)
    results = compare([replace(flat, header=header, name="nested")], [spec], split="holdout")
    found = results.output("nested", "m")
    assert found.predictions[:, 1:3].any()
    for table in (found.predictions, found.scores, found.probabilities):
        assert (table[:, 1:3] <= table[:, :1]).all()
