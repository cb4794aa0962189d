"""A workbench's folder that 0.3.0 wrote opens whole.

`compare` ran a study there. The workbench then took an upload, ran the study with another seed,
and was given more rows and a learning curve, which were never run.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from widgets.driving import (
    datasets_of,
    field,
    press,
    rows_of,
)

from glebridge.experiments import MethodSpec, Results
from glebridge.experiments.stored_fits import stored_study
from glebridge.metrics import Prices
from glebridge.widgets import RunView
from glebridge.widgets.state.method_entries import MethodEntry
from glebridge.widgets.state.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore:.*'tempo'")

IBK = (
    r'-K 3 -W 0 -A "weka.core.neighboursearch.LinearNNSearch '
    r'-A \"weka.core.EuclideanDistance -R first-last\""'
)
TUNED = MethodSpec("mlknn", name="tuned", grid={"n_neighbors": [2, 4]}, tune_folds=2)
RUN = [
    MethodEntry("mlknn", name="tuned", given=TUNED),
    MethodEntry("mlknn", settings={"n_neighbors": "3", "smoothing": "2"}, name="smooth"),
]
NEVER_RUN = [
    MethodEntry("br", "LogisticRegression", "class_weight={0:1,1:3}"),
    MethodEntry("cc", "weka:IBk", IBK),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored-workbench", tmp_path / "p"))


def assert_values(results, file):
    pd.testing.assert_frame_equal(results.to_frame(), pd.read_csv(file), check_dtype=False)


def controls():
    return Workspace("study").controls(Results.load("study"))


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_it_has_all_that_was_entered(is_saved_again):
    if is_saved_again:
        Workspace("study").save(controls().to_plain(), Results.load("study"))
    left = controls()
    assert left.rows == RUN + NEVER_RUN
    assert left.unticked_rows == [MethodEntry("gle", "svm", "C=2", {"nu": "0"})]
    assert left.ticked == ["toy", "songs"]
    toy, songs = left.spec.load()
    assert (len(toy.rows.label_names), songs.rows.label_names) == (2, ["live", "rock"])
    assert left.spec.options == {
        "split": "holdout",
        "test_size": 1 / 3,
        "seed": 4,
        "metrics": ["macro_f1", Prices([1, 2], name="mine")],
        "sweep": [{"smoothing": [1, 5]}],
        "learning_curve": [0.5],
        "report": {"reference": "smooth", "test": "paired", "alpha": 0.1},
        "time_limit": 600,
        "unknown_labels": "drop",
    }


def test_it_shows_its_values_and_its_rows():
    view = RunView("data", ["lp"], folder="study")
    assert_values(view.results, "values.csv")
    assert view.results.sweeps == ["smoothing"]
    assert datasets_of(view) == {"toy": True, "songs": True}
    assert list(rows_of(view)) == [row.title for row in RUN + NEVER_RUN]
    view.results.save("copy")
    assert_values(Results.load("copy"), "values.csv")


def test_a_dataset_that_was_removed_stays_so():
    file = Path("study/store/workbench.json")
    stored = json.loads(file.read_text())
    del stored["datasets"]["toy"]
    file.write_text(json.dumps(stored | {"ticked": ["songs"]}))
    assert list(datasets_of(RunView("data", folder="study"))) == ["songs"]


def test_a_script_is_found_also_in_a_copy_in_todays_format():
    old = Path(__file__).parents[1] / "experiments" / "stored-rare-labels"
    (script,) = (old / "store" / "code").iterdir()
    Workspace("copy").take_over(Results.load(old))
    store, manifest = stored_study(Results.load("copy"))
    assert store.read_code(manifest) == script.read_text("utf-8") != ""


def test_its_earlier_study_comes_back_and_no_row_is_lost():
    view = RunView(folder="study")
    press(press(view, "Bring back"), "Bring it back")
    assert_values(view.results, "earlier-values.csv")
    assert_values(Results.load("study"), "earlier-values.csv")
    left = controls()
    assert (left.rows, left.ticked, left.spec.seed) == (RUN, ["toy"], 3)
    assert (left.unticked_rows[:2], list(left.datasets)) == (NEVER_RUN, ["toy", "songs"])
    press(press(view, "Bring back"), "Bring it back")
    assert_values(view.results, "values.csv")
    assert len(field(view, "Earlier studies").options) == 1


def test_a_folder_of_version_3_opens_whole(tmp_path, monkeypatch):
    stored = Path(__file__).parent / "stored-workbench-3"  # written by 0.4.0
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "3"))
    view = RunView(folder="study")
    assert_values(view.results, "values.csv")
    assert datasets_of(view) == {"toy": True}
    assert list(rows_of(view)) == ["least-cost estimator=linear", "tuned"]
    assert (controls().spec.seed, controls().rows[1].given.grid) == (5, {"n_neighbors": [2, 4]})
