"""Probabilities in a study: kept, stored, imported, tuned for, and missing with a reason."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments.support import Unruly, toy
from experiments.test_cells import run
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier

from glebridge import GLE, compare
from glebridge.arff import write_scores
from glebridge.errors import DataError, GlebridgeWarning
from glebridge.experiments import Imported, MethodSpec, Results
from glebridge.experiments.store import Outcome, Store
from glebridge.learners import FittedMethod
from glebridge.metrics import get_scorer, reliability_bins

pytestmark = pytest.mark.usefixtures("fits_here")

HERE = Path(__file__).parent
METHODS = {"gle": GLE(), "forest": RandomForestClassifier(5), "coin": Unruly()}


class Halved(GLE):
    def predict_proba(self, X):
        return super().predict_proba(X) / 2


class Unbounded(GLE):
    def predict_proba(self, X):
        return self.decision_function(X)


def squared_error(truth, output):
    return np.mean((truth - output) ** 2)


@pytest.fixture(scope="module")
def results():
    return compare([toy()], METHODS, folds=2)


def test_cells_keep_what_predict_proba_gives(results):
    train, test = (toy()[rows] for rows in results.split("toy"))
    seed = results.details("toy", "gle")["seed"]
    gle = FittedMethod.fit(METHODS["gle"], train, seed).model.predict_proba(test)
    forest = FittedMethod.fit(METHODS["forest"], train, seed).model.predict_proba(test.X)
    values = results.to_frame().query("metric == 'brier_score' and fold == 0")["value"]
    for method, chances, value in zip(
        METHODS, [gle, np.array(forest)[:, :, 1].T], values, strict=False
    ):
        assert np.allclose(results.output("toy", method).probabilities, chances)
        assert value == pytest.approx(squared_error(test.Y, chances))


def test_a_subclass_has_its_own_probabilities_and_bad_ones_fail_no_cell(data):
    outcome, train, test, seed = run(data, Halved())
    assert np.array_equal(
        outcome.probabilities, FittedMethod.fit(GLE(), train, seed).model.predict_proba(test) / 2
    )
    outcome = run(data, Unbounded())[0]
    assert (outcome.status, outcome.probabilities) == ("done", None)
    assert "from 0 to 1" in outcome.no_probabilities


def test_a_method_without_them_is_a_gap_with_its_reason(results):
    reason = "coin has no probabilities: it has no predict_proba"
    with pytest.warns(GlebridgeWarning, match=reason):
        frame = results.to_frame("log_loss")
    assert frame["value"].isna().tolist() == [False] * 4 + [True] * 2
    table = str(results.analysis().table("log_loss"))
    for text in ("no probabilities 2/2", reason, "Not every method"):
        assert text in table


@pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
def test_the_diagram_pools_the_known_entries_of_all_folds_by_their_weights():
    Y = toy().Y.copy()
    Y[:3, 0] = np.nan
    data = replace(toy(), Y=Y, weights=np.linspace(1, 9, 45))
    results, chances = compare([data], ["br"], folds=2), np.empty(Y.shape)
    for output in (results.output("toy", "br", fold=fold) for fold in range(2)):
        chances[output.rows] = output.probabilities
    expected = reliability_bins(Y, chances, sample_weight=data.weights, unknown_labels="skip")
    curves, bars = results.plot_reliability().axes
    assert np.allclose(curves.lines[1].get_xydata(), expected[["predicted", "observed"]])
    assert [bar.get_height() for bar in bars.patches] == expected["entries"].tolist()


def test_reports_have_the_diagram_where_probabilities_are_measured(results, tmp_path):
    assert "coin (no probabilities)" in results.plot_reliability().axes[1].get_xlabel()
    results.write_reports(tmp_path, "log_loss")
    for page in (results._repr_html_(), (tmp_path / "report.html").read_text("utf-8")):
        assert re.search(r'(?s)Reliability diagram" .*<p>Not every method', page)
    assert "Reliability" not in results.analysis().select(methods="coin")._repr_html_()
    with pytest.raises(DataError, match="no probabilities to draw"):
        results.analysis("micro_f1").plot_reliability()


def test_a_grid_is_tuned_on_probabilities(data):
    grid = {"n_neighbors": [1, 3, 11]}
    spec = MethodSpec(KNeighborsClassifier(), grid=grid, tune_for="log_loss")
    outcome, train, _, seed = run(data, spec)
    folds = KFold(3, shuffle=True, random_state=seed)
    search = GridSearchCV(spec.method, grid, scoring=get_scorer("log_loss"), cv=folds)
    expected = -search.fit(train.X, train.Y.astype(int)).cv_results_["mean_test_score"]
    assert [each["value"] for each in outcome.tuning] == pytest.approx(expected)
    assert outcome.chosen == search.best_params_


@pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
def test_exported_probabilities_can_be_imported(results, tmp_path):
    assert len(results.export_predictions(tmp_path, method="gle")) == 4
    assert len(results.export_predictions(tmp_path, method="gle", probabilities=True)) == 6
    output = results.output("toy", "gle", 0, 1)
    write_scores(tmp_path / "gle/toy-0-1-scores.arff", output.test, output.probabilities * 0 - 0.5)
    labels, scores, chances = (
        tmp_path / f"gle/toy-0-{{fold}}{end}.arff" for end in ("", "-scores", "-probabilities")
    )
    methods = [
        Imported("gle", labels, probabilities=chances),
        Imported("scores", labels, scores=chances),
        Imported("wrong", labels, probabilities=scores),
    ]
    again = compare([toy()], methods, folds=2)
    assert np.array_equal(again.output("toy", "gle", 0, 1).probabilities, output.probabilities)
    assert again.output("toy", "scores").probabilities is None
    assert "in row 1 is -0.5, but a probability" in again.details("toy", "wrong", 0, 1)["error"]


@pytest.mark.parametrize(
    ("rule", "growth"),
    [(np.copy, 1.1), (lambda s: np.clip((s + 1) / 2, 0.51, 1), 1.1), (np.square, 2.1)],
)
def test_the_store_gives_them_back_exactly_and_does_not_repeat_the_scores(rule, growth, tmp_path):
    scores = np.random.default_rng(0).random((100, 100))
    store, sizes = Store(tmp_path), []
    for chances in (None, rule(scores)):
        with store.writing():
            store.write_outcome("0" * 64, Outcome("done", scores > 0.5, scores, chances))
        sizes.append(next(tmp_path.rglob("*.npz")).stat().st_size)
    assert np.array_equal(store.read_outcome("0" * 64, arrays=True).probabilities, rule(scores))
    assert sizes[1] < growth * sizes[0]


def test_stored_probabilities_keep_their_values():
    stored = Results.load(HERE / "stored-probabilities")
    expected = pd.read_csv(HERE / "stored-probabilities" / "values.csv")
    pd.testing.assert_frame_equal(stored.to_frame(), expected, check_dtype=False)


def test_a_study_from_before_probabilities_says_that_it_has_none(tmp_path):
    Results.load(HERE / "stored-v1").save(tmp_path)
    for stored in map(Results.load, (HERE / "stored-v1", tmp_path)):
        assert "log_loss" not in stored.analysis().metrics
        assert stored.output("dense", "br").probabilities is None
        with pytest.raises(DataError, match=r"holds no probabilities, because glebridge 0\.2\.0"):
            stored.to_frame("log_loss")
