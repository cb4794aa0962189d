"""A label that is neither true nor predicted has no part in a mean over labels."""

import numpy as np
import pytest
from sklearn import metrics as sk

from glebridge import GLE, LeastCost, evaluate
from glebridge.metrics import label_report

MACRO = ["macro_precision", "macro_recall", "macro_f1"]
RETRIEVAL = ["retrieval_precision", "retrieval_recall", "retrieval_f"]


def rare_tables(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.random((2, 12, 9)) < np.geomspace(0.005, 0.5, 9)
    truth[0, -1] = True
    return truth, predicted, rng.integers(1, 4, 12).astype(float), rng


def by_loops(truth, predicted, amounts):
    precisions, recalls, f1s = [], [], []
    for true, said, cost in zip(truth.T, predicted.T, amounts.T, strict=True):
        tp, fp, fn = (cost[cells].sum() for cells in (true & said, ~true & said, true & ~said))
        if tp + fp + fn:
            precisions.append(tp / (tp + fp) if tp else 0)
            f1s.append(2 * tp / (2 * tp + fp + fn))
        if tp + fn:
            recalls.append(tp / (tp + fn))
    return [np.mean(each) for each in (precisions, recalls, f1s)]


@pytest.mark.parametrize("seed", range(20))
def test_the_means_equal_plain_loops_and_scikit_learn(seed):
    truth, predicted, weights, rng = rare_tables(seed)
    costs = rng.uniform(0.5, 3, truth.shape)
    found = evaluate(
        truth, predicted, metrics=MACRO + RETRIEVAL, costs=costs, sample_weight=weights
    )
    cells = np.ones(truth.shape) * weights[:, None]
    expected = by_loops(truth, predicted, cells) + by_loops(truth, predicted, cells * costs)
    assert list(found.values()) == pytest.approx(expected)
    options = {"average": "macro", "sample_weight": weights, "zero_division": np.nan}
    assert found["macro_f1"] == pytest.approx(sk.f1_score(truth, predicted, **options))
    assert found["macro_recall"] == pytest.approx(sk.recall_score(truth, predicted, **options))
    report = label_report(truth, predicted, sample_weight=weights)
    assert list(report[["precision", "recall", "f1"]].mean()) == pytest.approx(expected[:3])


@pytest.mark.parametrize("seed", range(10))
def test_nothing_scores_0_and_perfection_1_on_any_rows(seed):
    truth, _, _, rng = rare_tables(seed)
    truth = truth[: rng.integers(1, 12)]
    for predicted, value in [(np.zeros_like(truth), 0), (truth, 1)]:
        found = evaluate(truth, predicted, metrics=MACRO + RETRIEVAL, counts=truth * 2)
        assert set(found.values()) == {value}


def test_unused_labels_change_no_mean():
    truth, predicted, _, rng = rare_tables(0)
    scores, costs = rng.random((2, *truth.shape))
    names = [*MACRO, *RETRIEVAL, "retrieval_f_at_truth", "macro_auc", "mean_average_precision"]
    *wider, wider_costs = (np.pad(t, [(0, 0), (0, 5)]) for t in (truth, predicted, scores, costs))
    assert evaluate(*wider, metrics=names, costs=wider_costs + (wider_costs == 0)) == pytest.approx(
        evaluate(truth, predicted, scores, metrics=names, costs=costs)
    )


@pytest.mark.parametrize(("predicted", "value"), [([[0, 0]], 1), ([[1, 0]], 0)])
def test_rows_without_any_true_label(predicted, value):
    assert set(evaluate([[0, 0]], predicted, metrics=MACRO).values()) == {value}


@pytest.mark.parametrize(
    ("convention", "value"),
    [
        (None, 1 / 2),
        ("meka", 1 / 4),
        ("sklearn", 1 / 4),
        ("mulan", 3 / 4),
        ("glebridge-0.3", 3 / 4),
    ],
)
def test_conventions_keep_their_rules(convention, value):
    tables = [[1, 1, 0, 0]], [[1, 0, 0, 0]]
    assert set(evaluate(*tables, metrics=MACRO, convention=convention).values()) == {value}
    assert label_report(*tables, convention=convention)["f1"].mean() == value


@pytest.mark.parametrize("threshold", ["auto", "per_label"])
def test_tuning_earns_nothing_for_unused_labels(threshold):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 3))
    Y = np.pad(rng.random((80, 2)) < 0.3, [(0, 0), (0, 8)]).astype(int)
    model = GLE(scoring="macro_f1", threshold=threshold, random_state=0).fit(X, Y)
    assert max(model.tuning_curve_["score"]) < 0.6  # eight labels that counted 1 would give 0.8


def test_least_cost_takes_the_gambles_that_raise_macro_f1():
    """With many labels that are rare and hard, a wrong guess costs little beside the mean."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    Y = (rng.random((3000, 30)) < 1 / (1 + np.exp(5.5 - X @ rng.normal(size=(4, 30)) / 1.5))) * 1
    model = LeastCost(cost="macro_f1", n_trees=0, random_state=0).fit(X[:200], Y[:200])

    def value(cost):
        said = model.predict(X[200:], cost=cost)
        parts = zip(np.split(Y[200:], 14), np.split(said, 14), strict=True)
        return np.mean([evaluate(*part, metrics="macro_f1")["macro_f1"] for part in parts])

    assert value("macro_f1") > max(value("hamming"), value("micro_f1"))
