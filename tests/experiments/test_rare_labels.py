"""Studies with rare labels: today's rule, other libraries' figures, and a folder of 0.3.0."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from glebridge import compare
from glebridge.experiments import Results

STORED = Path(__file__).parent / "stored-rare-labels"  # a workbench's folder, written by 0.3.0
MORE = ["macro_precision", "macro_recall", "retrieval_f_at_truth"]
pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")


def f1_by_fold(results, method, zero_division, pooled=False):
    outputs = [results.output("rare", method, 0, fold) for fold in range(2)]
    parts = [np.hstack([each.test.Y, each.predictions]) for each in outputs]
    parts = [part[~np.isnan(part).any(axis=1)] for part in parts]
    return [
        f1_score(*np.hsplit(part, 2), average="macro", zero_division=zero_division)
        for part in ([np.vstack(parts)] if pooled else parts)
    ]


def macro_f1(results, **rules):
    return results.to_frame("macro_f1", **rules).query("method == 'mlknn'")["value"].tolist()


def test_an_earlier_study_shows_its_numbers_and_names_their_rule(tmp_path):
    Results.load(STORED).save(tmp_path)
    for results in map(Results.load, [STORED, tmp_path]):
        values = pd.concat([results.to_frame(), results.to_frame(MORE)], ignore_index=True)
        for found, name in [(values, "values.csv"), (results.label_report(), "per-label.csv")]:
            pd.testing.assert_frame_equal(found, pd.read_csv(STORED / name), check_dtype=False)
        assert "glebridge 0.3" in str(results)
        assert "counted 1" in str(results.describe())
        assert macro_f1(results, pooled=True) == pytest.approx(
            f1_by_fold(results, "mlknn", 1, True)
        )


def test_an_earlier_study_can_be_scored_by_todays_rule():
    old, new = Results.load(STORED), Results.load(STORED, convention="glebridge")
    expected = f1_by_fold(old, "mlknn", np.nan)
    assert macro_f1(new) == macro_f1(old, convention="glebridge") == pytest.approx(expected)
    assert macro_f1(old) == macro_f1(new, convention="glebridge-0.3") != macro_f1(new)
    assert "glebridge 0.3" not in str(new)


def test_a_new_run_in_an_earlier_folder_has_one_rule_and_keeps_the_old_study(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "study")
    old = Results.load(STORED)
    new = compare([old.dataset("rare")], old.methods, folds=2, unknown_labels="drop", folder=folder)
    for results in (new, Results.load(folder)):
        assert macro_f1(results) == pytest.approx(f1_by_fold(results, "mlknn", np.nan))
    assert macro_f1(Results.load(folder / "earlier" / "1")) == macro_f1(old)


def test_an_earlier_workbench_keeps_its_rule_its_controls_and_its_code(tmp_path):
    pytest.importorskip("ipywidgets")
    from glebridge.widgets.state.comparison import AnalysisSettings, ComparisonSummary, rules_of
    from glebridge.widgets.state.workspace import Workspace

    workspace = Workspace(str(shutil.copytree(STORED, tmp_path / "study")))
    results = workspace.latest()
    assert rules_of(results) == (False, "glebridge-0.3")
    assert macro_f1(results) == pytest.approx(f1_by_fold(results, "mlknn", 1))
    settings = AnalysisSettings("macro_f1", "mlknn", "none", 0.05, ("rare",), ("mlknn",))
    shown = ComparisonSummary(results, settings).table_html()
    for zero_division in (1, 0):  # its own figure, and scikit-learn's
        assert f"{np.mean(f1_by_fold(results, 'mlknn', zero_division)):.4f}" in shown
    assert [entry.title for entry in workspace.controls(results).rows] == results.methods
    assert "compare(" in workspace.latest().script


def test_reports_give_the_figures_of_meka_and_scikit_learn(tmp_path):
    results = Results.load(STORED, convention="glebridge")
    results.write_reports(tmp_path, "macro_f1")
    for text in (str(results), (tmp_path / "tables.md").read_text("utf-8")):
        for library, pooled in [("(MEKA", True), ("(scikit-learn", False)]:
            (line,) = (line for line in text.splitlines() if f"rare {library}" in line)
            assert f"{np.mean(f1_by_fold(results, 'mlknn', 0, pooled)):.4f}" in line
    assert "rare (MEKA" not in results.analysis("micro_f1").text()
