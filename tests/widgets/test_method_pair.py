import io
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments.support import Unruly, toy
from hypothesis import given, settings, strategies as st
from sklearn import metrics

from glebridge import Dataset, compare
from glebridge.errors import DataError
from glebridge.experiments import Results
from glebridge.experiments.store import PENDING
from glebridge.widgets.state import method_pair
from glebridge.widgets.state.method_pair import MethodOutput, MethodPair, pair_up

pytestmark = pytest.mark.usefixtures("fits_here")


def made_up(seed, n_rows=40, n_labels=4):
    rng = np.random.default_rng(seed)
    truth = rng.random((n_rows, n_labels)) < 0.3
    truth[:, -1] = False
    data = Dataset.from_arrays(np.zeros((n_rows, 1)), truth, weights=rng.integers(1, 4, n_rows))
    scores = np.round(truth + rng.normal(size=(2, *truth.shape)), 1)
    sides = MethodOutput("a", scores[0] > 0.5, scores[0]), MethodOutput("b", scores[1] > 1, None)
    return MethodPair(data, np.arange(n_rows), np.zeros(n_rows, int), sides, [])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    data = toy()
    labels = data.Y.copy()
    labels[[3, 7], 1] = np.nan
    data = replace(data.with_labels(labels), weights=np.arange(45) % 3 + 1.0)
    methods = {"kernel": "br-kernel", "dice": Unruly(), "broken": Unruly("raise")}
    folder = tmp_path_factory.mktemp("pair")
    with warnings.catch_warnings(action="ignore"):
        compare([data], methods, folds=3, repeats=2, folder=folder)
    return folder


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_values_are_scikit_learns(seed):
    pair = made_up(seed)
    truth, weights, (first, second) = pair.truth, pair.weights, pair.sides
    for column, side in [("first", first), ("second", second)]:
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            truth, side.predictions, sample_weight=weights, zero_division=np.nan
        )
        f1[~truth.any(axis=0)] = np.nan
        error = np.average(truth != side.predictions, axis=0, weights=weights)
        wanted = {"precision": precision, "recall": recall, "f1": f1, "error": error}
        for measure, values in wanted.items():
            np.testing.assert_allclose(pair.per_label(measure)[column], values)
    curve, bare = pair.curves()
    options = {"average": "micro", "sample_weight": weights}
    area = metrics.average_precision_score(truth, first.scores, **options)
    assert curve.average_precision == pytest.approx(area)
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        truth, second.predictions, **options
    )
    assert (bare.own, bare.recall) == (pytest.approx((recall, precision)), None)


def test_every_point_of_a_curve_is_a_cut_of_the_scores():
    pair = made_up(0, n_rows=3000)
    curve, truth, scores = pair.curves(1)[0], pair.truth[:, 1], pair.sides[0].scores[:, 1]
    hits, chosen = (
        (mask & (scores >= np.unique(scores)[:, None])) @ pair.weights for mask in (truth, True)
    )
    cuts = np.c_[hits / (truth @ pair.weights), hits / chosen]
    drawn = np.c_[curve.recall, curve.precision]
    assert np.abs(drawn[:, None] - cuts).sum(axis=2).min(axis=1).max() < 1e-12
    assert curve.recall[-1] == 1
    assert [each.recall for each in pair.curves(3)] == [None, None]


def test_the_lead_is_the_better_methods_for_a_loss_too():
    pair = made_up(1)
    pair = replace(pair, sides=(MethodOutput("right", pair.truth, None), pair.sides[1]))
    assert (pair.per_label("error")["lead"] > 0).all()
    assert "right is ahead on 3 labels, b on 0" in method_pair.labels_summary(pair, "f1")
    assert "undefined for 1 label that no test row has" in method_pair.labels_summary(pair, "f1")
    table = pd.read_csv(io.StringIO(method_pair.labels_csv(pair))).set_index(["method", "label"])
    assert table.loc[("right", "y0"), "f1"] == 1
    assert table.loc[("b", "y0"), "f1"] == pytest.approx(pair.per_label("f1")["second"][0])


def test_disagreements_are_found_filtered_and_ordered():
    pair = made_up(2)
    truth, a, b = pair.truth, *(side.predictions for side in pair.sides)
    lead = {
        i: sum(b[i] != truth[i]) - sum(a[i] != truth[i]) for i in range(40) if any(a[i] != b[i])
    }
    assert list(pair.disagreements()) == sorted(lead, key=lambda i: -abs(lead[i]))
    assert set(pair.disagreements(None, "second")) == {i for i in lead if lead[i] < 0}
    assert set(pair.disagreements(1, "first")) == {
        i for i in lead if a[i, 1] == truth[i, 1] != b[i, 1]
    }


def test_many_labels_are_cut_to_those_that_matter():
    pair = made_up(3, n_labels=983)
    table = pair.per_label("f1")
    drawn, which = method_pair._labels_to_draw(table, by_frequency=False)
    assert len(drawn) == 20
    assert "at least 10 rows" in which
    assert drawn["rows"].min() >= 10
    others = table.drop(drawn.index).query("rows >= 10")
    assert drawn["lead"].abs().min() >= others["lead"].abs().max()
    place = pair.disagreements(900)[:1]
    page = method_pair.rows_html(pair, place, 900)
    assert "y900<" in page
    assert page.count("gb-tag") < 100


def test_a_pair_holds_each_known_row_of_one_repeat_once(stored):
    results = Results.load(stored, unknown_labels="drop")
    pair = pair_up(results, "toy", "kernel", "dice", repeat=1)
    assert sorted(pair.rows) == [row for row in range(45) if row not in (3, 7)]
    assert "2 of 45 test rows" in pair.notes[0]
    assert pair.sides[1].scores is None
    for fold in range(3):
        output = results.output("toy", "kernel", 1, fold)
        known, here = ~np.isin(output.rows, [3, 7]), pair.folds == fold
        np.testing.assert_array_equal(pair.sides[0].scores[here], output.scores[known])
        np.testing.assert_array_equal(pair.truth[here], output.test.Y[known])
        np.testing.assert_array_equal(pair.weights[here], output.test.weights[known])


def test_only_folds_that_both_finished_are_compared(stored):
    results = Results.load(stored)
    results._outcomes[results._cell("toy", "dice", 0, 1).key] = PENDING
    pair = pair_up(results, "toy", "kernel", "dice")
    assert set(pair.folds) == {0, 2}
    assert pair.notes[0] == "Only 2 of 3 folds are compared: dice has not finished on fold 1."
    with pytest.raises(DataError, match=r"broken failed on folds 0, 1, 2 \(.*no luck"):
        pair_up(results, "toy", "kernel", "broken")
