"""A stored study of version 2, with groups, a sweep, a curve, tuning and rules of scoring."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from glebridge.experiments import Results, spec_of

STORED = Path(__file__).parent / "stored-v2"


@pytest.fixture(scope="module")
def results():
    return Results.load(STORED)


def pooled_f1(results, method):
    outputs = [results.output("toy", method, 0, fold) for fold in range(2)]
    tables = np.vstack([o.test.Y for o in outputs]), np.vstack([o.predictions for o in outputs])
    return f1_score(*tables, average="macro", zero_division=0)


def test_it_keeps_its_values_and_its_rules(results):
    expected = pd.read_csv(STORED / "values.csv")
    pd.testing.assert_frame_equal(results.to_frame(), expected, check_dtype=False)
    assert results.to_frame("macro_f1")["value"].tolist() == pytest.approx(
        [pooled_f1(results, method) for method in results.methods]
    )
    assert results.plot_reliability().axes  # though scikit-learn has no calibration error


def test_it_keeps_its_sweep_and_its_curve(results):
    swept = results.sweep("macro_f1")
    assert swept.to_frame()["mean"].tolist() == pytest.approx(
        [pooled_f1(results.at({"smoothing": value}), "mlknn") for value in (1, 20)]
    )
    assert "rows pooled" in str(swept)
    curve = results.learning_curve("macro_f1", pooled=False).to_frame()
    assert curve[["n_train", "splits"]].to_numpy().tolist() == [[15, 2]] * 2


def test_it_keeps_its_groups_settings_and_times(results):
    (data,) = spec_of(results).datasets
    assert data.groups.tolist() == [row % 9 for row in range(45)]
    assert spec_of(results).sweeps[0].values == {"smoothing": [1, 20]}
    assert set(results.settings()["setting"]) == {"n_neighbors", "threshold", "keep_top"}
    assert (results.cells()["cpu_seconds"] > 0).all()


def test_it_says_how_it_was_made(results):
    text = str(results.describe())
    for words in [
        "2 splits from GroupShuffleSplit(",
        "keeping the rows of a group together",
        "we chose n_neighbors from {3, 9} and the threshold by holding out 40%",
        "In toy, a row counted once for each fold that tested it.",
        "the rules of scikit-learn (Pedregosa et al., 2011), except in any tuning",
    ]:
        assert words in text
    assert "test rows overlap" in " ".join(results.notes())
    assert "overlap" not in " ".join(results.analysis(pooled=False).notes)


def test_stored_warnings_that_differ_only_in_numbers_make_one_note(results, tmp_path):
    shutil.copytree(results.folder, tmp_path / "copy")
    for file in (tmp_path / "copy/store/cells").glob("*.json"):
        texts = ["3 of 9 rows", "'y1' is rare", "14 of 20 rows", "'y2' is rare"]
        file.write_text(json.dumps(json.loads(file.read_text()) | {"warnings": texts}))
    notes = Results.load(tmp_path / "copy").analysis().select(methods="mlknn").notes
    assert [sum(fact in note for note in notes) for fact in ("3 of 9", "14 of", "y1", "y2")] == [
        1,
        0,
        1,
        1,
    ]
