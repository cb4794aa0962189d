import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from glebridge import metrics
from glebridge.errors import DataError, OptionError

TRUTH = np.array([[1, 1, 0], [0, 1, 0]])
COUNTS = np.array([[6, 1, 3], [0, 2, 0]])
SCORES = np.array([[0.9, 0.1, 0.5], [0.2, 0.8, 0.3]])


def test_negative_cells_share_the_total_of_the_positive_ones():
    assert metrics.costs_from_counts(TRUTH, COUNTS).tolist() == [[6, 1, 3], [3, 2, 3]]
    assert metrics.costs_from_counts(TRUTH, 2 * TRUTH).tolist() == [[2, 2, 2], [2, 2, 2]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("annotation_recall_at_1", (6 / 7 + 1) / 2),
        ("annotation_precision_at_truth", (6 / 9 + 1) / 2),
        ("retrieval_recall_at_1", (1 + 2 / 3) / 2),
        ("retrieval_f_at_truth", 1),
        ("mean_cost", (1 + 3) / 2),
        ("high_count_fnr", 0),
        ("low_count_fnr", 0.5),
        ("Precision-at-2", 0.5),
    ],
)
def test_values_worked_out_on_paper(name, expected):
    found = metrics.evaluate(TRUTH, SCORES > 0.4, SCORES, counts=COUNTS, metrics=name)
    assert list(found.values()) == pytest.approx([expected])


def test_by_default_every_possible_measure_is_computed():
    assert "ranking_loss" not in metrics.evaluate(TRUTH, TRUTH)
    assert "annotation_f" not in metrics.evaluate(TRUTH, TRUTH, SCORES)
    assert "log_loss" not in metrics.evaluate(TRUTH, TRUTH, SCORES)
    everything = metrics.evaluate(
        sparse.csr_matrix(TRUTH), TRUTH, SCORES, probabilities=SCORES, counts=COUNTS
    )
    assert list(everything) == list(metrics.METRICS)


@pytest.mark.parametrize("metric", metrics.METRICS.values(), ids=metrics.METRICS)
def test_the_table_knows_which_direction_is_better(metric):
    truth = np.array([[1, 0, 0, 0, 1], [0, 1, 0, 0, 0]])
    counts = truth * [5, 1, 1, 1, 1]
    right, wrong = (
        metrics.evaluate(truth, guess, guess, probabilities=guess, counts=counts, metrics=metric)[
            metric.name
        ]
        for guess in (truth, 1 - truth)
    )
    assert right > wrong if metric.greater_is_better else right < wrong


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"predictions": SCORES}, r"predicted\[0, 0\] is 0.9"),
        ({"predictions": TRUTH[:1]}, "shape"),
        ({"predictions": TRUTH[0]}, "a column per label"),
        ({"predictions": TRUTH * np.nan}, "unknown labels"),
        ({"scores": SCORES * np.nan}, r"scores\[0, 0\]"),
        ({"predictions": TRUTH, "metrics": "coverage"}, "coverage needs scores"),
        ({"predictions": TRUTH, "metrics": "annotation_f"}, "needs tag counts"),
        ({"predictions": TRUTH, "counts": COUNTS[::-1]}, r"counts\[0, 0\] is 0"),
        ({"predictions": TRUTH, "counts": -COUNTS}, r"counts\[0, 0\] is -6"),
        ({"predictions": TRUTH, "sample_weight": [1, -1]}, r"sample_weight\[1\]"),
    ],
)
def test_bad_input_is_refused_with_its_place(arguments, message):
    with pytest.raises(DataError, match=message):
        metrics.evaluate(TRUTH, **arguments)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(OptionError, match=r"'accuracy'.*subset_loss, jaccard"):
        metrics.get_metric("accuracy")


def test_a_users_cost_must_be_a_number_from_zero_up():
    with pytest.raises(OptionError, match=r"-1 for the true labels \[1\].*\[0, 1\]"):
        metrics.cost_matrix(lambda a, b: a.sum() - b.sum(), TRUTH, TRUTH)


def test_a_users_measure_need_not_take_weights():
    mine = metrics.Metric("hits", "Hits", lambda truth, guess: (truth * guess).sum(), True)
    assert metrics.evaluate(TRUTH, TRUTH, metrics=mine) == {"hits": 3}


@pytest.mark.parametrize("metric", metrics.METRICS.values(), ids=metrics.METRICS)
def test_data_frames_are_matched_by_name(metric):
    output = SCORES > 0.4 if metric.needs == "predictions" else SCORES
    truth, guess, counts = (pd.DataFrame(t, columns=list("abc")) for t in (TRUTH, output, COUNTS))
    plain, turned = (
        {"counts": t} if metric.uses_counts else {} for t in (COUNTS, counts[list("cab")])
    )
    expected = metric.function(TRUTH, output, **plain)
    assert metric.function(truth, guess[list("bca")], **turned) == expected


@pytest.mark.parametrize("given", [np.mean, [np.mean]], ids=["alone", "in a list"])
def test_a_bare_function_is_refused_with_the_remedy(given):
    with pytest.raises(OptionError, match=r"mean is a bare function.*use Cost\(function\)"):
        metrics.evaluate(TRUTH, TRUTH, metrics=given)
