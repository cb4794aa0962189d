"""One entry in `METRICS` reaches Python, the commands and the workbench, scored in one way."""

import json

import numpy as np
import pytest
from toy_data import make_problem

from glebridge import Dataset, compare
from glebridge.arff import write_arff
from glebridge.cli import main
from glebridge.metrics import METRICS, Metric, evaluate
from glebridge.widgets import CompareView

pytestmark = [
    pytest.mark.usefixtures("fits_here"),
    pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning"),
]


def surplus(truth, predicted):
    return float(np.mean(np.sum(predicted, axis=1) - np.sum(truth, axis=1)))


def shown_by(widget):
    inside = (shown_by(child) for child in getattr(widget, "children", ()))
    return " ".join([str(getattr(widget, "options", "")), *inside])


@pytest.mark.parametrize("n_partly_known", [0, 9])
def test_a_measure_is_added_in_one_place(monkeypatch, tmp_path, capsys, n_partly_known):
    monkeypatch.setitem(METRICS, "surplus", Metric("surplus", "Labels too many", surplus, False))
    monkeypatch.chdir(tmp_path)
    X, Y = make_problem(n_rows=60, n_labels=4, seed=0)
    Y = Y.astype(float)
    Y[:n_partly_known, 0] = np.nan
    results = compare([Dataset.from_arrays(X, Y, name="d")], ["mlknn"], split="holdout", n_jobs=1)
    output = results.output("d", "mlknn")
    truth, whole = output.test.Y, ~np.isnan(output.test.Y).any(axis=1)
    assert whole.all() == (not n_partly_known)
    expected = {
        "surplus": surplus(truth[whole], output.predictions[whole]),  # it needs whole rows
        "hamming_loss": np.nanmean(np.abs(truth - output.predictions)),
    }
    assert expected["surplus"]
    assert evaluate(truth, output.predictions, unknown_labels="drop")["surplus"] == pytest.approx(
        expected["surplus"]
    )
    of_study = results.to_frame().set_index("metric")["value"]

    write_arff("truth.arff", output.test)
    write_arff("said.arff", output.test.with_labels(output.predictions))
    with pytest.raises(SystemExit, match="0"):
        main(["score", "truth.arff", "said.arff", "--json"])
    printed = capsys.readouterr()
    for values in (of_study, json.loads(printed.out)):
        assert {name: values[name] for name in expected} == pytest.approx(expected)
    for notes in (printed.err, " ".join(results.notes())):
        assert ("surplus" in notes) == bool(n_partly_known)

    view = CompareView(results)
    view.wait()
    assert "Labels too many" in shown_by(view)
