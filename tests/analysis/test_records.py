"""What Analysis accepts, and the builders of input that the other analysis tests share."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from glebridge.analysis import Analysis
from glebridge.errors import DataError, OptionError
from glebridge.metrics.table import METRICS, Metric

pytestmark = pytest.mark.usefixtures("fits_here")

KEY = ["dataset", "method", "repeat", "fold"]


def frames(results, metrics=("example_f1",), error="Boom"):
    """`results[dataset][method]` lists a value, or a status, for each fold."""
    values, cells = [], []
    for dataset, methods in results.items():
        for place, (method, folds) in enumerate(methods.items()):
            for fold, value in enumerate(folds):
                done = not isinstance(value, str)
                key = (dataset, method, 0, fold)
                outcome = ("done", None) if done else (value, error)
                cells.append((*key, *outcome, 200, 100, 1.0 + place + fold, 0.5))
                values += [(*key, metric, value if done else np.nan) for metric in metrics]
    rest = ["status", "error", "n_train", "n_test", "fit_seconds", "predict_seconds"]
    return (
        pd.DataFrame(values, columns=[*KEY, "metric", "value"]),
        pd.DataFrame(cells, columns=KEY + rest),
    )


def analyse(results, metrics=("example_f1",), error="Boom"):
    return Analysis(*frames(results, metrics, error))


def from_means(means, metric="example_f1"):
    """Datasets d0, d1, ... and methods m0, m1, ... with one split each. NaN is a failure."""
    results = {
        f"d{i}": {f"m{j}": ["failed" if np.isnan(value) else value] for j, value in enumerate(row)}
        for i, row in enumerate(means)
    }
    return analyse(results, [metric])


PLAIN = {"z": {"b": [0.5, 0.7, 0.6], "a": [0.1, 0.4, 0.2]}, "y": {"b": [0.2] * 3, "a": [0.3] * 3}}


def test_names_keep_their_order_and_select_changes_it():
    analysis = analyse(PLAIN)
    assert (analysis.datasets, analysis.methods) == (("z", "y"), ("b", "a"))
    assert analysis.table("f1").reference == "b"
    part = analysis.select(datasets="y", methods=["a", "b"])
    assert part.table("f1").means.to_numpy() == pytest.approx(np.array([[0.3, 0.2]]))
    assert part.table("f1").reference == "a"
    assert analysis.table("f1").means.shape == (2, 2)


def test_splits_are_paired_by_repeat_and_fold_and_not_by_position():
    frame, cells = frames(PLAIN)
    expected = Analysis(frame, cells).table("f1").to_frame()
    for rows in (frame, cells):
        rows["repeat"], rows["fold"] = divmod(rows["fold"], 2)
    mixed = Analysis(frame.sample(frac=1, random_state=1), cells.sample(frac=1, random_state=2))
    found = mixed.select(datasets=["z", "y"], methods=["b", "a"]).table("f1").to_frame()
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("kind", ["category", "string", object])
def test_any_type_of_text_column_will_do(kind):
    frame, cells = frames({"d": {"a": [0.5, 0.6], "b": [0.1, "failed"]}})
    expected = Analysis(frame, cells).text()
    frame = frame.astype(
        dict.fromkeys(["dataset", "method", "metric"], kind) | {"value": "Float64"}
    )
    cells = cells.astype(dict.fromkeys(["dataset", "method", "status", "error"], kind))
    assert Analysis(frame, cells).text() == expected


def test_the_frames_are_neither_changed_nor_watched():
    frame, cells = frames(PLAIN)
    analysis = Analysis(frame, cells)
    pd.testing.assert_frame_equal(cells, frames(PLAIN)[1])
    frame.loc[:, "value"] = 0.0
    assert analysis.summary()["mean"][0] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f, c: (pd.concat([f, f[:1]]), c), "b on z, repeat 0, fold 0, is in frame twice"),
        (lambda f, c: (f, pd.concat([c, c[:1]])), "is in cells twice"),
        (lambda f, c: (f, c[1:]), "is in frame but not in cells"),
        (lambda f, c: (f[:0], c[:0]), "nothing to analyse"),
        (lambda f, c: (f, c.drop(columns="n_test")), "lacks the columns n_test"),
        (lambda f, c: (f, c.assign(status="ok")), "has a status"),
        (lambda f, c: (f.assign(value="high"), c), "text where a number belongs"),
        (lambda f, c: (f.assign(method=None), c), "has a blank"),
        (lambda f, c: (f, c.assign(split=c["method"])), "another split"),
        (lambda f, c: (f, c.assign(n_test=range(len(c)))), "another number of rows"),
    ],
)
def test_frames_that_contradict_each_other_are_refused(spoil, message):
    with pytest.raises(DataError, match=message):
        Analysis(*spoil(*frames(PLAIN)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.table("jaccard"), "no metric 'jaccard'; they have example_f1"),
        (lambda a: a.table("nonsense"), "no metric 'nonsense'"),
        (lambda a: a.table("f1", "welch"), "'corrected', 'paired', 'none'; got 'welch'"),
        (lambda a: a.text(test="welch"), "got 'welch'"),
        (lambda a: a.table("f1", reference="c"), "one of 'b', 'a'; got 'c'"),
        (lambda a: a.table("f1", decimals=-1), "decimals"),
        (lambda a: a.friedman("f1", alpha=5), "alpha"),
        (lambda a: a.friedman("f1", alpha=0.95), "alpha"),
        (lambda a: a.wilcoxon("f1", reference="a", all_pairs=True), "not both"),
        (lambda a: a.select(methods=["c"]), "got 'c'"),
        (lambda a: a.select(datasets=[]), "at least one"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(OptionError, match=message):
        call(analyse(PLAIN))


def test_the_direction_of_a_custom_measure_is_never_guessed():
    frame, cells = frames(PLAIN, ["regret"])
    with pytest.raises(OptionError, match="whether more of 'regret' is better"):
        Analysis(frame, cells).text()
    regret = Metric("regret", "Regret", max, greater_is_better=False)
    table = Analysis(frame, cells, custom_metrics=[regret]).table("regret")
    assert table.ranks.loc["z"].tolist() == [2, 1]
    assert Analysis(frame, cells).table(regret).ranks.equals(table.ranks)


def test_text_shows_headline_measures_unless_asked():
    analysis = analyse(PLAIN, list(METRICS))
    assert "Hamming loss (lower is better)" in analysis.text()
    assert "Coverage" not in analysis.text()
    assert "Hamming" not in analysis.text("coverage")
    assert set(analysis.summary()["metric"]) == set(METRICS)


def test_importing_loads_no_plotting_library():
    code = "import sys, glebridge.analysis; print('matplotlib' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == "False"
