"""`Results.refit` makes a fit just as the study did."""

import json
import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from toy_data import make_problem

from glebridge import Dataset, SharedRidge, compare
from glebridge.errors import OptionError
from glebridge.experiments import DataSpec, MethodSpec, Results
from glebridge.metrics import Prices

pytestmark = [
    pytest.mark.usefixtures("fits_here"),
    pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning"),
]
X, Y = make_problem(n_rows=60, n_labels=4, seed=0)
Y[12:, 3] = 0  # rare, so that oversampling has rows to copy
DATA = Dataset.from_arrays(X, Y, name="d")
METHODS = {
    "plain": "br-kernel",
    "copied": "br-kernel oversample=0.3",
    "cut": MethodSpec("mlknn", tune_threshold=True, grid={"n_neighbors": [3, 9]}),
    "mine": KNeighborsClassifier(3),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    data = DataSpec(DATA, groups=np.arange(60) // 3)
    sweep = {"n_neighbors": [5]}
    compare([data], METHODS, folds=2, hide_labels=0.2, sweep=sweep, folder=folder, n_jobs=1)
    return folder


@pytest.mark.parametrize("method", ["plain", "copied", "cut"])
def test_a_stored_fit_is_made_again_with_the_studys_options(folder, method):
    results = Results.load(folder)
    fit, stored = results.refit("d", method, 0, 1), results.output("d", method, 0, 1)
    assert fit.is_same
    assert fit.is_cut == (method == "cut")
    assert fit.model.predict_proba(stored.test) == pytest.approx(stored.probabilities)
    train, copies = results.split("d", 0, 1)[0], results.details("d", method, 0, 1)["copies"]
    assert bool(copies) == (method == "copied")
    assert fit.rows[: len(train)].tolist() == train.tolist()
    assert len(fit.rows) == len(train) + (copies or 0)


def test_a_point_of_a_sweep_is_fitted_at_its_value(folder):
    fit = Results.load(folder).at({"n_neighbors": 5}).refit("d", "cut")
    assert (fit.model.n_neighbors, fit.is_same) == (5, True)


@pytest.mark.parametrize(
    ("option", "value"), [("cost", Prices(3, 1)), ("estimator", SharedRidge(kernel="rbf"))]
)
def test_a_swept_value_that_is_shown_as_text_is_fitted_as_itself(tmp_path, option, value):
    sweep = {option: [value]}
    compare([DATA], ["least-cost"], split="holdout", sweep=sweep, folder=tmp_path, n_jobs=1)
    fit = Results.load(tmp_path).at({option: value}).refit("d", "least-cost")
    assert (repr(getattr(fit.model, option)), fit.is_same) == (repr(value), True)


def test_your_own_method_must_be_given_and_is_checked_against_the_stored_one(folder):
    results = Results.load(folder)
    with pytest.raises(OptionError, match="mine"):
        results.refit("d", "mine")
    assert results.refit("d", MethodSpec(KNeighborsClassifier(3), name="mine")).is_same
    assert not results.refit("d", MethodSpec(KNeighborsClassifier(9), name="mine")).is_same
    assert not results.refit("d", KNeighborsClassifier(3)).is_same  # none has its name


def test_the_callers_random_numbers_go_on_as_they_would_have(folder):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    Results.load(folder).refit("d", "plain")
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize("text", ["never_imported:Model", "meka:BR"])
def test_no_code_that_a_stored_text_names_is_run(folder, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "never_imported.py").write_text("from glebridge import GLE as Model")
    Results.load(folder).save("copy")
    study = tmp_path / "copy" / "store" / "study.json"
    study.write_text(study.read_text().replace('"br-kernel"', json.dumps(text)))
    with pytest.raises(OptionError, match="plain"):
        Results.load("copy").refit("d", "plain")
    assert "never_imported" not in sys.modules


def test_no_module_that_a_stored_sweep_names_is_imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "never_imported.py").write_text("from sklearn.linear_model import Ridge as Model")
    compare([DATA], ["br-kernel"], folds=2, sweep={"regressor": ["Ridge"]}, folder="s", n_jobs=1)
    study = tmp_path / "s" / "store" / "study.json"
    study.write_text(study.read_text().replace('"Ridge"', '"never_imported:Model"'))
    point = Results.load("s").at({"regressor": "never_imported:Model"})
    with pytest.raises(OptionError, match="br-kernel"):
        point.refit("d", "br-kernel")
    assert "never_imported" not in sys.modules


class WithoutScores(BaseEstimator):
    def fit(self, X, Y):
        self.n_labels_ = Y.shape[1]
        return self

    def predict(self, X):
        return np.ones((X.shape[0], self.n_labels_), int)


def test_tags_that_only_the_test_file_has_stay_out_of_the_fit(tmp_path):
    for part, rows, extra in [("train", range(40), []), ("test", range(40, 60), ["new"])]:
        tags = [[*(f"t{k}" for k in np.flatnonzero(Y[row])), *extra] for row in rows]
        lines = [f"{X[r, 0]},{X[r, 1]},{';'.join(t)}" for r, t in zip(rows, tags, strict=True)]
        (tmp_path / f"d-{part}.csv").write_text("\n".join(["a,b,tags", *lines]))
    results = compare([DataSpec(tmp_path, tags="tags")], ["br-kernel", WithoutScores()])
    assert results.refit("d", WithoutScores()).model.n_labels_ == Y.shape[1]
    fit = results.refit("d", "br-kernel")
    assert fit.is_same
    assert "new" in {*results.dataset("d").label_names} - {*fit.model.label_names_}


def test_a_point_that_is_another_librarys_object_is_fitted_again(tmp_path):
    parts = [KNeighborsClassifier(3), KNeighborsClassifier(7)]
    mine = MethodSpec(OneVsRestClassifier(KNeighborsClassifier()), name="mine")
    compare([DATA], ["br", mine], folds=2, sweep={"estimator": parts}, folder=tmp_path)
    point = Results.load(tmp_path).at({"estimator": parts[1]})
    for method in ("br", mine):
        fit = point.refit("d", method)
        assert fit.is_same
        assert fit.model.estimator.n_neighbors == 7
    point.save(tmp_path / "point")
    with pytest.raises(OptionError, match="n_neighbors=7"):
        Results.load(tmp_path / "point").refit("d", "br")
