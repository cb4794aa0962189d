"""What a fit says keeps its options, and a note its datasets and methods, all through a study."""

import warnings

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from toy_data import make_problem

from glebridge import Dataset, compare
from glebridge.cli import main
from glebridge.errors import DataError, GlebridgeWarning, Notice
from glebridge.experiments import Results
from glebridge.widgets.run_progress import troubles_html

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
X, Y = make_problem(n_rows=41, n_labels=3, seed=0)


class Talker(BaseEstimator):
    def __init__(self, fails=False):
        self.fails = fails

    def fit(self, X, Y):
        if self.fails:
            raise DataError("time_limit.csv needs " + Notice.naming("{time_limit=7}"))
        for fact in (f"{len(X)} rows", "another matter"):
            warnings.warn(fact + Notice.naming(", so {time_limit=9}"), GlebridgeWarning, 1)
        return self

    def predict(self, X):
        return np.ones((len(X), 3), int)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Run in a real worker, with names that look like the fields of a template."""
    folder = tmp_path_factory.mktemp("study")
    methods = {"{datasets}": Talker(), "{0}": Talker(fails=True)}
    data = Dataset.from_arrays(X, Y, name="{methods}", weights=np.arange(41) + 1.0)
    compare([data], methods, folds=2, folder=folder, metrics="micro_f1")
    return Results.load(folder)


def test_the_command_shows_its_flags_in_stored_errors_and_warnings(stored, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["compare", str(stored.folder), "-o", str(tmp_path)])
    shown = " ".join(capsys.readouterr().out.split())
    assert "time_limit.csv needs --time-limit 7" in shown
    assert "--time-limit 9" in shown
    assert "time_limit.csv needs time_limit=7" in str(stored)


def test_the_workbench_shows_its_controls_in_them(stored):
    shown = troubles_html(stored, stored.notes(only_warnings=True))
    assert shown.count("Seconds per fit") == 3
    assert "time_limit.csv" in shown
    assert "time_limit=" not in shown


def test_like_warnings_of_several_fits_make_one_note_and_unlike_ones_two(stored):
    said = {
        text for f in (0, 1) for text in stored.details("{methods}", "{datasets}", 0, f)["warnings"]
    }
    notes = [note for note in stored.notes() if "time_limit=9" in note]
    assert (len(said), len(notes)) == (3, 2)


def test_names_are_never_taken_for_a_template(stored):
    analysis = stored.analysis()
    assert "weights of {methods}." in str(analysis.select(methods="{0}").describe())
    assert any(note.startswith("{datasets} on {methods}") for note in analysis.notes)
    assert not any("{datasets}" in note for note in analysis.select(methods="{0}").notes)


def test_the_same_warning_of_several_methods_makes_one_note():
    wild = np.where(np.arange(41)[:, None] == 0, [1e20] + [0] * (X.shape[1] - 1), X)
    data = Dataset.from_arrays(wild, Y, name="d")
    analysis = compare([data], ["br-kernel", "mlknn"], split="holdout", n_jobs=1).analysis()

    def starts(analysis):
        return [note.partition(":")[0] for note in analysis.notes if "capped" in note]

    assert starts(analysis) == ["br-kernel and mlknn on d"]
    assert starts(analysis.select(methods="mlknn")) == ["mlknn on d"]
